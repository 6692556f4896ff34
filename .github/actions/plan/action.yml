name: cairn plan
description: Plans a stack, writes the job summary and keeps one pull-request comment up to date

inputs:
  directory:
    description: The folder of the stack
    default: .
  stack:
    description: The stack instance
    default: dev
  all:
    description: Set to true to plan every project under the folder, in one comment
    default: "false"
  base:
    description: A git revision to compare with in place of state; needs no credentials
  refresh:
    description: Set to true to read Azure first
    default: "false"
  out:
    description: A file, from the stack's folder, to save the plan in
  deny:
    description: What fails the job, such as replace,delete or risk
  policy:
    description: A folder of Azure Policy definitions and assignments, from the stack's folder
  comment:
    description: Set to false to leave the pull request alone
    default: "true"
  token:
    description: A token that may write to pull requests
    default: ${{ github.token }}
  comment-author:
    description: The login that the token comments as, if not asked of GitHub; nobody else's comment is edited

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
        PLAN_ALL: ${{ inputs.all }}
        PLAN_BASE: ${{ inputs.base }}
        PLAN_REFRESH: ${{ inputs.refresh }}
        PLAN_OUT: ${{ inputs.out }}
        PLAN_DENY: ${{ inputs.deny }}
        PLAN_POLICY: ${{ inputs.policy }}
        PLAN_COMMENT: ${{ inputs.comment == 'true' && github.event.pull_request.number > 0 }}
    # Also after a failure, so that an earlier plan never stands for a later commit.
    - if: ${{ !cancelled() && steps.plan.outputs.markdown }}
      shell: bash
      run: |
        cairn comment --key="$COMMENT_KEY" ${COMMENT_AUTHOR:+"--author=$COMMENT_AUTHOR"} -- "$COMMENT_FILE" && exit
        [ "$FROM_FORK" = true ] || exit 1
        echo "::notice::A pull request from a fork cannot be commented on. Its plan is in the job summary."
      env:
        COMMENT_FILE: ${{ steps.plan.outputs.markdown }}
        # Two folders may hold projects of one name, and a plan that failed names none.
        COMMENT_KEY: ${{ inputs.directory }} ${{ inputs.stack }}
        COMMENT_AUTHOR: ${{ inputs.comment-author }}
        GITHUB_TOKEN: ${{ inputs.token }}
        FROM_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
