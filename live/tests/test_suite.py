"""The live suite as a user runs it, with a tap before the sandbox that watches and interferes."""

import json
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

from ..loopback import listen
from ..messages import Reply, Request
from ..owned import VERSION
from ..pages import PAGES
from ..stories import Exchange
from ..upstream import AZURE, Upstream
from .sandbox import BINARY, ROOT, SUBSCRIPTION, serve

GROUPS = f"/subscriptions/{SUBSCRIPTION}/resourcegroups"
DEPLOYMENTS = f"/subscriptions/{SUBSCRIPTION}/providers/Microsoft.Resources/deployments"
# Somebody else's, with a name like the suite's own.
BYSTANDER = "cairnlive000000000000"


def is_call(request: Request, method: str, part: str) -> bool:
    return request.method == method and part in request.path


class SuiteTest(unittest.TestCase):
    def setUp(self) -> None:
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.recording = self.work / "traffic.jsonl"
        existing = self.work / "existing.json"
        others = {f"{kind}/{BYSTANDER}": {"location": "westus2"} for kind in (GROUPS, DEPLOYMENTS)}
        existing.write_text(json.dumps(others))
        # Operations take a while, so that a kill or a cleanup meets one that is still running.
        url = self.enterContext(serve("--existing", str(existing), "--operation-time", "*=100"))
        self.sandbox = Upstream(url, lambda: "test")
        self.seen: list[Exchange] = []
        self.interfere: Callable[[Request], Reply | None] = lambda _: None
        self.endpoint = self.enterContext(listen(self.tap))

    def tap(self, request: Request, origin: str) -> Reply:
        reply = self.interfere(request) or self.sandbox.send(request)
        self.seen.append(Exchange(request, reply))
        return self.sandbox.moved(reply, origin)

    def launch(self, *arguments: str) -> tuple[int, str]:
        files = ["--cairn", str(BINARY), "--recording", str(self.recording)]
        command = [sys.executable, "-m", "live", "--endpoint", self.endpoint, *files, *arguments]
        # There is no `az` on this PATH, and the subscription here must be ignored.
        variables = {"PATH": str(self.work), "ARM_SUBSCRIPTION_ID": SUBSCRIPTION}
        pipe, both = subprocess.PIPE, subprocess.STDOUT
        self.suite = subprocess.Popen(command, cwd=ROOT, env=variables, stdout=pipe, stderr=both)
        output = self.suite.communicate()[0].decode()
        return self.suite.returncode, output

    def run_pages(self, *pages: str) -> tuple[int, str]:
        return self.launch("--subscription", SUBSCRIPTION, "--pages", *pages)

    def assert_only_the_bystanders_are_left(self) -> None:
        for collection in (GROUPS, DEPLOYMENTS):
            listed = json.loads(self.sandbox.send(Request("GET", collection + VERSION)).body)
            self.assertEqual([item["name"] for item in listed["value"]], [BYSTANDER])

    def test_every_page_passes_and_the_recording_holds_no_secret(self) -> None:
        code, output = self.run_pages(*PAGES)
        self.assert_only_the_bystanders_are_left()

        text = self.recording.read_text()
        traffic = b"".join(it.reply.body for it in self.seen).decode()
        for name in ("primary", "secondary", "principalId", "tenantId", "createdBy"):
            values = set(re.findall(f'"{name}": ?"([^"]+)"', traffic))
            self.assertTrue(values, f"the sandbox sent no {name}, so its absence shows nothing")
            self.assertEqual([value for value in values if value in text], [], name)
        for private in (SUBSCRIPTION, "sandbox-token", "Bearer", "127.0.0.1"):
            self.assertNotIn(private, text)

        stories = [json.loads(line) for line in text.splitlines()]
        self.assertEqual({story["name"].partition("/")[0] for story in stories}, set(PAGES))
        create = next(it for it in stories if it["name"] == "fleet/create/2")
        put, poll = create["exchanges"][:2]
        self.assertEqual((put["request"]["method"], create["outcome"]), ("PUT", "succeeded"))
        self.assertEqual(put["response"]["headers"]["azure-asyncoperation"], poll["request"]["url"])
        self.assertTrue(poll["request"]["url"].startswith(AZURE))
        cut = [it["name"] for it in stories if it["outcome"] == "interrupted"]
        self.assertTrue(cut and all("/killed/" in name for name in cut), cut)

        self.assertEqual(code, 0, output)
        self.assertEqual(len(re.findall(r"(?m)^ok +\w+/\w+", output)), 8 * len(PAGES))

    def test_a_page_that_is_refused_hides_no_other(self) -> None:
        refusal = Reply.error(400, "ServiceRetired", "It takes no new resources.")
        self.interfere = lambda it: refusal if is_call(it, "PUT", "/orchestrators/") else None
        code, output = self.run_pages("orchestrator", "fleet")
        self.assertEqual(code, 1)
        self.assertRegex(output, r"(?s)ServiceRetired.*\nFAILED +orchestrator\nok +fleet\n")
        self.assertIn("ServiceRetired", self.recording.read_text())
        self.assert_only_the_bystanders_are_left()

    def test_deletes_that_only_seem_to_work_fail_the_run_and_are_cleaned_up(self) -> None:
        def swallow(request: Request) -> Reply | None:
            # cairn names itself, and the cleanup does not.
            is_cairn = "cairn" in request.headers.get("user-agent", "")
            return Reply(200) if is_cairn and request.method == "DELETE" else None

        self.interfere = swallow
        code, output = self.run_pages("deployment")
        self.assertEqual(code, 1)
        self.assertRegex(output, r"FAILED +deployment/replace")
        self.assert_only_the_bystanders_are_left()

    def test_a_signal_is_followed_by_the_cleanup_which_more_signals_do_not_stop(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):

            def interrupt(request: Request, number: int = number) -> None:
                if is_call(request, "PUT", "/deployments/") or request.method == "DELETE":
                    self.suite.send_signal(number)

            with self.subTest(number.name):
                self.interfere, self.recording = interrupt, self.work / number.name
                code, output = self.run_pages("deployment", "fleet")
                self.assertEqual(code, 1)
                self.assertRegex(output, r"not run fleet\nok +cleanup")
                self.assertIn('"PUT"', self.recording.read_text())
                self.assert_only_the_bystanders_are_left()

    def test_what_cannot_be_deleted_is_named(self) -> None:
        locked = Reply.error(409, "ScopeLocked", "The group has a lock.")
        self.interfere = lambda it: locked if is_call(it, "DELETE", "/resourcegroups/") else None
        code, output = self.run_pages("deployment")
        self.assertEqual(code, 1)
        self.assertRegex(output, r"(?s)LEFT +\S+/cairnlive\w+.*ok +deployment\nFAILED +cleanup")

    def test_a_group_that_exists_is_neither_used_nor_deleted(self) -> None:
        self.interfere = lambda _: Reply(200, body=b"{}")
        self.assertEqual(self.run_pages("fleet")[0], 1)
        self.assertEqual([it.request.method for it in self.seen], ["GET"])

    def test_the_subscription_must_be_on_the_command_line(self) -> None:
        code, output = self.launch()
        self.assertEqual((code, self.seen), (2, []))
        self.assertIn("required: --subscription", output)
