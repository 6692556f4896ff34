//! What `plan --all` and `apply --all` share: each stack is drafted on the outputs of those before
//! it, and the drafts are then held against each other.

use std::cell::RefCell;
use std::sync::Arc;

use cairn_engine::deployment::{self, CheckedPlan, Draft, Peer};
use cairn_engine::events::{Controls, Event};
use cairn_engine::provider::{Environment, Note, Writes};
use futures::StreamExt;

use crate::context::{Context, Estate, Member, Workspace};
use crate::error::{Error, Result};
use crate::text::hints::qualified_in;
use crate::view::part::Part;
use crate::view::{self, Review};

/// How many stacks read Azure at once, each with its own `--parallel`.
const STACKS_AT_ONCE: usize = 4;

/// One stack's draft, with what it was made from.
pub(super) struct Drafted<Read> {
    pub(super) workspace: Workspace<'static>,
    pub(super) environment: Environment,
    pub(super) draft: Draft<Read>,
}

/// The comment that stands for a plan which could not be made. Its cause has been shown.
pub(super) type Unplanned = String;

/// Drafts each member once those that it refers to are drafted. `draft` is given what those will
/// write, and sets the member's outputs.
pub(super) async fn draft_all<Read>(
    estate: &mut Estate,
    context: &Context,
    draft: impl AsyncFn(&Estate, usize, Vec<Arc<Writes>>) -> Result<Drafted<Read>>,
) -> Vec<Result<Drafted<Read>, Unplanned>> {
    let (members, order) = (&estate.members, &estate.order);
    let (mut depths, mut waves) = (vec![0; members.len()], Vec::<Vec<usize>>::new());
    for at in order.sequence() {
        depths[at] = order.needs(at).map(|need| depths[need] + 1).max().unwrap_or(0);
        waves.resize(waves.len().max(depths[at] + 1), Vec::new());
        waves[depths[at]].push(at);
    }
    let writes = RefCell::new(vec![None; members.len()]);
    let one = async |at: usize| {
        let earlier = |need: usize| {
            writes.borrow()[need].clone().ok_or_else(|| {
                Error::new(format!("it needs `{}`, which has no plan", members[need].name))
            })
        };
        let drafted = async {
            draft(estate, at, order.before(at).into_iter().map(earlier).collect::<Result<_>>()?)
                .await
        };
        let drafted = drafted.await.map_err(|error| members[at].unplanned(&error));
        writes.borrow_mut()[at] = drafted.as_ref().ok().map(|it| it.draft.planned.writes());
        (at, drafted)
    };
    // The sandbox assumes that groups exist only while a plan is made, so there they take turns.
    let at_once = if context.options.sandbox { 1 } else { STACKS_AT_ONCE };
    let mut drafts = Vec::new();
    for wave in waves {
        drafts.extend(
            futures::stream::iter(wave).map(&one).buffered(at_once).collect::<Vec<_>>().await,
        );
    }
    drafts.sort_by_key(|(at, _)| *at);
    let mut drafts: Vec<_> = drafts.into_iter().map(|(_, drafted)| drafted).collect();
    let peers = drafts.iter_mut().enumerate().filter_map(|(number, drafted)| {
        let Drafted { environment, draft, .. } = drafted.as_mut().ok()?;
        Some(Peer {
            number,
            name: &estate.members[number].name,
            planned: &mut draft.planned,
            environment,
        })
    });
    deployment::hold_against_each_other(
        &mut peers.collect::<Vec<_>>(),
        &mut estate.order,
        estate.is_compared,
    );
    drafts
}

impl Member {
    /// Shows why it has no plan.
    pub(super) fn unplanned(&self, error: &Error) -> Unplanned {
        let console = &self.workspace.context.console;
        console.error(error);
        console.comment_of_errors().map_or_else(
            || view::markdown::no_plan(self.workspace.stack, &error.to_string()),
            str::to_owned,
        )
    }

    /// Shows its plan's warnings, and has the commands that the plan suggests name its folder.
    pub(super) fn admit(
        &self,
        checked: &mut CheckedPlan,
        workspace: &Workspace<'_>,
    ) -> Result<(), Unplanned> {
        for step in &mut checked.planned.plan.steps {
            let notes = step.notes.iter_mut().map(|(Note::Info(text) | Note::Warning(text))| text);
            for text in notes.chain(&mut step.blocked) {
                *text = qualified_in(&workspace.context.folder, text);
            }
        }
        super::planning::admit(checked, workspace).map_err(|error| self.unplanned(&error))
    }

    pub(super) fn part<'a>(
        &'a self,
        plan: Result<(&'a CheckedPlan, &Workspace<'_>), &Unplanned>,
        base: Option<&'a str>,
    ) -> Part<'a> {
        let review = |(checked, workspace): (&'a CheckedPlan, &Workspace<'_>)| {
            let sandbox = base.is_none() && workspace.context.options.sandbox;
            Review {
                base,
                directory: Some(&self.name),
                ..Review::new(&checked.planned.plan, workspace.stack, sandbox)
            }
        };
        Part { name: &self.name, plan: plan.map(review).map_err(String::clone) }
    }

    /// Runs `work` under `controls`, with its folder before each key in the progress.
    pub(super) async fn watched<T>(
        &self,
        controls: &Controls<'_>,
        work: impl AsyncFnOnce(&Controls<'_>) -> T,
    ) -> T {
        let (name, outer) = (&self.name, controls.observer);
        let observer = move |event: Event<'_>| {
            let named = |key| format!("{name}:{key}");
            match event {
                Event::Started { key, activity } => {
                    outer(Event::Started { key: &named(key), activity })
                }
                Event::Waiting { key, reason } => {
                    outer(Event::Waiting { key: &named(key), reason })
                }
                Event::Finished { key, activity, took } => {
                    outer(Event::Finished { key: &named(key), activity, took })
                }
                Event::Failed { key, activity } => {
                    outer(Event::Failed { key: &named(key), activity })
                }
                Event::Notice { key, text } => outer(Event::Notice { key: &named(key), text }),
                Event::Read { .. } => outer(event),
            }
        };
        work(&Controls { observer: &observer, ..controls.clone() }).await
    }
}

/// Shows the error of each member that has one, and fails if any has.
pub(super) fn refuse_any<'a>(
    outcomes: impl Iterator<Item = (&'a Member, Result<()>)>,
) -> Result<()> {
    let failed = outcomes.filter_map(|(member, outcome)| {
        outcome.err().map(|error| member.workspace.context.console.error(&error))
    });
    if failed.count() == 0 { Ok(()) } else { Err(Error::Reported) }
}
