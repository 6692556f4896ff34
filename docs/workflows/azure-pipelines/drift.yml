# Fails each night that Azure differs from the stack. The log says how.
trigger: none
pr: none
schedules:
  - cron: 17 3 * * *
    branches:
      include: [main]
    # Azure can change when the repository has not.
    always: true

pool:
  vmImage: ubuntu-latest

steps:
  - checkout: self
  - template: install.yml
  - template: signed-in.yml
    parameters:
      name: drift
      script: cairn plan --stack prod --refresh --detailed-exitcode
