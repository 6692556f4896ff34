name: Require an approval
description: Fails unless a reviewer approved this run for an environment; needs `actions` read

inputs:
  environment:
    description: The environment of the job
    required: true

runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/approved.sh"
      env:
        APPROVED_ENVIRONMENT: ${{ inputs.environment }}
        APPROVED_TOKEN: ${{ github.token }}
