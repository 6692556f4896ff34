//! Loops and conditions, expanded into the same flat nodes as resources that are written out.
//!
//! Which instances a loop has may follow from other loops, so each node is completed when it is
//! first needed. The resources themselves are compiled last, once it is sure that there are not
//! too many.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::loader::Loader;
use super::pending::Pending;
use super::scope::{Each, EachValue, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::eval::culprits;
use crate::limits;
use crate::stack::{Basis, Choice, Expr, ExprKind, Form, NodeId, NodeKind, outline};
use crate::value::Value;
use crate::value::scalar::{kind_of, text_of};
use crate::yaml::{Entry, Kind, Yaml};

/// The key of the instance that stands in for those that are not known yet.
const STAND_IN: &str = "*";

/// What a `forEach` or a `when` comes to.
enum Decided {
    Known(Value),
    Open,
    Wrong,
}

impl Loader<'_> {
    pub(super) fn defer(&mut self, node: NodeId, scope: Scope, pending: Pending) {
        self.pending.resize_with(self.stack.nodes.len(), || None);
        self.pending[node] = Some(Box::new((scope, pending)));
    }

    fn take_pending(
        &mut self,
        node: NodeId,
        is_wanted: fn(&Pending) -> bool,
    ) -> Option<(Scope, Pending)> {
        self.pending.get_mut(node)?.take_if(|it| is_wanted(&it.1)).map(|it| *it)
    }

    /// Completes every node.
    pub(super) fn expand_all(&mut self) {
        let mut node = 0;
        while node < self.stack.nodes.len() {
            self.complete(node);
            node += 1;
        }
        for node in 0..self.pending.len() {
            if let Some((scope, Pending::Resource(entry))) =
                self.take_pending(node, |_| true).filter(|_| !self.is_too_large)
            {
                self.in_scope(scope, |loader| {
                    loader.define(node, |loader| loader.declaration(&entry))
                });
                if let NodeKind::Invalid = self.stack.nodes[node].kind {
                    entry.value.entry("properties").inspect(|inputs| self.mask_suspects(inputs));
                }
            }
        }
    }

    /// Completes a node, unless it is a resource.
    pub(super) fn complete(&mut self, node: NodeId) {
        self.work_on(node, |it| !matches!(it, Pending::Resource(_)));
    }

    /// Completes a node of a component that is a mapping, so that its members can be named.
    pub(super) fn complete_mapping(&mut self, node: NodeId) {
        if self.stack.nodes[node].is_expanded {
            self.work_on(node, |it| matches!(it, Pending::Value(entry) if matches!(entry.value.kind, Kind::Map(_))));
        }
    }

    /// Compiles the current node. A mapping gets a node for each member, so that what names one
    /// depends on that one alone.
    fn split(&mut self, yaml: &Yaml) -> Expr {
        let text = self
            .stack
            .sources
            .get(yaml.span.source as usize)
            .and_then(|it| it.text.get(yaml.span.start as usize..yaml.span.end as usize));
        let is_plain = |it: &Entry| !it.key.contains(['$', '\\', ':', ' ', '=']);
        let (Kind::Map(entries), true) = (&yaml.kind, text.is_some_and(|it| it.contains("${")))
        else {
            return self.compile(yaml);
        };
        if !entries.iter().all(is_plain) {
            return self.compile(yaml);
        }
        let whole = self.current;
        let part = |entry: &Entry| {
            let node = self
                .add_node(&format!("{}.{}", self.stack.nodes[whole].key, entry.key), entry.span);
            self.stack.nodes[node].is_expanded = true;
            self.define(node, |loader| NodeKind::Value(loader.split(&entry.value)));
            (entry.key.to_string(), node)
        };
        let members: Vec<_> = entries.iter().map(part).collect();
        self.parts.insert(whole, members.iter().cloned().collect());
        self.object_of(members, yaml.head())
    }

    /// Finds out whether a node is a group, and of what.
    pub(super) fn expand(&mut self, node: NodeId) {
        self.work_on(node, |it| matches!(it, Pending::Declaration(_)));
    }

    fn work_on(&mut self, node: NodeId, is_wanted: fn(&Pending) -> bool) {
        let Some((scope, pending)) =
            self.take_pending(node, is_wanted).filter(|_| !self.is_too_large)
        else {
            return;
        };
        if self.nesting == limits::EXPRESSION_DEPTH {
            let message = format!(
                "more than {} loops and conditions rest on each other here",
                limits::EXPRESSION_DEPTH
            );
            return self.report(
                Diagnostic::error(self.stack.nodes[node].span, message)
                    .hint("write each after those that it rests on"),
            );
        }
        self.nesting += 1;
        self.in_scope(scope, |loader| match pending {
            Pending::Value(entry) if loader.scope.is_expanded() => {
                loader.define(node, |loader| NodeKind::Value(loader.split(&entry.value)))
            }
            Pending::Value(entry) => {
                loader.define(node, |loader| NodeKind::Value(loader.compile(&entry.value)))
            }
            Pending::Input(input) => {
                loader.define(node, |loader| NodeKind::Value(loader.input(input)))
            }
            Pending::Declaration(entry) | Pending::Resource(entry) => {
                loader.within(node, |loader| loader.unfold(entry))
            }
        });
        self.nesting -= 1;
    }

    /// Expands the declaration that is the current node, by one level.
    fn unfold(&mut self, entry: Entry) {
        let node = self.current;
        if let Some(for_each) = entry.value.entry("forEach").filter(|_| self.scope.each.is_none()) {
            return self.unfold_loop(&entry, for_each);
        }
        if let Some(when) = entry.value.entry("when") {
            match self.decide("when", when).1 {
                Decided::Open | Decided::Known(Value::Bool(true)) => {}
                Decided::Known(Value::String(text)) if text == "true" => {}
                Decided::Known(value) if value == false.into() || value == "false".into() => {
                    return self.omit(&entry, when.value.head());
                }
                Decided::Known(other) => {
                    return self.error(
                        when.span,
                        format!("`when` must be true or false, but this is {}", kind_of(&other)),
                    );
                }
                Decided::Wrong => return,
            }
        }
        match self.component_of(&entry) {
            Some(component) => self.instantiate(&entry, &component),
            None => {
                self.resources += 1;
                self.check_size(0, entry.span);
                self.defer(node, self.scope.clone(), Pending::Resource(entry));
            }
        }
    }

    fn omit(&mut self, entry: &Entry, when: Span) {
        self.stack.nodes[self.current].kind =
            NodeKind::Value(Expr::literal(entry.span, Value::Null));
        self.stack.expansion.omitted.insert(self.current, when);
        self.unused.entry(entry.span).or_insert_with(|| (self.scope.clone(), entry.clone()));
    }

    /// Refuses a stack that, with `more` resources, is past a limit. Nothing is expanded after that.
    pub(super) fn check_size(&mut self, more: usize, span: Span) -> bool {
        let is_expanding = more > 0 || self.scope.is_expanded();
        let message = match self.resources.saturating_add(more) > limits::INSTANCES {
            _ if !is_expanding || self.is_too_large => return !self.is_too_large,
            true => "the stack expands past the limit of 100,000 resources".to_owned(),
            false if self.stack.nodes.len() > limits::EXPANDED_NODES => format!(
                "the stack expands past the limit of {} instances, inputs, variables and outputs",
                limits::EXPANDED_NODES
            ),
            false => return true,
        };
        self.is_too_large = true;
        self.report(Diagnostic::error(span, message).hint("split it into several stacks"));
        false
    }

    /// Accounts for `size` keys and values of an instance. False once there are too many.
    pub(super) fn spend(&mut self, size: usize) -> bool {
        if self.scope.is_expanded() {
            self.expanded_size += size;
            if self.expanded_size > limits::NODES
                && !std::mem::replace(&mut self.is_too_large, true)
            {
                let message = format!(
                    "the stack expands past the limit of {} keys and values",
                    limits::NODES
                );
                self.error(self.stack.nodes[self.current].span, message);
            }
        }
        !self.is_too_large
    }

    /// The node of a `forEach` or a `when` of the current node, and its [`outline`].
    fn decide(&mut self, word: &'static str, entry: &Entry) -> (NodeId, Decided) {
        let (key, reported) = (
            format!("{}.{word}", self.stack.nodes[self.current].key),
            self.stack.diagnostics.len(),
        );
        let node = self.add_node(&key, entry.value.head());
        self.define(node, |loader| NodeKind::Value(loader.split(&entry.value)));
        self.settle(vec![node]);
        let own = outline(&self.constants.values[node]);
        let (value, basis) = match self.answers.get(&key) {
            _ if self.stack.diagnostics.len() > reported && own.has_unknown() => {
                return (node, Decided::Wrong);
            }
            _ if !own.has_unknown() || own.has_secret() || has_wrong_items(&own) => {
                (own, Basis::Files)
            }
            Some(answer) => (answer.clone(), Basis::Planned(answer.clone())),
            None => {
                // So that no option takes what follows from it for a value of the wrong kind.
                self.constants.values[node] = Value::UNKNOWN;
                self.stack.expansion.choices.push(Choice { node, word, basis: Basis::Open });
                return (node, Decided::Open);
            }
        };
        self.stack.expansion.choices.push(Choice { node, word, basis });
        if value.has_secret() && !has_wrong_items(&value) {
            let culprit =
                culprits(node, &self.stack, &self.constants.values, Value::has_secret).pop();
            let culprit = culprit.map_or("this is".to_owned(), |(_, name)| {
                format!("it follows from `{name}`, which is")
            });
            let error = Diagnostic::error(
                entry.value.head(),
                format!("`{word}` cannot be secret, and {culprit}"),
            );
            self.report(error.hint(
                "plans show which resources there are; if that is fine, use `nonsensitive(...)`",
            ));
            return (node, Decided::Wrong);
        }
        (node, Decided::Known(value))
    }

    fn unfold_loop(&mut self, entry: &Entry, for_each: &Entry) {
        let (group, span) = (self.current, entry.span);
        let (source, decided) = self.decide("forEach", for_each);
        let turns = match decided {
            Decided::Wrong => return,
            Decided::Open => {
                vec![Each { key: STAND_IN.to_owned(), value: EachValue::Unknown(source) }]
            }
            Decided::Known(value) => match self.turns(&value, source, for_each.span) {
                Ok(turns) => turns,
                Err(error) => return self.stack.diagnostics.extend(error.map(|it| *it)),
            },
        };
        if turns.is_empty() {
            let each =
                Some(Rc::new(Each { key: STAND_IN.to_owned(), value: EachValue::Unknown(source) }));
            self.unused
                .entry(span)
                .or_insert_with(|| (Scope { each, ..self.scope.clone() }, entry.clone()));
        }
        let is_open = matches!(turns.first(), Some(Each { value: EachValue::Unknown(_), .. }));
        let mut members = Vec::with_capacity(turns.len());
        for each in turns {
            let node =
                self.add_node(&format!("{}[{}]", self.stack.nodes[group].key, each.key), span);
            self.stack.nodes[node].is_expanded = true;
            members.push((each.key.clone(), node));
            self.defer(
                node,
                Scope { each: Some(Rc::new(each)), ..self.scope.clone() },
                Pending::Declaration(entry.clone()),
            );
        }
        self.groups.insert(
            group,
            if is_open { HashMap::new() } else { members.iter().cloned().collect() },
        );
        members.iter().for_each(|(_, node)| self.expand(*node));
        members.retain(|(_, node)| !self.stack.expansion.omitted.contains_key(node));
        let mut value = self.object_of(members, span);
        if is_open {
            value = Expr::form(
                span,
                Form::StandIn,
                vec![self.reference(source, Vec::new(), span, true)],
            );
        }
        self.stack.nodes[group].kind = NodeKind::Value(value);
    }

    pub(super) fn object_of(&mut self, members: Vec<(String, NodeId)>, span: Span) -> Expr {
        let member =
            |(key, node)| (Expr::literal(span, key), self.reference(node, Vec::new(), span, true));
        Expr::new(span, ExprKind::Object(members.into_iter().map(member).collect()))
    }

    /// The error is `None` if it has been reported.
    fn turns(
        &mut self,
        value: &Value,
        source: NodeId,
        span: Span,
    ) -> Result<Vec<Each>, Option<Box<Diagnostic>>> {
        let error = |message: String, hint: &str| {
            Some(Box::new(Diagnostic::error(span, message).hint(hint)))
        };
        let count = match value {
            Value::Object(members) => members.len(),
            Value::List(items) => items.len(),
            Value::Number(number) if number.as_f64() >= 0.0 && number.as_f64().fract() == 0.0 => {
                number.as_f64() as usize
            }
            _ => {
                let message = format!(
                    "`forEach` takes a map, a list of strings or a count, but this is {}",
                    kind_of(value)
                );
                return Err(error(message, "for one resource or none, use `when`"));
            }
        };
        if !self.check_size(count, span) {
            return Err(None);
        }
        let turns: Vec<_> = match value {
            Value::Object(members) => {
                // Where the map is another loop, each instance depends on its counterpart alone.
                let (node, path) = match &self.stack.nodes[source].kind {
                    NodeKind::Value(Expr { kind: ExprKind::Reference(it), .. }) => {
                        (it.node, it.path.clone())
                    }
                    _ => (source, [].into()),
                };
                members
                    .keys()
                    .map(|key| Each {
                        key: key.clone(),
                        value: EachValue::Member(node, path.clone()),
                    })
                    .collect()
            }
            Value::List(items) => {
                let turn = |item: &Value| {
                    let key = text_of(item).filter(|_| !matches!(item, Value::Resource(_))).ok_or_else(|| {
                        let message = format!("a list under `forEach` holds strings, but this one has {}", kind_of(item));
                        error(message, "a position is no identity, so give each item a key: '${{for item in LIST : item.name => item}}'")
                    })?;
                    Ok(Each {
                        key: key.to_string(),
                        value: EachValue::Literal(key.into_owned().into()),
                    })
                };
                items.iter().map(turn).collect::<Result<_, Option<Box<Diagnostic>>>>()?
            }
            _ => (0..count)
                .map(|at| Each {
                    key: at.to_string(),
                    value: EachValue::Literal((at as i64).into()),
                })
                .collect(),
        };
        let mut seen = HashSet::with_capacity(turns.len());
        match turns.iter().find(|it| !seen.insert(&it.key) || it.key.chars().any(char::is_control))
        {
            Some(Each { key, .. }) if key.chars().any(char::is_control) => Err(error(
                "a key of `forEach` has a line break or another control character".to_owned(),
                "text from a file may need `trimspace(...)`",
            )),
            Some(Each { key, .. }) => Err(error(
                format!("`forEach` has the key `{key}` twice"),
                "drop the repeats with `toset(...)`",
            )),
            None => Ok(turns),
        }
    }

    /// Checks the declarations that have no instance here, so that a slip in what only production
    /// has shows elsewhere too. They get no node that lasts, but what they name counts as used.
    pub(super) fn check_unused(&mut self) -> Vec<NodeId> {
        let (count, mut named) = (self.stack.nodes.len(), Vec::new());
        let defaults = self.default_providers.clone();
        for (scope, entry) in std::mem::take(&mut self.unused).into_values() {
            let node = self.add_node(&entry.key, entry.span);
            self.in_scope(scope, |loader| {
                loader.define(node, |loader| {
                    match loader.component_of(&entry) {
                        Some(component) => loader.check_unused_instance(&entry, &component),
                        None => drop(loader.declaration(&entry)),
                    }
                    for (_, options, _) in std::mem::take(&mut loader.pending_options) {
                        loader.compile(&options);
                    }
                    NodeKind::Invalid
                })
            });
        }
        self.accesses.retain(|(reference, _)| reference.node < count);
        for node in self.stack.nodes.drain(count..) {
            named.extend(
                node.references.into_iter().map(|(named, _)| named).filter(|it| *it < count),
            );
        }
        self.default_providers = defaults;
        self.constants = Default::default();
        named
    }

    /// Empties the groups that nothing names, which spares each plan a value as large as they are.
    pub(super) fn drop_unnamed_groups(&mut self) {
        let mut uses =
            vec![0_usize; if self.groups.is_empty() { return } else { self.stack.nodes.len() }];
        self.stack
            .nodes
            .iter()
            .flat_map(|node| &node.references)
            .for_each(|(named, _)| uses[*named] += 1);
        for (id, node) in self.stack.nodes.iter_mut().enumerate() {
            if uses[id] == 0 && self.groups.contains_key(&id) {
                node.kind = NodeKind::Value(Expr::literal(node.span, Value::Null));
                node.references.drain(..).for_each(|(named, _)| uses[named] -= 1);
            }
        }
    }
}

/// Whether a value is a list that will have no keys, whatever turns out to be in it.
fn has_wrong_items(value: &Value) -> bool {
    let is_wrong =
        |item: &Value| matches!(item, Value::List(_) | Value::Object(_) | Value::Resource(_));
    matches!(value, Value::List(items) if items.iter().any(is_wrong))
}
