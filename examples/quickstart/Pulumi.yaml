name: quickstart
runtime: yaml
description: A Kubernetes fleet, its network orchestrator, and a deployment that records both

config:
  location:
    type: string
    default: westeurope
  tier:
    type: string
    default: dev

variables:
  # Another team's job, which is only read. On the sandbox, sandbox.json supplies it.
  backupJob:
    fn::invoke:
      function: azure-native:app:getJob
      arguments:
        resourceGroupName: shared-services
        jobName: nightly-backup

resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties:
      resourceGroupName: quickstart-${pulumi.stack}
      location: ${location}

  fleet:
    type: azure-native:containerservice:Fleet
    properties:
      fleetName: edge
      resourceGroupName: ${group.name}
      hubProfile:
        dnsPrefix: edge-${pulumi.stack}
      tags:
        tier: ${tier}
        backupSchedule: ${backupJob.configuration.scheduleTriggerConfig.cronExpression}

  orchestrator:
    type: azure-native:delegatednetwork:OrchestratorInstanceServiceDetails
    properties:
      resourceName: edgehub
      resourceGroupName: ${group.name}
      kind: Kubernetes
      # Azure chooses the hub's address, so the plan shows it as known after apply.
      apiServerEndpoint: https://${fleet.hubProfile.fqdn}
      controllerDetails:
        # On Azure, name a controller of your own.
        id: ${group.id}/providers/Microsoft.DelegatedNetwork/controller/edge
      identity:
        type: SystemAssigned

  inventory:
    type: azure-native:resources:DeploymentAtSubscriptionScope
    properties:
      deploymentName: quickstart-${pulumi.stack}
      location: ${location}
      properties:
        mode: Incremental
        parameters:
          fleet:
            value: ${fleet.name}
          orchestrator:
            value: ${orchestrator.name}
        template:
          $schema: https://schema.management.azure.com/schemas/2018-05-01/subscriptionDeploymentTemplate.json#
          contentVersion: 1.0.0.0
          parameters:
            fleet:
              type: string
            orchestrator:
              type: string
          resources: []
          outputs:
            summary:
              type: string
              value: "[concat(parameters('fleet'), ' is served by ', parameters('orchestrator'))]"

outputs:
  fleetId: ${fleet.id}
  hub: ${fleet.hubProfile.fqdn}
  backupImage: ${backupJob.template.containers[0].image}
  summary: ${inventory.properties.outputs.summary.value}
