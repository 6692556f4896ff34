components:
  Team:
    description: A group with a network, a subnet for each tier, and an identity.
    inputs:
      name: {type: string}
      range: {type: string}
      tiers: {type: object}
      guarded: {type: boolean, default: false}
    resources:
      group:
        type: azure-native:resources:ResourceGroup
        properties:
          resourceGroupName: ${name}-${pulumi.stack}
          tags: {team: "${name}"}
      network:
        type: azure-native:network:VirtualNetwork
        properties:
          resourceGroupName: ${group.name}
          virtualNetworkName: ${name}
          addressSpace: {addressPrefixes: ["${range}"]}
      tier:
        type: azure-native:network:Subnet
        forEach: ${tiers}
        properties:
          resourceGroupName: ${group.name}
          virtualNetworkName: ${network.name}
          subnetName: ${each.key}
          addressPrefix: ${cidrsubnet(range, 4, each.value)}
      identity:
        type: azure-native:managedidentity:UserAssignedIdentity
        properties:
          resourceGroupName: ${group.name}
          resourceName: ${name}
      lock:
        type: azure-native:authorization:ManagementLockAtResourceGroupLevel
        when: ${guarded}
        properties:
          resourceGroupName: ${group.name}
          lockName: keep
          level: CanNotDelete
    outputs:
      networkId: ${network.id}
      ranges: '${{for key, it in tier : key => it.addressPrefix}}'
