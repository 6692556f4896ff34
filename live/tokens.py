"""Access tokens from the Azure CLI."""

import json
import subprocess
import threading
import time

from .errors import LiveError

# The CLI renews a token in its last five minutes, so asking any earlier gives the same one.
MARGIN = 120


class AzureCli:
    def __init__(self, subscription: str) -> None:
        self.subscription = subscription
        self.lock = threading.Lock()
        self.current, self.expiry = "", 0.0

    def token(self) -> str:
        with self.lock:
            if time.time() > self.expiry - MARGIN:
                self.current, self.expiry = self.fetch()
            return self.current

    def fetch(self) -> tuple[str, float]:
        command = ["az", "account", "get-access-token", "--subscription", self.subscription]
        try:
            done = subprocess.run(
                [*command, "--output", "json"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=120,
                # Out of reach of Ctrl-C, since the cleanup needs a token too.
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise LiveError(f"the Azure CLI could not be run: {error}") from error
        if done.returncode:
            raise LiveError(f"the Azure CLI gave no token: {done.stderr.strip()}")
        try:
            answer = json.loads(done.stdout)
            return answer["accessToken"], float(answer["expires_on"])
        except (ValueError, KeyError) as error:
            raise LiveError("the Azure CLI's answer is not that of 2.54 or later") from error
