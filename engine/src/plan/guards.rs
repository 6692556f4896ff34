//! Checks that a plan is about the right state and the right keys at all.

use std::collections::HashSet;

use super::PlanOptions;
use crate::diagnostic::{Diagnostic, closest};
use crate::provider::{Environment, SUBSCRIPTION};
use crate::stack::{NodeKind, Stack};
use crate::state::State;

impl Environment {
    /// Refuses state that belongs to another cloud or subscription.
    pub fn admit(&self, state: &State) -> Result<(), Diagnostic> {
        if let Some(cloud) =
            state.cloud.as_ref().filter(|cloud| **cloud != self.cloud && !state.records.is_empty())
        {
            let message =
                format!("this state belongs to the cloud `{cloud}`, not to `{}`", self.cloud);
            return Err(Diagnostic::error(None, message).hint(
                "go back to that cloud's settings, or use another stack instance (-s NAME)",
            ));
        }
        for record in state.records.values() {
            let own = record.provider.as_ref().and_then(|key| state.providers.get(key));
            if own.is_some_and(|own| own.contains_key(SUBSCRIPTION)) {
                continue;
            }
            if let Some([recorded, current]) = self.subscription_mismatch(record) {
                let message = format!(
                    "`{}` is in subscription {recorded}, but this run is set to {current}",
                    record.key
                );
                return Err(Diagnostic::error(None, message).hint(format!(
                    "set ARM_SUBSCRIPTION_ID={recorded}, or use another stack instance (-s NAME)"
                )));
            }
        }
        Ok(())
    }
}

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
