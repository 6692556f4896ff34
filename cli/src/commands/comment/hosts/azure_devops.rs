//! Azure Repos, where each of our comments starts a thread.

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
    noun: "pull request",
    most_bytes: 150_000,
    dialect: Dialect { has_alerts: false, sigils: "@#!", has_commands: false, scans_code: true },
};

const ACCESS: Access = Access {
    variables: &["SYSTEM_ACCESSTOKEN"],
    header: ("authorization", "Bearer "),
    // The second asks for a 401 in place of a sign-in page.
    other_headers: &[("accept", "application/json"), ("x-tfs-fedauthredirect", "Suppress")],
    hint: "set SYSTEM_ACCESSTOKEN to `$(System.AccessToken)` in the step's `env`, and allow the \
           project's Build Service to `Contribute to pull requests` in the repository",
};

struct AzureDevOps {
    api: Api,
    root: Url,
    threads: Url,
}

#[derive(Deserialize)]
struct Threads {
    value: Vec<Thread>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    id: u64,
    #[serde(default)]
    comments: Vec<ThreadComment>,
    #[serde(default)]
    is_deleted: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadComment {
    id: u64,
    author: Option<Identity>,
    content: Option<String>,
    #[serde(default)]
    is_deleted: bool,
}

#[derive(Deserialize)]
struct Identity {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connection {
    authenticated_user: Identity,
}

pub(super) fn detect() -> Result<Found> {
    if let Some(other) = optional(&["BUILD_REPOSITORY_PROVIDER"]).filter(|it| it != "TfsGit") {
        return Err(CommentError::ForeignRepository(other));
    }
    let number =
        number("SYSTEM_PULLREQUEST_PULLREQUESTID")?.ok_or(CommentError::NoPullRequest {
            noun: HOST.noun,
            hint: "run the pipeline from a branch policy's build validation, which sets \
               SYSTEM_PULLREQUEST_PULLREQUESTID",
        })?;
    let root = api_root("SYSTEM_COLLECTIONURI")?;
    let project =
        optional(&["SYSTEM_TEAMPROJECTID"]).map_or_else(|| required("SYSTEM_TEAMPROJECT"), Ok)?;
    let repository = required("BUILD_REPOSITORY_ID")?;
    let repository = under(&root, &[&project, "_apis", "git", "repositories", &repository]);
    let mut threads = under(&repository, &["pullRequests", &number.to_string(), "threads"]);
    threads.set_query(Some("api-version=7.1"));
    let page = optional(&["BUILD_BUILDID"]).map(|build| {
        let mut page = under(&root, &[&project, "_build", "results"]);
        page.query_pairs_mut().append_pair("buildId", &build);
        page
    });
    let commit = optional(&["SYSTEM_PULLREQUEST_SOURCECOMMITID"]);
    let job = Job { host: &HOST, number, commit, page };
    Ok((Box::new(AzureDevOps { api: Api::new(&root, &ACCESS)?, root, threads }), job))
}

#[async_trait]
impl PullRequest for AzureDevOps {
    async fn whoami(&self) -> Result<String> {
        let url = under(&self.root, &["_apis", "connectionData"]);
        Ok(self.api.get::<Connection>(&url).await?.authenticated_user.id)
    }

    /// This list has no pages.
    async fn comments(&self) -> Result<Vec<Comment>> {
        let mut threads = self.api.get::<Threads>(&self.threads).await?.value;
        threads.retain(|thread| !thread.is_deleted);
        threads.sort_by_key(|thread| thread.id);
        let opening = |thread: Thread| {
            let first = thread.comments.into_iter().min_by_key(|it| it.id)?;
            let path = [&thread.id.to_string(), "comments", &first.id.to_string()];
            (!first.is_deleted).then(|| Comment {
                url: under(&self.threads, &path),
                author: first.author.map(|author| author.id).unwrap_or_default(),
                body: first.content.unwrap_or_default(),
            })
        };
        Ok(threads.into_iter().filter_map(opening).collect())
    }

    /// The thread gets no status: a plan is nothing to resolve, and a closed thread is folded.
    async fn create(&self, body: &str) -> Result<()> {
        let comment = json!({"parentCommentId": 0, "commentType": "text", "content": body});
        self.api.create(&self.threads, &json!({"comments": [comment]})).await
    }

    async fn edit(&self, comment: &Comment, body: &str) -> Result<()> {
        let body = json!({"content": body});
        self.api.repeatable(Method::PATCH, &comment.url, Some(&body)).await.map(drop)
    }

    async fn delete(&self, comment: &Comment) -> Result<()> {
        self.api.repeatable(Method::DELETE, &comment.url, None).await.map(drop)
    }
}
