name: role
runtime: yaml
resources:
  group:
    type: azure:core:ResourceGroup
    properties: {location: West Europe}
  role:
    type: azure:authorization:RoleDefinition
    properties:
      name: Restarter
      scope: ${group.id}
      permissions:
        - actions: [Microsoft.Web/sites/restart/action]
