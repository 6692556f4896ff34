name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope}
  fleet:
    type: azure-native:containerservice:Fleet
    properties:
      fleetName: edge
      resourceGroupName: ${group.name}
