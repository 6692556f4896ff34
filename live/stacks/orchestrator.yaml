name: orchestrator
runtime: yaml
description: An orchestrator and its controller, with no cluster behind them.

config:
  run: {type: string}
  location: {type: string}
  label: {type: string}
  edition: {type: string}

resources:
  controller:
    type: azure-native:delegatednetwork:ControllerDetails
    properties:
      resourceName: ${run}
      resourceGroupName: ${run}
      location: ${location}

  subject:
    type: azure-native:delegatednetwork:OrchestratorInstanceServiceDetails
    properties:
      resourceName: ${run}${edition}
      resourceGroupName: ${run}
      location: ${location}
      kind: Kubernetes
      identity:
        type: SystemAssigned
      controllerDetails:
        id: ${controller.id}
      apiServerEndpoint: https://cluster.invalid
      tags:
        label: ${label}

outputs:
  label: ${subject.tags.label}
