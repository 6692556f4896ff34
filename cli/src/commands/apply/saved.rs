//! `cairn apply FILE`: the steps that were reviewed, or none at all.

use std::path::Path;

use cairn_engine::deployment::{SavedPlan, Session, Source};
use cairn_engine::findings::Policy;

use super::Args;
use crate::context::{Context, Locked, Reach, SANDBOX, instance_name};
use crate::error::{Error, Result};

pub(super) async fn run(file: &Path, args: &Args, context: &Context) -> Result<()> {
    let (saved, execution) = (SavedPlan::read(file)?, &args.execution);
    instance_name(&saved.stack).map_err(|_| refusal("it names no stack instance"))?;
    check_command_line(&saved, args.digest.as_deref(), context)?;
    let inputs = saved.inputs(context.existing_keys(&saved.stack)).await?;
    let load = inputs.load_options(&saved, context.load_options()?.passphrase);
    let workspace = context.workspace_from(&load, Source::Saved(&inputs))?;
    // Here --replace adds no step. It only consents to one that was reviewed.
    let policy = Policy { replace: args.scope.replace.clone(), ..execution.policy() };

    let work = async |locked: &Locked<'_>| {
        let workspace =
            locked.unless_stopped(workspace.expanded(&locked.ledger.state(), true)).await?;
        let environment = workspace.environment(&locked.ledger.state(), Reach::Azure).await?;
        let runner = locked.runner(&workspace, &environment, execution.parallel);
        let later = workspace.reverted_state(locked.ledger)?;
        let prepare = async |session: Session<'_>| {
            workspace.deployment.prepare_saved(session, (&saved, &inputs), &policy, later).await
        };
        execution.carry_out(runner.run(prepare).await?, Some(&saved.digest), &runner, locked).await
    };
    workspace.locked(execution.writing.lock_timeout, work).await
}

fn refusal(cause: &str) -> Error {
    SavedPlan::refusal(cause).into()
}

/// `expected` is the digest that the reviewer saw, if the user gives it.
fn check_command_line(saved: &SavedPlan, expected: Option<&str>, context: &Context) -> Result<()> {
    let options = &context.options;
    if expected.is_some_and(|expected| expected != saved.digest) {
        return Err(refusal(&format!(
            "its digest is {}, not the one that was given",
            saved.digest
        )));
    }
    if !options.overrides.is_empty() {
        return Err(
            refusal("it holds its own config").hint("give -c to `cairn plan --out` instead")
        );
    }
    if options.stack.as_ref().is_some_and(|named| *named != saved.stack) {
        return Err(
            refusal(&format!("it was made for the stack `{}`", saved.stack)).hint("leave out -s")
        );
    }
    if options.sandbox != (saved.cloud == SANDBOX) {
        let with = if options.sandbox { "without" } else { "with" };
        return Err(refusal(&format!("it was made {with} --sandbox"))
            .hint(format!("apply it {with} --sandbox")));
    }
    Ok(())
}
