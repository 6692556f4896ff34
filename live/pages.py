"""The registry pages that the suite covers. Each has a stack of its name in `stacks/`.

A stack calls the resource under test `subject`. A new `label` updates it, a new `edition`
replaces it, and its output `label` is what cairn read back.
"""

from dataclasses import dataclass

EDITIONS = ("a", "b", "c")


@dataclass(frozen=True)
class Page:
    name: str
    type: str
    # The subject's ID after the subscription's. `{run}` is the run's fresh name.
    path: str
    version: str
    # Where Resource Manager's own reply holds the label.
    label_at: tuple[str, ...] = ("tags", "label")
    # Where it holds the edition, if the ID does not.
    edition_at: tuple[str, ...] | None = None

    @property
    def is_in_group(self) -> bool:
        return self.path.startswith(IN_GROUP)


IN_GROUP = "/resourceGroups/{run}/providers/"

PAGES = {
    page.name: page
    for page in (
        Page(
            "pool",
            "azure:batch:Pool",
            IN_GROUP + "Microsoft.Batch/batchAccounts/{run}/pools/idle",
            "2024-07-01",
            label_at=("properties", "metadata"),
            edition_at=("properties", "displayName"),
        ),
        Page(
            "fleet",
            "azure-native:containerservice:Fleet",
            IN_GROUP + "Microsoft.ContainerService/fleets/{run}{edition}",
            "2025-03-01",
        ),
        Page(
            "deployment",
            "azure-native:resources:DeploymentAtSubscriptionScope",
            "/providers/Microsoft.Resources/deployments/{run}{edition}",
            "2024-03-01",
            label_at=("properties", "outputs", "label", "value"),
        ),
        Page(
            "orchestrator",
            "azure-native:delegatednetwork:OrchestratorInstanceServiceDetails",
            IN_GROUP + "Microsoft.DelegatedNetwork/orchestrators/{run}{edition}",
            "2023-06-27-preview",
        ),
        Page(
            "job",
            "azure-native:app:Job",
            IN_GROUP + "Microsoft.App/jobs/{run}{edition}",
            "2025-01-01",
        ),
    )
}
