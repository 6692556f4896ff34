name: batch
runtime: yaml
description: A render farm on Azure Batch, which keeps its scenes and frames in a storage account.

config:
  nodes:
    type: integer
    default: 2
  vmSize:
    type: string
    default: Standard_D2s_v3

resources:
  group:
    type: azure:core:ResourceGroup
    properties:
      name: render-farm
      location: North Europe

  # No names and no locations: the names are generated, and the location is the group's.
  scenes:
    type: azure:storage:Account
    properties:
      resourceGroupName: ${group.name}
      accountTier: Standard
      accountReplicationType: LRS
      allowNestedItemsToBePublic: false

  farm:
    type: azure:batch:Account
    properties:
      resourceGroupName: ${group.name}
      storageAccountId: ${scenes.id}
      storageAccountAuthenticationMode: StorageKeys

  # Classic and azure-native resources mix freely.
  frames:
    type: azure-native:storage:BlobContainer
    properties:
      resourceGroupName: ${group.name}
      accountName: ${scenes.name}

  # `-c nodes=5` resizes the pool in place; `-c vmSize=Standard_D4s_v3` replaces it.
  renderers:
    type: azure:batch:Pool
    properties:
      name: renderers
      resourceGroupName: ${group.name}
      accountName: ${farm.name}
      vmSize: ${vmSize}
      nodeAgentSkuId: batch.node.ubuntu 22.04
      storageImageReference:
        publisher: canonical
        offer: 0001-com-ubuntu-server-jammy
        sku: 22_04-lts
        version: latest
      fixedScale:
        targetDedicatedNodes: ${nodes}
        nodeDeallocationMethod: TaskCompletion
      mounts:
        - azureBlobFileSystem:
            accountName: ${scenes.name}
            accountKey: ${scenes.primaryAccessKey}
            containerName: ${frames.name}
            relativeMountPath: frames
      startTask:
        commandLine: /bin/sh -c "apt-get update && apt-get install -y blender"
        waitForSuccess: true
        userIdentity:
          autoUser:
            elevationLevel: Admin
            scope: Pool

outputs:
  endpoint: ${farm.accountEndpoint}
  pool: ${renderers.id}
  storage: ${scenes.primaryConnectionString}
