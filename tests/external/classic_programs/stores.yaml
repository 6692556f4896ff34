name: stores
runtime: yaml
resources:
  group:
    type: azure:core:ResourceGroup
    properties: {location: West Europe}
  events:
    type: azure:eventhub:EventHubNamespace
    properties:
      resourceGroupName: ${group.name}
      sku: Standard
  orders:
    type: azure:eventhub:EventHub
    properties:
      namespaceId: ${events.id}
      partitionCount: 2
      messageRetention: 1
  mysql:
    type: azure:mysql:FlexibleServer
    properties:
      resourceGroupName: ${group.name}
      administratorLogin: keeper
      administratorPassword: Made-up-1234
      skuName: B_Standard_B1ms
  cache:
    type: azure:redis:Cache
    properties:
      resourceGroupName: ${group.name}
      capacity: 1
      family: C
      skuName: Standard
  cosmos:
    type: azure:cosmosdb:Account
    properties:
      resourceGroupName: ${group.name}
      offerType: Standard
      consistencyPolicy: {consistencyLevel: Session}
      geoLocations: [{location: westeurope, failoverPriority: 0}]
