"""What one run of a program costs."""

import os
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


class BenchError(Exception):
    """A program failed, so that its figures would mean nothing."""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    # Of the largest single process. A peer's provider is a second one, and is not added.
    memory: int
    # To disk, as the kernel counts it: in whole pages, and again after each sync.
    written: int
    # False if it was stopped, which makes the other figures lower bounds.
    finished: bool


def measure(
    command: Sequence[str | Path],
    folder: Path,
    variables: Mapping[str, str],
    patience: float | None = None,
) -> Cost:
    """Run a command that must exit with 0, with no environment but `variables`."""
    started = time.perf_counter()
    child = subprocess.Popen(
        command,
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    stopped = threading.Event()

    def stop() -> None:
        stopped.set()
        os.killpg(child.pid, signal.SIGKILL)

    timer = threading.Timer(patience or 0, stop)
    if patience:
        timer.start()
    try:
        assert child.stdout
        with child.stdout as output:
            tail = deque(iter(lambda: output.read(1 << 16), b""), maxlen=2)
    except KeyboardInterrupt:
        stop()
        raise
    finally:
        timer.cancel()
    _, status, usage = os.wait4(child.pid, 0)
    wall = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode and not stopped.is_set():
        said = b"".join(tail)[-3000:].decode(errors="replace")
        raise BenchError(f"{' '.join(map(str, command))} exited with {child.returncode}:\n{said}")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(wall, cpu, usage.ru_maxrss * 1024, usage.ru_oublock * 512, not stopped.is_set())
