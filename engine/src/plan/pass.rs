//! One walk over the stack in dependency order, which gives each node a value.
//!
//! IDs order resources, yet IDs come from evaluation. So a pass notes what its order or its
//! matching failed to foresee, and [`super::settle`] walks again until nothing is left.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::decide::Decision;
use super::matching::Claims;
use super::reads::{Answer, Facts, READ_TIMEOUT, Read, Target};
use super::replace::Wipe;
use super::settle::{Dag, Lessons};
use super::{Op, PlanOptions};
use crate::check::conform;
use crate::diagnostic::{Diagnostic, Problem, Span};
use crate::eval::evaluate;
use crate::graph::Graph;
use crate::id;
use crate::mask::SecretTexts;
use crate::nodes::{self, Providers};
use crate::provider::{Environment, Settings};
use crate::stack::{Declaration, Expr, Invoke, NodeId, NodeKind, Stack};
use crate::state::{Instance, Record, State};
use crate::value::{Map, Symbol, Value};

/// What every pass of one plan works from.
pub(super) struct Inputs<'a> {
    pub(super) stack: &'a Stack,
    pub(super) state: &'a State,
    pub(super) environment: &'a Environment,
    pub(super) options: &'a PlanOptions,
    pub(super) mode: Mode,
    pub(super) seed: String,
    pub(super) records_by_id: HashMap<String, &'a Arc<Record>>,
    /// The keys that `--replace` names.
    pub(super) requested: HashSet<&'a str>,
    /// The keys of what a refresh found gone.
    pub(super) vanished: HashSet<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Against real state, with reads.
    Live,
    /// The base of a comparison: what the cloud would decide is a symbol.
    Base,
    /// The head of a comparison, against the state that its base would leave.
    Head,
}

/// What a resource's coming step means for a read that follows from it.
#[derive(Clone, Copy, Default)]
struct Upstream {
    created: bool,
    updated: bool,
    /// The nearest resource that is replaced or, failing that, updated.
    origin: Option<NodeId>,
}

pub(super) struct Pass<'a> {
    pub(super) inputs: &'a Inputs<'a>,
    facts: &'a Facts,
    graph: &'a Graph,
    pub(super) lessons: &'a Lessons,
    pub(super) matches: Vec<Option<&'a Arc<Record>>>,
    pub(super) providers: Providers<'a>,
    upstream: Vec<Upstream>,
    /// The folded IDs that this plan deletes before it makes them anew.
    pub(super) wiped: HashMap<String, Wipe>,
    pub(super) next_instance: Instance,
    pub(super) found: Findings,
}

/// What a pass finds.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) values: Vec<Value>,
    pub(super) decisions: Vec<Option<Box<Decision>>>,
    /// The declaration of each folded ID.
    pub(super) declared: HashMap<String, NodeId>,
    /// The nodes that read an ID, or lie under one: what they wait for follows from it.
    pub(super) anchors: Vec<(NodeId, String)>,
    /// Records that were found by ID and not by name.
    pub(super) claims: Claims,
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
        lessons: &'a Lessons,
    ) -> Findings {
        let count = inputs.stack.nodes.len();
        let mut pass = Self {
            inputs,
            facts,
            graph: &dag.graph,
            lessons,
            matches: super::matching::by_name(inputs.stack, inputs.state, &lessons.claims),
            providers: Providers::new(inputs.environment),
            upstream: vec![Upstream::default(); count],
            wiped: HashMap::new(),
            next_instance: inputs.state.next_instance(),
            found: Findings {
                values: vec![Value::UNKNOWN; count],
                decisions: (0..count).map(|_| None).collect(),
                ..Findings::default()
            },
        };
        dag.order.iter().for_each(|node| pass.visit(*node));
        pass.found
    }

    fn visit(&mut self, node: NodeId) {
        let stack = self.inputs.stack;
        self.upstream[node] = self.inherited(node);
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
        nodes::existing(node, key, own.into())
    }

    fn resource(&mut self, node: NodeId, declaration: &'a Declaration) -> Value {
        let Some((decision, value)) = self.decide(node, declaration) else { return Value::UNKNOWN };
        let op = decision.step.as_ref().map(|step| step.op);
        let updated = decision.writes() && matches!(op, Some(Op::Update | Op::Import));
        self.upstream[node] = Upstream {
            created: decision.is_made_anew() || decision.record.is_none(),
            updated,
            origin: (updated || op == Some(Op::Replace)).then_some(node),
        };
        self.found.decisions[node] = Some(Box::new(decision));
        value
    }

    fn call(&mut self, node: NodeId, invoke: &Invoke) -> Value {
        let schema = invoke.function.schema();
        let evaluated = self.evaluate(&invoke.arguments);
        let (arguments, problems) =
            conform(evaluated, &schema.signature, &schema.token, &|_| false);
        let is_faulty = problems.iter().any(Problem::is_error);
        self.found.secrets.learn(arguments.values());
        self.report(&invoke.arguments, problems);
        let whole = Value::Object(arguments.clone());
        let symbol = Symbol::derive(&schema.token, [&whole]);
        if is_faulty {
            return Value::UNKNOWN;
        } else if whole.has_unknown() {
            let unknown = Value::Unknown(if self.must_wait(node, None, true) {
                Symbol::OPAQUE
            } else {
                symbol
            });
            return nodes::as_secret_as(&arguments, unknown);
        } else if whole.has_sealed() {
            return Value::Sealed("".into());
        }
        let stack = self.inputs.stack;
        let result = match invoke.function.compute(&arguments, &*stack.files, &stack.folder) {
            Some(result) => result,
            None => {
                let settings = self.providers.settings(&schema.token, invoke.provider);
                let subject = invoke.function.subject(&settings, &arguments);
                let target = Target::Function(invoke.function.clone(), arguments.clone());
                let read = Read { settings, timeout: READ_TIMEOUT, target };
                match self.read_in_turn(node, read, subject, !schema.unaffected_by_updates, symbol)
                {
                    Ok(Answer::Result(result)) => Ok(result),
                    Ok(Answer::Resource(_)) => return Value::UNKNOWN,
                    Err(symbol) => return nodes::as_secret_as(&arguments, Value::Unknown(symbol)),
                }
            }
        };
        match result {
            Ok(result) => nodes::call_result(schema, &arguments, result, &mut self.found.secrets),
            Err(error) => {
                self.fail(stack.nodes[node].span, error);
                Value::UNKNOWN
            }
        }
    }

    fn get(&mut self, node: NodeId, declaration: &Declaration, id_expr: &Expr) -> Value {
        let id = self.evaluate(id_expr).settled();
        let symbol = Symbol::derive("get", [&id]);
        let outcome = match &id {
            Value::String(id) => {
                let read = nodes::get(declaration, &self.providers, id, Default::default());
                self.read_in_turn(node, read, Some(id.clone()), true, symbol)
            }
            Value::Unknown(_) => Err(symbol),
            _ => {
                let error =
                    Diagnostic::error(id_expr.span, "`get.id` must be a string that is not secret");
                self.found.diagnostics.push(error.hint("give the resource's full ID"));
                return Value::UNKNOWN;
            }
        };
        match outcome {
            Ok(Answer::Resource(observed)) => {
                nodes::got(node, declaration, *observed, &mut self.found.secrets)
            }
            Ok(Answer::Result(_)) => Value::UNKNOWN,
            Err(symbol) => nodes::to_come(node, id, Map::new().into(), symbol),
        }
    }

    /// The answer to a read, unless it must wait for a step. Then, the symbol of its value.
    fn read_in_turn(
        &mut self,
        node: NodeId,
        read: Read,
        subject: Option<String>,
        sees_updates: bool,
        symbol: Symbol,
    ) -> Result<Answer, Symbol> {
        let subject = subject.as_deref().map(id::fold);
        let must_wait = self.must_wait(node, subject.as_deref(), sees_updates);
        self.found.anchors.extend(subject.map(|subject| (node, subject)));
        if must_wait || read.settings.values().any(Value::has_unknown) {
            return Err(Symbol::OPAQUE);
        } else if self.inputs.mode != Mode::Live {
            return Err(symbol);
        }
        let answer = self.read(node, read).ok_or(Symbol::OPAQUE)?;
        self.found.answered.insert(node);
        Ok(answer)
    }

    /// The answer to a read, or `None` if it failed or is yet to be made.
    pub(super) fn read(&mut self, node: NodeId, read: Read) -> Option<Answer> {
        match self.facts.answer(node, &read) {
            Some(Ok(answer)) => return Some(answer.clone()),
            Some(Err(error)) => self.fail(self.inputs.stack.nodes[node].span, error.clone()),
            None => self.found.wanted.push((node, read)),
        }
        None
    }

    fn fail(&mut self, span: Span, error: crate::provider::ProviderError) {
        let error = self.found.secrets.redact_error(error);
        self.found
            .diagnostics
            .push(Diagnostic { hint: error.hint, ..Diagnostic::error(span, error.message) });
    }

    /// Whether a coming step may change what `node` reads at the folded ID `subject`.
    fn must_wait(&self, node: NodeId, subject: Option<&str>, sees_updates: bool) -> bool {
        if self.inputs.mode == Mode::Base {
            return false;
        }
        let holder = subject.and_then(|subject| self.holder_of(subject));
        let own = self.upstream[node];
        if own.created || holder.is_some_and(|holder| self.upstream[holder].created) {
            return true;
        }
        // An update of what merely contains the subject, such as its group, does not change it.
        let containers: HashSet<_> = (subject.into_iter().flat_map(id::ancestors))
            .filter_map(|id| self.found.declared.get(id))
            .collect();
        let mut seen = HashSet::new();
        let mut sources: Vec<_> = self.graph.needs(node).chain(holder).collect();
        while let Some(source) = sources.pop().filter(|_| sees_updates) {
            if !self.upstream[source].updated || !seen.insert(source) {
                continue;
            } else if self.found.decisions[source].is_none() {
                sources.extend(self.graph.needs(source));
            } else if !containers.contains(&source) {
                return true;
            }
        }
        false
    }

    /// The declaration of a folded ID, or of the nearest ID that it lies under.
    fn holder_of(&self, folded: &str) -> Option<NodeId> {
        id::lineage(folded).find_map(|id| self.found.declared.get(id)).copied()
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
