//! A command's time under the state's lock, and what Ctrl-C does during it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Duration;

use cairn_engine::deployment;
use cairn_engine::events::{Controls, Event, Failure};
use cairn_engine::provider::Environment;
use cairn_engine::state::{Access, Ledger};
use cairn_engine::state::{Outcome, Run};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::storage::canonical;
use super::{Context, Runner, Workspace};
use crate::console::Console;
use crate::console::progress::Progress;
use crate::error::{Error, Result};

/// How many steps run at once unless `--parallel` says otherwise.
pub(crate) const DEFAULT_PARALLEL: u16 = 32;

/// State, open for writing.
pub(crate) struct Locked<'a> {
    pub(crate) ledger: &'a Ledger,
    workspace: &'a Workspace<'a>,
    pub(crate) stop: CancellationToken,
    /// Its own part has ended well, whatever becomes of the other states.
    pub(crate) has_succeeded: Cell<bool>,
}

impl Workspace<'_> {
    /// Runs `work` under the lock. However it ends, state is saved and the lock released.
    pub(crate) async fn locked<T>(
        &self,
        lock_timeout: Duration,
        work: impl AsyncFnOnce(&Locked<'_>) -> Result<T>,
    ) -> Result<T> {
        self.context.locked(&[self], lock_timeout, async |locks| work(&locks[0]).await).await
    }
}

impl Context {
    /// [`Workspace::locked`] for several states. `work` gets them in the order given. They are
    /// locked in the order of their places, so that two runs never wait for each other.
    pub(crate) async fn locked<T>(
        &self,
        workspaces: &[&Workspace<'_>],
        lock_timeout: Duration,
        work: impl AsyncFnOnce(&[Locked<'_>]) -> Result<T>,
    ) -> Result<T> {
        let places = workspaces.iter().map(|it| it.place().map(|place| canonical(&place)));
        let mut by_place: Vec<_> =
            places.collect::<Result<Vec<_>>>()?.into_iter().zip(0..).collect();
        by_place.sort();
        let (mut ledgers, run) = (BTreeMap::<usize, _>::new(), self.this_run(Outcome::Killed));
        let (stop, mut endings) = (CancellationToken::new(), Vec::new());
        let outcome = async {
            for (_, at) in by_place {
                let ledger = workspaces[at].open_state(Access::Write { lock_timeout })?.await?;
                ledger.attribute(&run);
                ledgers.insert(at, ledger);
            }
            listen_for_interrupts(self.console.clone(), &self.background, stop.clone())?;
            let locks = ledgers.values().zip(workspaces).map(|(ledger, workspace)| Locked {
                ledger,
                workspace,
                stop: stop.clone(),
                has_succeeded: Cell::new(false),
            });
            let locks: Vec<_> = locks.collect();
            let lost =
                futures::future::select_all(ledgers.values().map(|it| Box::pin(it.lock_lost())));
            let outcome = tokio::select! {
                biased;
                // Closing says why.
                _ = lost => Err(Error::Reported),
                outcome = work(&locks) => outcome,
            };
            endings.extend(locks.iter().map(|it| it.has_succeeded.get()));
            outcome
        };
        let mut outcome = outcome.await;
        let close = |(at, ledger): (usize, Ledger)| {
            let outcome = match outcome.is_ok() || endings.get(at) == Some(&true) {
                true => Outcome::Succeeded,
                false if stop.is_cancelled() => Outcome::Interrupted,
                false => Outcome::Failed,
            };
            ledger.attribute(&Run { outcome, ..run.clone() });
            self.in_background(ledger.close())
        };
        for closing in ledgers.into_iter().map(close).collect::<Vec<_>>() {
            if let Err(unsaved) = closing.await? {
                outcome.inspect_err(|error| self.console.error(error)).ok();
                outcome = Err(unsaved.into());
            }
        }
        outcome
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
fn listen_for_interrupts(
    console: Console,
    runtime: &Handle,
    stop: CancellationToken,
) -> std::io::Result<()> {
    let _on_that_runtime = runtime.enter();
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);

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
    Ok(())
}
