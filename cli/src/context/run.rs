//! Who runs a command, and at which commit, for the history of state.

use cairn_engine::state::{Outcome, Run};

use super::{Context, variable};

/// A CI job runs as an account of the runner's. These name who started it.
const ACTORS: [&str; 4] =
    ["GITHUB_TRIGGERING_ACTOR", "GITHUB_ACTOR", "GITLAB_USER_LOGIN", "BUILD_REQUESTEDFOR"];

impl Context {
    pub(crate) fn this_run(&self, outcome: Outcome) -> Run {
        let local = || {
            let user = ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(variable);
            let host = hostname::get().unwrap_or_default().to_string_lossy().into_owned();
            user.map_or_else(|| host.clone(), |user| format!("{user}@{host}"))
        };
        let actor = ACTORS.into_iter().find_map(variable);
        // A job that applies a saved plan may have no checkout.
        let of_job = || {
            ["GITHUB_SHA", "CI_COMMIT_SHA", "BUILD_SOURCEVERSION"].into_iter().find_map(variable)
        };
        let commit = crate::sources::head_commit().or_else(of_job);
        Run {
            command: self.options.command.clone(),
            user: actor.unwrap_or_else(local),
            commit,
            outcome,
            forgotten: Vec::new(),
        }
    }
}
