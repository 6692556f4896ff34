//! A command's time under the state's lock, and what Ctrl-C does during it.

use std::time::Duration;

use cairn_engine::events::{Controls, Event, Failure};

use cairn_engine::provider::Environment;
use cairn_engine::state::{Access, Ledger};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{Context, Runner, Workspace};
use crate::console::Console;
use crate::console::progress::Progress;
use crate::error::{Error, Result};
use cairn_engine::deployment;

/// How many steps run at once unless `--parallel` says otherwise.
pub(crate) const DEFAULT_PARALLEL: u16 = 32;

/// State, open for writing.
pub(crate) struct Locked<'a> {
    pub(crate) ledger: &'a Ledger,
    workspace: &'a Workspace<'a>,
    stop: CancellationToken,
}

impl Workspace<'_> {
    /// Runs `work` under the lock. However it ends, state is saved and the lock released.
    pub(crate) async fn locked<T>(
        &self,
        lock_timeout: Duration,
        work: impl AsyncFnOnce(&Locked<'_>) -> Result<T>,
    ) -> Result<T> {
        let Context { console, background, .. } = self.context;
        let ledger = self.open_state(Access::Write { lock_timeout }).await?;
        let outcome = match listen_for_interrupts(console.clone(), background) {
            Ok(stop) => {
                let locked = Locked { ledger: &ledger, workspace: self, stop };
                tokio::select! {
                    biased;
                    // Closing says why.
                    () = ledger.lock_lost() => Err(Error::Reported),
                    outcome = work(&locked) => outcome,
                }
            }
            Err(error) => Err(error.into()),
        };
        match (outcome, self.context.in_background(ledger.close()).await?) {
            (outcome, Ok(())) => outcome,
            (outcome, Err(unsaved)) => {
                outcome.inspect_err(|error| console.error(error)).ok();
                Err(unsaved.into())
            }
        }
    }
}

impl Locked<'_> {
    pub(crate) fn runner<'a>(
        &'a self,
        workspace: &'a Workspace<'a>,
        environment: &'a Environment,
        parallel: u16,
    ) -> Runner<'a> {
        let runner = Runner::new(workspace, self.ledger, environment, parallel);
        Runner { stop: self.stop.clone(), ..runner }
    }

    /// Finds out what became of a dead run's writes. Call it before anything else.
    pub(crate) async fn recover(&self, environment: &Environment, parallel: u16) -> Result<()> {
        self.runner(self.workspace, environment, parallel)
            .run(async |session| deployment::recover(session).await)
            .await
    }

    /// Runs work of the engine with its progress shown. The first Ctrl-C asks it to stop.
    pub(crate) async fn watched<T>(
        &self,
        parallel: u16,
        work: impl AsyncFnOnce(&Controls<'_>) -> T,
    ) -> T {
        self.workspace.context.console.watched(parallel, self.stop.clone(), work).await
    }

    /// Runs work that writes nothing, and so can be dropped at the first Ctrl-C.
    pub(crate) async fn unless_stopped<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let outcome = self.stop.run_until_cancelled(work).await;
        outcome.unwrap_or_else(|| Err(Error::new("interrupted: nothing was changed")))
    }

    /// Succeeds if `--yes` was given or the user agrees.
    pub(crate) async fn confirm(&self, question: &str, yes: bool) -> Result<()> {
        self.unless_stopped(self.workspace.context.console.confirm(question, yes)).await
    }
}

impl Console {
    /// Runs work of the engine with its progress shown.
    pub(crate) async fn watched<T>(
        &self,
        parallel: u16,
        stop: CancellationToken,
        work: impl AsyncFnOnce(&Controls<'_>) -> T,
    ) -> T {
        let progress = Progress::new(self);
        let observer = |event: Event<'_>| progress.observe(event);
        let controls = Controls { parallel: parallel.into(), stop, observer: &observer };
        progress.during(work(&controls), &controls.stop).await
    }

    /// Shows each failure as an error of its own.
    pub(crate) fn failures(&self, failures: &[Failure]) {
        for Failure { key, message, hint } in failures {
            self.error(&Error::Failed { message: format!("{key}: {message}"), hint: hint.clone() });
        }
    }
}

/// The first Ctrl-C or SIGTERM cancels the token. The second ends the process, which the
/// journal makes safe.
fn listen_for_interrupts(console: Console, runtime: &Handle) -> std::io::Result<CancellationToken> {
    let _on_that_runtime = runtime.enter();
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);

    let stop = CancellationToken::new();
    let token = stop.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if stop.is_cancelled() {
                console
                    .warn("leaving now; the next run finds out what became of the steps in flight");
                std::process::exit(1);
            }
            stop.cancel();
        }
    });
    Ok(token)
}
