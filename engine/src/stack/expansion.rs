//! What a stack knows of the loops, conditions and components that it was expanded from.

use std::collections::HashMap;

use super::{NodeId, Stack};
use crate::diagnostic::{Diagnostic, Span};
use crate::value::scalar::reading_of;
use crate::value::{Map, Value};

#[derive(Default)]
pub(crate) struct Expansion {
    /// Each `forEach` and `when`.
    pub(crate) choices: Vec<Choice>,
    /// The resources whose `when` is false, each with the place of that.
    pub(crate) omitted: HashMap<NodeId, Span>,
    /// In a comparison, what each open loop was over in the base. An instance that stays keeps its key.
    pub(crate) earlier: std::sync::OnceLock<HashMap<NodeId, Value>>,
}

/// A value that decides which resources there are.
pub(crate) struct Choice {
    pub(crate) node: NodeId,
    /// `forEach` or `when`.
    pub(crate) word: &'static str,
    pub(crate) basis: Basis,
}

#[derive(PartialEq)]
pub(crate) enum Basis {
    /// The stack's own files.
    Files,
    /// This [`outline`], which a planner found.
    Planned(Value),
    /// Nothing yet. One instance stands in for whichever there will be.
    Open,
}

/// As much of a value as decides the instances: a map's values do not.
pub(crate) fn outline(value: &Value) -> Value {
    match value {
        Value::Secret(inner) => Value::secret(outline(inner)),
        Value::Object(members) => {
            members.keys().map(|key| (key.clone(), Value::Null)).collect::<Map>().into()
        }
        Value::List(_) => value.clone(),
        Value::Spelled(_) => outline(&reading_of(value)),
        other => other.clone(),
    }
}

impl Stack {
    /// Whether the instances of a loop, or a condition, wait for a planner.
    pub fn is_open(&self) -> bool {
        self.expansion.choices.iter().any(|it| it.basis == Basis::Open)
    }

    /// Notes that `diagnostics` arose in `node`, if that is one of many that share their text.
    pub(crate) fn attribute(&self, node: NodeId, diagnostics: &mut [Diagnostic]) {
        if let Some(node) = self.nodes.get(node).filter(|it| it.is_expanded) {
            for diagnostic in diagnostics {
                diagnostic.instance.get_or_insert_with(|| node.key.clone());
            }
        }
    }
}
