"""The stacks, generated piece by piece: a child's peak memory starts at its parent's."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from .server import LOCATION, SUBSCRIPTION

GROUP = "bench"
IDENTITY = "azure-native:managedidentity:UserAssignedIdentity"


@dataclass(frozen=True)
class Resource:
    key: str
    token: str
    properties: Mapping[str, object]
    depends_on: Sequence[str] = field(default=())
    for_each: int | None = None


def write_stack(path: Path, resources: Iterable[Resource], name: str = "bench") -> None:
    with path.open("w") as file:
        file.write(f"name: {name}\nruntime: yaml\nresources:\n")
        for resource in resources:
            file.write(f"  {resource.key}:\n    type: {resource.token}\n    properties:\n")
            for name, value in resource.properties.items():
                file.write(f"      {name}: {json.dumps(value)}\n")
            if resource.for_each is not None:
                file.write(f"    forEach: {resource.for_each}\n")
            if resource.depends_on:
                file.write("    options:\n      dependsOn:\n")
                file.writelines(f"        - ${{{key}}}\n" for key in resource.depends_on)


def identity_name(index: int) -> str:
    return f"identity-{index}"


def identity(index: int, tag: object, after: Sequence[str] = ()) -> Resource:
    properties = {
        "resourceName": identity_name(index),
        "resourceGroupName": GROUP,
        "location": LOCATION,
        "tags": {"index": tag},
    }
    return Resource(f"r{index}", IDENTITY, properties, after)


def identities(size: int) -> Iterator[Resource]:
    return (identity(index, str(index)) for index in range(size))


def classic_identities(size: int) -> Iterator[Resource]:
    """The same under azurerm's type, as the peers have them."""
    for index in range(size):
        place = {"name": identity_name(index), "resourceGroupName": GROUP, "location": LOCATION}
        properties = {**place, "tags": {"index": str(index)}}
        yield Resource(f"r{index}", "azure:authorization:UserAssignedIdentity", properties)


def identity_loop(size: int) -> Resource:
    """What `identities` gives, as one declaration."""
    properties = {**identity(0, "${each.key}").properties, "resourceName": "identity-${each.key}"}
    return Resource("r", IDENTITY, properties, for_each=size)


def write_estate(folder: Path, projects: int, size: int) -> None:
    """`identities` in several projects. All but the first read an output of the first."""
    for project in range(projects):
        own = [identity(project * size + index, str(index)) for index in range(size)]
        if project:
            own[0] = identity(project * size, "${hub.outputs.principal}")
            own.append(Resource("hub", "pulumi:pulumi:StackReference", {"name": "p0/dev"}))
        path = folder / f"p{project}" / "Pulumi.yaml"
        path.parent.mkdir()
        write_stack(path, own, f"p{project}")
        with path.open("a") as file:
            file.write(f"outputs:\n  principal: ${{{own[0].key}.principalId}}\n")


def chain(size: int) -> Iterator[Resource]:
    """Each needs an output of the one before."""
    yield identity(0, "0")
    yield from (identity(index, f"${{r{index - 1}.principalId}}") for index in range(1, size))


def fan_in(size: int) -> Iterator[Resource]:
    yield from identities(size - 1)
    yield identity(size - 1, "last", after=[f"r{index}" for index in range(size - 1)])


def secrets(size: int) -> Iterator[Resource]:
    return (identity(index, {"fn::secret": f"hidden-{index:08}"}) for index in range(size))


def pools(size: int) -> Iterator[Resource]:
    """A pool for every ten of `size`, each with a 30-line formula and 20 resource files."""
    place = {"resourceGroupName": GROUP}
    yield Resource(
        "account", "azure:batch:Account", place | {"name": "bench", "location": LOCATION}
    )
    files = [{"httpUrl": f"https://files.example/{n}", "filePath": f"f{n}"} for n in range(20)]
    pool = {
        "accountName": "${account.name}",
        "vmSize": "Standard_D2s_v3",
        "nodeAgentSkuId": "batch.node.ubuntu 22.04",
        "storageImageReference": {"publisher": "p", "offer": "o", "sku": "s", "version": "latest"},
        "autoScale": {"formula": "\n".join(f"step{n} = {n};" for n in range(30))},
        "startTask": {
            "commandLine": "true",
            "userIdentity": {"userName": "u"},
            "resourceFiles": files,
        },
    }
    for index in range(size // 10):
        yield Resource(f"r{index}", "azure:batch:Pool", {"name": f"pool{index}", **place, **pool})


class Part(NamedTuple):
    """One resource of an application."""

    token: str
    name_input: str
    arm_type: str
    # A rough figure for a create on Azure.
    seconds: float
    inputs: Mapping[str, object]
    after: Sequence[str] = ()


VAULT = {"tenantId": SUBSCRIPTION, "sku": {"family": "A", "name": "standard"}}
STORAGE = {"kind": "StorageV2", "sku": {"name": "Standard_LRS"}}
NETWORK = {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}}
PARTS = {
    "network": Part(
        "network:VirtualNetwork", "virtualNetworkName", "Network/virtualNetworks", 6, NETWORK
    ),
    "storage": Part(
        "storage:StorageAccount", "accountName", "Storage/storageAccounts", 25, STORAGE
    ),
    "vault": Part("keyvault:Vault", "vaultName", "KeyVault/vaults", 30, {"properties": VAULT}),
    "server": Part("sql:Server", "serverName", "Sql/servers", 70, {}),
    "database": Part("sql:Database", "databaseName", "Sql/servers/databases", 70, {}, ["server"]),
    "farm": Part("web:AppServicePlan", "name", "Web/serverfarms", 10, {}),
    "site": Part(
        "web:WebApp", "name", "Web/sites", 30, {}, ["farm", "database", "storage", "vault"]
    ),
    "cluster": Part(
        "containerservice:ManagedCluster",
        "resourceName",
        "ContainerService/managedClusters",
        300,
        {},
        ["network"],
    ),
}


def application(index: int) -> Iterator[tuple[Resource, Part]]:
    """Seven resources of different types, and in every tenth application a cluster."""
    for name, part in PARTS.items():
        if name == "cluster" and index % 10 != 9:
            continue
        key = f"{name}{index}"
        properties = {
            part.name_input: key,
            "resourceGroupName": GROUP,
            "location": LOCATION,
            **part.inputs,
        }
        if name == "database":
            properties["serverName"] = f"${{server{index}.name}}"
        after = [f"{other}{index}" for other in part.after]
        yield Resource(key, f"azure-native:{part.token}", properties, after), part


def applications(size: int) -> Iterator[tuple[Resource, Part]]:
    return islice((piece for index in count() for piece in application(index)), size)


def many_types(size: int) -> Iterator[Resource]:
    return (resource for resource, _ in applications(size))


SHAPES: dict[str, Callable[[int], Iterator[Resource]]] = {
    "identities": identities,
    "chain": chain,
    "fan-in": fan_in,
    "pools": pools,
    "types": many_types,
    "secrets": secrets,
}
