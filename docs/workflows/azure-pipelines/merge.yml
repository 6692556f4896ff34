# Plans each merge against Azure, waits for an approval, and applies that plan or nothing.
trigger:
  branches:
    include: [main]
pr: none

pool:
  vmImage: ubuntu-latest

jobs:
  - job: plan
    steps:
      - checkout: self
      - template: install.yml
      - template: signed-in.yml
        parameters:
          name: saved
          script: |
            cairn plan --stack prod --refresh --out "$AGENT_TEMPDIRECTORY/prod.plan"
            digest=$(jq -r .digest "$AGENT_TEMPDIRECTORY/prod.plan")
            echo "##vso[task.setvariable variable=digest;isOutput=true;isReadOnly=true]$digest"
      - publish: $(Agent.TempDirectory)/prod.plan
        artifact: plan

  # Unlike an environment, which may have no checks, this always waits.
  - job: approve
    dependsOn: plan
    pool: server
    timeoutInMinutes: 1500
    steps:
      - task: ManualValidation@1
        timeoutInMinutes: 1440
        inputs:
          notifyUsers: APPROVERS
          approvers: APPROVERS
          instructions: Read the log of the job `plan`. Resuming applies exactly that.
          onTimeout: reject

  # It needs no checkout: the saved plan holds all that it was made from.
  - job: apply
    dependsOn: [plan, approve]
    timeoutInMinutes: 0
    variables:
      DIGEST: $[ dependencies.plan.outputs['saved.digest'] ]
    steps:
      - checkout: none
      - template: install.yml
      - download: current
        artifact: plan
      - template: signed-in.yml
        parameters:
          name: apply
          script: cairn apply "$PIPELINE_WORKSPACE/plan/prod.plan" --digest="$DIGEST" --yes --lock-timeout 10m
