name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope}
  network:
    type: azure-native:network:VirtualNetwork
    properties:
      resourceGroupName: ${group.name}
      virtualNetworkName: net
      subnets: [{name: web, addressPrefix: 10.0.1.0/24}]
      tags: {tier: bronze}
