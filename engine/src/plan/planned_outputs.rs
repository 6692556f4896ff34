//! What references see of a resource whose step is yet to be carried out.

use std::sync::Arc;

use super::Step;
use super::decision::Decision;
use super::inputs::Mode;
use super::pass::Pass;
use crate::nodes;
use crate::resource::EvaluatedResource;
use crate::schema::ObjectShape;
use crate::stack::NodeId;
use crate::state::{Instance, Record, Status};
use crate::value::{Map, Symbol, Value};

/// The outputs that can be told, and the symbol of all others unless there are none.
struct PlannedOutputs {
    outputs: Map,
    rest: Option<Symbol>,
}

impl Pass<'_> {
    /// The resource as it will be after its step. `predicted` are the outputs that are certain.
    pub(super) fn planned_value(
        &self,
        node: NodeId,
        resource: &EvaluatedResource<'_>,
        decision: &Decision,
        predicted: Map,
    ) -> Value {
        let record = decision.record.as_ref().filter(|_| !decision.creates());
        let planned_id = || decision.step.as_ref()?.id.as_deref();
        let id = record.map(|record| record.id.as_str()).or_else(planned_id);
        let id = id.filter(|id| !id.is_empty());
        let changes_id = resource.schema().plans_itself && predicted["id"].has_unknown();
        let mut planned = match record {
            None => self.of_new(node, id, decision, predicted),
            Some(record) => self.of_existing(node, record, decision, predicted),
        };
        self.mark_secrets(&mut planned, resource, &decision.desired.inputs);
        let PlannedOutputs { mut outputs, rest } = planned;
        match record {
            Some(record) => outputs.share(&record.outputs),
            None if self.is_unused(node, &outputs) => outputs = Map::new(),
            None => {}
        }
        match (rest, id) {
            _ if changes_id => {
                nodes::to_come(node, outputs["id"].clone(), outputs, rest.unwrap_or(Symbol::OPAQUE))
            }
            (None, id) => nodes::existing(node, id.unwrap_or_default(), outputs),
            (Some(rest), Some(id)) => {
                let id = self
                    .inputs
                    .placeholders
                    .as_ref()
                    .map_or(id.into(), |it| it.symbolic(&id.into()));
                nodes::to_come(node, id, outputs, rest)
            }
            (Some(rest), None) => nodes::to_come(node, Value::Unknown(rest), outputs, rest),
        }
    }

    /// Nothing refers to most resources. Their secrets still tell a run that it needs the key,
    /// and a comparison's head may refer to what its base did not.
    fn is_unused(&self, node: NodeId, outputs: &Map) -> bool {
        self.inputs.mode == Mode::Live
            && self.graph.dependents(node).next().is_none()
            && !outputs.values().any(Value::has_secret)
    }

    fn of_new(
        &self,
        node: NodeId,
        id: Option<&str>,
        decision: &Decision,
        predicted: Map,
    ) -> PlannedOutputs {
        let may_keep_its_name = id.is_none()
            && decision.desired.name_varies
            && decision.replacement().is_some_and(|step| step.conditional);
        let outputs = if may_keep_its_name { Map::new() } else { predicted };
        let rest = match self.inputs.mode {
            Mode::Base => symbol_of(node as Instance),
            Mode::Live | Mode::Head => Symbol::OPAQUE,
        };
        PlannedOutputs { outputs, rest: Some(rest) }
    }

    fn of_existing(
        &self,
        node: NodeId,
        record: &Arc<Record>,
        decision: &Decision,
        mut predicted: Map,
    ) -> PlannedOutputs {
        let mut outputs = record.outputs.clone();
        if let Some(step) = decision.step.as_ref().filter(|_| decision.writes()) {
            if record.status != Status::Ready {
                return PlannedOutputs { outputs: predicted, rest: Some(Symbol::OPAQUE) };
            }
            let names = disturbed(&decision.resource_type.schema().signature.outputs, step);
            let renewed =
                |name: &str| (name.to_owned(), predicted.remove(name).unwrap_or(Value::UNKNOWN));
            outputs.extend(names.map(renewed));
            if decision.resource_type.schema().plans_itself {
                outputs.extend(predicted);
            }
        }
        let rest = match self.inputs.mode {
            Mode::Base => Some(symbol_of(node as Instance)),
            Mode::Head => Some(symbol_of(record.instance)),
            Mode::Live => None,
        };
        PlannedOutputs { outputs, rest }
    }

    fn mark_secrets(
        &self,
        planned: &mut PlannedOutputs,
        resource: &EvaluatedResource<'_>,
        inputs: &Map,
    ) {
        let signature = &resource.schema().signature;
        let additional = &resource.declaration.options.additional_secret_outputs;
        let has_secret_input = inputs.values().any(Value::has_secret);
        let rest = planned.rest.map(Value::Unknown);
        if rest.is_none() && !has_secret_input && additional.is_empty() {
            return;
        }
        let outputs = &mut planned.outputs;
        if let Some(rest) = &rest {
            let secret = signature.outputs.properties.iter().filter(|(_, it)| it.secret);
            for name in secret.map(|(name, _)| name).chain(additional) {
                let unknown = || Value::secret(Value::Unknown(Symbol::derive(name, [rest])));
                outputs.get_or_insert_with(name, unknown);
            }
        }
        if has_secret_input {
            self.found.secrets.mark(outputs, signature, &signature.outputs, inputs);
        }
        nodes::mark_additional(resource.declaration, outputs);
    }
}

/// In a comparison, a base's resource is recorded under the number of its node.
fn symbol_of(instance: Instance) -> Symbol {
    Symbol::derive(&format!("resource {instance}"), [])
}

/// The outputs that an update may change: the volatile ones, and those named like a change.
fn disturbed<'a>(outputs: &'a ObjectShape, step: &'a Step) -> impl Iterator<Item = &'a str> {
    let is_changed =
        |name: &str| step.changes.iter().any(|change| change.path.root() == Some(name));
    let properties = outputs.properties.iter();
    properties
        .filter(move |(name, output)| output.volatile || is_changed(name))
        .map(|(name, _)| name.as_str())
}
