"""Microsoft's Python SDK as a client of the sandbox, and as a reader of what cairn makes there."""

import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

from azure.core.credentials import AccessToken
from azure.core.exceptions import ResourceNotFoundError
from azure.mgmt.batch import BatchManagementClient
from azure.mgmt.batch import models as batch
from azure.mgmt.containerservicefleet import ContainerServiceFleetMgmtClient
from azure.mgmt.containerservicefleet.models import Fleet
from azure.mgmt.resource.deployments import DeploymentsMgmtClient
from azure.mgmt.resource.deployments import models as deployments
from azure.mgmt.resource.resources import ResourceManagementClient
from azure.mgmt.resource.resources.models import ResourceGroup

from ..lifecycle import Site, write_stack
from ..pages import PAGES
from .sandbox import BINARY, SUBSCRIPTION, serve

SITE = Site(SUBSCRIPTION, "sdk", "westus2")
GROUP = ACCOUNT = SITE.run


class StaticCredential:
    """Asks nobody, where the SDK's own credentials would try a login host."""

    def get_token(self, *_scopes: str, **_options: object) -> AccessToken:
        return AccessToken("sandbox-token", int(time.time()) + 3600)


class SdkTest(unittest.TestCase):
    def setUp(self) -> None:
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.authority = str(self.work / "ca.pem")
        # The SDK sends a token only over TLS. Operations last long enough to be seen running.
        self.url = self.enterContext(serve("--tls", self.authority, "--operation-time", "*=100"))
        options: dict[str, Any] = {
            "credential": StaticCredential(),
            "subscription_id": SUBSCRIPTION,
            "base_url": self.url,
            "connection_verify": self.authority,
            "use_env_settings": False,
            "polling_interval": 0.02,
            "retry_total": 0,
        }
        self.fleets = self.enterContext(ContainerServiceFleetMgmtClient(**options)).fleets
        self.batch = self.enterContext(BatchManagementClient(**options))
        self.deployments = self.enterContext(DeploymentsMgmtClient(**options)).deployments
        groups = self.enterContext(ResourceManagementClient(**options)).resource_groups
        groups.create_or_update(GROUP, ResourceGroup(location=SITE.location))

    def apply(self, page: str) -> None:
        write_stack(PAGES[page], SITE, self.work, label="by-cairn", edition="a")
        variables = {
            "ARM_RESOURCE_MANAGER_ENDPOINT": self.url,
            "ARM_SUBSCRIPTION_ID": SUBSCRIPTION,
            "CAIRN_ACCESS_TOKEN": "sandbox-token",
            "CAIRN_PASSPHRASE": "not-a-secret",
            "SSL_CERT_FILE": self.authority,
        }
        command = [str(BINARY), "apply", "--yes"]
        done = subprocess.run(command, cwd=self.work, env=variables, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_it_makes_reads_and_deletes_a_fleet(self) -> None:
        wanted = Fleet(location="West US 2", tags={"by": "sdk"})
        made = self.fleets.begin_create_or_update(GROUP, "edge", wanted).result()
        self.assertEqual((made.provisioning_state, made.location), ("Succeeded", "westus2"))
        self.assertEqual(self.fleets.get(GROUP, "edge").tags, {"by": "sdk"})
        self.assertEqual([it.id for it in self.fleets.list_by_resource_group(GROUP)], [made.id])
        self.fleets.begin_delete(GROUP, "edge").result()
        self.assertRaises(ResourceNotFoundError, self.fleets.get, GROUP, "edge")

    def test_it_makes_reads_and_deletes_a_pool(self) -> None:
        account = batch.BatchAccountCreateParameters(location=SITE.location)
        made = self.batch.batch_account.begin_create(GROUP, ACCOUNT, account).result()
        self.assertEqual(made.provisioning_state, batch.ProvisioningState.SUCCEEDED)
        machine = batch.VirtualMachineConfiguration(
            image_reference=batch.ImageReference(publisher="p", offer="o", sku="s"),
            node_agent_sku_id="batch.node.ubuntu 24.04",
        )
        wanted = batch.PoolProperties(
            vm_size="STANDARD_D2S_V3",
            deployment_configuration=batch.DeploymentConfiguration(
                virtual_machine_configuration=machine
            ),
            scale_settings=batch.ScaleSettings(
                fixed_scale=batch.FixedScaleSettings(target_dedicated_nodes=2)
            ),
        )
        pools = self.batch.pool
        pools.create(GROUP, ACCOUNT, "work", batch.Pool(properties=wanted))
        pool = pools.get(GROUP, ACCOUNT, "work")
        self.assertEqual((pool.vm_size, pool.current_dedicated_nodes), ("STANDARD_D2S_V3", 2))
        self.assertEqual(pool.allocation_state, batch.AllocationState.STEADY)
        self.assertEqual([it.name for it in pools.list_by_batch_account(GROUP, ACCOUNT)], ["work"])
        pools.begin_delete(GROUP, ACCOUNT, "work").result()
        self.assertRaises(ResourceNotFoundError, pools.get, GROUP, ACCOUNT, "work")

    def test_it_makes_reads_and_deletes_a_deployment(self) -> None:
        properties = deployments.DeploymentProperties(
            mode=deployments.DeploymentMode.INCREMENTAL,
            parameters={"word": deployments.DeploymentParameter(value="echo")},
            template={
                "contentVersion": "1.0.0.0",
                "parameters": {"word": {"type": "string"}},
                "resources": [],
                "outputs": {"word": {"type": "string", "value": "[parameters('word')]"}},
            },
        )
        wanted = deployments.Deployment(location=SITE.location, properties=properties)
        calls = self.deployments
        made = calls.begin_create_or_update_at_subscription_scope("echo", wanted).result()
        for deployment in (made, calls.get_at_subscription_scope("echo")):
            assert deployment.properties and deployment.properties.outputs
            self.assertEqual(deployment.properties.provisioning_state, "Succeeded")
            self.assertEqual(deployment.properties.outputs["word"]["value"], "echo")
        calls.begin_delete_at_subscription_scope("echo").result()
        self.assertRaises(ResourceNotFoundError, calls.get_at_subscription_scope, "echo")

    def test_it_reads_cairns_fleet(self) -> None:
        self.apply("fleet")
        fleet = self.fleets.get(GROUP, "sdka")
        self.assertEqual(fleet.id, SITE.id(PAGES["fleet"], "a"))
        self.assertEqual((fleet.tags, fleet.location), ({"label": "by-cairn"}, "westus2"))
        self.assertEqual((fleet.provisioning_state, fleet.hub_profile), ("Succeeded", None))

    def test_it_reads_cairns_pool(self) -> None:
        self.apply("pool")
        pool = self.batch.pool.get(GROUP, ACCOUNT, "idle")
        self.assertEqual((pool.display_name, pool.vm_size.lower()), ("a", "standard_d2s_v3"))
        self.assertEqual([(it.name, it.value) for it in pool.metadata], [("label", "by-cairn")])
        self.assertEqual(pool.inter_node_communication, batch.InterNodeCommunicationState.DISABLED)
        scale = pool.scale_settings.fixed_scale
        self.assertEqual((scale.target_dedicated_nodes, scale.resize_timeout.seconds), (0, 900))
        machine = pool.deployment_configuration.virtual_machine_configuration
        self.assertEqual(machine.node_agent_sku_id, "batch.node.ubuntu 24.04")
        self.assertEqual(machine.image_reference.offer, "ubuntu-24_04-lts")

    def test_it_reads_cairns_deployment(self) -> None:
        self.apply("deployment")
        properties = self.deployments.get_at_subscription_scope("sdka").properties
        assert properties and properties.parameters and properties.outputs
        self.assertEqual(properties.mode, deployments.DeploymentMode.INCREMENTAL)
        self.assertEqual(properties.parameters["label"]["value"], "by-cairn")
        self.assertEqual(properties.outputs["label"], {"type": "String", "value": "by-cairn"})
