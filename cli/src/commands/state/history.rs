//! `cairn state history` and `cairn state rollback`.

use std::collections::BTreeMap;

use cairn_engine::id;
use cairn_engine::state::State;
use cairn_engine::state::maintenance::{self, LockOptions};
use serde_json::json;

use crate::console::Console;
use crate::console::text::counted;
use crate::context::{Workspace, Writing};
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub(super) struct ListArgs {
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
            })
        };
        console.print_json(&versions.iter().map(entry).collect::<Vec<_>>());
    } else if versions.is_empty() {
        console.note("the history is empty");
    } else {
        for maintenance::Version { number, kept_at, resources, is_current } in versions {
            let size = resources.map_or("not usable".to_owned(), |it| counted(it, "resource"));
            let current = if is_current { "  (current)" } else { "" };
            console.print(format!("{number:>4}  {kept_at}  {size}{current}"));
        }
    }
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
