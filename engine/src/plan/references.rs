//! Which other stacks a stack refers to.

use std::collections::BTreeSet;

use super::inputs::Inputs;
use super::{PlanOptions, fixpoint};
use crate::eval::evaluate;
use crate::provider::Environment;
use crate::stack::reserved::STACK_REFERENCE;
use crate::stack::{NodeKind, Stack};
use crate::state::State;

/// The names that follow from the stack's own files.
pub(crate) fn references(stack: &Stack, environment: &Environment) -> BTreeSet<String> {
    let calls = stack.nodes.iter().enumerate().filter_map(|(node, it)| match &it.kind {
        NodeKind::Call(invoke) if invoke.function.schema().token == STACK_REFERENCE => {
            Some((node, &invoke.arguments))
        }
        _ => None,
    });
    let calls: Vec<_> = calls.collect();
    if calls.is_empty() {
        return BTreeSet::new();
    }
    let (state, options) = (State::default(), PlanOptions::default());
    let values = fixpoint::pass_over(
        &Inputs::new(stack, &state, environment, &options),
        calls.iter().map(|(node, _)| *node),
    )
    .values;
    let name =
        |(_, arguments)| match evaluate(arguments, stack, &values, &mut Vec::new()).get("name")? {
            crate::value::Value::Spelled(name) => Some(name.text().to_owned()),
            name => name.as_str().map(str::to_owned),
        };
    calls.into_iter().filter_map(name).collect()
}
