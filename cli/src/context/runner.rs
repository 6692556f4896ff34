//! Calls into a deployment, with their progress and their failures shown.

use cairn_engine::deployment::{Session, Stage, Stop};
use cairn_engine::events::Controls;
use cairn_engine::provider::Environment;
use cairn_engine::state::Ledger;
use tokio_util::sync::CancellationToken;

use super::Workspace;
use crate::error::Result;

/// One state and one cloud, for as many calls as a command makes.
pub(crate) struct Runner<'a> {
    pub(crate) workspace: &'a Workspace<'a>,
    pub(crate) ledger: &'a Ledger,
    pub(crate) environment: &'a Environment,
    pub(crate) parallel: u16,
    /// Cancelled by the first Ctrl-C, under the lock.
    pub(crate) stop: CancellationToken,
}

impl<'a> Runner<'a> {
    /// For a command that takes no lock, which Ctrl-C simply ends.
    pub(crate) fn new(
        workspace: &'a Workspace<'a>,
        ledger: &'a Ledger,
        environment: &'a Environment,
        parallel: u16,
    ) -> Self {
        Self { workspace, ledger, environment, parallel, stop: CancellationToken::new() }
    }

    pub(crate) async fn run<T>(
        &self,
        work: impl AsyncFnOnce(Session<'_>) -> Result<T, Stop>,
    ) -> Result<T> {
        let console = &self.workspace.context.console;
        let watched = async |controls: &Controls<'_>| self.run_under(controls, work).await;
        let outcome = console.watched(self.parallel, self.stop.clone(), watched).await;
        let outcome = outcome.map_err(|stop| self.explain(stop))?;
        self.workspace.report_assumed_groups()?;
        Ok(outcome)
    }

    /// [`Self::run`], where the progress is shown already.
    pub(crate) async fn run_under<T>(
        &self,
        controls: &Controls<'_>,
        work: impl AsyncFnOnce(Session<'_>) -> T,
    ) -> T {
        let Self { workspace, ledger, environment, .. } = *self;
        let on_stage = |stage: Stage<'_>| match stage {
            Stage::Planning => workspace.assume_groups(),
            Stage::Planned(planned) => workspace.declare(planned),
        };
        work(Session { ledger, environment, neighbours: workspace, controls, on_stage: &on_stage })
            .await
    }

    /// Shows what stopped a plan, and gives the error that ends the command.
    pub(crate) fn explain(&self, stop: Stop) -> crate::error::Error {
        let console = &self.workspace.context.console;
        match stop {
            Stop::Invalid(diagnostics) => console.rejected(self.workspace.stack, &diagnostics),
            Stop::Unread(failures, error) => {
                console.failures(&failures);
                error.into()
            }
            Stop::Error(error) => error.into(),
        }
    }
}
