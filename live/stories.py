"""Sorts traffic into stories: one call, with its retries, its polls and its reading back."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from .messages import Reply, Request

POLLING = ("azure-asyncoperation", "operation-location", "location")
FAILED, ENDED = ("failed", "canceled"), ("failed", "canceled", "succeeded")


@dataclass(frozen=True)
class Exchange:
    request: Request
    reply: Reply

    @property
    def polling_paths(self) -> list[str]:
        urls = (self.reply.headers[name] for name in POLLING if name in self.reply.headers)
        return [unquote(urlsplit(url).path).lower() for url in urls]

    @property
    def is_transient(self) -> bool:
        return self.reply.status in (408, 409, 429) or self.reply.status >= 500


@dataclass(frozen=True)
class Story:
    exchanges: list[Exchange]

    @property
    def first(self) -> Request:
        return self.exchanges[0].request

    def continues_with(self, request: Request) -> bool:
        if (request.method, request.target) == (self.first.method, self.first.target):
            return self.exchanges[-1].is_transient
        if request.method != "GET":
            return False
        reads_back = self.first.method != "GET" and request.path == self.first.path
        return reads_back or any(request.path in it.polling_paths for it in self.exchanges)

    @property
    def type(self) -> str:
        _, is_provided, rest = self.first.target.partition("?")[0].rpartition("/providers/")
        namespace, *segments = rest.split("/")
        if not is_provided:
            return "Microsoft.Resources/resourceGroups"
        return "/".join([namespace, *segments[: len(segments) // 2 * 2 : 2]])

    @property
    def outcome(self) -> str:
        last = self.exchanges[-1]
        if self.first.method == "DELETE" and last.reply.status == 404:
            return "succeeded"
        if last.reply.status >= 400:
            return "failed"
        if self.first.method == "GET":
            return "succeeded"
        polls = [it.reply for it in self.exchanges if it.request.path != self.first.path]
        states = [it.member("status") for it in polls]
        states.append(last.reply.member("properties", "provisioningState"))
        if any(str(state).lower() in FAILED for state in states):
            return "failed"
        if not any(it.polling_paths for it in self.exchanges):
            return "succeeded"
        is_over = (
            it.status != 202 and str(it.member("status") or "succeeded").lower() in ENDED
            for it in polls
        )
        return "succeeded" if any(is_over) else "interrupted"


def stories(exchanges: Iterable[Exchange]) -> list[Story]:
    found: list[Story] = []
    for exchange in exchanges:
        story = next((it for it in reversed(found) if it.continues_with(exchange.request)), None)
        if story:
            story.exchanges.append(exchange)
        else:
            found.append(Story([exchange]))
    return found
