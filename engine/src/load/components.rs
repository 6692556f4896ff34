//! Components: their definitions, and the nodes that an instance of one becomes.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::library::{Component, DeclaredInput, Library};
use super::loader::Loader;
use super::pending::{Given, Pending, PendingInput};
use super::scope::{Instance, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::path::Segment;
use crate::schema::Shape;
use crate::stack::reserved::is_reserved;
use crate::stack::{Builtin, Expr, Form, Input, NodeKind};
use crate::value::Value;
use crate::yaml::{Entry, Yaml, duplicate};

const FIELDS: [&str; 5] = ["description", "inputs", "variables", "resources", "outputs"];

impl Loader<'_> {
    /// Reads the section `components` of a file.
    pub(super) fn define_components(&mut self, file: &Yaml, library: Option<&Rc<Library>>) {
        for Entry { key, span, value } in self.section(file, "components") {
            if key.contains(':') {
                self.error(*span, "a component's name cannot have a `:`");
            }
            self.fields(value, "a component", &FIELDS, &|_| None);
            let inputs = self
                .section(value, "inputs")
                .iter()
                .map(|it| Rc::new(self.declared_input(it)))
                .collect();
            let [variables, resources, outputs] =
                ["variables", "resources", "outputs"].map(|it| self.section(value, it).to_vec());
            let token = library.map_or(key.to_string(), |it| format!("{}:{key}", it.name));
            let component = Component {
                token: token.clone(),
                span: *span,
                library: library.cloned(),
                inputs,
                variables,
                resources,
                outputs,
            };
            if let Some(first) = self.components.insert(token, Rc::new(component)) {
                self.report(duplicate(key, *span, first.span));
            }
        }
    }

    fn declared_input(&mut self, entry: &Entry) -> DeclaredInput {
        let declared = self.config_declaration("", &entry.value);
        if declared.secret {
            self.mask_declaration(entry);
        }
        // Unlike config, an input may have null as its default.
        let default = declared
            .default
            .filter(|it| !it.is_null())
            .or(entry.value.entry("default").map(|it| &it.value));
        let input = Arc::new(Input {
            name: entry.key.to_string(),
            shape: declared.shape.unwrap_or(Shape::Any),
        });
        DeclaredInput {
            input,
            span: entry.span,
            default: default.cloned(),
            secret: declared.secret,
        }
    }

    fn find_component(&self, body: &Yaml, library: Option<&Rc<Library>>) -> Option<&Rc<Component>> {
        let token = Some(body).filter(|_| !self.components.is_empty())?.get("type")?.text()?;
        match (token.split_once(':'), library) {
            (None, None) => self.components.get(token),
            (None, Some(library)) => self.components.get(&format!("{}:{token}", library.name)),
            (Some((package, name)), _) => {
                let package = self.libraries.get(package)?.as_ref().ok()?;
                self.components.get(&format!(
                    "{}:{}",
                    package.name,
                    name.strip_prefix("index:").unwrap_or(name)
                ))
            }
        }
    }

    pub(super) fn is_component(&self, body: &Yaml) -> bool {
        self.find_component(body, None).is_some()
    }

    pub(super) fn component_of(&self, entry: &Entry) -> Option<Rc<Component>> {
        self.find_component(
            &entry.value,
            self.scope.instance.as_ref().and_then(|it| it.library.as_ref()),
        )
        .cloned()
    }

    /// The fault of a token that was meant for a component, and names none.
    pub(super) fn missing_component(&self, token: &str, span: Span) -> Option<Diagnostic> {
        let error = Diagnostic::error(span, format!("there is no component `{token}`"));
        match token.split_once(':').map(|(package, _)| self.libraries.get(package)) {
            Some(Some(Err(why))) if self.packages.of(token).is_err() => Some(error.hint(why)),
            Some(Some(Ok(_))) | None if !self.components.is_empty() => {
                let hint = self.alternatives(
                    &token.replace(":index:", ":"),
                    self.components.keys().map(String::as_str),
                );
                Some(Diagnostic { hint, ..error })
            }
            _ => None,
        }
    }

    /// Refuses components that use each other in a circle, even where a `when` would end it.
    pub(super) fn refuse_circles(&mut self) {
        let mut graph = crate::graph::Graph::with_nodes(self.components.len());
        let all: Vec<_> = self.components.values().cloned().collect();
        let numbers: HashMap<_, _> =
            all.iter().enumerate().map(|(at, it)| (&it.token, at)).collect();
        for (at, user) in all.iter().enumerate() {
            let used = user
                .resources
                .iter()
                .filter_map(|it| self.find_component(&it.value, user.library.as_ref()));
            used.filter_map(|it| numbers.get(&it.token))
                .for_each(|used| graph.add_edge(at, *used, crate::graph::Edge::Required));
        }
        for circle in graph.break_cycles() {
            let names: Vec<_> =
                circle.iter().chain(circle.first()).map(|at| all[*at].token.as_str()).collect();
            let message = format!("components use each other in a circle: {}", names.join(" -> "));
            self.report(Diagnostic::error(circle.first().map(|at| all[*at].span), message));
            self.is_too_large = true;
        }
    }

    /// The `properties` of an instance, if they are written out, each checked to be an input.
    fn written_inputs<'y>(
        &mut self,
        entry: &'y Entry,
        component: &Component,
    ) -> Option<&'y [Entry]> {
        self.check_fields(
            &entry.value,
            &Vec::from_iter(component.inputs.iter().map(|it| it.input.name.as_str())),
        );
        for refused in
            ["get", "defaultProvider"].into_iter().filter_map(|word| entry.value.entry(word))
        {
            self.error(
                refused.span,
                format!("a component's instance cannot have `{}`", refused.key),
            );
        }
        let written = entry.value.get("properties").map_or(Some(&[][..]), Yaml::entries)?;
        let names = || component.inputs.iter().map(|it| it.input.name.as_str());
        if written.iter().any(|it| is_reserved(&it.key)) {
            return None;
        }
        for given in written.iter().filter(|it| names().all(|name| name != &*it.key)) {
            let error = Diagnostic::error(
                given.span,
                format!("`{}` has no input `{}`", component.token, given.key),
            );
            self.report(Diagnostic { hint: self.alternatives(&given.key, names()), ..error });
            self.mask_yaml(&given.value);
        }
        Some(written)
    }

    pub(super) fn check_unused_instance(&mut self, entry: &Entry, component: &Component) {
        self.written_inputs(entry, component);
        ["properties", "options"]
            .into_iter()
            .filter_map(|it| entry.value.get(it))
            .for_each(|it| drop(self.compile(it)));
    }

    /// Makes the current node an instance. Each input and output is a node of its own, so that a
    /// dependency goes through it to the resource behind it, and no further.
    pub(super) fn instantiate(&mut self, entry: &Entry, component: &Component) {
        let (node, span) = (self.current, entry.span);
        if !self.check_size(1, span) {
            return;
        }
        let (key, name) = (self.stack.nodes[node].key.clone(), self.logical_name(entry));
        let add = |loader: &mut Self, part: &str, span| {
            let added = loader.add_node(&format!("{key}{part}"), span);
            loader.stack.nodes[added].is_expanded = true;
            added
        };
        let gate = add(self, "", span);
        self.define(gate, |loader| {
            loader.join_instance();
            NodeKind::Value(Expr::literal(span, Value::Null))
        });
        self.pending_options
            .extend(entry.value.get("options").map(|it| (gate, it.clone(), self.scope.clone())));
        self.gates.insert(gate, (name.clone(), Vec::new()));
        self.enclosing.push((node, gate));

        let written = self.written_inputs(entry, component);
        let whole = entry.value.get("properties").filter(|_| written.is_none()).map(|properties| {
            let (whole, names) = (
                add(self, "", span),
                component.inputs.iter().map(|it| it.input.name.clone()).collect(),
            );
            self.define(whole, |loader| {
                NodeKind::Value(Expr::form(
                    properties.head(),
                    Form::Inputs(names),
                    vec![loader.compile(properties)],
                ))
            });
            whole
        });
        let inputs = component.inputs.iter().map(|it| (Rc::from(it.input.name.as_str()), it.span));
        let others = component
            .variables
            .iter()
            .chain(&component.resources)
            .map(|it| (Rc::clone(&it.key), it.span));
        let mut names = foldhash::HashMap::from_iter([(Rc::from("pulumi"), 0)]);
        let mut parts = Vec::new();
        for (name, span) in inputs.chain(others) {
            let part = add(self, &format!("/{name}"), span);
            if let Some(taken) = names.insert(Rc::clone(&name), part) {
                self.report_taken(&name, span, taken);
            }
            parts.push(part);
        }
        let instance = Instance { name, names, library: component.library.clone(), gate };
        let inside = Scope { instance: Some(Rc::new(instance)), each: None };
        let mut parts = parts.into_iter();
        for (declared, part) in component.inputs.iter().zip(&mut parts) {
            let own = written.unwrap_or_default().iter().find(|it| *it.key == declared.input.name);
            let given = own
                .map(|it| Given::Written(it.value.clone()))
                .or(whole.map(Given::Among))
                .unwrap_or(Given::Nothing(span));
            let input =
                PendingInput { declared: Rc::clone(declared), given, inside: inside.clone() };
            self.defer(part, self.scope.clone(), Pending::Input(input));
        }
        for (variable, part) in component.variables.iter().zip(&mut parts) {
            self.defer(part, inside.clone(), Pending::Value(variable.clone()));
        }
        for (resource, part) in component.resources.iter().zip(parts) {
            self.defer(part, inside.clone(), Pending::Declaration(resource.clone()));
            self.references.push((part, span));
        }
        let mut outputs = Vec::new();
        for output in &component.outputs {
            let part = add(self, &format!(".{}", output.key), output.span);
            self.defer(part, inside.clone(), Pending::Value(output.clone()));
            outputs.push((output.key.to_string(), part));
        }
        self.groups.insert(node, outputs.iter().cloned().collect());
        let outputs = self.object_of(outputs, span);
        self.stack.nodes[node].kind =
            NodeKind::Value(Expr::form(span, Form::Instance(node), vec![outputs]));
    }

    pub(super) fn input(&mut self, PendingInput { declared, given, inside }: PendingInput) -> Expr {
        let given = match given {
            Given::Written(yaml) => self.compile(&yaml),
            Given::Among(whole) => {
                let path = vec![Segment::Key(declared.input.name.clone())];
                self.reference(whole, path, self.stack.nodes[whole].span, false)
            }
            Given::Nothing(span) => Expr::literal(span, Value::Null),
        };
        let span = given.span;
        let default =
            declared.default.as_ref().map(|it| self.in_scope(inside, |loader| loader.compile(it)));
        let input = Expr::form(
            span,
            Form::Input(Arc::clone(&declared.input)),
            [given].into_iter().chain(default).collect(),
        );
        if declared.secret { input.under(Builtin::Secret) } else { input }
    }

    /// Puts the current node under the options of the instance that it is in, if any.
    pub(super) fn join_instance(&mut self) {
        if let Some(gate) = self.scope.instance.as_ref().map(|it| it.gate) {
            self.references.push((gate, self.stack.nodes[gate].span));
            self.enclosing.push((self.current, gate));
        }
    }

    /// Gives the children of a renamed instance the names that they had.
    pub(super) fn pass_aliases_down(&mut self) {
        if self.gates.values().all(|(_, earlier)| earlier.is_empty()) {
            return;
        }
        let enclosing: HashMap<_, _> = self.enclosing.iter().copied().collect();
        for (id, node) in self.stack.nodes.iter_mut().enumerate() {
            let NodeKind::Resource(own) = &mut node.kind else { continue };
            let gates = std::iter::successors(enclosing.get(&id), |gate| enclosing.get(gate));
            let mut seen = HashSet::new();
            for (name, earlier) in gates.filter_map(|gate| self.gates.get(gate)) {
                let Some(rest) = own.name.strip_prefix(name) else { continue };
                let names = earlier
                    .iter()
                    .map(|it| format!("{it}{rest}"))
                    .filter(|it| seen.insert(it.clone()));
                let token = &own.resource_type.schema().token;
                own.options
                    .aliases
                    .extend(names.map(|name| crate::stack::Alias { token: token.clone(), name }));
            }
        }
    }
}
