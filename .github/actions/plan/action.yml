name: cairn plan
description: Plans a stack, writes the job summary and keeps one pull-request comment up to date

inputs:
  directory:
    description: The folder of the stack
    default: .
  stack:
    description: The stack instance
    default: dev
  base:
    description: A git revision to compare with in place of state; needs no credentials
  refresh:
    description: Set to true to read Azure first
    default: "false"
  out:
    description: A file, from the stack's folder, to save the plan in
  deny:
    description: Kinds of step that fail the job, such as replace,delete
  comment:
    description: Set to false to leave the pull request alone
    default: "true"
  token:
    description: A token that may write to pull requests
    default: ${{ github.token }}
  comment-author:
    description: The login that the token comments as; nobody else's comment is edited
    default: github-actions[bot]

outputs:
  changes:
    description: true if applying would change something
    value: ${{ steps.plan.outputs.changes }}
  digest:
    description: The digest of the saved plan
    value: ${{ steps.plan.outputs.digest }}

runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/plan.sh"
      env:
        PLAN_DIRECTORY: ${{ inputs.directory }}
        PLAN_STACK: ${{ inputs.stack }}
        PLAN_BASE: ${{ inputs.base }}
        PLAN_REFRESH: ${{ inputs.refresh }}
        PLAN_OUT: ${{ inputs.out }}
        PLAN_DENY: ${{ inputs.deny }}
        PLAN_COMMENT: ${{ inputs.comment == 'true' && github.event.pull_request.number > 0 }}
    # Also after a failure, so that an earlier plan never stands for a later commit.
    - if: ${{ !cancelled() && steps.plan.outputs.markdown }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/comment.sh"
      env:
        COMMENT_FILE: ${{ steps.plan.outputs.markdown }}
        COMMENT_KEY: ${{ inputs.directory }} ${{ inputs.stack }}
        COMMENT_AUTHOR: ${{ inputs.comment-author }}
        COMMENT_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        HEAD_COMMIT: ${{ github.event.pull_request.head.sha }}
        FROM_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
