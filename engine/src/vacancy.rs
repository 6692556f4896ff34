//! Whether the IDs that a plan creates are still free.

use std::collections::{HashMap, HashSet};

use futures::StreamExt;

use crate::id;
use crate::plan::decide::Decision;
use crate::plan::{Planned, Step};
use crate::provider::{Call, Environment, Settings};
use crate::schema::Existence;
use crate::stack::{NodeKind, Stack};
use crate::state::{Record, State};
use crate::value::Value;

/// The steps that would create a resource whose ID is taken by one that state does not hold.
///
/// A read that fails proves nothing, since an earlier step may be what grants the right to make
/// it. The create reads again in any case.
pub async fn taken<'a>(
    planned: &'a Planned,
    stack: &Stack,
    environment: &Environment,
    parallel: usize,
) -> Vec<&'a Step> {
    let work = &planned.work;
    let recorded: HashSet<_> = work.state.records.values().map(|it| id::fold(&it.id)).collect();
    let writing = work.decisions.iter().flatten().filter(|decision| decision.writes());
    let written: HashMap<_, _> =
        writing.filter_map(|it| Some((id::fold(it.desired.id()?), &**it))).collect();
    let creates = stack.nodes.iter().zip(&work.decisions).filter_map(|(node, decision)| {
        let decision = decision.as_deref().filter(|decision| decision.is_made_anew())?;
        let id = decision.desired.id()?;
        let is_readable = decision.resource_type.schema().existence == Existence::Created
            && !recorded.contains(&id::fold(id))
            && !depends_on_parents_step(id, &written);
        let settings = is_readable.then(|| settings(&node.kind, stack, &work.state, environment));
        Some((decision, id, settings.flatten()?))
    });
    let reads = creates.map(|(decision, id, settings)| async move {
        let call = Call::to_read(&settings);
        let found = decision.resource_type.look_up(call, id, &decision.desired.inputs).await;
        found.ok().flatten().and(decision.step.as_ref())
    });
    let found: Vec<_> = futures::stream::iter(reads).buffered(parallel.max(1)).collect().await;
    found.into_iter().flatten().collect()
}

/// Whether what is at `id` now says nothing, because the plan first makes a parent anew or
/// rewrites the parent's list of such children.
fn depends_on_parents_step(id: &str, written: &HashMap<String, &Decision>) -> bool {
    let mut parents = id::ancestors(id).filter_map(|parent| written.get(&id::fold(parent)));
    parents.any(|parent| parent.is_made_anew() || parent.resource_type.child_list(id).is_some())
}

/// The settings that reach a declared resource, if they are known yet.
fn settings(
    kind: &NodeKind,
    stack: &Stack,
    state: &State,
    environment: &Environment,
) -> Option<Settings> {
    let NodeKind::Resource(declaration) = kind else { return None };
    let provider = declaration.options.provider.map(|node| stack.nodes[node].key.clone());
    if provider.as_ref().is_some_and(|key| !state.providers.contains_key(key)) {
        return None;
    }
    let token = declaration.resource_type.schema().token.clone();
    let settings = environment.settings_of(&Record { token, provider, ..Record::default() }, state);
    (!settings.values().any(Value::has_unknown)).then_some(settings)
}
