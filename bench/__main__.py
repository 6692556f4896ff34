"""Run as `python3 -m bench` from the root of the repository. It prints Markdown."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .process import BenchError
from .rows import ROWS, Settings
from .stacks import SHAPES

ROOT = Path(__file__).resolve().parent.parent
ISOLATED = "CAIRN_BENCH_ISOLATED"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    add = parser.add_argument
    add("--rows", nargs="+", choices=ROWS, default=list(ROWS), help="default: all")
    add("--sizes", nargs="+", type=int, metavar="N", help="resources, in place of each row's own")
    add("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES), help="for the scaling row")
    add("--cairn", type=Path, help="the binary to measure; default: build a release one")
    add("--peers", type=Path, default=os.environ.get("CAIRN_PEERS"), help="their conda prefix")
    add("--no-peers", action="store_true", help="measure cairn alone")
    add("--patience", type=float, default=180, metavar="S", help="for Terraform's apply")
    add("--work", type=Path, default=ROOT / "target", help="a folder on a real disk")
    arguments = parser.parse_args()
    if arguments.no_peers or not {"peers", "hosted"} & set(arguments.rows):
        arguments.peers = None
    elif arguments.peers is None:
        parser.error("name the peers' prefix with --peers or CAIRN_PEERS, or pass --no-peers")
    return arguments


def build() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked", "-p", "cairn"], cwd=ROOT, check=True)
    return ROOT / "target/release/cairn"


def isolate(cairn: Path) -> None:
    """Start again with nothing but loopback, so that no slip of a peer can reach Azure."""
    again = [sys.executable, "-m", "bench", *sys.argv[1:], "--cairn", str(cairn)]
    script = 'ip link set lo up && exec "$@"'
    command = ["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh", *again]
    os.execvpe("unshare", command, os.environ | {ISOLATED: "1"})


def main() -> None:
    arguments = parse_arguments()
    cairn = (arguments.cairn or build()).resolve()
    peers = arguments.peers and arguments.peers.resolve()
    if peers and ISOLATED not in os.environ:
        isolate(cairn)
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.rows:
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.work.resolve()) as work:
            sizes = sorted(arguments.sizes or [])
            ROWS[name](
                Settings(cairn, peers, Path(work), sizes, arguments.shapes, arguments.patience)
            )
        print(f"(the row `{name}` took {time.monotonic() - started:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
