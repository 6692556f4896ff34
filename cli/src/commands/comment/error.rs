//! Why a plan could not be posted, and what to try.

use crate::error::Error;

pub(super) type Result<T, E = CommentError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(super) enum CommentError {
    #[error("the plan is empty")]
    Empty,
    #[error("the first line is not a plan's heading, so it does not say which stack this is")]
    NoHeading,
    #[error("the plan would take {0} comments")]
    TooLong(usize),
    #[error("this is not a job of GitHub Actions, Azure Pipelines or GitLab CI")]
    NoHost,
    #[error("this job does not run for a {noun}")]
    NoPullRequest { noun: &'static str, hint: &'static str },
    #[error("this pipeline's repository is on {0}, not in Azure Repos")]
    ForeignRepository(String),
    #[error("there is no token to comment with")]
    NoToken { hint: &'static str },
    #[error("{name} {problem}")]
    Variable { name: &'static str, problem: &'static str },
    #[error("cannot set up HTTPS: {0}")]
    Setup(String),
    #[error("{call} was refused with status {status}{said}")]
    Refused { call: String, status: u16, said: String, hint: &'static str },
    #[error("{call} was redirected, and the token goes nowhere else")]
    Redirected { call: String },
    #[error("{call} failed: {reason}")]
    Failed { call: String, reason: String },
    #[error("{call} failed, but may have made the comment: {reason}")]
    Uncertain { call: String, reason: String },
    #[error("the reply to {call} {problem}")]
    Unexpected { call: String, problem: &'static str },
}

impl CommentError {
    fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::Empty => "give it what `cairn plan --format markdown` prints, if that ran",
            Self::NoHeading => "give it what `cairn plan --format markdown` prints, or pass --key",
            Self::TooLong(_) => "keep the file as an artifact of the job instead",
            Self::NoHost => {
                "they set GITHUB_ACTIONS, TF_BUILD or GITLAB_CI; a container needs the job's variables"
            }
            Self::NoPullRequest { hint, .. }
            | Self::NoToken { hint }
            | Self::Refused { hint, .. } => hint,
            Self::ForeignRepository(_) => "comment from a job of the repository's own host",
            Self::Variable { .. } => "pass the job's variables on to cairn unchanged",
            Self::Redirected { .. } => {
                "check the token, and the API's address in the job's variables"
            }
            Self::Uncertain { .. } => "run it again: it edits the comment if there is one",
            Self::Unexpected { .. } => "it may be from a proxy or a sign-in page",
            Self::Setup(_) | Self::Failed { .. } => return None,
        })
    }
}

impl From<CommentError> for Error {
    fn from(error: CommentError) -> Self {
        Self::Failed { message: error.to_string(), hint: error.hint().map(str::to_owned) }
    }
}
