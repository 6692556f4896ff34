# Applies a plan that merge.yml saved. Starting it, with the digest that you read, is the approval.
name: Apply
run-name: Apply the plan of run ${{ inputs.run }}
on:
  workflow_dispatch:
    inputs:
      run:
        description: The run that saved the plan, from its summary
        required: true
      digest:
        description: The digest of the plan that you reviewed (sha256:...)
        required: true

permissions:
  actions: read
  contents: read
  id-token: write

jobs:
  # It needs no checkout: the saved plan holds all that it was made from.
  apply:
    runs-on: ubuntu-latest
    steps:
      # Any branch can upload an artifact, and only main's code has been reviewed.
      - name: Check that a merge made the plan
        run: |
          origin=$(gh run view --json event,headBranch --jq '.event + " " + .headBranch' -- "$RUN")
          if [ "$origin" != "push main" ]; then
            echo "::error::That run was not started by a push to main."
            exit 1
          fi
        env:
          RUN: ${{ inputs.run }}
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
      - uses: OWNER/cairn/.github/actions/setup@main
      - uses: actions/download-artifact@v7
        with:
          name: plan
          run-id: ${{ inputs.run }}
          github-token: ${{ github.token }}
      - run: cairn apply prod.plan --digest="$DIGEST" --yes --lock-timeout 10m
        env:
          DIGEST: ${{ inputs.digest }}
          ARM_USE_OIDC: "true"
          ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
          ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
          ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
          CAIRN_PASSPHRASE: ${{ secrets.CAIRN_PASSPHRASE }}
