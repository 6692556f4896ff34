# Plans each merge against Azure and saves the plan, for apply.yml to apply.
name: Merge
on:
  push:
    branches: [main]

permissions:
  actions: read
  contents: read
  id-token: write

env:
  ARM_USE_OIDC: "true"
  ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
  ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
  ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      digest: ${{ steps.plan.outputs.digest }}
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
          out: ${{ runner.temp }}/prod.plan
        env:
          CAIRN_PASSPHRASE: ${{ secrets.CAIRN_PASSPHRASE }}
      - uses: actions/upload-artifact@v6
        with:
          name: plan
          path: ${{ runner.temp }}/prod.plan
          retention-days: 7
          overwrite: true

  # Only where an environment has required reviewers. Replacing and deleting stay with apply.yml.
  # It runs with no changes too, since state may have an option such as `protect` to record.
  # It needs no checkout: the saved plan holds all that it was made from.
  apply:
    needs: plan
    if: vars.CAIRN_REQUIRED_REVIEWERS == 'true'
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: OWNER/cairn/.github/actions/approved@main
        with:
          environment: production
      - uses: OWNER/cairn/.github/actions/setup@main
      - uses: actions/download-artifact@v7
        with:
          name: plan
      - run: cairn apply prod.plan --digest "$DIGEST" --deny replace,delete --yes --lock-timeout 10m
        env:
          DIGEST: ${{ needs.plan.outputs.digest }}
          CAIRN_PASSPHRASE: ${{ secrets.CAIRN_PASSPHRASE }}
