"""Tokens, from a script that stands in for the Azure CLI."""

import os
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

from ..errors import LiveError
from ..tokens import AzureCli


class TokenTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(mock.patch.dict(os.environ, {"PATH": folder}))
        self.script = Path(folder) / "az"

    def install(self, commands: str) -> None:
        self.script.write_text(f"#!/bin/sh\n{commands}\n")
        self.script.chmod(0o700)

    def offer(self, name: str, seconds: int) -> None:
        expiry = int(time.time()) + seconds
        self.install(f'echo \'{{"accessToken": "{name} \'"$3 $4"\'", "expires_on": {expiry}}}\'')

    def test_a_token_is_for_the_named_subscription_and_is_renewed_near_its_end(self) -> None:
        cli = AzureCli("named")
        self.offer("old", 30)
        self.assertEqual(cli.token(), "old --subscription named")
        self.offer("new", 3600)
        self.assertEqual(cli.token(), "new --subscription named")
        self.offer("needless", 3600)
        self.assertEqual(cli.token(), "new --subscription named")

    def test_a_cli_that_is_missing_or_signed_out_is_explained(self) -> None:
        self.assertRaisesRegex(LiveError, "could not be run", AzureCli("named").token)
        self.install("echo 'Please sign in' >&2; exit 1")
        self.assertRaisesRegex(LiveError, "Please sign in", AzureCli("named").token)
