"""`cairn sandbox serve`, for as long as a test needs it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CAIRN_BINARY", ROOT / "target/debug/cairn")).resolve()
SUBSCRIPTION = "5ca1ab1e-7e57-4a11-9bad-c0ffee15600d"


@contextmanager
def serve(*options: str) -> Iterator[str]:
    command = [str(BINARY), "sandbox", "serve", *options]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env={}, stdout=pipe, stderr=pipe, text=True) as child:
        try:
            url = child.stdout.readline().strip() if child.stdout else ""
            if not url:
                raise RuntimeError(f"the sandbox did not start: {child.communicate()[1]}")
            yield url
        finally:
            child.kill()
