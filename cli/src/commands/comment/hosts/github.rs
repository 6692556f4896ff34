//! GitHub and GitHub Enterprise, where a pull request's comments are those of an issue.

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{Comment, Found, Host, Job, PullRequest};
use crate::commands::comment::api::{Access, Api, under};
use crate::commands::comment::dialect::Dialect;
use crate::commands::comment::error::{CommentError, Result};
use crate::commands::comment::variables::{api_root, optional, required};

const HOST: Host = Host {
    noun: "pull request",
    most_bytes: 65_536,
    dialect: Dialect { has_alerts: true, sigils: "@#", has_commands: false, scans_code: false },
};

const ACCESS: Access = Access {
    variables: &["GITHUB_TOKEN", "GH_TOKEN"],
    header: ("authorization", "Bearer "),
    other_headers: &[("accept", "application/vnd.github+json")],
    hint: "set GITHUB_TOKEN to `${{ github.token }}` in the step's `env`, and give the job \
           `pull-requests: write` in `permissions`; a fork's pull request never gets that",
};

/// Who a job's own token comments as.
const ACTIONS_BOT: &str = "github-actions[bot]";

struct GitHub {
    api: Api,
    root: Url,
    issues: Url,
    comments: Url,
}

#[derive(Deserialize)]
struct IssueComment {
    id: u64,
    user: Option<User>,
    body: Option<String>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

pub(super) fn detect() -> Result<Found> {
    let event = event();
    let number = number(&event).ok_or(CommentError::NoPullRequest {
        noun: HOST.noun,
        hint: "run it `on: pull_request`, so that GITHUB_EVENT_PATH or GITHUB_REF names one",
    })?;
    let (root, repository) = (api_root("GITHUB_API_URL")?, required("GITHUB_REPOSITORY")?);
    let (owner, name) = repository.split_once('/').ok_or(CommentError::Variable {
        name: "GITHUB_REPOSITORY",
        problem: "is not OWNER/NAME",
    })?;
    let issues = under(&root, &["repos", owner, name, "issues"]);
    let comments = under(&issues, &[&number.to_string(), "comments"]);
    let page = || {
        let server = Url::parse(&optional(&["GITHUB_SERVER_URL"])?).ok()?;
        Some(under(&server, &[owner, name, "actions", "runs", &optional(&["GITHUB_RUN_ID"])?]))
    };
    // GITHUB_SHA is a merge commit that the pull request does not show.
    let commit = event["pull_request"]["head"]["sha"].as_str().map(str::to_owned);
    let job = Job { host: &HOST, number, commit, page: page() };
    Ok((Box::new(GitHub { api: Api::new(&root, &ACCESS)?, root, issues, comments }), job))
}

/// What started the run. A container may lack the file, and still have `GITHUB_REF`.
fn event() -> Value {
    let bytes = optional(&["GITHUB_EVENT_PATH"]).and_then(|path| fs_err::read(path).ok());
    bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn number(event: &Value) -> Option<u64> {
    let commented_on = || event["issue"].get("pull_request").and(event["issue"]["number"].as_u64());
    let in_ref =
        || optional(&["GITHUB_REF"])?.strip_prefix("refs/pull/")?.split('/').next()?.parse().ok();
    event["pull_request"]["number"].as_u64().or_else(commented_on).or_else(in_ref)
}

impl GitHub {
    /// An app's token, which a job's own is too, may not read `/user`. GraphQL names its bot.
    async fn bot(&self) -> Result<String> {
        let mut url = self.root.clone();
        // On Enterprise Server, `/api/graphql` stands beside `/api/v3`.
        let base = self.root.path().trim_end_matches('/').trim_end_matches("/v3");
        url.set_path(&format!("{base}/graphql"));
        let query = json!({"query": "{ viewer { login } }"});
        let reply = match self.api.repeatable(Method::POST, &url, Some(&query)).await {
            Err(CommentError::Refused { .. }) => Value::Null,
            reply => reply?.json()?,
        };
        let login = reply["data"]["viewer"]["login"].as_str().unwrap_or(ACTIONS_BOT);
        // Without the suffix, this could be the login of a person.
        Ok(format!("{}[bot]", login.trim_end_matches("[bot]")))
    }
}

#[async_trait]
impl PullRequest for GitHub {
    async fn whoami(&self) -> Result<String> {
        match self.api.get::<User>(&under(&self.root, &["user"])).await {
            Err(CommentError::Refused { status: 403, .. }) => self.bot().await,
            user => Ok(user?.login),
        }
    }

    async fn comments(&self) -> Result<Vec<Comment>> {
        let comment = |it: IssueComment| Comment {
            url: under(&self.issues, &["comments", &it.id.to_string()]),
            author: it.user.map(|user| user.login).unwrap_or_default(),
            body: it.body.unwrap_or_default(),
        };
        Ok(self.api.pages(&self.comments).await?.into_iter().map(comment).collect())
    }

    async fn create(&self, body: &str) -> Result<()> {
        self.api.create(&self.comments, &json!({"body": body})).await
    }

    async fn edit(&self, comment: &Comment, body: &str) -> Result<()> {
        let body = json!({"body": body});
        self.api.repeatable(Method::PATCH, &comment.url, Some(&body)).await.map(drop)
    }

    async fn delete(&self, comment: &Comment) -> Result<()> {
        self.api.repeatable(Method::DELETE, &comment.url, None).await.map(drop)
    }
}
