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
    /// Told of each event as it happens. The run waits for it.
    pub observer: &'a (dyn Fn(Event<'_>) + Send + Sync),
}

/// Something that happened during a run. No text in it holds a secret.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Work on a resource has begun.
    Started {
        /// The resource.
        key: &'a str,
        /// The work.
        activity: Activity,
    },
    /// A call is held up.
    Waiting {
        /// The resource.
        key: &'a str,
        /// What it waits for.
        reason: &'a str,
    },
    /// Work on a resource has ended well.
    Finished {
        /// The resource.
        key: &'a str,
        /// The work.
        activity: Activity,
        /// The time since it began.
        took: Duration,
    },
    /// Work on a resource has failed. The [`Report`] says why.
    Failed {
        /// The resource.
        key: &'a str,
        /// The work.
        activity: Activity,
    },
    /// A refresh or an import has read this many of its resources.
    Read {
        /// How many are read.
        done: usize,
        /// How many are to be read in all.
        total: usize,
    },
    /// Worth a line of its own, such as what recovery found.
    Notice {
        /// The resource.
        key: &'a str,
        /// What there is to say.
        text: &'a str,
    },
}

/// What is being done to a resource. A replacement is a delete and a create.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    /// Making it.
    Create,
    /// Changing it in place.
    Update,
    /// Deleting it.
    Delete,
    /// Finding out what became of a dead run's write.
    Recover,
}

/// How a run ended.
#[derive(Debug, Default)]
pub struct Report {
    /// The steps that were completed, as what they turned out to be.
    pub done: Vec<(String, Op)>,
    /// The steps that were tried, and failed.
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
    /// Its resource's key.
    pub key: String,
    /// What went wrong.
    pub message: String,
    /// What to try.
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
