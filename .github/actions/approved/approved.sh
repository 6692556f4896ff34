#!/usr/bin/env bash
# Fails unless a reviewer approved this run. Naming an environment proves nothing: GitHub makes a
# missing one with no rules, and starts the job at once.
set -euo pipefail

# The token goes through standard input, where no other process can see it.
reviews=$(printf 'Authorization: Bearer %s\n' "$APPROVED_TOKEN" |
  curl --silent --show-error --fail --max-time 60 --header @- \
    --header 'Accept: application/vnd.github+json' \
    "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/approvals")

approved=$(jq --arg name "$APPROVED_ENVIRONMENT" \
  'any(.[] | select(.state == "approved") | .environments[].name;
       ascii_downcase == ($name | ascii_downcase))' <<< "$reviews")
if [ "$approved" != true ]; then
  echo "::error::Nobody approved this run. Give the environment required reviewers, or apply by hand."
  exit 1
fi
