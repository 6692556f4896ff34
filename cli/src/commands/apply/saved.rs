//! `cairn apply FILE`: the steps that were reviewed, or none at all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use cairn_engine::load::LoadOptions;
use cairn_engine::plan::{Op, Plan, Planned};
use cairn_engine::state::{Access, Ledger, MemoryStore};
use cairn_engine::{id, vacancy};

use super::Execution;
use crate::commands::planning::{Planner, Proposal, Scope, some_of, unmanaged};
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
    let keys = Ledger::open(Arc::new(MemoryStore::default()), keys, Access::Read).await?;
    let mut inputs = saved.inputs(&keys)?;
    let load = LoadOptions {
        file: inputs.stack_file.clone(),
        instance: saved.stack.clone(),
        overrides: inputs.overrides.clone(),
        ..context.load_options()?
    };
    let workspace =
        context.workspace_from(&load, Arc::new(std::mem::take(&mut inputs.snapshot)))?;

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
        let planner = execution.planner(&workspace, locked, &environment);
        let proposal = locked.unless_stopped(plan_again(&planner, &inputs)).await?;
        execution.carry_out(proposal, Some(&saved.digest), &planner, locked).await
    };
    workspace.locked(execution.writing.lock_timeout, work).await
}

/// The plan that the saved inputs give now, if it is still the one that was reviewed.
async fn plan_again(planner: &Planner<'_>, inputs: &Inputs) -> Result<Proposal> {
    let Inputs { destroy, targets, replace, refreshed, .. } = inputs;
    let scope = Scope {
        refresh: false,
        destroy: *destroy,
        targets: targets.clone(),
        replace: replace.clone(),
    };
    let proposal = planner.propose_after(planner.refresh(Some(refreshed)).await?, &scope).await?;
    check_drift(planner, &proposal.planned.plan, inputs).await?;
    check_steps(&proposal.planned.plan, &inputs.steps)?;
    check_vacancy(planner, &proposal.planned).await?;
    let proposal = planner.with_unmanaged(proposal).await?;
    if let Some(listed) = &inputs.unmanaged {
        check_unmanaged(&proposal.planned.plan, listed)?;
    }
    Ok(proposal)
}

/// Whatever is about to be written to must have drifted just as the reviewer saw, or not at all.
async fn check_drift(planner: &Planner<'_>, plan: &Plan, inputs: &Inputs) -> Result<()> {
    let writing = plan.steps.iter().filter(|step| step.op != Op::Move);
    let touched: BTreeSet<_> =
        writing.map(|step| step.moved_from.as_ref().unwrap_or(&step.key)).collect();
    let read: BTreeSet<_> = inputs.refreshed.iter().collect();
    let unread: Vec<_> = touched.difference(&read).map(|key| key.to_string()).collect();
    let drift = [plan.drift.clone(), planner.refresh(Some(&unread)).await?.drift].concat();

    let now = Fingerprints::of_drift(&drift);
    let by_key: BTreeMap<_, _> = drift.iter().map(|it| (&it.key, it)).collect();
    let describe = |key: &String| match by_key.get(key) {
        Some(drift) if drift.vanished => format!("{key}: it is gone"),
        Some(drift) => {
            let paths: Vec<_> = drift.changes.iter().map(|it| it.path.to_string()).collect();
            format!("{key}: {}", paths.join(", "))
        }
        None => format!("{key}: its drift was undone"),
    };
    let moved = inputs.drift.differences(&now).into_iter();
    let moved: Vec<_> =
        moved.filter(|key| touched.contains(key) || inputs.steps.has(key)).map(describe).collect();
    if moved.is_empty() {
        return Ok(());
    }
    Err(refusal(&format!("what it would change was changed outside cairn\n{}", some_of(&moved)))
        .hint("run `cairn plan --refresh --out` again, and review the new plan"))
}

/// A create would refuse a taken ID too, but only after the steps before it.
async fn check_vacancy(planner: &Planner<'_>, planned: &Planned) -> Result<()> {
    let (stack, parallel) = (planner.workspace.stack, planner.parallel.into());
    let taken = vacancy::taken(planned, stack, planner.environment, parallel).await;
    let taken: Vec<_> =
        taken.iter().filter_map(|it| Some(format!("{}: {}", it.key, it.id.as_ref()?))).collect();
    if taken.is_empty() {
        return Ok(());
    }
    Err(refusal(&format!("what it would create exists already\n{}", some_of(&taken)))
        .hint("choose another name, or take it over with `cairn import`; then plan again"))
}

/// `--delete-unmanaged` is consent for what the reviewer was shown.
fn check_unmanaged(plan: &Plan, listed: &[String]) -> Result<()> {
    let listed: BTreeSet<_> = listed.iter().map(|id| id::fold(id)).collect();
    let mut newcomers = unmanaged(plan);
    newcomers.retain(|id| !listed.contains(&id::fold(id)));
    if newcomers.is_empty() {
        return Ok(());
    }
    Err(refusal(&format!("a group that it deletes now holds more\n{}", some_of(&newcomers))))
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

fn check_steps(plan: &Plan, reviewed: &Fingerprints) -> Result<()> {
    let now = Fingerprints::of_steps(plan);
    let describe = |key: &String| match (reviewed.has(key), now.has(key)) {
        (true, true) => format!("{key} would now change in another way"),
        (true, false) => format!("{key} would no longer change"),
        _ => format!("{key} would now change too"),
    };
    let moved: Vec<_> = reviewed.differences(&now).into_iter().map(describe).collect();
    if moved.is_empty() {
        return Ok(());
    }
    Err(refusal(&format!(
        "something that it rests on, such as a function's result, the subscription or cairn's own version, has changed\n{}",
        some_of(&moved)
    )))
}
