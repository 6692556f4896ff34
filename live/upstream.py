"""The Resource Manager that the suite runs against."""

import re
import urllib.request
from collections.abc import Callable
from http.client import HTTPException

from .errors import LiveError
from .messages import Reply, Request

AZURE = "https://management.azure.com"

# These describe one connection, and each hop sets its own.
PER_HOP = {"accept-encoding", "connection", "content-length", "host", "transfer-encoding"}


class Upstream:
    def __init__(self, origin: str, token: Callable[[], str]) -> None:
        self.origin, self.token = origin, token
        # With only these handlers, a redirect is not followed and an error is a reply.
        self.opener = urllib.request.OpenerDirector()
        self.opener.add_handler(urllib.request.HTTPHandler())
        if origin == AZURE:
            self.opener.add_handler(urllib.request.HTTPSHandler())
            self.opener.add_handler(urllib.request.ProxyHandler())

    def send(self, request: Request) -> Reply:
        if not request.target.startswith("/"):
            raise LiveError(f"{request.target} is not a path")
        headers = {name: value for name, value in request.headers.items() if name not in PER_HOP}
        headers["authorization"] = f"Bearer {self.token()}"
        url = self.origin + request.target
        outgoing = urllib.request.Request(url, request.body or None, headers, method=request.method)
        try:
            with self.opener.open(outgoing, timeout=180) as answer:
                named = ((name.lower(), value) for name, value in answer.headers.items())
                kept = {name: value for name, value in named if name not in PER_HOP}
                return Reply(answer.status, kept, answer.read())
        except (OSError, HTTPException) as error:
            raise LiveError(f"{request.method} {request.path} got no reply: {error}") from error

    def moved(self, reply: Reply, origin: str) -> Reply:
        """The reply, with its polling URLs and next links on another origin."""
        own = re.escape(self.origin) + "(?::443)?(?=/)"
        headers = {name: re.sub(own, origin, value) for name, value in reply.headers.items()}
        return Reply(reply.status, headers, re.sub(own.encode(), origin.encode(), reply.body))
