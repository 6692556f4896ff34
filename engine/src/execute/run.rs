//! One run of a plan: the values found so far, and the work of each kind of task.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::Unrecovered;
use super::Vacancies;
use super::context::Context;
use crate::check::conform;
use crate::diagnostic::{Diagnostic, Problem};
use crate::eval::evaluate;
use crate::events::Failure;
use crate::findings::Finding;
use crate::id::ResourceId;
use crate::nodes;
use crate::plan::{Op, Operation, OperationKind, Planned, Task, Work};
use crate::provider::Observed;
use crate::provider::{ProviderError, Settings};
use crate::reads::{Answer, Read};
use crate::settings::Providers;
use crate::stack::{Declaration, Expr, Invoke, NodeId, NodeKind, Stack};
use crate::state::Record;
use crate::state::{Edit, Instance};
use crate::value::Value;

pub(super) struct Run<'a> {
    pub(super) context: Context<'a>,
    pub(super) planned: &'a Planned,
    pub(super) work: &'a Work,
    pub(super) findings: &'a [Finding],
    pub(super) vacancies: &'a Vacancies,
    unrecovered: &'a Unrecovered,
    pub(super) stack: &'a Stack,
    /// The keys of the steps whose review waits for the real values.
    pub(super) undecided: HashSet<&'a str>,
    /// Each declaration's update.
    pub(super) writes: BTreeMap<NodeId, &'a Operation>,
    /// The delete of each replacement.
    pub(super) old_halves: BTreeMap<NodeId, &'a Operation>,
    /// The records that the plan deletes, forgets or may replace.
    pub(super) dropped: HashSet<Instance>,
    /// The replacements that each replacement brings about, and that delete first.
    pub(super) followers: HashMap<NodeId, Vec<NodeId>>,
    /// Unknown until a node's task has ended well.
    pub(super) values: RefCell<Vec<Value>>,
    pub(super) providers: RefCell<Providers<'a>>,
    /// The settings of explicit providers as state holds them, by key.
    pub(super) recorded_providers: RefCell<BTreeMap<String, Settings>>,
    /// The replacements whose new halves exist.
    pub(super) replaced: RefCell<HashSet<NodeId>>,
    /// The records that were deleted from the cloud, and their keys.
    pub(super) deleted: RefCell<HashSet<Instance>>,
    pub(super) deleted_keys: RefCell<HashSet<String>>,
    /// By node: it needs a resource that `--target` leaves uncreated.
    lacks_need: Vec<bool>,
    /// The IDs that the plan is certain to delete with all that is under them.
    pub(super) doomed: HashSet<ResourceId>,
    /// The children whose own delete was refused, and that are to go with their parent.
    pub(super) left_to_parents: RefCell<Vec<Arc<Record>>>,
    /// What state held when the run began, once a write needs to know.
    pub(super) recorded_entries: OnceCell<HashSet<ResourceId>>,
    pub(super) shortfalls: RefCell<Vec<Failure>>,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        context: Context<'a>,
        planned: &'a Planned,
        findings: &'a [Finding],
        (vacancies, unrecovered): (&'a Vacancies, &'a Unrecovered),
        stack: &'a Stack,
    ) -> Self {
        let Planned { plan, operations, work } = planned;
        context.secrets().learn(&work.values);
        let mut followers: HashMap<NodeId, Vec<NodeId>> = HashMap::new();
        for (node, decision) in work.declared().filter(|(_, decision)| decision.cascaded) {
            let goes_first = decision.replacement().is_some_and(|step| step.delete_first);
            decision
                .cause
                .filter(|_| goes_first)
                .into_iter()
                .for_each(|it| followers.entry(it).or_default().push(node));
        }
        let by_node = |operation: &'a Operation| Some((operation.node?, operation));
        let dropping = || operations.iter().filter(|it| it.drops_record());
        let undecided =
            plan.findings.iter().filter(|it| it.severity == crate::review::Severity::Unknown);
        Self {
            undecided: undecided.map(|it| it.key.as_str()).collect(),
            writes: operations
                .iter()
                .filter(|it| it.kind == OperationKind::Update)
                .filter_map(by_node)
                .collect(),
            old_halves: dropping()
                .filter(|it| plan.steps[it.step].op == Op::Replace)
                .filter_map(by_node)
                .collect(),
            dropped: dropping().filter_map(|it| Some(it.record.as_ref()?.instance)).collect(),
            followers,
            values: RefCell::new(vec![Value::UNKNOWN; work.values.len()]),
            providers: RefCell::new(Providers::new(context.environment)),
            recorded_providers: RefCell::new(work.state.providers.clone()),
            replaced: RefCell::default(),
            deleted: RefCell::default(),
            deleted_keys: RefCell::default(),
            recorded_entries: OnceCell::new(),
            shortfalls: RefCell::default(),
            left_to_parents: RefCell::default(),
            doomed: dropping()
                .filter(|it| {
                    it.kind == OperationKind::Delete
                        && it.certain
                        && it.resource_type.schema().is_container()
                })
                .filter_map(Operation::recorded_id)
                .collect(),
            lacks_need: work.needing(|it| it.held && it.record.is_none()),
            context,
            planned,
            work,
            findings,
            vacancies,
            unrecovered,
            stack,
        }
    }

    pub(super) fn key_of<'t>(&'t self, task: &'t Task<'_>) -> &'t str {
        match task {
            Task::Node(node) | Task::Gate(node) => &self.stack.nodes[*node].key,
            Task::Remove(operation) => &operation.key,
            Task::Join => "",
        }
    }

    /// Whether a task may wait for the cloud.
    pub(super) fn calls_out(&self, task: &Task<'_>) -> bool {
        let Task::Node(node) = task else { return !matches!(task, Task::Join) };
        match (&self.stack.nodes[*node].kind, &self.work.decisions[*node]) {
            (_, Some(decision)) => decision.writes(),
            (NodeKind::Call(_) | NodeKind::Resource(_), None) => !self.work.answered.contains(node),
            _ => false,
        }
    }

    /// Carries out a task, and returns the step that it completes.
    pub(super) async fn perform(&self, task: &Task<'_>) -> Result<Option<Op>, Failure> {
        let record = match task {
            Task::Node(node) | Task::Gate(node) => self.work.decisions[*node]
                .as_ref()
                .filter(|it| !it.held)
                .and_then(|it| it.record.as_ref()),
            Task::Remove(operation) => operation.record.as_ref(),
            Task::Join => None,
        };
        if let Some(failure) = record.and_then(|record| self.unrecovered.get(&record.instance)) {
            return Err(failure.clone());
        }
        let result = match task {
            Task::Node(node) => self.node(*node).await.map(|(value, done)| {
                self.context.secrets().learn([&value]);
                self.values.borrow_mut()[*node] = value;
                done
            }),
            Task::Remove(operation) => self.remove(operation).await,
            Task::Gate(node) => self.check_replacement(*node).await.map(|()| None),
            Task::Join => Ok(None),
        };
        result.map_err(|error| self.context.failure(self.key_of(task), error))
    }

    async fn node(&self, node: NodeId) -> Result<(Value, Option<Op>), ProviderError> {
        let planned = || self.work.values[node].clone();
        let value = match (&self.stack.nodes[node].kind, &self.work.decisions[node]) {
            (_, Some(decision)) if decision.held => planned(),
            (NodeKind::Resource(declaration), Some(decision)) => {
                return self.resource(node, declaration, decision).await;
            }
            (NodeKind::Value(expr) | NodeKind::Output(expr), _) => {
                let mut diagnostics = Vec::new();
                let value = evaluate(expr, self.stack, &self.values.borrow(), &mut diagnostics);
                // The plan has told of those that it could see.
                let is_new = |it: &&Diagnostic| {
                    !it.is_error()
                        && !self.planned.plan.warnings.iter().any(|told| told.span == it.span)
                };
                for warning in diagnostics.iter().filter(is_new) {
                    self.context.notice(
                        &self.stack.nodes[node].key,
                        &self.as_error(warning.clone()).message,
                    );
                }
                self.refuse(expr, Vec::new(), diagnostics).map(|()| value)?
            }
            (NodeKind::Provider { package, properties }, _) => {
                let evaluated = self.evaluate(properties)?;
                let (own, problems) = self.providers.borrow_mut().define(node, package, evaluated);
                self.refuse(properties, problems, Vec::new())?;
                let key = &self.stack.nodes[node].key;
                self.record_provider(key, &own);
                nodes::existing(node, key, own)
            }
            _ if self.work.answered.contains(&node) => planned(),
            _ if self.lacks_need[node] => Value::UNKNOWN,
            (NodeKind::Call(invoke), _) => {
                let result = self.call(invoke).await?;
                self.stack.file_reads.note_result(node, &result);
                result
            }
            (NodeKind::Resource(declaration), None) => self.get(node, declaration).await?,
            (NodeKind::Invalid, _) => Value::UNKNOWN,
        };
        Ok((value, None))
    }

    /// Journals the settings that the plan could not know, before any resource is made with them.
    fn record_provider(&self, key: &str, own: &Settings) {
        let mut recorded = self.recorded_providers.borrow_mut();
        let own = self.context.environment.to_record(key, own.clone(), &self.work.state);
        if let Some(own) = own.filter(|own| recorded.get(key) != Some(own)) {
            recorded.insert(key.to_owned(), own);
            self.context.state.apply([Edit::Providers(recorded.clone())]);
        }
    }

    fn evaluate(&self, expr: &Expr) -> Result<Value, ProviderError> {
        let mut diagnostics = Vec::new();
        let value = evaluate(expr, self.stack, &self.values.borrow(), &mut diagnostics);
        self.refuse(expr, Vec::new(), diagnostics).map(|()| value)
    }

    /// Fails with the first error that showed only once every value was known.
    pub(super) fn refuse(
        &self,
        expr: &Expr,
        problems: Vec<Problem>,
        diagnostics: Vec<Diagnostic>,
    ) -> Result<(), ProviderError> {
        let placed = problems.into_iter().map(|problem| self.placed(expr, problem));
        match diagnostics.into_iter().chain(placed).find(Diagnostic::is_error) {
            Some(error) => Err(self.as_error(error)),
            None => Ok(()),
        }
    }

    pub(super) fn placed(&self, expr: &Expr, problem: Problem) -> Diagnostic {
        let span = expr.span_at(&problem.path);
        problem.at(span)
    }

    pub(super) fn as_error(&self, diagnostic: Diagnostic) -> ProviderError {
        let place = diagnostic.span.map(|span| self.stack.locate(span));
        let place = place.map(|(file, line)| format!("{file}:{line}: ")).unwrap_or_default();
        ProviderError {
            hint: diagnostic.hint,
            ..ProviderError::refused(place + &diagnostic.message)
        }
    }

    async fn call(&self, invoke: &Invoke) -> Result<Value, ProviderError> {
        let schema = invoke.function.schema();
        let (arguments, problems) =
            conform(self.evaluate(&invoke.arguments)?, &schema.signature, &schema.token, &|_| {
                false
            });
        self.context.secrets().learn(arguments.values());
        self.refuse(&invoke.arguments, problems, Vec::new())?;
        if arguments.values().any(Value::has_unknown) {
            return Ok(Value::UNKNOWN);
        } else if arguments.values().any(Value::has_sealed) {
            return Ok(Value::Sealed("".into()));
        }
        let result = match self.stack.compute(invoke, &arguments) {
            Some(result) => result?,
            None => {
                let settings = self.providers.borrow().settings(&schema.token, invoke.provider);
                match Read::call(invoke, settings, arguments.clone()).make().await? {
                    Answer::Result(result) => result,
                    Answer::Resource(_) => Value::UNKNOWN,
                }
            }
        };
        Ok(nodes::call_result(schema, &arguments, result, &mut self.context.secrets()))
    }

    async fn get(&self, node: NodeId, declaration: &Declaration) -> Result<Value, ProviderError> {
        let id = declaration.get.as_ref().map(|id| self.evaluate(id)).transpose()?;
        let Some(Value::String(id)) = id.map(Value::settled) else {
            return Err(ProviderError::refused("`get.id` must be a string that is not secret"));
        };
        let read = Read::resource(declaration, &self.providers.borrow(), &id, Default::default());
        Ok(match read.make().await? {
            Answer::Resource(observed) => {
                nodes::got(node, declaration, *observed, &mut self.context.secrets())
            }
            Answer::Result(_) => Value::UNKNOWN,
        })
    }

    /// Fails the run if a write has left its resource faulty.
    pub(super) fn report_fault(&self, key: &str, observed: &mut Observed) {
        if let Some(fault) = observed.fault.take() {
            let error = ProviderError::refused(fault).hint("remove the cause, and apply again");
            self.shortfalls.borrow_mut().push(self.context.failure(key, error));
            observed.failed = true;
        }
    }

    /// Fails the run, but not the step: the resource exists, so what needs it can go on.
    pub(super) fn fall_short(&self, key: &str, message: String) {
        let hint = Some("the next plan shows what is left; if the cloud will not have it, change the stack or use `ignoreChanges`".to_owned());
        self.shortfalls.borrow_mut().push(Failure { key: key.to_owned(), message, hint });
    }
}
