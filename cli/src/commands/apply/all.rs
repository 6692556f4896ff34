//! `cairn apply --all`: every project that has the instance, under all their locks and after one
//! question.
//!
//! A stack writes once those that it refers to have written. Its last deletes wait until the
//! stacks that refer to it have ended, since those may still use what it deletes.

use std::time::Instant;

use cairn_engine::deployment::{PreparedPlan, Report, Session, Turn};
use cairn_engine::events::{Controls, Failure};
use cairn_engine::provider::Environment;
use cairn_engine::state::State;
use futures::FutureExt;
use tokio::sync::{Semaphore, watch};

use super::{Execution, refuse_broken_stack, summary};
use crate::commands::drafting::{Drafted, draft_all, refuse_any};
use crate::commands::planning::{Format, Scope};
use crate::console::progress::elapsed;
use crate::context::{Context, Estate, Locked, Reach, Workspace};
use crate::error::{Error, Result};
use crate::view::many;

struct Prepared {
    workspace: Workspace<'static>,
    environment: Environment,
    plan: PreparedPlan,
}

pub(super) async fn run(scope: &Scope, execution: &Execution, context: &Context) -> Result<()> {
    let mut estate =
        Estate::open(context, &|context| execution.presentation.load_options(context), None)
            .await?;
    let scopes = scope.for_each(&estate.members)?;
    let workspaces: Vec<_> = estate.members.iter().map(|it| it.workspace.clone()).collect();
    // A project that was never applied has nothing to destroy, whatever its faults.
    let checks =
        workspaces.iter().filter(|_| !scope.destroy).map(|it| refuse_broken_stack(it, scope));
    refuse_any(estate.members.iter().zip(futures::future::join_all(checks).await))?;
    let work = async |locks: &[Locked<'_>]| {
        if scope.destroy && locks.iter().all(|it| it.ledger.state() == State::default()) {
            return Err(Error::new("nothing was destroyed: no project has state for this instance")
                .hint("check -s and the place of state; an instance that was never applied needs no destroy"));
        }
        let prepared = prepare(&mut estate, &scopes, execution, locks, context).await?;
        carry_out(&estate, prepared, execution, locks, context).await
    };
    context
        .locked(&workspaces.iter().collect::<Vec<_>>(), execution.writing.lock_timeout, work)
        .await
}

async fn prepare(
    estate: &mut Estate,
    scopes: &[Scope],
    execution: &Execution,
    locks: &[Locked<'_>],
    context: &Context,
) -> Result<Vec<Prepared>> {
    let policy = execution.policy();
    let plan = async |controls: &Controls<'_>| {
        let draft = async |estate: &Estate, at: usize, earlier_writes| {
            let (member, locked) = (&estate.members[at], &locks[at]);
            let state = locked.ledger.state();
            member.workspace.refuse_misspelt_instance(&state)?;
            let workspace = locked.unless_stopped(member.workspace.expanded(&state, true)).await?;
            let environment = Environment {
                earlier_writes,
                ..workspace.environment(&state, Reach::Azure).await?
            };
            let (runner, later) = (
                locked.runner(&workspace, &environment, execution.parallel),
                workspace.reverted_state(locked.ledger)?,
            );
            let draft = async |session: Session<'_>| {
                workspace
                    .deployment
                    .draft_to_apply(session, &scopes[at].to_engine(), &policy, later)
                    .await
            };
            let draft = member
                .watched(controls, async |controls| runner.run_under(controls, draft).await)
                .await;
            let draft = draft.map_err(|stop| runner.explain(stop))?;
            member.outputs.set_planned(workspace.deployment, &draft.planned);
            Ok(Drafted { workspace, environment, draft })
        };
        draft_all(estate, context, draft).await
    };
    let drafts = context.console.watched(execution.parallel, locks[0].stop.clone(), plan).await;
    estate.members[0].workspace.report_assumed_groups()?;
    let check = |(drafted, member): (Result<Drafted<_>, _>, &crate::context::Member)| {
        let Drafted { workspace, environment, draft } = drafted?;
        let mut plan = workspace.deployment.check_to_apply(draft, &policy);
        member.admit(&mut plan.checked, &workspace).map(|()| Prepared {
            workspace,
            environment,
            plan,
        })
    };
    let prepared = drafts.into_iter().zip(&estate.members).map(check).collect::<Result<_, _>>();
    prepared.map_err(|_| Error::new("nothing was changed: not every stack has a plan"))
}

/// Shows the plans, asks, and applies them.
async fn carry_out(
    estate: &Estate,
    mut prepared: Vec<Prepared>,
    execution: &Execution,
    locks: &[Locked<'_>],
    context: &Context,
) -> Result<()> {
    let (console, sequence, format) =
        (&context.console, estate.order.sequence(), execution.presentation.format);
    let part = |at: &usize| {
        estate.members[*at].part(Ok((&prepared[*at].plan.checked, &prepared[*at].workspace)), None)
    };
    let parts: Vec<_> = sequence.iter().map(part).collect();
    let mut document = (format == Format::Json)
        .then(|| serde_json::to_value(many::document(&parts)))
        .transpose()?;
    match document {
        None => execution.presentation.show_all(&parts, console),
        // The JSON waits for the results, and nobody can agree to what they have not seen.
        Some(_) if !execution.writing.yes => {
            let mut text = console.message_text();
            many::text(&parts, &mut text);
            console.tell(&text);
        }
        Some(_) => {}
    }
    let plans = || prepared.iter().map(|it| &it.plan.checked.planned.plan);
    let has_changes: Vec<_> = plans().map(|it| it.has_changes()).collect();
    let needs_consent = plans().any(|it| it.has_changes() || !it.drift.is_empty());
    let execute = async {
        let admitted =
            prepared.iter().zip(locks).map(|(it, locked)| Ok(it.plan.admit(locked.ledger)?));
        refuse_any(estate.members.iter().zip(admitted))?;
        if needs_consent {
            console.tell(console.message_text().end());
            locks[0]
                .unless_stopped(console.confirm("Apply these plans?", execution.writing.yes))
                .await?;
        }
        let started = Instant::now();
        let apply = async |controls: &Controls<'_>| {
            apply_in_turns(estate, &mut prepared, locks, controls).await
        };
        let reports = console.watched(execution.parallel, locks[0].stop.clone(), apply).await;
        Ok::<_, Error>((reports, elapsed(started.elapsed())))
    };
    let outcome = execute.await;
    if let Some(document) = &mut document {
        for (stack, at) in document["stacks"].as_array_mut().into_iter().flatten().zip(&sequence) {
            summary::add_results(stack, outcome.as_ref().ok().map(|(reports, _)| &reports[*at]));
        }
        console.print_json(document);
    }
    let (mut reports, took) = outcome?;
    let mut whole = Report::default();
    for at in &sequence {
        let (member, Report { done, failed, skipped }) =
            (&estate.members[*at], std::mem::take(&mut reports[*at]));
        let named = |key: String| format!("{}:{key}", member.name);
        let hint = |hint: String| {
            crate::text::hints::qualified_in(&member.workspace.context.folder, &hint)
        };
        whole.done.extend(done);
        whole.failed.extend(failed.into_iter().map(|it| Failure {
            key: named(it.key),
            hint: it.hint.map(hint),
            ..it
        }));
        whole.skipped.extend(skipped.into_iter().map(|(key, cause)| (named(key), cause)));
    }
    if !whole.failed.is_empty() || !whole.skipped.is_empty() {
        return Err(summary::incomplete(&whole, &took, console));
    }
    if has_changes.contains(&true) && format == Format::Text {
        let outputs = |at: &usize| {
            let (state, name) = (locks[*at].ledger.state(), &estate.members[*at].name);
            state
                .private_places
                .hide_outputs(&state.outputs)
                .into_iter()
                .map(move |(key, value)| (format!("{name}:{key}"), value))
        };
        summary::complete(
            &whole,
            &took,
            &sequence.iter().filter(|at| has_changes[**at]).flat_map(outputs).collect(),
            console,
        );
    }
    Ok(())
}

/// Whether something has gone well, once that is known.
struct Milestone(watch::Sender<Option<bool>>);

impl Milestone {
    fn pass(&self, went_well: bool) {
        self.0.send_modify(|known| _ = known.get_or_insert(went_well));
    }

    async fn went_well(&self) -> bool {
        self.0.subscribe().wait_for(Option::is_some).await.is_ok_and(|it| *it == Some(true))
    }
}

async fn apply_in_turns(
    estate: &Estate,
    prepared: &mut [Prepared],
    locks: &[Locked<'_>],
    controls: &Controls<'_>,
) -> Vec<Report> {
    let (members, order, slots) =
        (&estate.members, &estate.order, &Semaphore::new(controls.parallel));
    let [written, ended] = &[(); 2]
        .map(|()| members.iter().map(|_| Milestone(watch::Sender::new(None))).collect::<Vec<_>>());
    let await_all = async |stacks: Vec<usize>, milestones: &[Milestone]| {
        for stack in stacks {
            if !milestones[stack].went_well().await {
                return Err(format!("the stack {}", members[stack].name));
            }
        }
        Ok(())
    };
    let apply = async |(at, Prepared { workspace, environment, plan }): (usize, &mut Prepared)| {
        let (member, ledger) = (&members[at], locks[at].ledger);
        let before_last_deletes = |is_written: bool| {
            async move {
                // Another stack must not use a value that a crash would lose.
                let is_durable = ledger.flush().await.is_ok();
                member.outputs.set(ledger.state().outputs);
                written[at].pass(is_written && is_durable);
                await_all(order.dependents(at).collect(), ended).await
            }
            .boxed_local()
        };
        let turn = Turn { slots, before_last_deletes: &before_last_deletes };
        let report = match await_all(order.needs(at).collect(), written).await {
            Ok(()) => {
                let apply = async |controls: &Controls<'_>| {
                    workspace
                        .deployment
                        .apply_in_turn(
                            Session {
                                ledger,
                                environment,
                                neighbours: workspace,
                                controls,
                                on_stage: &|_| {},
                            },
                            plan,
                            Some(&turn),
                        )
                        .await
                };
                member.watched(controls, apply).await.unwrap_or_else(|error| Report {
                    failed: vec![Failure {
                        key: "state".to_owned(),
                        message: error.message,
                        hint: error.hint,
                    }],
                    ..Report::default()
                })
            }
            Err(blocker) => {
                let cause = Some(blocker).filter(|_| !controls.stop.is_cancelled());
                Report {
                    skipped: plan
                        .checked
                        .planned
                        .plan
                        .steps
                        .iter()
                        .map(|step| (step.key.clone(), cause.clone()))
                        .collect(),
                    ..Report::default()
                }
            }
        };
        let is_whole = report.failed.is_empty() && report.skipped.is_empty();
        locks[at].has_succeeded.set(is_whole);
        written[at].pass(false);
        // What refers to this stack may use, through its outputs, what an earlier one deletes.
        ended[at].pass(is_whole && await_all(order.dependents(at).collect(), ended).await.is_ok());
        report
    };
    futures::future::join_all(prepared.iter_mut().enumerate().map(apply)).await
}
