//! Imports by reading the cloud.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::StreamExt;

use super::intake::{Arrival, Intake};
use super::{Import, Wanted};
use crate::execute::{Controls, Event};
use crate::id;
use crate::nodes;
use crate::plan::matching::has_own_id;
use crate::plan::reads::READ_TIMEOUT;
use crate::plan::survey::Survey;
use crate::provider::{Call, Environment, Known, Observed, ProviderError};
use crate::stack::{NodeId, Stack};
use crate::state::{Origin, Record, State};
use crate::value::{Map, Value};

/// Reads each resource that is wanted and not in state. One that fails does not stop the others.
pub async fn read(
    wanted: &[Wanted],
    stack: &Stack,
    state: &State,
    environment: &Environment,
    controls: &Controls<'_>,
) -> Import {
    let survey = Survey::online(stack, state, environment).await;
    let mut intake = Intake::new(stack, state, environment, survey);
    let mut index = Index::new(&intake);
    let mut expected = Vec::new();
    for wanted in wanted {
        match index.admit(&intake, wanted) {
            Ok(Admission::New(arrival)) => expected.push((wanted, *arrival)),
            Ok(Admission::Needless(reason)) => intake.leave_out(&wanted.id, reason),
            Err(error) => intake.fail(&wanted.id, error),
        }
    }
    let (done, total) = (Cell::new(0), expected.len());
    let fetch = async |(wanted, arrival)| {
        let answer = intake.fetch(&arrival).await;
        done.set(done.get() + 1);
        (controls.observer)(Event::Read { done: done.get(), total });
        (wanted, arrival, answer)
    };
    let reads = futures::stream::iter(expected).map(fetch);
    let mut answers: Vec<(&Wanted, _, _)> =
        reads.buffer_unordered(controls.parallel.max(1)).collect().await;
    answers.sort_by_cached_key(|(wanted, ..)| id::fold(&wanted.id));
    for (wanted, arrival, answer) in answers {
        match answer.and_then(|observed| intake.complete(arrival, observed, wanted)) {
            Ok(arrival) => intake.arrivals.push(arrival),
            Err(error) => intake.fail(&wanted.id, error),
        }
    }
    intake.finish()
}

enum Admission {
    New(Box<Arrival>),
    Needless(String),
}

/// Finds what state and the stack already have of a resource.
struct Index<'a> {
    records_by_id: HashMap<String, &'a Arc<Record>>,
    records_by_key: HashMap<&'a str, &'a Record>,
    nodes_by_id: HashMap<String, NodeId>,
    nodes_by_key: HashMap<&'a str, NodeId>,
    nodes_by_name: HashMap<(&'a str, &'a str), NodeId>,
    admitted_ids: HashSet<String>,
    admitted_nodes: HashSet<NodeId>,
}

impl<'a> Index<'a> {
    fn new(intake: &Intake<'a>) -> Self {
        let Intake { stack, state, environment, .. } = *intake;
        let current = state.records.values().filter(|record| !record.retired);
        let declared = stack.nodes.iter().enumerate().filter(|(_, node)| is_named(&node.kind));
        let named = intake.declarations().map(|(node, own)| {
            ((own.resource_type.schema().token.as_str(), own.name.as_str()), node)
        });
        Self {
            records_by_id: crate::plan::matching::by_id(state, &environment.packages),
            records_by_key: current.map(|record| (record.key.as_str(), &**record)).collect(),
            nodes_by_id: intake.declared_ids(),
            nodes_by_key: declared.map(|(at, node)| (node.key.as_str(), at)).collect(),
            nodes_by_name: named.collect(),
            admitted_ids: HashSet::new(),
            admitted_nodes: HashSet::new(),
        }
    }

    fn admit(&mut self, intake: &Intake<'a>, wanted: &Wanted) -> Result<Admission, ProviderError> {
        let mut resource_type = intake.resolve(&wanted.token, None)?;
        let folded = id::fold(&wanted.id);
        let has_own_id = has_own_id(resource_type.schema().existence);
        let by_key = wanted.key.as_deref().and_then(|key| self.records_by_key.get(key).copied());
        let by_id = self.records_by_id.get(&folded).filter(|_| has_own_id).map(|it| &***it);
        if let Some(record) = by_id.or(by_key.filter(|record| id::same(&record.id, &folded))) {
            return Ok(Admission::Needless(format!("in state already, as `{}`", record.key)));
        } else if has_own_id && !self.admitted_ids.insert(folded.clone()) {
            return Ok(Admission::Needless("named twice".to_owned()));
        }
        let token = &resource_type.schema().token;
        let node = match self.nodes_by_id.get(&folded).filter(|_| has_own_id) {
            Some(node) => Some(*node),
            None => self.by_name(intake, wanted, token)?,
        };
        let holder = node.and_then(|node| intake.record_of(node));
        if let Some(holder) = holder.or(by_key.filter(|_| wanted.is_chosen && node.is_none())) {
            let Record { key, id, .. } = holder;
            return Err(ProviderError::refused(format!("`{key}` is in state already, as {id}"))
                .hint(format!(
                    "choose another name, or forget that one with `cairn state rm {key}`"
                )));
        }
        if let Some((node, own)) = node.and_then(|node| Some((node, intake.declaration(node)?))) {
            let (key, declared) = (intake.key_of(node), &own.resource_type.schema().token);
            if wanted.is_chosen && declared != token {
                let message = format!("the stack declares `{key}` as {declared}, not as {token}");
                return Err(ProviderError::refused(message).hint("import it with that type"));
            } else if !self.admitted_nodes.insert(node) {
                return Err(ProviderError::refused(format!(
                    "another resource is imported as `{key}`"
                )));
            }
            resource_type = own.resource_type.clone();
        }
        if let Some(key) = wanted.provider.as_ref().filter(|_| node.is_none())
            && !intake.survey.providers.contains_key(key)
        {
            return Err(ProviderError::refused(format!("the stack has no provider `{key}`"))
                .hint("declare it first, with the type `pulumi:providers:<package>`"));
        }
        let mut record = intake.blank_record(&*resource_type, node, wanted.provider.clone());
        record.id.clone_from(&wanted.id);
        if node.is_none() {
            record.name = wanted.logical_name.clone().unwrap_or_default();
        }
        let is_pinned = resource_type.schema().version_pinned;
        Ok(Admission::New(Box::new(Arrival {
            token: if is_pinned { wanted.token.clone() } else { record.token.clone() },
            record,
            resource_type,
            declaration: node,
            preferred_key: wanted.key.clone(),
            properties: wanted.properties.clone(),
            is_broken: false,
        })))
    }

    /// The declaration with the wanted key or logical name. A name that the user did not choose
    /// finds only a declaration that could be of any resource of its type.
    fn by_name(
        &self,
        intake: &Intake<'a>,
        wanted: &Wanted,
        token: &str,
    ) -> Result<Option<NodeId>, ProviderError> {
        let Some(key) = wanted.key.as_deref() else { return Ok(None) };
        let name = wanted.logical_name.as_deref().unwrap_or(key);
        let keyed = self.nodes_by_key.get(key).copied();
        let fits = |node: &NodeId| {
            intake.declaration(*node).is_some_and(|it| it.resource_type.schema().token == token)
        };
        let found = keyed.filter(fits).or(self.nodes_by_name.get(&(token, name)).copied());
        if !wanted.is_chosen {
            let is_open = |node: &NodeId| {
                let decision = intake.decision(*node);
                decision.is_some_and(|it| it.name_omitted && it.record.is_none())
                    && !self.admitted_nodes.contains(node)
            };
            return Ok(found.filter(is_open));
        }
        match found.or(keyed) {
            Some(node) if intake.declaration(node).is_none() => Err(ProviderError::refused(
                format!("in the stack, `{key}` is not a resource that cairn can manage"),
            )
            .hint("choose another name")),
            found => Ok(found),
        }
    }
}

/// Whether a node's key is one that references can name.
fn is_named(kind: &crate::stack::NodeKind) -> bool {
    use crate::stack::NodeKind::{Call, Output};
    !matches!(kind, Call(_) | Output(_))
}

impl Intake<'_> {
    fn declared_inputs(&self, arrival: &Arrival) -> Option<&Map> {
        Some(&self.decision(arrival.declaration?)?.desired.inputs)
    }

    async fn fetch(&self, arrival: &Arrival) -> Result<Observed, ProviderError> {
        let Arrival { record, resource_type, .. } = arrival;
        let settings = self.settings(&record.token, record.provider.as_ref());
        let call = Call { settings: &settings, timeout: READ_TIMEOUT, progress: &() };
        let absent = || {
            ProviderError::refused("it does not exist").hint("check the ID and the subscription")
        };
        let Some(inputs) = self.declared_inputs(arrival) else {
            return resource_type.read(call, &record.id, None).await?.ok_or_else(absent);
        };
        let first = resource_type.look_up(call, &record.id, inputs).await?.ok_or_else(absent)?;
        // An answer's form follows the declaration, and each later one is held against this.
        let known = Known { inputs, outputs: &first.outputs, private: &first.private };
        let second = resource_type.read(call, &first.id, Some(known)).await?.ok_or_else(absent)?;
        Ok(Observed { live: second.live, ..first })
    }

    fn complete(
        &mut self,
        arrival: Arrival,
        observed: Observed,
        wanted: &Wanted,
    ) -> Result<Arrival, ProviderError> {
        let Observed { id, mut live, mut outputs, private, mut unreadable, failed, .. } = observed;
        unreadable.retain(|path| {
            let is_given = path.find(&wanted.inputs).is_some_and(|it| *it != Value::Null);
            if is_given {
                path.copy(&wanted.inputs, &mut live);
            }
            !is_given
        });
        for (name, value) in &wanted.inputs {
            live.entry(name.clone()).or_insert_with(|| value.clone());
        }
        let declared = self.declared_inputs(&arrival).cloned().unwrap_or_default();
        let (signature, secrets) =
            (&arrival.resource_type.schema().signature, &self.survey.secrets);
        secrets.mark(&mut live, signature, &signature.inputs, &declared);
        self.survey.secrets.learn(live.values());
        self.survey.secrets.mark(&mut outputs, signature, &signature.outputs, &live);
        self.survey.secrets.learn(outputs.values());
        if let Some(declaration) = arrival.declaration.and_then(|node| self.declaration(node)) {
            nodes::mark_additional(declaration, &mut outputs);
        }
        let (origin, inputs) = (Origin::Imported, live.clone());
        let record =
            Record { id, origin, inputs, live, outputs, private, unreadable, ..arrival.record };
        self.check_subscription(&*arrival.resource_type, &record)?;
        Ok(Arrival { record, is_broken: failed, ..arrival })
    }
}
