name: cluster
runtime: yaml
resources:
  group:
    type: azure:core:ResourceGroup
    properties: {location: West Europe}
  logs:
    type: azure:operationalinsights:AnalyticsWorkspace
    properties:
      resourceGroupName: ${group.name}
      sku: PerGB2018
      retentionInDays: 30
  registry:
    type: azure:containerservice:Registry
    properties:
      resourceGroupName: ${group.name}
      sku: Premium
      adminEnabled: true
  cluster:
    type: azure:containerservice:KubernetesCluster
    properties:
      resourceGroupName: ${group.name}
      dnsPrefix: shop
      defaultNodePool: {name: system, nodeCount: 1, vmSize: Standard_D2s_v5}
      identity: {type: SystemAssigned}
      omsAgent:
        logAnalyticsWorkspaceId: ${logs.id}
  pull:
    type: azure:authorization:Assignment
    properties:
      scope: ${registry.id}
      roleDefinitionName: AcrPull
      principalId: ${cluster.kubeletIdentity.objectId}
