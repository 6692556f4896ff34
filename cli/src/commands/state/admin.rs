//! `cairn state unlock`, `rekey` and `migrate`.

use cairn_engine::state::Part;
use cairn_engine::state::maintenance::{self, LockOptions};

use crate::context::Reach;
use crate::context::{Workspace, Writing, is_shared, variable};
use crate::error::{Error, Result};
use crate::text::counted;

const NEW_PASSPHRASE: &str = "CAIRN_NEW_PASSPHRASE";

#[derive(clap::Args)]
pub(super) struct UnlockArgs {
    /// Go ahead without being asked
    #[arg(short, long)]
    yes: bool,
}

#[derive(clap::Args)]
pub(super) struct MigrateArgs {
    /// A path, or azblob://CONTAINER/PATH?storage_account=NAME
    #[arg(value_name = "PLACE")]
    destination: String,

    #[command(flatten)]
    pub(super) writing: Writing,
}

pub(super) async fn unlock(args: &UnlockArgs, workspace: &Workspace<'_>) -> Result<()> {
    let (console, store) = (&workspace.context.console, workspace.store()?);
    let question = "Break the lock? A run that holds it stops before its next write.";
    console.confirm(question, args.yes).await?;
    let was_locked = store.break_lock().await?;
    console.print(if was_locked { "The lock is broken." } else { "State is not locked." });
    Ok(())
}

pub(super) async fn rekey(
    yes: bool,
    workspace: &Workspace<'_>,
    locking: LockOptions<'_>,
) -> Result<()> {
    let (console, keys) = (&workspace.context.console, workspace.keys()?);
    let passphrase = variable(NEW_PASSPHRASE);
    // A passphrase that is set would be used in place of a new key file.
    if passphrase.is_none() && (keys.passphrase.is_some() || !keys.may_generate) {
        return Err(Error::new("there is no new key")
            .hint(format!("set {NEW_PASSPHRASE}, and leave the present key as it is")));
    }
    let next = match passphrase {
        Some(_) => "Set CAIRN_PASSPHRASE to the new passphrase from now on.",
        None => "The key file holds the new key.",
    };
    console.confirm("Change the key, and empty the history that the old one opens?", yes).await?;
    if maintenance::rekey(workspace.store()?, keys, passphrase, locking).await? {
        console.print(format!("The secrets in state have a new key. {next}"));
    } else {
        console.print("State holds no secrets, so any key can be used from now on.");
    }
    Ok(())
}

pub(super) async fn migrate(
    args: &MigrateArgs,
    workspace: &Workspace<'_>,
    locking: LockOptions<'_>,
) -> Result<()> {
    let console = &workspace.context.console;
    let (from, to) = (workspace.store()?, workspace.store_at(&args.destination)?);
    let (origin, destination) = (from.describe(Part::State), to.describe(Part::State));
    if to.file().is_some() {
        let ledger = workspace.read_state().await?;
        let environment = workspace.environment(&ledger.state(), Reach::Offline).await?;
        workspace.deployment.admit_migration(&ledger, &*to, &environment)?;
    }
    console.confirm(&format!("Move {origin} to {destination}?"), args.writing.yes).await?;
    let count = maintenance::transfer(from, to, is_shared(&args.destination), locking).await?;
    console.print(format!(
        "Moved the state of {} to {destination}\nName that place in the config key `cairn:state`, \
         or with CAIRN_STATE or --state.",
        counted(count, "resource")
    ));
    Ok(())
}
