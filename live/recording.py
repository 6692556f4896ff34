"""Saves the traffic of each step as JSON lines. Nothing reaches the disk unredacted."""

import json
import threading
from typing import TextIO

from .messages import Reply, Request, decode
from .redaction import Redactor
from .stories import POLLING, Exchange, stories
from .upstream import AZURE, Upstream

# Only the headers that steer a client are kept, so `authorization` never is.
STEERING = (
    *POLLING,
    "content-type",
    "etag",
    "if-match",
    "if-none-match",
    "retry-after",
    "x-ms-async-operation-timeout",
    "x-ms-failure-cause",
    "x-ms-ratelimit-",
)


def parts(message: Request | Reply) -> dict[str, object]:
    headers = {name: value for name, value in message.headers.items() if name.startswith(STEERING)}
    return {"headers": headers, "body": decode(message.body)}


def document(exchange: Exchange) -> dict[str, object]:
    request, reply = exchange.request, exchange.reply
    return {
        "request": {"method": request.method, "url": AZURE + request.target, **parts(request)},
        "response": {"status": reply.status, **parts(reply)},
    }


class Recorder:
    def __init__(self, upstream: Upstream, redactor: Redactor, file: TextIO) -> None:
        self.upstream, self.redactor, self.file = upstream, redactor, file
        self.lock = threading.Lock()
        self.unsaved: list[Exchange] = []

    def send(self, request: Request) -> Reply:
        reply = self.upstream.send(request)
        with self.lock:
            self.unsaved.append(Exchange(request, self.upstream.moved(reply, AZURE)))
        return reply

    def save(self, step: str) -> None:
        with self.lock:
            exchanges, self.unsaved = self.unsaved, []
        # Replay wants Azure's origin in every URL, so only this tells a rehearsal apart.
        server = "Azure" if self.upstream.origin == AZURE else "a loopback server, not Azure"
        for number, story in enumerate(stories(exchanges), 1):
            line = {
                "name": f"{step}/{number}",
                "type": story.type,
                "outcome": story.outcome,
                "exchanges": [document(exchange) for exchange in story.exchanges],
                "source": f"cairn's live suite, against {server}",
            }
            print(json.dumps(self.redactor.value(line)), file=self.file, flush=True)
