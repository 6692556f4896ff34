//! What a run records after its last step.

use std::collections::{BTreeMap, HashSet};

use super::run::Run;
use crate::nodes;
use crate::provider::Settings;
use crate::stack::NodeKind;
use crate::state::{Edit, State, generation_key};
use crate::value::{Map, Value};

/// Records the outputs, and lets go of what no record needs any more.
pub(super) fn record_outputs(run: &Run<'_>, state: State) {
    let Run { work, stack, context, .. } = run;
    let records = &state.records;
    let mut edits = Vec::new();
    let outputs = match work.options.destroy {
        true if records.is_empty() => Map::new(),
        true => work.state.outputs.clone(),
        false => nodes::outputs(stack, &run.values.borrow(), Some(&work.state.outputs)),
    };
    if outputs != work.state.outputs {
        edits.push(Edit::Outputs(outputs));
    }
    let providers = providers_in_use(run, &state);
    if providers != state.providers {
        edits.push(Edit::Providers(providers));
    }
    if !state.dependency_lists.is_empty() {
        let used = state.reached_from(records.values().flat_map(|record| &record.dependencies));
        let mut lists = state.dependency_lists.clone();
        lists.retain(|name, _| used.contains(name));
        edits.extend((lists != state.dependency_lists).then_some(Edit::DependencyLists(lists)));
    }
    let is_destroyed =
        work.options.destroy && records.is_empty() && !run.planned.operations.is_empty();
    edits.extend(is_destroyed.then(|| Edit::Seed(uuid::Uuid::new_v4().simple().to_string())));
    if !state.generations.is_empty() {
        let alive: HashSet<_> =
            records.values().map(|it| generation_key(&it.token, &it.name)).collect();
        let spent =
            state.generations.into_keys().filter(|name| is_destroyed || alive.contains(name));
        edits.extend(spent.map(|name| Edit::Generation(name, None)));
    }
    context.state.apply(edits);
}

fn providers_in_use(run: &Run<'_>, state: &State) -> BTreeMap<String, Settings> {
    let values = run.values.borrow();
    let declared = run.stack.nodes.iter().zip(values.iter()).filter_map(|pair| match pair {
        (node, Value::Resource(own)) if matches!(node.kind, NodeKind::Provider { .. }) => {
            Some((node.key.clone(), own.outputs.clone()))
        }
        _ => None,
    });
    let mut providers = run.context.environment.providers_to_record(state, declared);
    let used: HashSet<_> = state.records.values().filter_map(|it| it.provider.as_ref()).collect();
    providers.retain(|key, _| used.contains(key));
    providers
}
