name: pool
runtime: yaml
description: A Batch pool with no nodes. Its replacement keeps the ID, so the old one goes first.

config:
  run: {type: string}
  location: {type: string}
  label: {type: string}
  edition: {type: string}

resources:
  account:
    type: azure:batch:Account
    properties:
      name: ${run}
      resourceGroupName: ${run}
      location: ${location}

  subject:
    type: azure:batch:Pool
    properties:
      name: idle
      resourceGroupName: ${run}
      accountName: ${account.name}
      displayName: ${edition}
      vmSize: Standard_D2s_v3
      nodeAgentSkuId: batch.node.ubuntu 24.04
      storageImageReference:
        publisher: canonical
        offer: ubuntu-24_04-lts
        sku: server
        version: latest
      interNodeCommunication: Disabled
      fixedScale:
        targetDedicatedNodes: 0
      metadata:
        label: ${label}

outputs:
  label: ${subject.metadata.label}
