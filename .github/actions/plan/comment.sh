#!/usr/bin/env bash
# Puts a plan into the pull request's one comment for this stack, making it if there is none.
set -euo pipefail

issues="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues"
marker="<!-- cairn plan $(printf %s "$COMMENT_KEY" | git hash-object --stdin) -->"
run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
scratch=$(mktemp -d "$RUNNER_TEMP/cairn-comment.XXXXXX")

# The token goes through standard input, where no other process can see it.
api() {
  printf 'Authorization: Bearer %s\n' "$COMMENT_TOKEN" |
    curl --silent --show-error --fail --max-time 60 --header @- \
      --header 'Accept: application/vnd.github+json' --output "$scratch/reply" "$@"
}

# Anyone can start a comment with the marker, so its author must be us too.
existing=
for ((page = 1; ; page++)); do
  api --retry 3 "$issues/$PULL_REQUEST/comments?per_page=100&page=$page"
  existing=$(jq -r --arg marker "$marker" --arg author "$COMMENT_AUTHOR" \
    'first(.[] | select(.user.login == $author and (.body | startswith($marker))) | .id)' \
    "$scratch/reply")
  if [ -n "$existing" ] || [ "$(jq length "$scratch/reply")" -lt 100 ]; then break; fi
done

jq --null-input --rawfile plan "$COMMENT_FILE" --arg marker "$marker" \
  --arg footer "<sub>For commit $HEAD_COMMIT, from [this run]($run).</sub>" \
  '{body: "\($marker)\n\($plan)\n\($footer)"}' > "$scratch/request"
if [ -n "$existing" ]; then
  target=(--request PATCH --retry 3 "$issues/comments/$existing")
else
  target=(--request POST "$issues/$PULL_REQUEST/comments")
fi
if ! api --header 'Content-Type: application/json' --data-binary "@$scratch/request" "${target[@]}"; then
  [ "${FROM_FORK:-}" = true ] || exit 1
  echo "::notice::A pull request from a fork cannot be commented on. Its plan is in the job summary."
fi
