//! Checks the keys that the command line names.

use std::collections::{HashMap, HashSet};

use super::PlanOptions;
use crate::diagnostic::{Diagnostic, closest};
use crate::id::key_and_groups;
use crate::stack::{NodeKind, Stack};
use crate::state::State;

/// An error for each key in `--target` or `--replace` that names nothing.
pub(super) fn unknown_keys(stack: &Stack, state: &State, options: &PlanOptions) -> Vec<Diagnostic> {
    if options.targets.is_empty() && options.replace.is_empty() {
        return Vec::new();
    }
    let resources = stack
        .nodes
        .iter()
        .filter(|node| matches!(node.kind, NodeKind::Resource(_) | NodeKind::Invalid));
    let declared: HashSet<_> = resources.map(|node| node.key.as_str()).collect();
    let any: HashSet<_> =
        state.records.values().map(|it| it.key.as_str()).chain(declared.iter().copied()).collect();
    let named = [("--target", &options.targets, &any), ("--replace", &options.replace, &declared)];
    let errors = named.into_iter().flat_map(|(flag, keys, known)| {
        keys.iter().filter(|key| !known.contains(key.as_str())).map(move |key| {
            let instances = known
                .iter()
                .flat_map(|it| it.match_indices('/').filter_map(|(end, _)| it.get(..end)));
            let is_omitted = stack.expansion.omitted.keys().any(|it| stack.nodes[*it].key == *key);
            let hint = match closest(&key.replace('"', ""), known.iter().copied().chain(instances))
            {
                _ if is_omitted => "its `when` is false".to_owned(),
                Some(near) => format!("did you mean `{near}`?"),
                None => "give a resource's key in the stack file".to_owned(),
            };
            Diagnostic::error(
                None,
                format!("{flag} names `{key}`, which is not a resource of this stack"),
            )
            .hint(hint)
        })
    });
    errors.collect()
}

/// `keys`, with the key of each loop and of each component's instance giving way to all that is
/// under it, in the stack or among `recorded`.
pub(crate) fn spelled_out(keys: &[String], stack: &Stack, recorded: Option<&State>) -> Vec<String> {
    if keys.is_empty() {
        return Vec::new();
    }
    let resources = stack
        .nodes
        .iter()
        .filter(|it| matches!(it.kind, NodeKind::Resource(_) | NodeKind::Invalid));
    let declared: HashMap<_, _> =
        resources.clone().map(|it| (it.key.as_str(), it.is_expanded)).collect();
    let records = recorded.into_iter().flat_map(|state| state.records.values()).map(|it| &it.key);
    let mut under: HashMap<_, Vec<_>> = keys.iter().map(|key| (key.as_str(), Vec::new())).collect();
    for key in resources.filter(|it| it.is_expanded).map(|it| &it.key).chain(records) {
        key_and_groups(key)
            .for_each(|group| under.get_mut(group).into_iter().for_each(|all| all.push(key)));
    }
    let spell_out = |key: &String| {
        let mut all = under
            .remove(key.as_str())
            .map(|all| if all.is_empty() { vec![key] } else { all })
            .unwrap_or_default();
        // A plain resource may have been a loop until now.
        if declared.get(key.as_str()) == Some(&false) {
            all.retain(|it| !declared.contains_key(it.as_str()));
            all.push(key);
        }
        all.into_iter().cloned().collect::<Vec<_>>()
    };
    keys.iter().flat_map(spell_out).collect()
}

impl PlanOptions {
    pub(super) fn spelled_out(&self, stack: &Stack, state: &State) -> Self {
        Self {
            targets: spelled_out(&self.targets, stack, Some(state)),
            replace: spelled_out(&self.replace, stack, None),
            ..self.clone()
        }
    }
}
