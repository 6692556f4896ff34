//! `cairn state`: look at state and take care of it. Nothing here changes a resource in Azure.

mod admin;
mod edit;
mod hand_over;
mod history;
mod inspect;

use std::sync::Arc;

use cairn_engine::secrets::KeySource;
use cairn_engine::state::maintenance::LockOptions;
use cairn_engine::state::{Access, Ledger, Record, State, Store};
use clap::Subcommand;

use crate::context::{Context, Writing};
use crate::error::{Error, Result};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn state list
  cairn state mv web frontend
  cairn state migrate 'azblob://state/app/prod.json?storage_account=acme'")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the resources in state
    #[command(after_help = "Example:\n  cairn state list --json")]
    List(inspect::ListArgs),
    /// Show what state holds of a resource
    #[command(after_help = "Example:\n  cairn state show fleet")]
    Show(inspect::ShowArgs),
    /// Give a resource another key
    #[command(after_help = "Example:\n  cairn state mv web frontend")]
    Mv(edit::MoveArgs),
    /// Pass resources to the same instance of another project
    #[command(after_help = "Example:\n  cairn state move orders ordersDb --to ../data")]
    Move(hand_over::Args),
    /// Forget resources, leaving them in Azure
    #[command(after_help = "Example:\n  cairn state rm legacyVault")]
    Rm(edit::RemoveArgs),
    /// Record that this state now belongs to the stack's project and instance
    #[command(after_help = "Example:\n  cairn state claim -s production")]
    Claim(Writing),
    /// List the earlier states that are kept
    #[command(after_help = "Example:\n  cairn state history")]
    History(history::ListArgs),
    /// Show what the run that saved a version changed
    #[command(after_help = "Example:\n  cairn state diff 12")]
    Diff(history::DiffArgs),
    /// Go back to an earlier state, leaving Azure as it is
    #[command(after_help = "Example:\n  cairn state rollback 12")]
    Rollback(history::RollbackArgs),
    /// Take the lock on shared state from a run that hangs
    #[command(after_help = "Example:\n  cairn state unlock")]
    Unlock(admin::UnlockArgs),
    /// Encrypt the secrets again, with CAIRN_NEW_PASSPHRASE or a new key file
    #[command(after_help = "Example:\n  cairn state rekey")]
    Rekey(Writing),
    /// Move state to another file, or to or from Blob Storage
    #[command(
        after_help = "Example:\n  cairn state migrate 'azblob://state/prod.json?storage_account=acme'"
    )]
    Migrate(admin::MigrateArgs),
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<()> {
    let workspace = &context.workspace()?;
    let notice = |text: &str| context.console.note(text);
    let run =
        std::cell::LazyCell::new(|| context.this_run(cairn_engine::state::Outcome::Succeeded));
    let locking = |writing: Writing| LockOptions {
        lock_timeout: writing.lock_timeout,
        notice: &notice,
        run: Some(&run),
    };
    match args.action {
        Action::List(args) => inspect::list(&args, workspace).await,
        Action::Show(args) => inspect::show(&args, workspace).await,
        Action::Mv(args) => edit::rename(&args, workspace).await,
        Action::Move(args) => hand_over::run(&args, workspace).await,
        Action::Diff(args) => history::diff(&args, workspace).await,
        Action::Rm(args) => edit::remove(&args, workspace).await,
        Action::Claim(writing) => edit::claim(writing, workspace).await,
        Action::History(args) => history::list(&args, workspace).await,
        Action::Rollback(args) => history::rollback(&args, workspace, locking(args.writing)).await,
        Action::Unlock(args) => admin::unlock(&args, workspace).await,
        Action::Rekey(writing) => admin::rekey(writing.yes, workspace, locking(writing)).await,
        Action::Migrate(args) => admin::migrate(&args, workspace, locking(args.writing)).await,
    }
}

/// State with its secrets left sealed, which needs no key and no time to derive one.
pub(super) async fn read_sealed(store: Arc<dyn Store>) -> Result<State> {
    Ok(Ledger::open(store, KeySource::default(), Access::Read).await?.state())
}

/// The record with this key or ID. The old half of a replacement is second choice.
fn find(state: &State, name: &str) -> Result<Arc<Record>> {
    let all = state.select(&[name.to_owned()])?;
    let is_named =
        |it: &&Arc<Record>| it.key == name || name.starts_with('/') || !it.key.starts_with(name);
    let found = all.iter().find(is_named).cloned();
    if let (None, Some(first)) = (&found, all.first()) {
        let error = Error::new(format!(
            "`{name}` is a loop or a component's instance, and not one resource"
        ));
        return Err(error.hint(format!("name one of its resources, such as `{}`", first.key)));
    }
    found.ok_or_else(|| Error::new(format!("state has no resource `{name}`")))
}
