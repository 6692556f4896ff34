#!/usr/bin/env bash
# Declares drift on a branch of its own, and opens, updates or closes that branch's pull request.
set -euo pipefail

branch=cairn-drift/$DRIFT_STACK-$(printf %s "$DRIFT_DIRECTORY" | git hash-object --stdin | cut -c1-8)
title="Keep what has changed in $DRIFT_STACK"
scratch=$(mktemp -d "$RUNNER_TEMP/cairn-drift.XXXXXX")

status=0
cairn "--directory=$DRIFT_DIRECTORY" "--stack=$DRIFT_STACK" --color=never \
  refresh --write --declare-only --yes > "$scratch/report" 2>&1 || status=$?

# The report quotes Azure, and the runner must not take that for commands to itself.
pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
printf '::stop-commands::%s\n%s\n::%s::\n' "$pause" "$(cat "$scratch/report")" "$pause"

open=$(gh pr list --head "$branch" --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // ""')
git add --all -- "$DRIFT_DIRECTORY"
if git diff --cached --quiet; then
  [ -z "$open" ] || [ "$status" != 0 ] || gh pr close "$open" --delete-branch --comment 'Azure agrees with the stack again.'
  exit "$status"
fi

{
  printf 'These changes were made outside cairn. Merge to keep them; to undo them, apply with --refresh.\n\n'
  # Indented, the report is a code block that nothing in it can end.
  awk '{ size += length($0) + 5 } size < 60000 { print "    " $0 }' "$scratch/report"
} > "$scratch/body"
git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
  commit --quiet --message "$title"
git -c credential.helper= -c 'credential.helper=!gh auth git-credential' push --quiet --force origin "HEAD:refs/heads/$branch"
if [ -n "$open" ]; then
  gh pr edit "$open" --body-file "$scratch/body"
else
  gh pr create --head "$branch" --title "$title" --body-file "$scratch/body"
fi
exit "$status"
