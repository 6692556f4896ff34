//! `cairn state mv`, `rm` and `claim`.

use cairn_engine::state::{Edit, Owner};

use super::find;
use crate::context::{Locked, Workspace, Writing};
use crate::error::Result;
use crate::text::counted;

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
        let edits = state.moving(&from, to)?;
        locked.confirm(&format!("Move `{from}` to `{to}`?"), args.writing.yes).await?;
        locked.ledger.append(edits);
        Ok(from)
    };
    let from = workspace.locked(args.writing.lock_timeout, work).await?;
    workspace.context.console.print(format!("Moved `{from}` to `{to}`."));
    Ok(())
}

pub(super) async fn remove(args: &RemoveArgs, workspace: &Workspace<'_>) -> Result<()> {
    let console = &workspace.context.console;
    let work = async |locked: &Locked<'_>| {
        let state = locked.ledger.state();
        let chosen = state.select(&args.names)?;
        for record in &chosen {
            let protected = if record.protect { "  (protected)" } else { "" };
            console.print(format!("{}  {}{protected}", record.key, record.id));
        }
        let count = counted(chosen.len(), "resource");
        locked.confirm(&format!("Forget {count}?"), args.writing.yes).await?;

        locked.ledger.append(state.forgetting(&chosen));
        Ok(count)
    };
    let count = workspace.locked(args.writing.lock_timeout, work).await?;
    console.print(format!("Forgot {count}. Nothing was deleted in Azure."));
    Ok(())
}

pub(super) async fn claim(writing: Writing, workspace: &Workspace<'_>) -> Result<()> {
    let (console, stack) = (&workspace.context.console, workspace.stack);
    if !stack.is_read {
        return Err(console.rejected(stack, &stack.diagnostics));
    }
    let owner = Owner { project: stack.project.clone(), stack: stack.instance.clone() };
    let name = |owner: &Owner| format!("`{}/{}`", owner.project, owner.stack);
    let work = async |locked: &Locked<'_>| {
        let state = locked.ledger.state();
        if state.owner.as_ref() != Some(&owner) {
            let count = counted(state.records.len(), "resource");
            let from = state.owner.as_ref().map(|it| format!(" from {}", name(it)));
            let question = format!(
                "Pass this state's {count}{} to {}?",
                from.unwrap_or_default(),
                name(&owner)
            );
            locked.confirm(&question, writing.yes).await?;
            locked.ledger.append(vec![Edit::Owner(owner.clone())]);
        }
        Ok(())
    };
    workspace.locked(writing.lock_timeout, work).await?;
    console.print(format!("This state belongs to {}.", name(&owner)));
    Ok(())
}
