//! Checks the keys that the command line names.

use crate::id::is_key_under;
use std::collections::HashSet;

use super::PlanOptions;
use crate::diagnostic::{Diagnostic, closest};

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
    let resources = || {
        stack.nodes.iter().filter(|it| matches!(it.kind, NodeKind::Resource(_) | NodeKind::Invalid))
    };
    let records =
        || recorded.into_iter().flat_map(|state| state.records.values()).map(|it| &it.key);
    let spell_out = |key: &String| {
        if resources().any(|it| it.key == *key && !it.is_expanded) {
            // It may have been a loop until now.
            let declared: HashSet<_> = resources().map(|it| it.key.as_str()).collect();
            return records()
                .filter(|it| is_key_under(it, key) && !declared.contains(it.as_str()))
                .cloned()
                .chain([key.clone()])
                .collect();
        }
        let all = resources().filter(|it| it.is_expanded).map(|it| &it.key).chain(records());
        let under: Vec<_> = all.filter(|it| *it == key || is_key_under(it, key)).cloned().collect();
        if under.is_empty() { vec![key.clone()] } else { under }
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
