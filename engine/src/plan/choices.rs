//! The loops and conditions that a stack's own files do not decide.

use std::collections::HashMap;

use super::facts::Facts;
use super::fixpoint;
use super::inputs::Inputs;
use super::{PlanOptions, Uncompared, UncomparedKind};
use crate::diagnostic::Diagnostic;
use crate::eval::culprits;
use crate::path::PropertyPath;
use crate::provider::Environment;
use crate::stack::{Basis, Choice, NodeKind, Stack, outline};
use crate::state::State;
use crate::value::{Map, Value};

/// What the open ones come to, by their keys, as far as that can be told. Only `online` is the
/// cloud read.
pub(crate) async fn answers(
    stack: &Stack,
    state: &State,
    environment: &Environment,
    online: bool,
) -> Map {
    let options = PlanOptions::default();
    let inputs = Inputs::new(stack, state, environment, &options);
    let is_faulty = stack.diagnostics.iter().any(Diagnostic::is_error);
    let (found, _) = match online && !is_faulty {
        true => {
            fixpoint::with_reads(&inputs, |found| {
                open(stack).all(|it| known(it, &found.values).is_some())
            })
            .await
        }
        false => fixpoint::solve(&inputs, &Facts::default()),
    };
    open(stack)
        .filter_map(|it| Some((stack.nodes[it.node].key.clone(), known(it, &found.values)?)))
        .collect()
}

fn open(stack: &Stack) -> impl Iterator<Item = &Choice> {
    stack.expansion.choices.iter().filter(|it| it.basis == Basis::Open)
}

fn known(choice: &Choice, values: &[Value]) -> Option<Value> {
    values.get(choice.node).map(outline).filter(|it| !it.has_unknown() || it.has_secret())
}

/// An error for each that is open, or has changed since it was answered. Unless the cloud
/// `was_read`, one that waits for a read is no error.
pub(super) fn faults(stack: &Stack, values: &[Value], was_read: bool) -> Vec<Diagnostic> {
    let fault = |choice @ Choice { node, word, basis }: &Choice| {
        let now = || known(choice, values);
        let span = stack.nodes[*node].span;
        match basis {
            Basis::Files => return None,
            Basis::Planned(answer) if !was_read || now().as_ref() == Some(answer) => return None,
            _ if now().is_some() => {
                let error = Diagnostic::error(
                    span,
                    format!("this `{word}` has changed while the plan was made"),
                );
                return was_read.then(|| error.hint("run `cairn refresh`, and plan again"));
            }
            _ => {}
        }
        let mut waited_for = culprits(*node, stack, values, Value::has_unknown);
        let is_managed = |node: usize| matches!(&stack.nodes[node].kind, NodeKind::Resource(it) if it.get.is_none());
        if !was_read
            && (waited_for.is_empty() || !waited_for.iter().all(|(node, _)| is_managed(*node)))
        {
            return None;
        }
        let what = waited_for.pop().map_or("it is".to_owned(), |(_, name)| format!("`{name}` is"));
        let error = Diagnostic::error(
            span,
            format!(
                "`{word}` must be known when the plan is made, but {what} not known until apply"
            ),
        );
        Some(error.hint("take the keys from config or variables; a map's values may be unknown"))
    };
    let attributed = |choice: &Choice| {
        let mut found = [fault(choice)?];
        stack.attribute(choice.node, &mut found);
        found.into_iter().next()
    };
    stack.expansion.choices.iter().filter_map(attributed).collect()
}

/// Has the instance that stands in for an open loop of `head` continue that of `base`.
pub(super) fn follow((base, values): (&Stack, &[Value]), head: &Stack) {
    let before: HashMap<_, _> = open(base)
        .filter_map(|it| Some((&base.nodes[it.node].key, values.get(it.node)?)))
        .collect();
    let earlier = open(head)
        .filter_map(|it| Some((it.node, (*before.get(&head.nodes[it.node].key)?).clone())));
    head.expansion.earlier.get_or_init(|| earlier.collect());
}

/// The open ones that follow from something else in `head` than in `base`.
pub(super) fn uncompared(
    base: (&Stack, &[Value]),
    (stack, values): (&Stack, &[Value]),
) -> Vec<Uncompared> {
    let before: HashMap<_, _> =
        open(base.0).map(|it| (&base.0.nodes[it.node].key, base.1.get(it.node))).collect();
    let changed = |Choice { node, word, .. }: &Choice| {
        let (key, now) = (&stack.nodes[*node].key, values.get(*node));
        let is_same = before.get(key) == Some(&now) && now != Some(&Value::UNKNOWN);
        let owner = key.strip_suffix(word)?.strip_suffix('.')?.to_owned();
        (!is_same).then(|| Uncompared {
            key: owner,
            path: PropertyPath::of(word),
            kind: UncomparedKind::Instances,
        })
    };
    open(stack).filter_map(changed).collect()
}
