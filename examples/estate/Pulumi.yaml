# Teams that each get a network, from one program for dev and prod.
name: estate
runtime: yaml

cairn:
  include: [team.yaml]

config:
  azure-native:location: westeurope
  cairn:defaultTags: {estate: "${pulumi.project}", stage: "${pulumi.stack}"}
  addresses: 10.64.0.0/12
  # A team keeps its number, and so its addresses, whoever else comes or goes.
  teams:
    type: object
    default:
      search: {number: 1, tiers: {web: 0}}

variables:
  prod: ${pulumi.stack == "prod"}

resources:
  shared:
    type: azure-native:resources:ResourceGroup
    properties:
      resourceGroupName: shared-${pulumi.stack}
    options:
      protect: ${prod}

  names:
    type: azure-native:privatedns:PrivateZone
    properties:
      resourceGroupName: ${shared.name}
      privateZoneName: ${pulumi.stack}.estate.internal
      location: global

  team:
    type: Team
    forEach: ${teams}
    properties:
      name: ${each.key}
      range: ${cidrsubnet(addresses, 8, each.value.number)}
      tiers: ${each.value.tiers}
      guarded: ${prod}

  link:
    type: azure-native:privatedns:VirtualNetworkLink
    forEach: ${team}
    properties:
      resourceGroupName: ${shared.name}
      privateZoneName: ${names.name}
      virtualNetworkLinkName: ${each.key}
      location: global
      registrationEnabled: false
      virtualNetwork: {id: "${each.value.networkId}"}

outputs:
  ranges: '${{for name, it in team : name => it.ranges}}'
