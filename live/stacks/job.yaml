name: job
runtime: yaml
description: A job that is never started, for getJob to read.

config:
  run: {type: string}
  location: {type: string}
  label: {type: string}
  edition: {type: string}

resources:
  environment:
    type: azure-native:app:ManagedEnvironment
    properties:
      environmentName: ${run}
      resourceGroupName: ${run}
      location: ${location}

  subject:
    type: azure-native:app:Job
    properties:
      jobName: ${run}${edition}
      resourceGroupName: ${run}
      location: ${location}
      environmentId: ${environment.id}
      configuration:
        triggerType: Manual
        replicaTimeout: 60
        manualTriggerConfig:
          parallelism: 1
          replicaCompletionCount: 1
      template:
        containers:
          - name: idle
            image: mcr.microsoft.com/k8se/quickstart-jobs:latest
            resources:
              cpu: 0.25
              memory: 0.5Gi
      tags:
        label: ${label}

variables:
  found:
    fn::invoke:
      function: azure-native:app:getJob
      arguments:
        jobName: ${subject.name}
        resourceGroupName: ${run}

outputs:
  label: ${found.tags.label}
