#!/usr/bin/env bash
# Plans, and writes the log, the job summary, the comment's text and this step's outputs.
set -euo pipefail

# GitHub drops a summary of more than 1 MiB altogether.
most_summary_bytes=1000000

arguments=("--directory=$PLAN_DIRECTORY" "--stack=$PLAN_STACK" --color=never)
[ "${PLAN_ALL:-}" != true ] || arguments+=(--all)
[ -z "${PLAN_BASE:-}" ] || arguments+=("--base=$PLAN_BASE")
[ "${PLAN_REFRESH:-}" != true ] || arguments+=(--refresh)
[ -z "${PLAN_POLICY:-}" ] || arguments+=("--policy=$PLAN_POLICY")
gates=(--detailed-exitcode)
[ -z "${PLAN_OUT:-}" ] || gates+=("--out=$PLAN_OUT")
[ -z "${PLAN_DENY:-}" ] || gates+=("--deny=$PLAN_DENY")
scratch=$(mktemp -d "$RUNNER_TEMP/cairn-plan.XXXXXX")

saved() { (cd -- "$PLAN_DIRECTORY" && jq -r "$1" < "$PLAN_OUT"); }

# Plans and errors quote the stack, and the runner must not take that for commands to itself.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$pause"
trap 'echo "::$pause::"' EXIT
exec 2>&1

# The run that is saved is the one shown as text, which has no limit on its size.
status=0
cairn plan "${arguments[@]}" "${gates[@]}" --format=text > "$scratch/text" || status=$?
case $status in
  0 | 2) failure= ;;
  *) failure='**This job fails: the plan has an error, or something that the job or a policy denies.**' ;;
esac
[ -s "$scratch/text" ] || failure='**The plan failed.** The log of the job says why.'

# The text names only the first of many harmless steps that are alike.
if grep -q -e '--format json lists them all' "$scratch/text"; then
  steps='"", "Every step", "", ((.stacks // [.])[].steps[] | "\(.op) \(.key | @json)")'
  if [ -n "${PLAN_OUT:-}" ] && [ -z "$failure" ]; then
    saved ".plan | $steps"
  else
    # A plan that is denied exits with 1 here too, after it has printed.
    cairn plan "${arguments[@]}" --format=json | jq -r "$steps" || [ -n "$failure" ]
  fi >> "$scratch/text"
fi
cat "$scratch/text"

digest=
[ -z "${PLAN_OUT:-}" ] || [ -n "$failure" ] || digest=$(saved .digest)
# Indented, the plan is a code block that nothing in it can end.
sed 's/^/    /' "$scratch/text" > "$scratch/block"
{
  [ -z "$failure" ] || printf '%s\n\n' "$failure"
  [ -z "$digest" ] || printf 'Saved by run %s, with the digest %s\n\n' "$GITHUB_RUN_ID" "\`$digest\`"
  if [ "$(wc -c < "$scratch/block")" -gt "$most_summary_bytes" ]; then
    printf '**This is only the start of the plan. The log of the job has all of it.**\n\n'
    head -c "$most_summary_bytes" "$scratch/block" | LC_ALL=C sed '$d'
  else
    cat "$scratch/block"
  fi
} >> "$GITHUB_STEP_SUMMARY"

if [ "${PLAN_COMMENT:-}" = true ]; then
  echo "markdown=$scratch/markdown" >> "$GITHUB_OUTPUT"
  # Whatever is printed is posted, also by a run that then fails. The log has its errors already.
  if ! cairn plan "${arguments[@]}" --format=markdown > "$scratch/markdown" 2> "$scratch/errors" &&
    [ -z "$failure" ]; then
    cat "$scratch/errors"
    status=1 failure='**The plan failed.** The log of the job says why.'
  fi
  if [ ! -s "$scratch/markdown" ]; then
    printf '### The plan failed\n\nThe log of the job says why.\n' > "$scratch/markdown"
  elif [ -n "$failure" ]; then
    printf '\n%s\n' "$failure" >> "$scratch/markdown"
  fi
fi

case $status in
  0) echo changes=false >> "$GITHUB_OUTPUT" ;;
  2) echo changes=true >> "$GITHUB_OUTPUT" ;;
  *) exit "$status" ;;
esac
[ -z "$digest" ] || echo "digest=$digest" >> "$GITHUB_OUTPUT"
