"""cairn and its peers, each in a folder of its own and aimed at one server."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .process import Cost, measure
from .server import LOCATION, SUBSCRIPTION, Server
from .stacks import Resource, identity_name, write_stack

PARALLEL = 32


@dataclass(frozen=True)
class Run:
    cost: Cost
    counts: Counter[str]

    @property
    def calls(self) -> int:
        return self.counts["reads"] + self.counts["writes"] + self.counts["deletes"]


class Tool:
    def __init__(self, binary: Path, work: Path, server: Server) -> None:
        self.binary = binary
        self.folder = Path(tempfile.mkdtemp(dir=work))
        self.variables = {"HOME": str(self.folder)}
        self.aim_at(server)

    def aim_at(self, server: Server) -> None:
        """Trust and count the calls of this server, which may take another's place."""
        self.server = server
        self.variables["SSL_CERT_FILE"] = str(server.authority)

    def run(self, *arguments: str, patience: float | None = None) -> Run:
        before = self.server.counts()
        cost = measure([self.binary, *arguments], self.folder, self.variables, patience)
        return Run(cost, self.server.counts() - before)


class Cairn(Tool):
    def __init__(self, binary: Path, work: Path, server: Server, stack: Iterable[Resource]) -> None:
        super().__init__(binary, work, server)
        self.variables |= {
            "ARM_RESOURCE_MANAGER_ENDPOINT": server.url,
            "ARM_SUBSCRIPTION_ID": SUBSCRIPTION,
            "CAIRN_ACCESS_TOKEN": "made-up",
        }
        write_stack(self.folder / "Pulumi.yaml", stack)

    def apply(self, *options: str) -> Run:
        return self.run("apply", "--yes", f"--parallel={PARALLEL}", *options)

    def plan(self, *options: str) -> Run:
        """A plan, which must find nothing to do."""
        return self.run("plan", "--detailed-exitcode", *options)


class Peer(Tool):
    """OpenTofu or Terraform, with the azurerm provider and a stack of identities."""

    def __init__(self, binary: Path, work: Path, server: Server) -> None:
        super().__init__(binary, work, server)
        self.variables |= {"CHECKPOINT_DISABLE": "1", "ARM_PROVIDER_ENHANCED_VALIDATION": "false"}

    def declare(self, size: int, group: str) -> None:
        provider = {
            "metadata_host": self.server.host,
            "subscription_id": SUBSCRIPTION,
            "tenant_id": "00000000-0000-0000-0000-000000000002",
            "client_id": "00000000-0000-0000-0000-000000000003",
            "client_secret": "made-up",
            "use_cli": False,
            "use_msi": False,
            "use_oidc": False,
            "resource_provider_registrations": "none",
            "features": {},
        }
        source = {"azurerm": {"source": "registry.terraform.io/hashicorp/azurerm"}}
        settings = {"terraform": {"required_providers": source}, "provider": {"azurerm": provider}}
        (self.folder / "settings.tf.json").write_text(json.dumps(settings))
        with (self.folder / "main.tf").open("w") as file:
            for index in range(size):
                file.write(
                    f'resource "azurerm_user_assigned_identity" "r{index}" {{\n'
                    f'  name = "{identity_name(index)}"\n'
                    f'  resource_group_name = "{group}"\n'
                    f'  location = "{LOCATION}"\n'
                    f'  tags = {{ index = "{index}" }}\n}}\n'
                )
        self.run("init", f"-plugin-dir={self.binary.parent.parent / 'plugins'}")

    def take_state_of(self, other: "Peer") -> None:
        for name in ["main.tf", "terraform.tfstate"]:
            shutil.copy(other.folder / name, self.folder)
        (self.folder / ".terraform.tfstate.lock.info").unlink(missing_ok=True)

    def apply(self, patience: float | None = None) -> Run:
        options = ["-auto-approve", "-no-color", f"-parallelism={PARALLEL}"]
        return self.run("apply", *options, patience=patience)

    def plan(self) -> Run:
        """A plan, which must find nothing to do."""
        options = ["-refresh=false", "-detailed-exitcode", "-no-color"]
        return self.run("plan", *options, f"-parallelism={PARALLEL}")
