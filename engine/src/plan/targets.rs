//! Checks the keys that the command line names.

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
            let hint = match closest(key, known.iter().copied()) {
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
