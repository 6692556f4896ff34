//! Calls and `get`: what is read while planning, and what must wait for a step.

use std::collections::HashSet;

use super::inputs::Mode;
use super::pass::Pass;
use crate::check::conform;
use crate::diagnostic::{Diagnostic, Problem, Span};
use crate::id::ResourceId;
use crate::nodes;
use crate::provider::{LOCATION, ProviderError, Settings};
use crate::reads::{Answer, Read};
use crate::stack::{Declaration, Expr, Invoke, NodeId};
use crate::value::{Map, Symbol, Value};

impl Pass<'_> {
    pub(super) fn call(&mut self, node: NodeId, invoke: &Invoke) -> Value {
        let schema = invoke.function.schema();
        let evaluated = self.evaluate(&invoke.arguments);
        let (arguments, problems) =
            conform(evaluated, &schema.signature, &schema.token, &|_| false);
        let is_faulty = problems.iter().any(Problem::is_error);
        self.found.secrets.learn(arguments.values());
        self.report(&invoke.arguments, problems);
        let whole = Value::Object(arguments.clone());
        // The same call through another provider may have another result.
        let settings = self.providers.settings(&schema.token, invoke.provider);
        let symbol = Symbol::derive(&schema.token, [&whole, &self.asking(&settings)]);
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
        let result = match stack.compute(invoke, &arguments) {
            Some(result) => result,
            None => {
                let subject =
                    invoke.function.subject(&settings, &arguments).map(|it| ResourceId::path(&it));
                let read = Read::call(invoke, settings, arguments.clone());
                match self.read_in_turn(node, read, subject, !schema.unaffected_by_updates, symbol)
                {
                    Ok(Answer::Result(result)) => Ok(result),
                    Ok(Answer::Resource(_)) => return Value::UNKNOWN,
                    Err(symbol) => return nodes::as_secret_as(&arguments, Value::Unknown(symbol)),
                }
            }
        };
        match result {
            Ok(result) => {
                stack.file_reads.note_result(node, &result);
                nodes::call_result(schema, &arguments, result, &mut self.found.secrets)
            }
            Err(error) => {
                self.fail(stack.nodes[node].span, error);
                Value::UNKNOWN
            }
        }
    }

    pub(super) fn get(&mut self, node: NodeId, declaration: &Declaration, id_expr: &Expr) -> Value {
        let id = self.evaluate(id_expr).settled();
        let symbol = Symbol::derive("get", [&id]);
        let outcome = match &id {
            Value::String(id) => {
                let read = Read::resource(declaration, &self.providers, id, Map::new());
                self.read_in_turn(
                    node,
                    read,
                    declaration.resource_type.schema().id(id),
                    true,
                    symbol,
                )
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
            Err(symbol) => nodes::to_come(node, id, Map::new(), symbol),
        }
    }

    /// The answer to a read, unless it must wait for a step. Then, the symbol of its value.
    fn read_in_turn(
        &mut self,
        node: NodeId,
        read: Read,
        subject: Option<ResourceId>,
        sees_updates: bool,
        symbol: Symbol,
    ) -> Result<Answer, Symbol> {
        let must_wait = self.must_wait(node, subject.as_ref(), sees_updates);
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

    fn fail(&mut self, span: Span, error: ProviderError) {
        let error = self.found.secrets.redact_error(error);
        self.found
            .diagnostics
            .push(Diagnostic { hint: error.hint, ..Diagnostic::error(span, error.message) });
    }

    /// Whether a coming step may change what `node` reads at `subject`.
    fn must_wait(&self, node: NodeId, subject: Option<&ResourceId>, sees_updates: bool) -> bool {
        if self.inputs.mode == Mode::Base {
            return false;
        }
        let is_written_earlier = |subject: &ResourceId| {
            self.inputs.environment.earlier_writes.iter().any(|writes| {
                subject.and_ancestors().any(|id| writes.created.contains(id))
                    || (sees_updates && writes.updated.contains(subject))
            })
        };
        if subject.is_some_and(is_written_earlier) {
            return true;
        }
        let holder = subject.and_then(|subject| self.holder_of(subject));
        let own = self.upstream[node];
        if own.created || holder.is_some_and(|holder| self.upstream[holder].created) {
            return true;
        }
        // An update of what merely contains the subject, such as its group, does not change it.
        let containers: HashSet<_> = (subject.into_iter().flat_map(ResourceId::ancestors))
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

    /// The declaration of an ID, or of its nearest declared ancestor.
    fn holder_of(&self, id: &ResourceId) -> Option<NodeId> {
        id.and_ancestors().find_map(|id| self.found.declared.get(id)).copied()
    }

    /// The settings that may decide a function's result. Only a comparison needs to know them.
    fn asking(&self, settings: &Settings) -> Value {
        let mut settings =
            if self.inputs.mode == Mode::Live { Map::new() } else { settings.clone() };
        settings.retain(|name, value| name != LOCATION && !value.has_secret());
        settings.into()
    }
}
