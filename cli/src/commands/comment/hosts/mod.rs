//! The hosts of pull requests, each found from the variables of its own CI.

mod azure_devops;
mod github;
mod gitlab;

use async_trait::async_trait;
use url::Url;

use super::dialect::Dialect;
use super::error::{CommentError, Result};
use super::variables;

/// What is fixed about a host.
pub(super) struct Host {
    /// What it calls a pull request.
    pub(super) noun: &'static str,
    /// Its limit in characters. However it counts them, a text has no more of them than of bytes.
    pub(super) most_bytes: usize,
    pub(super) dialect: Dialect,
}

/// The run that is commenting.
pub(super) struct Job {
    pub(super) host: &'static Host,
    /// The pull request's.
    pub(super) number: u64,
    pub(super) commit: Option<String>,
    pub(super) page: Option<Url>,
}

pub(super) struct Comment {
    /// Where the API edits and deletes it.
    url: Url,
    /// In the terms of [`PullRequest::whoami`]. Empty for an account that is gone.
    pub(super) author: String,
    pub(super) body: String,
}

#[async_trait]
pub(super) trait PullRequest: Sync {
    /// The author of what the token writes.
    async fn whoami(&self) -> Result<String>;
    /// All of them, the oldest first.
    async fn comments(&self) -> Result<Vec<Comment>>;
    async fn create(&self, body: &str) -> Result<()>;
    async fn edit(&self, comment: &Comment, body: &str) -> Result<()>;
    async fn delete(&self, comment: &Comment) -> Result<()>;
}

type Found = (Box<dyn PullRequest>, Job);

/// The pull request of this job. Nothing is sent yet.
pub(super) fn detect() -> Result<Found> {
    let is_true =
        |name| variables::optional(&[name]).is_some_and(|it| it.eq_ignore_ascii_case("true"));
    if is_true("GITHUB_ACTIONS") {
        github::detect()
    } else if is_true("TF_BUILD") {
        azure_devops::detect()
    } else if is_true("GITLAB_CI") {
        gitlab::detect()
    } else {
        Err(CommentError::NoHost)
    }
}
