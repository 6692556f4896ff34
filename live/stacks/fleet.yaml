name: fleet
runtime: yaml
description: A fleet with no hub, so that no cluster is made.

config:
  run: {type: string}
  location: {type: string}
  label: {type: string}
  edition: {type: string}

resources:
  subject:
    type: azure-native:containerservice:Fleet
    properties:
      fleetName: ${run}${edition}
      resourceGroupName: ${run}
      location: ${location}
      tags:
        label: ${label}

outputs:
  label: ${subject.tags.label}
