//! `cairn stack`: the instances of a project.

use std::collections::BTreeSet;

use cairn_engine::deployment::Source;
use cairn_engine::load::LoadOptions;
use cairn_engine::state::State;
use cairn_engine::state::maintenance::{self, LockOptions};
use clap::Subcommand;
use futures::{StreamExt, TryStreamExt};
use serde::Serialize;

use super::state::read_sealed;
use crate::context::{Context, Workspace, Writing, instance_name};
use crate::error::{Error, Result};
use crate::text::{BOLD, DIM, PLAIN, counted};

/// Stands for any instance in the place of state.
const ANY_INSTANCE: &str = "0any0instance0";
const READS_AT_ONCE: usize = 8;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cairn stack ls\n  cairn stack rm pr-12 --yes")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the instances that have config or state
    #[command(visible_alias = "list", after_help = "Example:\n  cairn stack ls --json")]
    Ls {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove the state of an instance that holds no resources, with its history and its key file
    #[command(after_help = "Example:\n  cairn stack rm pr-12 --yes")]
    Rm {
        /// The instance
        #[arg(value_parser = instance_name)]
        name: String,
        #[command(flatten)]
        writing: Writing,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    name: String,
    resources: usize,
    last_change: Option<jiff::Timestamp>,
}

impl Args {
    pub(super) fn instance(&self) -> Option<&str> {
        if let Action::Rm { name, .. } = &self.action { Some(name) } else { None }
    }
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<()> {
    match args.action {
        Action::Ls { json } => list(json, context).await,
        Action::Rm { name, writing } => {
            let mut context = context.clone();
            context.options.stack = Some(name);
            remove(writing, &context.workspace()?).await
        }
    }
}

/// Whether a state is another instance's, as it is where several share a place by mistake, or
/// where their names run into each other.
fn is_anothers(state: &State, instance: &str) -> bool {
    state.owner.as_ref().is_some_and(|owner| owner.stack != instance)
}

async fn list(json: bool, context: &Context) -> Result<()> {
    let options = LoadOptions { passphrase: None, ..context.load_options()? };
    let own = context.workspace_from(&options, Source::Disk)?;
    if !own.stack.is_read {
        return Err(context.console.rejected(own.stack, &own.stack.diagnostics));
    }
    let instance = |name: &str| {
        own.reloaded(&LoadOptions { instance: name.to_owned(), ..options.clone() }, Source::Disk)
    };
    let configured = context.configured_instances(own.stack);
    // An instance with no config file has its state where the project's own config says.
    let stored = own.store_at(&instance(ANY_INSTANCE).place()?)?.siblings(ANY_INSTANCE).await?;
    let names = configured.iter().chain(&stored).chain([&options.instance]);
    let names: BTreeSet<_> = names.filter(|name| instance_name(name).is_ok()).collect();
    let row = async |name: &String| {
        let store = instance(name).store()?;
        let state = Some(read_sealed(store.clone()).await?)
            .filter(|it| *it != State::default() && !is_anothers(it, name));
        let last_change =
            if state.is_some() { maintenance::last_change(&*store).await? } else { None };
        let is_listed = state.is_some() || configured.contains(name);
        Ok::<_, Error>(is_listed.then(|| Listed {
            name: name.clone(),
            resources: state.map_or(0, |it| it.records.len()),
            last_change,
        }))
    };
    let rows: Vec<_> =
        futures::stream::iter(names).map(row).buffered(READS_AT_ONCE).try_collect().await?;
    let rows: Vec<_> = rows.into_iter().flatten().collect();
    if json {
        context.console.print_json(&rows);
        return Ok(());
    } else if rows.is_empty() {
        context.console.note("no instance has config or state");
    }
    let (mut text, width) = (
        context.console.result_text(),
        rows.iter().map(|it| it.name.chars().count()).max().unwrap_or(0),
    );
    for Listed { name, resources, last_change } in rows {
        text.add(BOLD, format!("{name:width$}"))
            .add(PLAIN, format!("  {}", counted(resources, "resource")));
        text.add(DIM, last_change.map(|time| format!("  changed {time}")).unwrap_or_default())
            .end();
    }
    context.console.show(&text);
    Ok(())
}

async fn remove(writing: Writing, workspace: &Workspace<'_>) -> Result<()> {
    let (context, store, name) = (workspace.context, workspace.store()?, &workspace.stack.instance);
    let state = read_sealed(store.clone()).await?;
    let is_absent = state == State::default()
        && store.read(cairn_engine::state::Part::State).await?.is_none()
        && store.versions().await?.is_empty();
    if is_absent || is_anothers(&state, name) {
        return Err(Error::new(format!("`{name}` has no state at {}", workspace.place()?))
            .hint("`cairn stack ls` lists the instances"));
    }
    let locking = LockOptions {
        lock_timeout: writing.lock_timeout,
        notice: &|text| context.console.note(text),
        run: None,
    };
    let question = format!("Remove the state of `{name}`, and its history?");
    maintenance::remove(store, locking, async |_| {
        context.console.confirm(&question, writing.yes).await
    })
    .await?;
    if let Some(key_file) =
        workspace.keys()?.key_file.filter(|it| it.exists() && workspace.is_state_in_default_place())
    {
        fs_err::remove_file(key_file)?;
    }
    let config = workspace
        .stack
        .has_config_file
        .then(|| format!(" {} stays.", workspace.stack.config_file.display()));
    context.console.print(format!("Removed the state of `{name}`.{}", config.unwrap_or_default()));
    Ok(())
}
