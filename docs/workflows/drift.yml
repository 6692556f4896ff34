# Fails each night that Azure differs from the stack. The job summary says how.
name: Drift
on:
  schedule:
    - cron: 17 3 * * *
  workflow_dispatch:

permissions:
  contents: read
  id-token: write

jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: OWNER/cairn/.github/actions/setup@main
      - id: plan
        uses: OWNER/cairn/.github/actions/plan@main
        with:
          stack: prod
          refresh: "true"
        env:
          ARM_USE_OIDC: "true"
          ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
          ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
          ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
          CAIRN_PASSPHRASE: ${{ secrets.CAIRN_PASSPHRASE }}
      - if: steps.plan.outputs.changes == 'true'
        run: |
          echo "::error::Azure differs from the stack. The job summary says how."
          exit 1
