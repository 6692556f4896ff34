"""Runs cairn against a subscription, in a resource group of its own, and records the traffic."""

import argparse
import re
import secrets
import shutil
import signal
import sys
import threading
import uuid
from pathlib import Path

from . import suite
from .lifecycle import Site
from .pages import PAGES
from .recording import Recorder
from .redaction import Redactor
from .report import say
from .tokens import AzureCli
from .upstream import AZURE, Upstream


def loopback(url: str) -> str:
    if not re.fullmatch(r"http://127\.0\.0\.1:\d{1,5}/?", url):
        raise argparse.ArgumentTypeError("must be http://127.0.0.1:PORT")
    return url.removesuffix("/")


def program(name: str) -> Path:
    if not (found := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"{name} is not a program; install it or give its path")
    return Path(found).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m live", description=__doc__)
    add = parser.add_argument
    add("--subscription", required=True, type=uuid.UUID, metavar="ID", help="has no default")
    add("--location", default="westus2", help="default: %(default)s")
    add("--pages", nargs="+", choices=PAGES, default=list(PAGES), help="default: all")
    add("--cairn", type=program, default="cairn", help="default: the one on the PATH")
    add("--recording", type=Path, metavar="FILE", help="a new file; default: GROUP.jsonl")
    add("--endpoint", type=loopback, metavar="URL", help="a sandbox to use in place of Azure")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    # Short, and only letters and digits, since a Batch account takes it as its name.
    site = Site(str(arguments.subscription), f"cairnlive{secrets.token_hex(6)}", arguments.location)
    if arguments.endpoint:
        upstream = Upstream(arguments.endpoint, lambda: "sandbox-token")
    else:
        upstream = Upstream(AZURE, AzureCli(site.subscription).token)

    # A signal only sets a flag: an exception could land in the middle of the cleanup.
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())

    path = arguments.recording or Path(f"{site.run}.jsonl")
    try:
        file = path.open("x", encoding="utf-8")
    except OSError as error:
        sys.exit(f"error: the recording cannot be started: {error}")
    with file:
        recorder = Recorder(upstream, Redactor(site.subscription), file)
        pages = [PAGES[name] for name in dict.fromkeys(arguments.pages)]
        passed = suite.run(pages, site, arguments.cairn, recorder, stop)
    say(f"The redacted traffic is in {path}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
