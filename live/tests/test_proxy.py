"""The proxy lends the real token only to this run's cairn, and only for what the run owns."""

import io
import unittest

from ..loopback import listen
from ..messages import Reply, Request
from ..owned import Owned
from ..proxy import Proxy
from ..recording import Recorder
from ..redaction import Redactor
from ..upstream import Upstream
from .sandbox import SUBSCRIPTION

GROUP = f"/subscriptions/{SUBSCRIPTION}/resourceGroups/own"


class ProxyTest(unittest.TestCase):
    def setUp(self) -> None:
        self.tokens: list[str] = []
        upstream = Upstream(self.enterContext(listen(self.answer)), lambda: "real")
        owned = Owned(upstream)
        owned.claim(GROUP)
        self.tokens.clear()
        self.proxy = Proxy(Recorder(upstream, Redactor(SUBSCRIPTION), io.StringIO()), owned)
        self.url = self.enterContext(listen(self.proxy.answer))

    def answer(self, request: Request, _origin: str) -> Reply:
        self.tokens.append(request.headers["authorization"])
        return Reply(404 if request.method == "GET" else 200)

    def status(self, token: str, method: str, path: str) -> int:
        return Upstream(self.url, lambda: token).send(Request(method, path)).status

    def test_the_runs_token_is_exchanged_and_another_is_refused(self) -> None:
        self.assertEqual(self.status("other", "DELETE", GROUP), 401)
        self.assertEqual(self.status(self.proxy.token, "DELETE", GROUP.upper()), 200)
        self.assertEqual(self.tokens, ["Bearer real"])

    def test_a_write_to_another_group_is_not_passed_on(self) -> None:
        for method in ("PUT", "PATCH", "POST", "DELETE"):
            for path in (f"{GROUP}er", f"{GROUP}/../other"):
                self.assertEqual(self.status(self.proxy.token, method, path), 403)
        self.assertEqual(self.tokens, [])
