# Says what each pull request changes. It gets no credentials, so it is safe for forks.
name: Plan
on:
  pull_request:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # The merge commit, and its first parent: the branch that is merged into.
          fetch-depth: 2
          persist-credentials: false
      - uses: OWNER/cairn/.github/actions/setup@main
      - uses: OWNER/cairn/.github/actions/plan@main
        with:
          stack: prod
          base: HEAD^1
