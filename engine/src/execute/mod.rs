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

pub use recover::recover;

use self::run::Run;
use self::schedule::Schedule;
use self::site::Site;
use crate::error::EngineError;
use crate::events::{Controls, Failure};
use crate::plan::{Op, Planned};
use crate::provider::Environment;
use crate::stack::Stack;
use crate::state::Ledger;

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

/// Carries out a plan that was made from the ledger's present state. An error means that
/// nothing was written: a step is blocked, or the key for secrets is missing.
pub async fn execute(
    planned: &Planned,
    stack: &Stack,
    ledger: &Ledger,
    environment: &Environment,
    controls: &Controls<'_>,
) -> Result<Report, EngineError> {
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
