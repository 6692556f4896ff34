//! What references see of a resource whose step is yet to be carried out.

use std::sync::Arc;

use super::Step;
use super::decide::Decision;
use super::inputs::Mode;
use super::pass::Pass;
use super::subject::Subject;
use crate::nodes;
use crate::schema::ObjectShape;
use crate::stack::NodeId;
use crate::state::{Instance, Record, Status};
use crate::value::{Map, Symbol, Value};

/// The outputs that can be told, and the symbol of all others unless there are none.
struct Forecast {
    outputs: Map,
    rest: Option<Symbol>,
}

impl Pass<'_> {
    /// The resource as it will be after its step.
    pub(super) fn foresee(
        &self,
        node: NodeId,
        subject: &Subject<'_>,
        decision: &Decision,
    ) -> Value {
        let record = decision.record.as_ref().filter(|_| !decision.is_made_anew());
        let planned_id = || decision.step.as_ref()?.id.as_deref();
        let id = record.map(|record| record.id.as_str()).or_else(planned_id);
        let id = id.filter(|id| !id.is_empty());
        let mut forecast = match record {
            None => self.of_new(node, id, decision),
            Some(record) => self.of_existing(node, id, record, decision),
        };
        self.mark_secrets(&mut forecast, subject, &decision.desired.inputs);
        let Forecast { mut outputs, rest } = forecast;
        match record {
            Some(record) => outputs.share(&record.outputs),
            None if self.is_of_no_use(node, &outputs) => outputs = Map::new().into(),
            None => {}
        }
        match (rest, id) {
            (None, id) => nodes::existing(node, id.unwrap_or_default(), outputs),
            (Some(rest), Some(id)) => nodes::to_come(node, id.into(), outputs, rest),
            (Some(rest), None) => nodes::to_come(node, Value::Unknown(rest), outputs, rest),
        }
    }

    /// Nothing refers to most resources. Their secrets still tell a run that it needs the key,
    /// and a comparison's head may refer to what its base did not.
    fn is_of_no_use(&self, node: NodeId, outputs: &Map) -> bool {
        self.inputs.mode == Mode::Live
            && self.graph.dependents(node).next().is_none()
            && !outputs.values().any(Value::has_secret)
    }

    fn of_new(&self, node: NodeId, id: Option<&str>, decision: &Decision) -> Forecast {
        let may_keep_its_name = id.is_none()
            && decision.desired.name_varies
            && decision.replacement().is_some_and(|step| step.conditional);
        let outputs = match may_keep_its_name {
            true => Map::new(),
            false => decision.resource_type.predict(id, &decision.desired.inputs),
        };
        let rest = match self.inputs.mode {
            Mode::Base => symbol_of(node as Instance),
            Mode::Live | Mode::Head => Symbol::OPAQUE,
        };
        Forecast { outputs: outputs.into(), rest: Some(rest) }
    }

    fn of_existing(
        &self,
        node: NodeId,
        id: Option<&str>,
        record: &Arc<Record>,
        decision: &Decision,
    ) -> Forecast {
        let mut outputs = record.outputs.clone();
        if let Some(step) = decision.step.as_ref().filter(|_| decision.writes()) {
            let mut predicted = decision.resource_type.predict(id, &decision.desired.inputs);
            if record.status != Status::Ready {
                return Forecast { outputs: predicted.into(), rest: Some(Symbol::OPAQUE) };
            }
            let names = disturbed(&decision.resource_type.schema().signature.outputs, step);
            let renewed =
                |name: &str| (name.to_owned(), predicted.remove(name).unwrap_or(Value::UNKNOWN));
            outputs.extend(names.map(renewed));
        }
        let rest = match self.inputs.mode {
            Mode::Base => Some(symbol_of(node as Instance)),
            Mode::Head => Some(symbol_of(record.instance)),
            Mode::Live => None,
        };
        Forecast { outputs, rest }
    }

    fn mark_secrets(&self, forecast: &mut Forecast, subject: &Subject<'_>, inputs: &Map) {
        let signature = &subject.schema().signature;
        let additional = &subject.declaration.options.additional_secret_outputs;
        let has_secret_input = inputs.values().any(Value::has_secret);
        let rest = forecast.rest.map(Value::Unknown);
        if rest.is_none() && !has_secret_input && additional.is_empty() {
            return;
        }
        let outputs = &mut forecast.outputs;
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
        nodes::mark_additional(subject.declaration, outputs);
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
