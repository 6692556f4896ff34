name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties:
      resourceGroupName: lab
      location: northeurope
      tags:
        kept: {fn::secret: first}
        changed: {fn::secret: third}
