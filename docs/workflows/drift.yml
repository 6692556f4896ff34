# Each night, writes what has changed in Azure into the stack and opens a pull request with that.
# Merge it to keep the changes, or apply with --refresh to undo them. Drift that cannot be written
# fails the job.
name: Drift
on:
  schedule:
    - cron: 17 3 * * *
  workflow_dispatch:

permissions:
  contents: write
  id-token: write
  pull-requests: write

concurrency: drift

jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/cairn/.github/actions/setup@main
      - uses: OWNER/cairn/.github/actions/drift@main
        with:
          stack: prod
        env:
          ARM_USE_OIDC: "true"
          ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
          ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
          ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
          CAIRN_PASSPHRASE: ${{ secrets.CAIRN_PASSPHRASE }}
