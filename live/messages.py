"""HTTP requests and replies, held whole."""

import json
from dataclasses import dataclass, field
from urllib.parse import unquote


def decode(body: bytes) -> object:
    """JSON if it is that, or else text, or None for no body."""
    try:
        return json.loads(body) if body else None
    except ValueError:
        return body.decode(errors="replace")


def member(value: object, *path: str) -> object:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


@dataclass(frozen=True)
class Request:
    method: str
    # The path and the query. It never names a host, so that no reply can redirect a token.
    target: str
    # Names are in lower case, as in a reply.
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""

    @property
    def path(self) -> str:
        """In lower case, as Resource Manager compares IDs."""
        return unquote(self.target.partition("?")[0]).lower()


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""

    @classmethod
    def error(cls, status: int, code: str, message: str) -> "Reply":
        envelope = {"error": {"code": code, "message": message}}
        return cls(status, {"content-type": "application/json"}, json.dumps(envelope).encode())

    def member(self, *path: str) -> object:
        return member(decode(self.body), *path)

    def __str__(self) -> str:
        return f"{self.status} {self.body[:1000].decode(errors='replace')}"
