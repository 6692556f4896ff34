  TEAM-group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: TEAM, location: northeurope}
  TEAM-guard:
    type: azure-native:network:NetworkSecurityGroup
    properties: {networkSecurityGroupName: guard, resourceGroupName: '${TEAM-group.name}'}
  TEAM-rule:
    type: azure-native:network:SecurityRule
    forEach: {web: 443, sql: 1433}
    properties:
      securityRuleName: ${each.key}
      networkSecurityGroupName: ${TEAM-guard.name}
      resourceGroupName: ${TEAM-group.name}
      priority: ${each.value}
      direction: Inbound
      access: Deny
      protocol: Tcp
  TEAM-network:
    type: azure-native:network:VirtualNetwork
    forEach: {app: 10.0.0.0/16, data: 10.1.0.0/16}
    properties:
      virtualNetworkName: ${each.key}
      resourceGroupName: ${TEAM-group.name}
      addressSpace: {addressPrefixes: ['${each.value}']}
  TEAM-subnet:
    type: azure-native:network:Subnet
    forEach: {web: 10.0.0.0/24, api: 10.0.1.0/24, jobs: 10.0.2.0/24}
    properties:
      subnetName: ${each.key}
      virtualNetworkName: ${TEAM-network["app"].name}
      resourceGroupName: ${TEAM-group.name}
      addressPrefix: ${each.value}
      networkSecurityGroup: {id: '${TEAM-guard.id}'}
  TEAM-peering:
    type: azure-native:network:VirtualNetworkPeering
    forEach: {app: data, data: app}
    properties:
      virtualNetworkPeeringName: ${each.value}
      virtualNetworkName: ${TEAM-network[each.key].name}
      resourceGroupName: ${TEAM-group.name}
      remoteVirtualNetwork: {id: '${TEAM-network[each.value].id}'}
  TEAM-zone:
    type: azure-native:privatedns:PrivateZone
    properties: {privateZoneName: TEAM.example, resourceGroupName: '${TEAM-group.name}', location: global}
  TEAM-link:
    type: azure-native:privatedns:VirtualNetworkLink
    forEach: [app, data]
    properties:
      virtualNetworkLinkName: ${each.key}
      privateZoneName: ${TEAM-zone.name}
      resourceGroupName: ${TEAM-group.name}
      location: global
      virtualNetwork: {id: '${TEAM-network[each.key].id}'}
      registrationEnabled: false
  TEAM-storage:
    type: azure-native:storage:StorageAccount
    properties:
      accountName: TEAMstorage
      resourceGroupName: ${TEAM-group.name}
      kind: StorageV2
      sku: {name: Standard_LRS}
  TEAM-container:
    type: azure-native:storage:BlobContainer
    properties: {containerName: uploads, accountName: '${TEAM-storage.name}', resourceGroupName: '${TEAM-group.name}'}
  TEAM-vault:
    type: azure-native:keyvault:Vault
    properties:
      vaultName: TEAMvault
      resourceGroupName: ${TEAM-group.name}
      properties: {tenantId: 00000000-0000-0000-0000-000000000002, sku: {family: A, name: standard}}
  TEAM-identity:
    type: azure-native:managedidentity:UserAssignedIdentity
    forEach: [deploy, service]
    properties: {resourceName: '${each.key}', resourceGroupName: '${TEAM-group.name}'}
  TEAM-grant:
    type: azure-native:authorization:RoleAssignment
    forEach: {group: '${TEAM-group.id}', vault: '${TEAM-vault.id}', storage: '${TEAM-storage.id}'}
    properties:
      scope: ${each.value}
      principalId: ${TEAM-identity["service"].principalId}
      roleDefinitionId: /providers/Microsoft.Authorization/roleDefinitions/acdd72a7-3385-48ef-bd42-f606fba81ae7
  TEAM-logs:
    type: azure-native:operationalinsights:Workspace
    properties: {workspaceName: TEAM, resourceGroupName: '${TEAM-group.name}', retentionInDays: 30}
  TEAM-diagnostics:
    type: azure-native:monitor:DiagnosticSetting
    properties:
      name: audit
      resourceUri: ${TEAM-vault.id}
      workspaceId: ${TEAM-logs.id}
      logs: [{categoryGroup: audit, enabled: true}]
