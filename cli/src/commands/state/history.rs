//! `cairn state history`, `diff` and `rollback`.

use std::collections::{BTreeMap, HashSet};

use cairn_engine::deployment::changes_between;
use cairn_engine::id;
use cairn_engine::state::Run;
use cairn_engine::state::State;
use cairn_engine::state::maintenance::{self, LockOptions};
use serde_json::json;

use crate::console::Console;
use crate::context::{Workspace, Writing};
use crate::error::{Error, Result};
use crate::text::counted;
use crate::text::{BOLD, PLAIN};
use crate::view;

#[derive(clap::Args)]
pub(super) struct ListArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(super) struct DiffArgs {
    /// A number from `cairn state history` [default: the newest]
    #[arg(value_name = "VERSION")]
    number: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(super) struct RollbackArgs {
    /// A number from `cairn state history` [default: the newest other than the present state]
    #[arg(value_name = "VERSION")]
    number: Option<u64>,

    #[command(flatten)]
    pub(super) writing: Writing,
}

pub(super) async fn list(args: &ListArgs, workspace: &Workspace<'_>) -> Result<()> {
    let console = &workspace.context.console;
    let versions = maintenance::history(&*workspace.store()?).await?;
    if args.json {
        let entry = |it: &maintenance::Version| {
            json!({
                "version": it.number,
                "time": it.kept_at,
                "resources": it.resources,
                "current": it.is_current,
                "command": it.run.as_ref().map(|run| &run.command),
                "user": it.run.as_ref().map(|run| &run.user),
                "commit": it.run.as_ref().map(|run| &run.commit),
                "outcome": it.run.as_ref().map(|run| run.outcome),
            })
        };
        console.print_json(&versions.iter().map(entry).collect::<Vec<_>>());
    } else if versions.is_empty() {
        console.note("the history is empty");
    } else {
        for maintenance::Version { number, kept_at, resources, is_current, run } in versions {
            let size = resources.map_or("not usable".to_owned(), |it| counted(it, "resource"));
            let current = if is_current { "  (current)" } else { "" };
            let run = run.map(|run| format!("  {}", described(&run))).unwrap_or_default();
            console.print(format!("{number:>4}  {kept_at}  {size}{run}{current}"));
        }
    }
    Ok(())
}

fn described(Run { command, user, commit, outcome, .. }: &Run) -> String {
    let commit = commit.as_ref().map(|commit| format!(" at {commit:.12}")).unwrap_or_default();
    crate::text::one_line(&format!("{command} by {user}{commit}: {}", outcome.name())).to_string()
}

pub(super) async fn diff(args: &DiffArgs, workspace: &Workspace<'_>) -> Result<()> {
    let (console, store) = (&workspace.context.console, workspace.store()?);
    let versions = maintenance::history(&*store).await?;
    let number = args
        .number
        .or(versions.last().map(|it| it.number))
        .ok_or_else(|| Error::new("the history is empty"))?;
    let [before, after] = maintenance::around(&*store, number).await?;
    let run = versions.iter().find(|it| it.number == number).and_then(|it| it.run.as_ref());
    let forgotten: HashSet<_> =
        run.iter().flat_map(|it| &it.forgotten).map(String::as_str).collect();
    let deletes_nothing =
        run.is_some_and(|it| ["state rm", "state rollback"].contains(&&*it.command));
    let is_forgotten = |key: &str| deletes_nothing || forgotten.contains(key);
    let plan = changes_between(&before, &after, &workspace.cloud.packages, is_forgotten);
    if args.json {
        console.print_json(&view::json::difference(&plan));
        return Ok(());
    }
    let mut text = console.result_text();
    text.add(BOLD, format!("Version {number}"))
        .add(PLAIN, run.map(|run| format!(", {}", described(run))).unwrap_or_default())
        .end();
    view::terminal::difference(&plan, &mut text);
    if !plan.has_changes() {
        text.add(PLAIN, "No resource's inputs and no output changed.").end();
    }
    console.show(&text);
    Ok(())
}

pub(super) async fn rollback(
    args: &RollbackArgs,
    workspace: &Workspace<'_>,
    locking: LockOptions<'_>,
) -> Result<()> {
    let (console, store) = (&workspace.context.console, workspace.store()?);
    let number = match args.number {
        Some(number) => number,
        None => {
            let versions = maintenance::history(&*store).await?;
            let earlier = versions.iter().rfind(|it| !it.is_current && it.resources.is_some());
            earlier.ok_or_else(|| Error::new("the history holds no other state"))?.number
        }
    };
    let confirm = async |present: Option<&State>, restored: &State| {
        if let Some(present) = present {
            tell_missing(present, restored, "is forgotten, and stays in Azure", console);
            tell_missing(restored, present, "is recorded again, and may be gone", console);
        }
        console.confirm(&format!("Roll state back to version {number}?"), args.writing.yes).await
    };
    maintenance::rollback(store, number, locking, confirm).await?;
    console.print(format!(
        "State is version {number} again. Azure is as it was: `cairn refresh` compares the two."
    ));
    Ok(())
}

/// Names each resource of `state` that `other` lacks.
fn tell_missing(state: &State, other: &State, fate: &str, console: &Console) {
    let mut missing: BTreeMap<_, _> =
        state.records.values().map(|record| (id::fold(&record.id), record)).collect();
    for record in other.records.values() {
        missing.remove(&id::fold(&record.id));
    }
    for record in missing.values() {
        console.print(format!("{} {fate}: {}", record.key, record.id));
    }
}
