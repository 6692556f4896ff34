"""An HTTP server on loopback that hands each request to a function."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .messages import Reply, Request

# It is given the server's own origin too. None closes the connection with no reply.
Answer = Callable[[Request, str], Reply | None]


class Server(ThreadingHTTPServer):
    # Closing waits for the requests in flight, so that no write lands after the cleanup.
    daemon_threads = False
    request_queue_size = 64

    def __init__(self, answer: Answer) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.origin = f"http://127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def respond(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, body)
        reply = self.server.answer(request, self.server.origin)
        if reply is None:
            return
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(reply.body)))
        # The client may have been killed.
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(reply.body)

    do_GET = do_HEAD = do_PUT = do_PATCH = do_POST = do_DELETE = respond


@contextmanager
def listen(answer: Answer) -> Iterator[str]:
    with Server(answer) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.origin
        finally:
            server.shutdown()
