//! One walk over the stack in dependency order, which gives each node a value.
//!
//! IDs order resources, yet IDs come from evaluation. So a pass notes what its order or its
//! matching failed to foresee, and `fixpoint` walks again until nothing is left.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use foldhash::HashMap;

use super::Op;
use super::dag::Dag;
use super::decision::Decision;
use super::facts::Facts;
use super::inputs::{Inputs, Mode};
use super::matching::Claims;
use crate::diagnostic::{Diagnostic, Problem};
use crate::eval::evaluate;
use crate::graph::Graph;
use crate::id::ResourceId;
use crate::mask::SecretTexts;
use crate::nodes;
use crate::provider::Settings;
use crate::reads::Read;
use crate::resource::Certainty;
use crate::settings::Providers;
use crate::stack::{Declaration, Expr, NodeId, NodeKind};
use crate::state::{Instance, Record};
use crate::value::{Symbol, Value};

/// What a resource's coming step means for a read that follows from it.
#[derive(Clone, Copy, Default)]
pub(super) struct Upstream {
    pub(super) created: bool,
    pub(super) updated: bool,
    /// The nearest resource that is replaced or, failing that, updated.
    origin: Option<NodeId>,
}

/// A deletion that comes before the create of its replacement, and takes all that is under it.
#[derive(Clone, Copy)]
pub(super) struct EarlyDelete {
    pub(super) node: NodeId,
    pub(super) certainty: Certainty,
}

/// What earlier passes have found out for the next one.
#[derive(Default, PartialEq)]
pub(super) struct Constraints {
    pub(super) claims: Claims,
    /// Records that hold something which another declaration is to hold, and so go first.
    pub(super) evicted: HashSet<Instance>,
    /// With `--target`: the nodes that the targets need.
    pub(super) needed: Option<HashSet<NodeId>>,
}

pub(super) struct Pass<'a> {
    pub(super) inputs: &'a Inputs<'a>,
    pub(super) facts: &'a Facts,
    pub(super) graph: &'a Graph,
    pub(super) constraints: &'a Constraints,
    pub(super) matches: Vec<Option<&'a Arc<Record>>>,
    pub(super) providers: Providers<'a>,
    pub(super) upstream: Vec<Upstream>,
    /// The resources that this plan deletes before it creates their replacements.
    pub(super) deleted_first: HashMap<ResourceId, EarlyDelete>,
    /// The same, by the exact text of their IDs, as a reference to one gives it.
    pub(super) deleted_first_texts: HashMap<String, EarlyDelete>,
    pub(super) next_instance: Instance,
    pub(super) found: Outcome,
}

/// What a pass finds.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) values: Vec<Value>,
    pub(super) decisions: Vec<Option<Box<Decision>>>,
    /// The declaration of each ID.
    pub(super) declared: HashMap<ResourceId, NodeId>,
    /// The declaration of each claim that stands in for an ID.
    pub(super) claimed: HashMap<String, NodeId>,
    /// The nodes that read an ID, or are children of one: what they wait for follows from it.
    pub(super) anchors: Vec<(NodeId, ResourceId)>,
    /// The parts of the declarations that `--target` leaves alone.
    pub(super) held_parts: HashSet<ResourceId>,
    /// The IDs that are not known yet, in outline.
    pub(super) outlines: Vec<(NodeId, ResourceId)>,
    /// Records that were found by ID and not by name.
    pub(super) claims: Claims,
    /// For a destroy: the declaration of each record.
    pub(super) declared_as: HashMap<Instance, NodeId>,
    /// The own properties of each explicit provider, by key.
    pub(super) providers: BTreeMap<String, Settings>,
    /// The reads that were made while planning, which the executor does not repeat.
    pub(super) answered: HashSet<NodeId>,
    pub(super) wanted: Vec<(NodeId, Read)>,
    pub(super) secrets: SecretTexts,
    pub(super) diagnostics: Vec<Diagnostic>,
}

impl<'a> Pass<'a> {
    pub(super) fn run(
        inputs: &'a Inputs<'a>,
        facts: &'a Facts,
        dag: &'a Dag,
        constraints: &'a Constraints,
    ) -> Outcome {
        let count = inputs.stack.nodes.len();
        let mut pass = Self {
            inputs,
            facts,
            graph: &dag.graph,
            constraints,
            matches: super::matching::by_name(inputs.stack, inputs.state, &constraints.claims),
            providers: Providers::new(inputs.environment),
            upstream: vec![Upstream::default(); count],
            deleted_first: HashMap::default(),
            deleted_first_texts: HashMap::default(),
            next_instance: inputs.state.next_instance(),
            found: Outcome {
                values: vec![Value::UNKNOWN; count],
                decisions: (0..count).map(|_| None).collect(),
                declared: HashMap::with_capacity_and_hasher(count, Default::default()),
                ..Outcome::default()
            },
        };
        dag.order.iter().for_each(|node| pass.visit(*node));
        pass.found
    }

    fn visit(&mut self, node: NodeId) {
        let stack = self.inputs.stack;
        self.upstream[node] = self.inherited(node);
        let reported = self.found.diagnostics.len();
        self.found.values[node] = match &stack.nodes[node].kind {
            NodeKind::Value(expr) | NodeKind::Output(expr) => self.value(expr),
            NodeKind::Call(invoke) => self.call(node, invoke),
            NodeKind::Provider { package, properties } => self.provider(node, package, properties),
            NodeKind::Resource(declaration) => match &declaration.get {
                Some(id) => self.get(node, declaration, id),
                None => self.resource(node, declaration),
            },
            NodeKind::Invalid => Value::UNKNOWN,
        };
        stack.attribute(node, &mut self.found.diagnostics[reported..]);
    }

    pub(super) fn evaluate(&mut self, expr: &Expr) -> Value {
        evaluate(expr, self.inputs.stack, &self.found.values, &mut self.found.diagnostics)
    }

    pub(super) fn report(&mut self, expr: &Expr, problems: impl IntoIterator<Item = Problem>) {
        for mut problem in problems {
            problem.message = self.found.secrets.redact(&problem.message);
            let span = expr.span_at(&problem.path);
            self.found.diagnostics.push(problem.at(span));
        }
    }

    fn value(&mut self, expr: &Expr) -> Value {
        let value = self.evaluate(expr);
        self.found.secrets.learn([&value]);
        match self.inputs.mode {
            Mode::Live => value,
            Mode::Base | Mode::Head => by_ciphertext(value),
        }
    }

    fn provider(&mut self, node: NodeId, package: &str, properties: &Expr) -> Value {
        let evaluated = self.evaluate(properties);
        let (own, problems) = self.providers.define(node, package, evaluated);
        self.found.secrets.learn(own.values());
        self.report(properties, problems);
        let key = &self.inputs.stack.nodes[node].key;
        self.found.providers.insert(key.clone(), own.clone());
        nodes::existing(node, key, own)
    }

    fn resource(&mut self, node: NodeId, declaration: &'a Declaration) -> Value {
        let Some((decision, value)) = self.decide(node, declaration) else { return Value::UNKNOWN };
        let op = decision.step.as_ref().map(|step| step.op);
        let updated = decision.writes() && matches!(op, Some(Op::Update | Op::Import));
        self.upstream[node] = Upstream {
            created: decision.creates() || decision.record.is_none(),
            updated,
            origin: (updated || op == Some(Op::Replace)).then_some(node),
        };
        self.found.decisions[node] = Some(Box::new(decision));
        value
    }

    fn inherited(&self, node: NodeId) -> Upstream {
        let references = self.inputs.stack.nodes[node].references.iter().map(|(need, _)| *need);
        let all = references.clone().map(|need| self.upstream[need]);
        Upstream {
            created: all.clone().any(|it| it.created),
            updated: all.clone().any(|it| it.updated),
            origin: self.origin(references),
        }
    }

    /// The changing resource that the values of `nodes` follow from. A replaced one comes first.
    pub(super) fn origin(&self, nodes: impl IntoIterator<Item = NodeId>) -> Option<NodeId> {
        let origins = nodes.into_iter().filter_map(|node| self.upstream[node].origin);
        origins.min_by_key(|origin| !self.is_replaced(*origin))
    }

    pub(super) fn is_replaced(&self, node: NodeId) -> bool {
        self.found.decisions[node].as_ref().is_some_and(|decision| decision.replacement().is_some())
    }
}

/// Two revisions hold the same secret if they hold the same ciphertext.
fn by_ciphertext(value: Value) -> Value {
    match value {
        Value::Sealed(_) => Value::secret(Value::Unknown(Symbol::derive("sealed", [&value]))),
        Value::Secret(inner) => Value::secret(by_ciphertext(*inner)),
        Value::List(items) => Value::List(items.into_iter().map(by_ciphertext).collect()),
        Value::Object(members) => Value::Object(
            members.into_iter().map(|(key, member)| (key, by_ciphertext(member))).collect(),
        ),
        other => other,
    }
}
