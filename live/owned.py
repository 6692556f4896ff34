"""What belongs to this run, and its removal, which relies on neither cairn nor its state."""

import json
import re
import time

from .errors import LiveError
from .messages import Reply, Request
from .report import verdict
from .upstream import Upstream

# Groups and deployments share it.
VERSION = "?api-version=2024-03-01"
# A Container Apps environment is slow to go.
PATIENCE = 3600


class Owned:
    def __init__(self, upstream: Upstream) -> None:
        self.upstream = upstream
        self.ids: list[str] = []

    def claim(self, resource: str) -> None:
        """Comes before the first write, since a write whose reply is lost may still land."""
        reply = self.upstream.send(Request("GET", resource + VERSION))
        if reply.status != 404:
            raise LiveError(f"{resource} is not known to be free: {reply}")
        self.ids.append(resource)

    def make_group(self, group: str, location: str) -> None:
        self.claim(group)
        body = json.dumps({"location": location, "tags": {"purpose": "cairn-live-suite"}})
        headers = {"content-type": "application/json"}
        reply = self.upstream.send(Request("PUT", group + VERSION, headers, body.encode()))
        if reply.status >= 300:
            raise LiveError(f"{group} was not made: {reply}")

    def permits(self, request: Request) -> bool:
        """Whether a request leaves everybody else's resources as they are."""
        registers = re.fullmatch(r"/subscriptions/[^/]+/providers/[^/]+/register", request.path)
        if request.method in ("GET", "HEAD") or (request.method == "POST" and registers):
            return True
        inside = any(f"{request.path}/".startswith(f"{own.lower()}/") for own in self.ids)
        return inside and ".." not in request.path.split("/")

    def remove(self) -> bool:
        """Deletes all of it, and tells whether Resource Manager then says that it is gone."""
        deadline, pause = time.monotonic() + PATIENCE, 0.05
        waiting, refused = dict.fromkeys(self.ids, ""), {}
        while waiting and time.monotonic() < deadline:
            time.sleep(pause)
            pause = min(pause * 2, 15)
            for resource in list(waiting):
                try:
                    reply = self.push(resource)
                except LiveError as error:
                    waiting[resource] = str(error)
                    continue
                waiting[resource] = str(reply)
                if reply.status == 404:
                    del waiting[resource]
                elif reply.status == 403 or reply.member("error", "code") == "ScopeLocked":
                    refused[resource] = waiting.pop(resource)
        for resource, reason in (waiting | refused).items():
            verdict("LEFT", resource, reason)
        return not waiting and not refused

    def push(self, resource: str) -> Reply:
        """Asks again each time, since a delete can fail while something is still being made."""
        reply = self.upstream.send(Request("GET", resource + VERSION))
        if reply.status == 404 or reply.member("properties", "provisioningState") == "Deleting":
            return reply
        return self.upstream.send(Request("DELETE", resource + VERSION))
