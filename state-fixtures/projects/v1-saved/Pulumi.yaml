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
      subnets: [{name: jobs, addressPrefix: 10.0.2.0/24}]
      tags: {tier: gold}
  fleet:
    type: azure-native:containerservice:Fleet
    properties:
      resourceGroupName: ${group.name}
      hubProfile: {dnsPrefix: second}
  runner:
    type: azure-native:managedidentity:UserAssignedIdentity
    properties: {resourceGroupName: "${group.name}", resourceName: runner}
