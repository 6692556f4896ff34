//! Execution: carries out a plan, and nothing that is not in it.

mod bookends;
mod books;
mod create;
mod delete;
mod dispatch;
mod doubt;
mod recover;
mod resource;
mod run;
mod schedule;
mod site;
mod update;
mod verify;

use std::time::Duration;

pub use recover::recover;

use tokio_util::sync::CancellationToken;

use self::run::Run;
use self::schedule::Schedule;
use self::site::Site;
use crate::plan::{Op, Planned};
use crate::provider::Environment;
use crate::stack::Stack;
use crate::state::{Ledger, StateError};

/// How to run.
#[derive(Clone)]
pub struct Controls<'a> {
    /// How many steps may run at once.
    pub parallel: usize,
    /// Once cancelled, nothing new starts.
    pub stop: CancellationToken,
    pub observer: &'a (dyn Fn(Event<'_>) + Send + Sync),
}

/// Something that happened during a run. No text in it holds a secret.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    Started {
        key: &'a str,
        activity: Activity,
    },
    Waiting {
        key: &'a str,
        reason: &'a str,
    },
    Finished {
        key: &'a str,
        activity: Activity,
        took: Duration,
    },
    Failed {
        key: &'a str,
        activity: Activity,
    },
    /// A refresh or an import has read this many of its resources.
    Read {
        done: usize,
        total: usize,
    },
    /// Worth a line of its own, such as what recovery found.
    Notice {
        key: &'a str,
        text: &'a str,
    },
}

/// What is being done to a resource. A replacement is a delete and a create.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    Create,
    Update,
    Delete,
    Recover,
}

/// How a run ended.
#[derive(Debug, Default)]
pub struct Report {
    /// The steps that were completed, as what they turned out to be.
    pub done: Vec<(String, Op)>,
    pub failed: Vec<Failure>,
    /// The steps that were not tried, each with the key of the failure that it waited for.
    /// With none, the run was stopped.
    pub skipped: Vec<(String, Option<String>)>,
    /// By key: changes that the cloud accepted without making them, and the like.
    pub warnings: Vec<(String, String)>,
}

/// A step that failed.
#[derive(Clone, Debug)]
pub struct Failure {
    pub key: String,
    pub message: String,
    pub hint: Option<String>,
}

/// Carries out a plan that was made from the ledger's present state. An error means that
/// nothing was written: a step is blocked, or the key for secrets is missing.
pub async fn execute(
    planned: &Planned,
    stack: &Stack,
    ledger: &Ledger,
    environment: &Environment,
    controls: &Controls<'_>,
) -> Result<Report, StateError> {
    bookends::check(planned, ledger)?;
    let work = &planned.work;
    let run = Run::new(Site::new(ledger, &work.state, controls), work, stack, environment);
    bookends::open(&run, &ledger.state().providers);
    let schedule = Schedule::new(work, |node| &stack.nodes[node].key);
    let mut report = dispatch::dispatch(&run, &schedule).await;
    bookends::close(&run, ledger.state());
    report.warnings = run.warnings.take();
    Ok(report)
}
