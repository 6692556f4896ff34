"""What stands between cairn and Resource Manager. cairn never sees the real token."""

import secrets
import threading
from dataclasses import dataclass, field

from .errors import LiveError
from .messages import Reply, Request
from .owned import Owned
from .recording import Recorder
from .report import say


@dataclass
class Trap:
    """Withholds the reply to each PUT of this ID that Resource Manager accepts."""

    resource: str
    sprung: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def catches(self, request: Request, reply: Reply) -> bool:
        is_write = request.method == "PUT" and request.path == self.resource.lower()
        return is_write and reply.status < 300


class Proxy:
    def __init__(self, recorder: Recorder, owned: Owned) -> None:
        self.recorder, self.owned = recorder, owned
        # Any local user can reach a loopback port, and must not get to use the subscription.
        self.token = secrets.token_urlsafe()
        self.trap: Trap | None = None

    def answer(self, request: Request, origin: str) -> Reply | None:
        offered = request.headers.get("authorization", "").encode()
        if not secrets.compare_digest(offered, f"Bearer {self.token}".encode()):
            return Reply.error(401, "InvalidAuthenticationToken", "not this run's token")
        if not self.owned.permits(request):
            return Reply.error(403, "OutsideTheLiveSuite", f"{request.path} is not the suite's")
        try:
            reply = self.recorder.send(request)
        except LiveError as error:
            # cairn then meets the same silence, and retries as it would without a proxy.
            say(f"warning: {error}")
            return None
        if (trap := self.trap) and trap.catches(request, reply):
            trap.sprung.set()
            trap.released.wait()
            return None
        return self.recorder.upstream.moved(reply, origin)
