//! GitLab, where the comments of a merge request are notes.

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::{Comment, Found, Host, Job, PullRequest};
use crate::commands::comment::api::{Access, Api, under};
use crate::commands::comment::dialect::Dialect;
use crate::commands::comment::error::{CommentError, Result};
use crate::commands::comment::variables::{api_root, number, optional, required};

const HOST: Host = Host {
    noun: "merge request",
    most_bytes: 1_000_000,
    // Only recent versions draw alerts. The brackets start inline diffs and wiki links.
    dialect: Dialect {
        has_alerts: false,
        sigils: "@#!~%$&:[{",
        has_commands: true,
        scans_code: false,
    },
};

const ACCESS: Access = Access {
    variables: &["GITLAB_TOKEN"],
    header: ("private-token", ""),
    other_headers: &[],
    hint: "set GITLAB_TOKEN to an access token with the scope `api` and the role Reporter, in a \
           variable that is masked and not protected; CI_JOB_TOKEN cannot comment",
};

struct GitLab {
    api: Api,
    root: Url,
    notes: Url,
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    author: Option<User>,
    body: Option<String>,
    #[serde(default)]
    system: bool,
}

#[derive(Deserialize)]
struct User {
    username: String,
}

pub(super) fn detect() -> Result<Found> {
    let number = number("CI_MERGE_REQUEST_IID")?.ok_or(CommentError::NoPullRequest {
        noun: HOST.noun,
        hint: "give the job the rule `if: $CI_PIPELINE_SOURCE == \"merge_request_event\"`, \
               which sets CI_MERGE_REQUEST_IID",
    })?;
    let root = api_root("CI_API_V4_URL")?;
    // A fork's pipeline runs in another project than the one that has the merge request.
    let project =
        optional(&["CI_MERGE_REQUEST_PROJECT_ID"]).map_or_else(|| required("CI_PROJECT_ID"), Ok)?;
    let notes =
        under(&root, &["projects", &project, "merge_requests", &number.to_string(), "notes"]);
    let commit = optional(&["CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"]);
    let page = optional(&["CI_JOB_URL"]).and_then(|page| Url::parse(&page).ok());
    let job = Job { host: &HOST, number, commit, page };
    Ok((Box::new(GitLab { api: Api::new(&root, &ACCESS)?, root, notes }), job))
}

#[async_trait]
impl PullRequest for GitLab {
    async fn whoami(&self) -> Result<String> {
        Ok(self.api.get::<User>(&under(&self.root, &["user"])).await?.username)
    }

    async fn comments(&self) -> Result<Vec<Comment>> {
        let mut url = self.notes.clone();
        // In this order, a note that is added meanwhile moves no other to the next page.
        url.set_query(Some("order_by=created_at&sort=asc"));
        let notes = self.api.pages::<Note>(&url).await?.into_iter().filter(|note| !note.system);
        let comment = |note: Note| Comment {
            url: under(&self.notes, &[&note.id.to_string()]),
            author: note.author.map(|user| user.username).unwrap_or_default(),
            body: note.body.unwrap_or_default(),
        };
        Ok(notes.map(comment).collect())
    }

    async fn create(&self, body: &str) -> Result<()> {
        self.api.create(&self.notes, &json!({"body": body})).await
    }

    async fn edit(&self, comment: &Comment, body: &str) -> Result<()> {
        let body = json!({"body": body});
        self.api.repeatable(Method::PUT, &comment.url, Some(&body)).await.map(drop)
    }

    async fn delete(&self, comment: &Comment) -> Result<()> {
        self.api.repeatable(Method::DELETE, &comment.url, None).await.map(drop)
    }
}
