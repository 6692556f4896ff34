"""A mixed estate: what a platform gives each of its teams."""

from collections.abc import Iterator
from uuid import NAMESPACE_URL, uuid5

from .server import LOCATION, SUBSCRIPTION
from .stacks import STORAGE, VAULT, Resource

# Each network's subnets, with the security group of each.
NETWORKS = {
    "app": {"web": "front", "api": "back", "jobs": "back"},
    "data": {"sql": "store", "endpoints": "store"},
}
PORTS = {"front": "443", "back": "8443", "store": "1433"}
# Who holds which built-in role, and on what.
GRANTS = [
    ("deploy", "b24988ac-6180-42a0-ab88-20f7382dd24c", "group"),
    ("deploy", "b86a8fe4-44ce-4948-aee5-eccb2c155cd7", "vault"),
    ("service", "4633458b-17de-408a-b874-0445c86b69e6", "vault"),
    ("service", "ba92f5b4-2d11-453d-a403-e96b0029c9fe", "storage"),
    ("worker", "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1", "uploads"),
    ("worker", "73c42c96-874c-492b-b04d-ab87d138a893", "logs"),
]


class Team:
    def __init__(self, index: int) -> None:
        self.index = index
        self.name = f"team{index}"

    def ref(self, key: str, output: str = "id") -> str:
        return f"${{{self.name}-{key}.{output}}}"

    def resource(self, key: str, token: str, **inputs: object) -> Resource:
        return Resource(f"{self.name}-{key}", f"azure-native:{token}", inputs)

    def in_group(self, key: str, token: str, **inputs: object) -> Resource:
        return self.resource(key, token, resourceGroupName=self.ref("group", "name"), **inputs)

    def tagged(self, key: str, token: str, location: str = LOCATION, **inputs: object) -> Resource:
        return self.in_group(key, token, location=location, tags={"team": self.name}, **inputs)

    def resources(self) -> Iterator[Resource]:
        yield self.resource(
            "group", "resources:ResourceGroup", resourceGroupName=self.name, location=LOCATION
        )
        yield from self.security_groups()
        yield from self.networks()
        yield from self.zone()
        yield from self.data()
        yield from self.access()
        yield from self.monitoring()

    def security_groups(self) -> Iterator[Resource]:
        rule = {
            "name": "allow",
            "priority": 100,
            "direction": "Inbound",
            "access": "Allow",
            "protocol": "Tcp",
            "sourceAddressPrefix": "VirtualNetwork",
            "sourcePortRange": "*",
            "destinationAddressPrefix": "*",
        }
        for name, port in PORTS.items():
            yield self.tagged(
                name,
                "network:NetworkSecurityGroup",
                networkSecurityGroupName=name,
                securityRules=[rule | {"destinationPortRange": port}],
            )

    def networks(self) -> Iterator[Resource]:
        for number, (name, subnets) in enumerate(NETWORKS.items()):
            start = f"10.{self.index % 256}"
            yield self.tagged(
                name,
                "network:VirtualNetwork",
                virtualNetworkName=name,
                addressSpace={"addressPrefixes": [f"{start}.{number * 16}.0/20"]},
            )
            for third, (subnet, guard) in enumerate(subnets.items(), number * 16):
                yield self.in_group(
                    subnet,
                    "network:Subnet",
                    subnetName=subnet,
                    virtualNetworkName=self.ref(name, "name"),
                    addressPrefix=f"{start}.{third}.0/24",
                    networkSecurityGroup={"id": self.ref(guard)},
                )
            for other in NETWORKS.keys() - {name}:
                yield self.in_group(
                    f"{name}-to-{other}",
                    "network:VirtualNetworkPeering",
                    virtualNetworkPeeringName=other,
                    virtualNetworkName=self.ref(name, "name"),
                    remoteVirtualNetwork={"id": self.ref(other)},
                )

    def zone(self) -> Iterator[Resource]:
        name = f"{self.name}.internal.example"
        yield self.tagged("zone", "privatedns:PrivateZone", "global", privateZoneName=name)
        for network in NETWORKS:
            yield self.tagged(
                f"{network}-link",
                "privatedns:VirtualNetworkLink",
                "global",
                virtualNetworkLinkName=network,
                privateZoneName=self.ref("zone", "name"),
                virtualNetwork={"id": self.ref(network)},
                registrationEnabled=False,
            )

    def data(self) -> Iterator[Resource]:
        name = f"bench{self.name}"
        inputs = {"accountName": name, **STORAGE}
        yield self.tagged("storage", "storage:StorageAccount", LOCATION, **inputs)
        for container in ["uploads", "exports"]:
            yield self.in_group(
                container,
                "storage:BlobContainer",
                containerName=container,
                accountName=self.ref("storage", "name"),
            )
        properties = {**VAULT, "enableRbacAuthorization": True}
        yield self.tagged("vault", "keyvault:Vault", vaultName=name, properties=properties)

    def access(self) -> Iterator[Resource]:
        for holder in dict.fromkeys(holder for holder, _, _ in GRANTS):
            yield self.tagged(holder, "managedidentity:UserAssignedIdentity", resourceName=holder)
        roles = f"/subscriptions/{SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions"
        for holder, role, scope in GRANTS:
            yield self.resource(
                f"{holder}-on-{scope}",
                "authorization:RoleAssignment",
                roleAssignmentName=str(uuid5(NAMESPACE_URL, f"{self.name}/{holder}/{scope}")),
                scope=self.ref(scope),
                roleDefinitionId=f"{roles}/{role}",
                principalId=self.ref(holder, "principalId"),
                principalType="ServicePrincipal",
            )

    def monitoring(self) -> Iterator[Resource]:
        yield self.tagged(
            "logs", "operationalinsights:Workspace", workspaceName=self.name, retentionInDays=30
        )
        logs = {"logs": [{"categoryGroup": "allLogs", "enabled": True}]}
        metrics = {"metrics": [{"category": "Transaction", "enabled": True}]}
        for source in [*NETWORKS, *PORTS, "vault", "storage"]:
            yield self.resource(
                f"{source}-diagnostics",
                "monitor:DiagnosticSetting",
                name="to-workspace",
                resourceUri=self.ref(source),
                workspaceId=self.ref("logs"),
                **(metrics if source == "storage" else logs),
            )


SIZE = sum(1 for _ in Team(0).resources())


def estate(teams: int) -> Iterator[Resource]:
    return (resource for index in range(teams) for resource in Team(index).resources())
