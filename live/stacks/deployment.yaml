name: deployment
runtime: yaml
description: A deployment that makes nothing and echoes its parameter.

config:
  run: {type: string}
  location: {type: string}
  label: {type: string}
  edition: {type: string}

resources:
  subject:
    type: azure-native:resources:DeploymentAtSubscriptionScope
    properties:
      deploymentName: ${run}${edition}
      location: ${location}
      properties:
        mode: Incremental
        parameters:
          label:
            value: ${label}
        template:
          $schema: https://schema.management.azure.com/schemas/2018-05-01/subscriptionDeploymentTemplate.json#
          contentVersion: 1.0.0.0
          parameters:
            label:
              type: string
          resources: []
          outputs:
            label:
              type: string
              value: "[parameters('label')]"

outputs:
  label: ${subject.properties.outputs.label.value}
