name: site
runtime: yaml
resources:
  group:
    type: azure:core:ResourceGroup
    properties: {location: West Europe}
  plan:
    type: azure:appservice:ServicePlan
    properties:
      resourceGroupName: ${group.name}
      osType: Linux
      skuName: P1v3
  site:
    type: azure:appservice:LinuxWebApp
    properties:
      resourceGroupName: ${group.name}
      servicePlanId: ${plan.id}
      appSettings:
        DATABASE: ${server.fqdn}
      siteConfig:
        applicationStack: {nodeVersion: 22-lts}
  server:
    type: azure:postgresql:FlexibleServer
    properties:
      resourceGroupName: ${group.name}
      version: "16"
      administratorLogin: keeper
      administratorPassword: Made-up-1234
      skuName: B_Standard_B1ms
      storageMb: 32768
  database:
    type: azure:postgresql:FlexibleServerDatabase
    properties:
      serverId: ${server.id}
  account:
    type: azure:storage:Account
    properties:
      resourceGroupName: ${group.name}
      accountTier: Standard
      accountReplicationType: LRS
  container:
    type: azure:storage:Container
    properties:
      storageAccountId: ${account.id}
      metadata: {kept: always}
  page:
    type: azure:storage:Blob
    properties:
      storageAccountName: ${account.name}
      storageContainerName: ${container.name}
      type: Block
      sourceContent: Hello
  queue:
    type: azure:storage:Queue
    properties:
      storageAccountName: ${account.name}
  automation:
    type: azure:automation:Account
    properties:
      resourceGroupName: ${group.name}
      skuName: Basic
  runbook:
    type: azure:automation:RunBook
    properties:
      resourceGroupName: ${group.name}
      automationAccountName: ${automation.name}
      logVerbose: false
      logProgress: false
      runbookType: PowerShell
      content: Write-Output "Hello"
