#!/usr/bin/env bash
# Plans, and writes the job summary and this step's outputs.
set -euo pipefail

arguments=("--directory=$PLAN_DIRECTORY" "--stack=$PLAN_STACK" --format=markdown --detailed-exitcode)
[ -z "${PLAN_BASE:-}" ] || arguments+=("--base=$PLAN_BASE")
[ -z "${PLAN_OUT:-}" ] || arguments+=("--out=$PLAN_OUT")
[ -z "${PLAN_DENY:-}" ] || arguments+=("--deny=$PLAN_DENY")
[ "${PLAN_REFRESH:-}" != true ] || arguments+=(--refresh)

# Errors quote the stack, and the runner must not take that for commands to itself.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
markdown=$(mktemp "$RUNNER_TEMP/cairn-plan.XXXXXX")
status=0
echo "::stop-commands::$pause"
{ cairn plan "${arguments[@]}" > "$markdown"; } 2>&1 || status=$?
echo "::$pause::"

if [ ! -s "$markdown" ]; then
  printf '### The plan failed\n\nThe log of the job says why.\n' > "$markdown"
elif [ "$status" = 1 ]; then
  printf '\n**This job fails, because the plan has a kind of step that it denies.**\n' >> "$markdown"
fi
cat "$markdown" >> "$GITHUB_STEP_SUMMARY"
echo "markdown=$markdown" >> "$GITHUB_OUTPUT"

case $status in
  0) echo changes=false >> "$GITHUB_OUTPUT" ;;
  2) echo changes=true >> "$GITHUB_OUTPUT" ;;
  *) exit "$status" ;;
esac
if [ -n "${PLAN_OUT:-}" ]; then
  digest=$(cd -- "$PLAN_DIRECTORY" && jq -r .digest < "$PLAN_OUT")
  echo "digest=$digest" >> "$GITHUB_OUTPUT"
fi
