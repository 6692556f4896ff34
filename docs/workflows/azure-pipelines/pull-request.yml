# Says what each pull request changes, with no Azure credentials. A branch policy starts it.
trigger: none

pool:
  vmImage: ubuntu-latest

steps:
  # The merge commit, and its first parent: the branch that is merged into.
  - checkout: self
    fetchDepth: 2
  - template: install.yml
  # It comments after a failure too, so that an earlier plan never stands for a later commit.
  - bash: |
      set -eu
      status=0
      cairn plan --stack prod --base HEAD^1 --format markdown > plan.md || status=$?
      [ -s plan.md ] || echo '### The plan failed' > plan.md
      cairn comment --key prod plan.md
      exit "$status"
    displayName: Plan and comment
    env:
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
