"""`cairn sandbox serve`, over TLS."""

import json
import ssl
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPSConnection
from pathlib import Path

from .process import BenchError

SUBSCRIPTION = "00000000-0000-0000-0000-000000000001"
LOCATION = "northeurope"


@dataclass(frozen=True)
class Server:
    url: str
    authority: Path

    @property
    def host(self) -> str:
        return self.url.removeprefix("https://")

    def counts(self) -> Counter[str]:
        context = ssl.create_default_context(cafile=self.authority)
        with closing(HTTPSConnection(self.host, context=context)) as connection:
            connection.request("GET", "/sandbox/counts")
            return Counter(json.load(connection.getresponse()))


@contextmanager
def serve(cairn: Path, work: Path, groups: Iterable[str], *options: str) -> Iterator[Server]:
    """A server on which the groups exist, since azurerm sleeps 20 s after making one."""
    own = Path(tempfile.mkdtemp(dir=work))
    existing, authority = own / "existing.json", own / "ca.pem"
    ids = (f"/subscriptions/{SUBSCRIPTION}/resourceGroups/{group}" for group in groups)
    existing.write_text(json.dumps({group: {"location": LOCATION} for group in ids}))
    files = ["--tls", str(authority), "--existing", str(existing)]
    command = [str(cairn), "sandbox", "serve", *files, *options]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env={}, stdout=pipe, stderr=pipe, text=True) as child:
        try:
            url = child.stdout.readline().strip() if child.stdout else ""
            if not url:
                raise BenchError(f"the sandbox did not start: {child.communicate()[1]}")
            yield Server(url, authority)
        finally:
            child.kill()
