//! `cairn plan --all`: the plans of every project that has the instance.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use cairn_engine::deployment::{CheckedPlan, Session};
use cairn_engine::events::Controls;
use cairn_engine::findings;
use cairn_engine::plan::Op;
use cairn_engine::provider::Environment;
use cairn_engine::state::Ledger;
use tokio_util::sync::CancellationToken;

use super::base::{self, Sides};
use super::{Args, may_change, unmanaged};
use crate::commands::drafting::{Drafted, Unplanned, draft_all, refuse_any};
use crate::context::{Context, Estate, Runner, SharedOutputs, Workspace};
use crate::error::{Error, Result};
use crate::view::Review;
use crate::view::part::Part;

type Plans = Vec<Result<(CheckedPlan, Workspace<'static>), Unplanned>>;

/// Shows the plans, and gives whether any has changes.
pub(super) async fn run(args: &Args, context: &Context) -> Result<bool> {
    let planned = match &args.base {
        Some(reference) => {
            let sides = Sides::open(reference, args)?;
            from_revision(&sides, args, &sides.guarding(context)).await?
        }
        None => from_state(args, context).await?,
    };
    // Freeing large plans takes longer than leaving.
    let (estate, plans) = &mut *ManuallyDrop::new(planned);
    for (member, plan) in estate.members.iter().zip(plans.iter_mut()) {
        if let Ok((checked, workspace)) = plan
            && let Err(unplanned) = member.admit(checked, workspace)
        {
            *plan = Err(unplanned);
        }
    }
    let part = |at: usize| {
        estate.members[at].part(
            plans[at].as_ref().map(|(checked, workspace)| (checked, workspace)),
            args.base.as_deref(),
        )
    };
    let abandoned: Vec<_> = estate.gone.iter().map(|(_, it)| it.deployment.abandoned()).collect();
    let gone = estate.gone.iter().zip(&abandoned).map(|((name, project), plan)| {
        let review = Review::new(plan, project.stack, false);
        Part {
            name,
            plan: Ok(Review { base: args.base.as_deref(), directory: Some(name), ..review }),
        }
    });
    let parts: Vec<_> = estate.order.sequence().into_iter().map(part).chain(gone).collect();
    args.presentation.show_all(&parts, &context.console);
    let verdicts = plans.iter().map(|plan| match plan {
        Ok((checked, _)) => Ok(findings::refuse_denied(&checked.findings)?),
        Err(_) => Err(Error::Reported),
    });
    refuse_any(estate.members.iter().zip(verdicts))?;
    let left = estate.gone.iter().zip(&abandoned).find(|(_, plan)| plan.has_changes());
    if let Some(((name, _), _)) =
        left.filter(|_| args.presentation.policy().deny.contains(&Op::Forget))
    {
        return Err(Error::new(format!(
            "--deny forbids leaving the resources of `{name}` unmanaged"
        )));
    }
    Ok(left.is_some()
        || plans.iter().flatten().any(|(checked, _)| may_change(&checked.planned.plan)))
}

async fn from_state(args: &Args, context: &Context) -> Result<(Estate, Plans)> {
    let mut estate =
        Estate::open(context, &|context| args.presentation.load_options(context), None).await?;
    let scopes = args.scope.for_each(&estate.members)?;
    let workspaces: Vec<_> = estate.members.iter().map(|it| it.workspace.clone()).collect();
    // Every state is read in the background, while the first stacks are planned.
    let reading: Vec<_> =
        workspaces.iter().map(|it| RefCell::new(Some(it.start_reading()))).collect();
    let ledgers = ManuallyDrop::new(RefCell::new(Vec::<(usize, Ledger)>::new()));
    let plan = async |controls: &Controls<'_>| {
        let draft = async |estate: &Estate, at: usize, earlier_writes| {
            let (member, scope) = (&estate.members[at], &scopes[at]);
            let reading = reading[at].take().ok_or(Error::Reported)?;
            let ledger = reading?.await?;
            let state = ledger.state();
            member.workspace.refuse_misspelt_instance(&state)?;
            let workspace = member.workspace.expanded(&state, true).await?;
            let environment = Environment {
                earlier_writes,
                ..workspace.environment(&state, scope.reach(workspace.stack)).await?
            };
            let runner = Runner::new(&workspace, &ledger, &environment, args.parallel);
            let draft = async |session: Session<'_>| {
                workspace.deployment.draft(session, &scope.to_engine()).await
            };
            let draft =
                runner.run_under(controls, draft).await.map_err(|stop| runner.explain(stop))?;
            member.outputs.set_planned(workspace.deployment, &draft.planned);
            ledgers.borrow_mut().push((at, ledger));
            Ok(Drafted { workspace, environment, draft })
        };
        let mut drafts = draft_all(&mut estate, context, draft).await;
        if args.unmanaged {
            let (numbers, states): (Vec<_>, Vec<_>) =
                ledgers.borrow().iter().map(|(at, ledger)| (*at, ledger.state())).unzip();
            for (at, state) in numbers.into_iter().zip(&states) {
                let Ok(Drafted { workspace, environment, draft }) = &mut drafts[at] else {
                    continue;
                };
                match unmanaged::find(
                    &draft.planned,
                    (state, &states),
                    workspace,
                    environment,
                    controls,
                )
                .await
                {
                    Ok(strays) => draft.planned.plan.strays = Some(strays),
                    Err(error) => drafts[at] = Err(estate.members[at].unplanned(&error)),
                }
            }
        }
        drafts
    };
    let drafts = context.console.watched(args.parallel, CancellationToken::new(), plan).await;
    workspaces.first().map_or(Ok(()), Workspace::report_assumed_groups)?;
    let policy = args.presentation.policy();
    let check = |Drafted { workspace, draft, .. }| {
        (workspace.deployment.check_draft(draft, None, &policy), workspace)
    };
    Ok((estate, drafts.into_iter().map(|drafted| drafted.map(check)).collect()))
}

async fn from_revision(
    sides: &Sides<'_>,
    args: &Args,
    context: &Context,
) -> Result<(Estate, Plans)> {
    let mut estate =
        Estate::open(context, &|context| base::load_options(args, context), Some(&sides.revisions))
            .await?;
    let scopes = args.scope.for_each(&estate.members)?;
    let earlier_outputs: Vec<_> = estate.members.iter().map(|_| SharedOutputs::default()).collect();
    let bases = RefCell::new(vec![None; estate.members.len()]);
    let draft = async |estate: &Estate, at: usize, earlier_writes| {
        let member = &estate.members[at];
        let base = sides.base_of(&member.workspace, &member.former_folder, &member.options)?;
        let links = estate.links_of(at, &base).await?.into_iter();
        base.cloud
            .other_stacks
            .link(links.map(|(name, other)| (name, earlier_outputs[other].clone())).collect());
        let (drafted, base) =
            sides.draft([&base, &member.workspace], &scopes[at], earlier_writes).await?;
        let [before, after] =
            drafted.workspace.deployment.compared_outputs(&drafted.draft.planned, &member.name);
        member.outputs.set(if args.scope.destroy { before.clone() } else { after });
        earlier_outputs[at].set(before);
        bases.borrow_mut()[at] = Some(base.deployment);
        Ok(drafted)
    };
    let drafts = draft_all(&mut estate, context, draft).await;
    let policy = args.presentation.policy();
    let check = |(drafted, base): (Result<Drafted<()>, _>, _)| {
        drafted
            .map(|it| (it.workspace.deployment.check_draft(it.draft, base, &policy), it.workspace))
    };
    Ok((estate, drafts.into_iter().zip(bases.take()).map(check).collect()))
}
