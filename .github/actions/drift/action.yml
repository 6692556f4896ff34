name: cairn drift
description: Writes what has changed in Azure into the stack, and keeps one pull request open with that

inputs:
  directory:
    description: The folder of the stack
    default: .
  stack:
    description: The stack instance
    default: dev
  token:
    description: A token that may push a branch and open a pull request
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/drift.sh"
      env:
        DRIFT_DIRECTORY: ${{ inputs.directory }}
        DRIFT_STACK: ${{ inputs.stack }}
        GH_TOKEN: ${{ inputs.token }}
