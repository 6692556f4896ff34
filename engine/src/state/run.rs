//! Who made a state in the history, and how their run ended.

use serde::{Deserialize, Serialize};

/// One run of a command that wrote state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Run {
    /// The command, such as `apply`, with none of its arguments.
    pub command: String,
    /// Who started it.
    pub user: String,
    /// The commit that was checked out.
    pub commit: Option<String>,
    /// How it ended.
    pub outcome: Outcome,
    /// The keys of the records that its plan dropped with no delete. The states do not tell.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forgotten: Vec<String>,
}

/// How a [`Run`] ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// Its end was never seen, and a later run saved what its journal held.
    #[default]
    Killed,
    /// It was asked to stop.
    Interrupted,
    /// It exited with an error.
    Failed,
    /// It did all that it was to do.
    Succeeded,
}

impl Outcome {
    /// Its name in every view.
    pub fn name(self) -> &'static str {
        match self {
            Self::Killed => "killed",
            Self::Interrupted => "interrupted",
            Self::Failed => "failed",
            Self::Succeeded => "succeeded",
        }
    }
}
