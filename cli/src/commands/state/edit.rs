//! `cairn state mv` and `cairn state rm`.

use std::collections::{BTreeMap, BTreeSet};

use cairn_engine::state::{Edit, Record, State};

use super::find;
use crate::console::text::counted;
use crate::context::{Locked, Workspace, Writing};
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub(super) struct MoveArgs {
    /// The resource's key or ID in state
    from: String,

    /// Its key in the stack
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    to: String,

    #[command(flatten)]
    writing: Writing,
}

#[derive(clap::Args)]
pub(super) struct RemoveArgs {
    /// The key or ID of each resource
    #[arg(value_name = "KEY", required = true)]
    names: Vec<String>,

    #[command(flatten)]
    writing: Writing,
}

pub(super) async fn rename(args: &MoveArgs, workspace: &Workspace<'_>) -> Result<()> {
    let to = &args.to;
    let work = async |locked: &Locked<'_>| {
        let state = locked.ledger.state();
        let from = find(&state, &args.from)?.key.clone();
        if state.records.values().any(|record| record.key == *to) {
            return Err(Error::new(format!("state already has a resource `{to}`"))
                .hint("move that one out of the way first"));
        }
        locked.confirm(&format!("Move `{from}` to `{to}`?"), args.writing.yes).await?;
        locked.ledger.append(revise(&state, |record| {
            // A logical name that the stack set by itself has nothing to do with the key.
            if record.key == from && record.name == from {
                record.name.clone_from(to);
            }
            let keys = record.dependencies.iter_mut().chain(&mut record.deleted_with);
            let keys = keys.chain([&mut record.key]);
            keys.filter(|key| **key == from).for_each(|key| key.clone_from(to));
        }));
        Ok(from)
    };
    let from = workspace.locked(args.writing.lock_timeout, work).await?;
    workspace.context.console.print(format!("Moved `{from}` to `{to}`."));
    Ok(())
}

pub(super) async fn remove(args: &RemoveArgs, workspace: &Workspace<'_>) -> Result<()> {
    let console = &workspace.context.console;
    let work = async |locked: &Locked<'_>| {
        let mut state = locked.ledger.state();
        let chosen = args.names.iter().map(|name| find(&state, name).cloned());
        let chosen = chosen.map(|record| record.map(|record| (record.instance, record)));
        let chosen = chosen.collect::<Result<BTreeMap<_, _>>>()?;
        for record in chosen.values() {
            let protected = if record.protect { "  (protected)" } else { "" };
            console.print(format!("{}  {}{protected}", record.key, record.id));
        }
        let count = counted(chosen.len(), "resource");
        locked.confirm(&format!("Forget {count}?"), args.writing.yes).await?;

        state.records.retain(|instance, _| !chosen.contains_key(instance));
        let mut gone: BTreeSet<_> = chosen.values().map(|record| &record.key).collect();
        for record in state.records.values() {
            gone.remove(&record.key);
        }
        let mut edits = revise(&state, |record| {
            record.dependencies.retain(|key| !gone.contains(key));
            record.deleted_with.take_if(|key| gone.contains(key));
        });
        edits.extend(chosen.keys().copied().map(Edit::Remove));
        locked.ledger.append(edits);
        Ok(count)
    };
    let count = workspace.locked(args.writing.lock_timeout, work).await?;
    console.print(format!("Forgot {count}. Nothing was deleted in Azure."));
    Ok(())
}

/// An edit for each record that `change` changes.
fn revise(state: &State, change: impl Fn(&mut Record)) -> Vec<Edit> {
    let revised = state.records.values().filter_map(|record| {
        let mut revised = Record::clone(record);
        change(&mut revised);
        (revised != **record).then(|| Edit::Put(revised.into()))
    });
    revised.collect()
}
