//! `cairn apply FILE`: the steps that were reviewed, or none at all.

use std::path::Path;
use std::sync::Arc;

use cairn_engine::plan::Plan;
use cairn_engine::stack::LoadOptions;
use cairn_engine::state::{Access, Ledger, MemoryStore};

use super::Execution;
use crate::commands::planning::{self, Scope, some_of};
use crate::context::{Context, Locked, Reach, SANDBOX, instance_name};
use crate::error::{Error, Result};
use crate::saved_plan::{Fingerprints, Inputs, SavedPlan};

const PLAN_AGAIN: &str = "run `cairn plan --out` again, and review the new plan";

/// `expected` is the digest that the reviewer saw, if the user gives it.
pub(super) async fn run(
    file: &Path,
    expected: Option<&str>,
    execution: &Execution,
    context: &Context,
) -> Result<()> {
    let saved = SavedPlan::read(file)?;
    instance_name(&saved.stack).map_err(|_| refusal("it names no stack instance"))?;
    check_command_line(&saved, expected, context)?;
    // Where state is kept may be among the sealed inputs, so they are opened without it.
    let keys = context.existing_keys(&saved.stack);
    let inputs =
        saved.inputs(&Ledger::open(Arc::new(MemoryStore::default()), keys, Access::Read).await?)?;
    let Inputs {
        stack_file,
        overrides,
        refresh,
        destroy,
        targets,
        replace,
        snapshot,
        steps,
        drift,
    } = inputs;
    let load = LoadOptions {
        file: stack_file,
        instance: saved.stack.clone(),
        overrides,
        ..context.load_options()?
    };
    let scope = Scope { refresh, destroy, targets, replace };
    let workspace = context.workspace_from(&load, Arc::new(snapshot))?;

    let work = async |locked: &Locked<'_>| {
        let environment = workspace.environment(&locked.ledger.state(), Reach::Azure).await?;
        if environment.cloud != saved.cloud {
            return Err(refusal(&format!(
                "it was made for {}, and this is {}",
                saved.cloud, environment.cloud
            )));
        }
        if locked.ledger.digest()? != saved.state_digest {
            return Err(refusal("state has changed since it was made"));
        }
        locked.recover(&environment, execution.parallel).await?;
        let planned = planning::make(&workspace, locked.ledger, &environment, &scope);
        let planned = locked.unless_stopped(planned).await?;
        let _ = &drift;
        check_steps(&planned.plan, &steps)?;
        execution.carry_out(planned, Some(&saved.digest), &workspace, locked, &environment).await
    };
    workspace.locked(execution.writing.lock_timeout, work).await
}

fn refusal(cause: &str) -> Error {
    Error::new(format!("the saved plan was not applied: {cause}")).hint(PLAN_AGAIN)
}

fn check_command_line(saved: &SavedPlan, expected: Option<&str>, context: &Context) -> Result<()> {
    let options = &context.options;
    if expected.is_some_and(|expected| expected != saved.digest) {
        return Err(refusal(&format!(
            "its digest is {}, not the one that was given",
            saved.digest
        )));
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

fn check_steps(plan: &Plan, reviewed: &Fingerprints) -> Result<()> {
    let now = Fingerprints::of_steps(plan);
    let describe = |key: &str| match (reviewed.has(key), now.has(key)) {
        (true, true) => format!("{key} would now change in another way"),
        (true, false) => format!("{key} would no longer change"),
        _ => format!("{key} would now change too"),
    };
    let moved: Vec<_> = reviewed.differences(&now).into_iter().map(describe).collect();
    if moved.is_empty() {
        return Ok(());
    }
    Err(refusal(&format!(
        "something that the stack reads, such as a function's result or the subscription, has changed\n{}",
        some_of(&moved)
    )))
}
