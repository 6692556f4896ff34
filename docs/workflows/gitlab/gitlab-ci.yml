# Comments on merge requests, applies the plan of a merge when someone starts `apply`, and looks
# for drift on a schedule.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

variables:
  CAIRN_REPOSITORY: https://github.com/OWNER/cairn
  CAIRN_COMMIT: COMMIT

default:
  image: rust:1
  cache:
    key: cairn-$CAIRN_COMMIT
    paths: [.cairn-install/]
  before_script:
    - export PATH="$CI_PROJECT_DIR/.cairn-install/bin:$PATH"
    # Not in the checkout, whose cargo settings a merge request controls.
    - command -v cairn || (cd / && cargo install --locked --git "$CAIRN_REPOSITORY" --rev "$CAIRN_COMMIT" --root "$CI_PROJECT_DIR/.cairn-install" cairn)

.signed-in:
  id_tokens:
    ARM_OIDC_TOKEN:
      aud: api://AzureADTokenExchange
  variables:
    ARM_USE_OIDC: "true"

# It gets no Azure credentials. It comments after a failure too, so that an earlier plan never
# stands for a later commit.
review:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  resource_group: review-$CI_MERGE_REQUEST_IID
  variables:
    GIT_DEPTH: "0"
  script:
    - |
      # Only a pipeline for merged results has the first.
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      status=0
      cairn plan --stack prod --base "$base" --format markdown > plan.md || status=$?
      [ -s plan.md ] || echo '### The plan failed' > plan.md
      cat plan.md
      # A fork's own pipeline has no token.
      [ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ] || cairn comment --key prod plan.md
      exit "$status"

plan:
  extends: .signed-in
  rules:
    - if: $CI_PIPELINE_SOURCE == "push"
  script:
    - apt-get update -qq && apt-get install -qq jq
    - cairn plan --stack prod --refresh --out prod.plan
    - echo "DIGEST=$(jq -r .digest prod.plan)" > plan.env
  artifacts:
    paths: [prod.plan]
    reports:
      dotenv: plan.env
    access: developer
    expire_in: 7 days

# Starting it is the approval. It needs no checkout: the saved plan holds all that it was made from.
apply:
  extends: .signed-in
  needs: [plan]
  rules:
    - if: $CI_PIPELINE_SOURCE == "push"
      when: manual
  environment: production
  resource_group: production
  variables:
    GIT_STRATEGY: none
  script:
    - cairn apply prod.plan --digest="$DIGEST" --yes --lock-timeout 10m

# Fails if Azure differs from the stack. The log says how.
drift:
  extends: .signed-in
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - cairn plan --stack prod --refresh --detailed-exitcode
