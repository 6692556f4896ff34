# Steps that build cairn, cache it, and put it on the PATH.
parameters:
  - name: repository
    type: string
    default: https://github.com/OWNER/cairn
  - name: commit
    type: string
    default: COMMIT

steps:
  - task: Cache@2
    inputs:
      key: cairn | "$(Agent.OS)" | "$(Agent.OSArchitecture)" | "${{ parameters.commit }}"
      path: $(Pipeline.Workspace)/.cairn-install
  - bash: |
      set -eu
      [ -x "$ROOT/bin/cairn" ] || cargo install --locked --git "$REPOSITORY" --rev "$COMMIT" --root "$ROOT" cairn
      echo "##vso[task.prependpath]$ROOT/bin"
    displayName: Install cairn
    # Not in the checkout, whose cargo settings a pull request controls.
    workingDirectory: $(Agent.TempDirectory)
    env:
      REPOSITORY: ${{ parameters.repository }}
      COMMIT: ${{ parameters.commit }}
      ROOT: $(Pipeline.Workspace)/.cairn-install
