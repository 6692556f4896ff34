name: hosted
packages:
  time: {source: terraform-provider, parameters: [hashicorp/time]}
resources:
  due:
    type: time:Offset
    properties: {baseRfc3339: "2030-01-01T00:00:00Z", offsetDays: 1}
outputs:
  due: ${due.rfc3339}
