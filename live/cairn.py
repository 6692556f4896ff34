"""Runs the binary, with no way to reach anything but the proxy."""

import secrets
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .errors import LiveError, StoppedError


class Cairn:
    def __init__(
        self, binary: Path, endpoint: str, token: str, subscription: str, stop: threading.Event
    ) -> None:
        self.binary, self.stop = binary, stop
        # Nothing is inherited: a `CAIRN_STATE` of the user's would point at real state.
        self.variables = {
            "ARM_RESOURCE_MANAGER_ENDPOINT": endpoint,
            "ARM_SUBSCRIPTION_ID": subscription,
            "CAIRN_ACCESS_TOKEN": token,
            "CAIRN_PASSPHRASE": secrets.token_urlsafe(),
        }

    def run(self, folder: Path, *arguments: str) -> str:
        """Runs a command that must succeed, and returns its standard output."""
        code, output, errors = self.run_until(self.stop, folder, arguments)
        if code:
            said = (output + errors)[-4000:].strip()
            raise LiveError(f"`cairn {' '.join(arguments)}` exited with {code}:\n{said}")
        return output

    def kill_at(self, moment: threading.Event, folder: Path, *arguments: str) -> None:
        code, _, errors = self.run_until(moment, folder, arguments)
        if code != -signal.SIGKILL or not moment.is_set():
            raise LiveError(f"cairn exited with {code} before it could be killed:\n{errors}")

    def run_until(
        self, moment: threading.Event, folder: Path, arguments: Sequence[str]
    ) -> tuple[int, str, str]:
        if self.stop.is_set():
            raise StoppedError
        with subprocess.Popen(
            [self.binary, *arguments],
            cwd=folder,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            # Ctrl-C is for the suite alone, which decides what happens next.
            start_new_session=True,
        ) as child:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    output, errors = child.communicate(timeout=0.02)
                    break
                if moment.is_set() or self.stop.is_set():
                    child.kill()
        if self.stop.is_set():
            raise StoppedError
        return child.returncode, output, errors
