//! `cairn refresh`: makes state agree with Azure. It changes nothing in Azure.

mod write;

use std::collections::HashSet;

use cairn_engine::events::Controls;
use cairn_engine::plan::{Evidence, Plan, PlanOptions};
use cairn_engine::provider::Environment;
use cairn_engine::refresh::{self, Purpose, Refreshed};
use cairn_engine::state::{Record, State};

use super::reading::Reading;
use crate::context::{Context, Locked, Reach, Workspace, Writing};
use crate::error::{Error, Result};
use crate::text::counted;
use crate::view::{self, Review};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn refresh
  cairn refresh --target fleet --yes
  cairn refresh --write storage

To see drift without recording it, use `cairn plan --refresh`.")]
pub(crate) struct Args {
    #[command(flatten)]
    writing: Writing,

    /// Edit the stack, or the instance's config, so that it declares what Azure has now
    #[arg(long)]
    write: bool,

    /// With --write, leave state alone and take no lock, for a pull request
    #[arg(long, requires = "write")]
    declare_only: bool,
    /// With --write, keep to these resources
    #[arg(value_name = "KEY", requires = "write")]
    keys: Vec<String>,

    /// Read only this resource; may be repeated
    #[arg(long = "target", value_name = "KEY")]
    targets: Vec<String>,

    #[command(flatten)]
    reading: Reading,
}

pub(crate) async fn run(mut args: Args, context: &Context) -> Result<()> {
    args.targets.append(&mut args.keys);
    let workspace = context.workspace()?;
    let console = &context.console;
    if args.declare_only {
        let state = workspace.read_state().await?.state();
        let environment = workspace.environment(&state, Reach::Azure).await?;
        let refreshed = args.read(&state, &environment, Default::default(), &workspace).await?;
        return write::run(
            &refreshed,
            &state,
            &workspace.expanded(&state, true).await?,
            &environment,
            None,
            args.writing.yes,
        )
        .await;
    }
    let work = async |locked: &Locked<'_>| {
        let environment = workspace.environment(&locked.ledger.state(), Reach::Azure).await?;
        locked.recover(&environment, args.reading.parallel).await?;
        let state = locked.ledger.state();
        let refreshed = args.read(&state, &environment, locked.stop.clone(), &workspace).await?;
        if refreshed.edits.is_empty() {
            console.print("No drift: state agrees with Azure.");
            return Ok(());
        }
        if args.write {
            let workspace = locked.unless_stopped(workspace.expanded(&state, true)).await?;
            return write::run(
                &refreshed,
                &state,
                &workspace,
                &environment,
                Some(locked),
                args.writing.yes,
            )
            .await;
        }
        let show = async {
            show(&refreshed, state, &workspace, &environment).await;
            Ok(())
        };
        locked.unless_stopped(show).await?;
        locked.confirm("Record this in state?", args.writing.yes).await?;
        refreshed.record(locked.ledger)?;
        locked.ledger.flush().await?;
        let count = counted(refreshed.edits.len(), "resource");
        console.print(format!("\nRefreshed {count} in state. Nothing in Azure was changed."));
        Ok(())
    };
    workspace.locked(args.writing.lock_timeout, work).await
}

impl Args {
    async fn read(
        &self,
        state: &State,
        environment: &Environment,
        stop: tokio_util::sync::CancellationToken,
        workspace: &Workspace<'_>,
    ) -> Result<Refreshed> {
        let (context, known) = (workspace.context, workspace.known_stacks());
        // What is written into the stack must be sure to be nobody else's.
        let purpose = Purpose::Drift(if self.write { &known } else { workspace });
        let only = self.only(state)?;
        let state = &cairn_engine::plan::with_present_providers(
            &workspace.deployment.stack,
            state,
            environment,
        );
        let wanted = |record: &Record| only.is_empty() || only.contains(&record.key);
        let read = async |controls: &Controls<'_>| {
            refresh::refresh(state, environment, &wanted, purpose, controls).await
        };
        context.console.watched(self.reading.parallel, stop, read).await.map_err(|failures| {
            context.console.failures(&failures);
            Error::new("not every resource could be read, so state was left as it is")
        })
    }

    fn only(&self, state: &State) -> Result<HashSet<&String>> {
        let is_recorded = |key: &&String| state.records.values().any(|record| record.key == **key);
        match self.targets.iter().find(|key| !is_recorded(key)) {
            Some(key) => Err(Error::new(format!("--target names `{key}`, which is not in state"))
                .hint("`cairn state list` shows the keys")),
            None => Ok(self.targets.iter().collect()),
        }
    }
}

/// Shows the drift, with what the next apply would do about it. State can be refreshed even if
/// the stack cannot be planned.
async fn show(
    refreshed: &Refreshed,
    mut state: State,
    workspace: &Workspace<'_>,
    environment: &Environment,
) {
    let context = workspace.context;
    if refreshed.drift.is_empty() {
        let count = counted(refreshed.edits.len(), "resource");
        return context
            .console
            .print(format!("No drift, but the outputs or status of {count} changed."));
    }
    refreshed.edits.iter().for_each(|edit| state.apply(edit.clone()));
    let options = PlanOptions { drift: refreshed.drift.clone(), ..PlanOptions::default() };
    let mut plan = match workspace.deployment.plan_against(&state, environment, &options).await {
        Ok(plan) => plan,
        Err(_) => {
            context.console.warn("the stack has errors, so this shows none of its steps");
            Plan { drift: options.drift, ..Plan::default() }
        }
    };
    plan.evidence = Evidence::Refreshed;
    let mut text = context.console.result_text();
    view::terminal::render(
        &Review::new(&plan, workspace.stack, context.options.sandbox),
        &mut text,
    );
    context.console.show(&text);
}
