//! What a deployment is run against, and the reads that come before its plan.

use crate::diagnostic::Diagnostic;
use crate::error::EngineError;
use crate::events::{Controls, Failure};
use crate::execute::{self, Unrecovered};
use crate::findings;
use crate::plan::Planned;
use crate::provider::Environment;
use crate::refresh::{self, Neighbours, Purpose, Refreshed};
use crate::state::{Ledger, Record, State};

/// What a deployment is run against.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    /// State. It must be open for writing, unless the plan is only shown.
    pub ledger: &'a Ledger,
    /// The cloud.
    pub environment: &'a Environment,
    /// The stacks whose resources are not this one's drift.
    pub neighbours: &'a dyn Neighbours,
    /// Parallelism, Ctrl-C and progress.
    pub controls: &'a Controls<'a>,
    /// Called before and after each pass of the planner.
    pub on_stage: &'a dyn Fn(Stage<'_>),
}

/// How far planning has come.
pub enum Stage<'a> {
    /// It is about to start.
    Planning,
    /// It has ended, and nothing has been read for its steps yet.
    Planned(&'a Planned),
}

/// Why a deployment did not come to a plan.
#[derive(Debug)]
pub enum Stop {
    /// The stack has errors. Its warnings are among them.
    Invalid(Vec<Diagnostic>),
    /// Reads failed, each for its own cause, and this follows from them.
    Unread(Vec<Failure>, EngineError),
    /// Anything else.
    Error(EngineError),
}

impl From<EngineError> for Stop {
    fn from(error: EngineError) -> Self {
        Self::Error(error)
    }
}

/// Finds out what became of a dead run's writes. Every command that writes calls it first.
pub async fn recover(session: Session<'_>) -> Result<(), Stop> {
    let unrecovered = try_to_recover(session).await?;
    if unrecovered.is_empty() {
        Ok(())
    } else {
        Err(not_recovered(unrecovered.into_values().collect()))
    }
}

pub(super) async fn try_to_recover(session: Session<'_>) -> Result<Unrecovered, Stop> {
    execute::recover(session.ledger, session.environment, session.controls)
        .await
        .map_err(not_recovered)
}

fn not_recovered(failures: Vec<Failure>) -> Stop {
    Stop::Unread(
        failures,
        findings::blocked("nothing was changed: an earlier run's writes are unfinished"),
    )
}

pub(super) async fn read(
    session: Session<'_>,
    state: &State,
    wanted: &dyn Fn(&Record) -> bool,
    purpose: Purpose<'_>,
) -> Result<Refreshed, Stop> {
    let read =
        refresh::refresh(state, session.environment, wanted, purpose, session.controls).await;
    read.map_err(|failures| {
        Stop::Unread(
            failures,
            findings::blocked("nothing was changed: not every resource could be read"),
        )
    })
}

/// Runs work that writes nothing, and so can be dropped at the first Ctrl-C.
pub(super) async fn unless_stopped<T>(
    session: Session<'_>,
    work: impl Future<Output = Result<T, Stop>>,
) -> Result<T, Stop> {
    let outcome = session.controls.stop.run_until_cancelled(Box::pin(work)).await;
    outcome.unwrap_or_else(|| Err(findings::blocked("interrupted: nothing was changed").into()))
}
