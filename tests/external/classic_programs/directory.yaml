name: directory
runtime: yaml
resources:
  application:
    type: azuread:Application
    properties:
      displayName: shop
      web: {redirectUris: ["https://shop.example.org/signed-in"]}
  registration:
    type: azuread:ApplicationRegistration
    properties: {displayName: deployer}
  principal:
    type: azuread:ServicePrincipal
    properties:
      clientId: ${application.clientId}
  password:
    type: azuread:ApplicationPassword
    properties:
      applicationId: ${registration.id}
  trust:
    type: azuread:ApplicationFederatedIdentityCredential
    properties:
      applicationId: ${registration.id}
      displayName: ci
      audiences: ["api://AzureADTokenExchange"]
      issuer: https://issuer.example.org
      subject: main
  ann:
    type: azuread:User
    properties: {displayName: Ann, userPrincipalName: ann@example.org, password: Made-up-1234}
  team:
    type: azuread:Group
    properties: {displayName: team, securityEnabled: true}
  membership:
    type: azuread:GroupMember
    properties:
      groupObjectId: ${team.objectId}
      memberObjectId: ${ann.objectId}
