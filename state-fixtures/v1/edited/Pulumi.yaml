name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope, tags: {team: red}}
  edge:
    type: azure-native:containerservice:Fleet
    properties:
      fleetName: edge
      resourceGroupName: ${group.name}
      tags: {team: blue, $sealed: not a secret}
  west:
    type: pulumi:providers:azure-native
    properties: {location: westeurope}
  web:
    type: azure-native:managedidentity:UserAssignedIdentity
    properties:
      resourceGroupName: ${group.name}
      location: uksouth
    options:
      provider: ${west}
      customTimeouts: {delete: 90m}
outputs:
  identity: ${web.name}
