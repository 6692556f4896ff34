"""The steps that each page goes through. Resource Manager is the witness, not cairn's state."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .cairn import Cairn
from .errors import LiveError
from .messages import Reply, Request
from .pages import EDITIONS, Page
from .proxy import Proxy, Trap

STACKS = Path(__file__).resolve().parent / "stacks"


@dataclass(frozen=True)
class Site:
    subscription: str
    # The group's name, and the start of every other name.
    run: str
    location: str

    @property
    def group(self) -> str:
        return f"/subscriptions/{self.subscription}/resourceGroups/{self.run}"

    def id(self, page: Page, edition: str) -> str:
        path = page.path.format(run=self.run, edition=edition)
        return f"/subscriptions/{self.subscription}{path}"


def write_stack(page: Page, site: Site, folder: Path, label: str, edition: str) -> None:
    folder.mkdir(exist_ok=True)
    shutil.copyfile(STACKS / f"{page.name}.yaml", folder / "Pulumi.yaml")
    values = {"run": site.run, "location": site.location, "label": label, "edition": edition}
    config = {f"{page.name}:{key}": value for key, value in values.items()}
    (folder / "Pulumi.dev.yaml").write_text(json.dumps({"config": config}))


class Lifecycle:
    def __init__(self, page: Page, site: Site, cairn: Cairn, proxy: Proxy, work: Path) -> None:
        self.page, self.site, self.cairn, self.proxy = page, site, cairn, proxy
        self.folder = work / page.name
        self.label, self.edition = "first", EDITIONS[0]

    def steps(self) -> dict[str, Callable[[], None]]:
        return {
            "create": self.create,
            "plan": lambda: self.expect_no_changes(self.folder),
            "refresh": lambda: self.expect_no_changes(self.folder, "--refresh"),
            "update": self.update,
            "replace": self.replace,
            "kill": self.kill,
            "import": self.adopt,
            "destroy": self.destroy,
        }

    def create(self) -> None:
        if not self.page.is_in_group:
            for edition in EDITIONS:
                self.proxy.owned.claim(self.site.id(self.page, edition))
        self.apply("create")

    def update(self) -> None:
        self.label = "second"
        self.apply("update")

    def replace(self) -> None:
        self.edition = EDITIONS[1]
        self.apply("replace")

    def kill(self) -> None:
        """Dies at the worst moment: Azure has taken a create, and cairn has not heard so."""
        self.edition = EDITIONS[2]
        write_stack(self.page, self.site, self.folder, self.label, self.edition)
        trap = self.proxy.trap = Trap(self.subject)
        try:
            self.cairn.kill_at(trap.sprung, self.folder, "apply", "--yes")
        finally:
            self.proxy.trap = None
            trap.released.set()
        self.proxy.recorder.save(f"{self.page.name}/killed")
        self.cairn.run(self.folder, "apply", "--yes")
        self.expect_applied()
        self.expect_no_changes(self.folder, "--refresh")

    def adopt(self) -> None:
        """Imports into a stack of its own, so that a failure here leaves `destroy` its work."""
        folder = self.folder.with_name(f"{self.page.name}-imported")
        folder.mkdir()
        self.cairn.run(folder, "import", "--yes", self.page.type, "adopted", self.subject)
        if "adopted" not in self.cairn.run(folder, "state", "list"):
            raise LiveError("the import left nothing in state")
        self.expect_no_changes(folder, "--refresh")

    def destroy(self) -> None:
        self.cairn.run(self.folder, "destroy", "--yes")
        self.expect_gone_but(None)

    @property
    def subject(self) -> str:
        return self.site.id(self.page, self.edition)

    def apply(self, op: str) -> None:
        write_stack(self.page, self.site, self.folder, self.label, self.edition)
        plan = json.loads(self.cairn.run(self.folder, "apply", "--yes", "--format", "json"))
        ops = [step["op"] for step in plan["steps"] if step["key"] == "subject"]
        if ops != [op]:
            raise LiveError(f"the plan was to {ops or 'do nothing'}, not to {op}")
        self.expect_applied()

    def read(self, resource: str) -> Reply:
        request = Request("GET", f"{resource}?api-version={self.page.version}")
        return self.proxy.owned.upstream.send(request)

    def expect_no_changes(self, folder: Path, *options: str) -> None:
        self.cairn.run(folder, "plan", "--detailed-exitcode", *options)

    def expect_applied(self) -> None:
        reply, edition_at = self.read(self.subject), self.page.edition_at
        has_label = f'"{self.label}"' in json.dumps(reply.member(*self.page.label_at))
        has_edition = edition_at is None or reply.member(*edition_at) == self.edition
        if not (has_label and has_edition):
            raise LiveError(f"expected `{self.label}` in edition {self.edition}, and read {reply}")
        output = self.cairn.run(self.folder, "output", "label").strip()
        if output != self.label:
            raise LiveError(f"the output `label` is `{output}`, not `{self.label}`")
        self.expect_gone_but(self.subject)

    def expect_gone_but(self, kept: str | None) -> None:
        for resource in {self.site.id(self.page, edition) for edition in EDITIONS} - {kept}:
            if (reply := self.read(resource)).status != 404:
                raise LiveError(f"{resource} should be gone, and reads {reply}")
