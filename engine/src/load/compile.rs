//! YAML to expressions. Each invoke is lifted into a node of its own.

use std::sync::Arc;

use super::expression::Compiler;
use super::loader::Loader;
use super::template::{self, ESCAPE_HINT, Piece};
use super::template_error::TemplateError;
use crate::diagnostic::{Diagnostic, Span};
use crate::path::Segment;
use crate::provider::Function;
use crate::provider::without_local_package;
use crate::stack::Metered;
use crate::stack::reserved::STACK_REFERENCE;
use crate::stack::reserved::{
    builtin_keys, builtin_name, is_reserved, is_run_together_builtin, unescape_key,
};
use crate::stack::{Builtin, Expr, ExprKind, Invoke, NodeId, NodeKind};
use crate::value::scalar;
use crate::yaml::{Entry, Kind, Yaml};

impl Loader<'_> {
    pub(super) fn compile(&mut self, yaml: &Yaml) -> Expr {
        let span = yaml.head();
        if !self.spend(1) {
            return Expr::failed(span);
        }
        match &yaml.kind {
            Kind::Plain(text) if is_run_together_builtin(text) => {
                let error = Diagnostic::error(span, "this would be read as text, not as a builtin");
                self.report(
                    error.hint("write `: ` after the builtin's name, or put the text in quotes"),
                );
                self.mask([span]);
                Expr::failed(span)
            }
            Kind::Plain(text) => match scalar::resolve(text) {
                Some(value) => Expr::literal(span, value),
                None => self.string(text, span),
            },
            Kind::Quoted(text) => self.string(text, span),
            Kind::List(items) => Expr::new(
                span,
                ExprKind::List(items.iter().map(|item| self.compile(item)).collect()),
            ),
            Kind::Map(entries) => self.builtin(entries).unwrap_or_else(|| {
                entries.iter().for_each(|entry| self.check_colon(entry));
                let member = |entry: &Entry| {
                    (self.string(unescape_key(&entry.key), entry.span), self.compile(&entry.value))
                };
                Expr::new(span, ExprKind::Object(entries.iter().map(member).collect()))
            }),
        }
    }

    /// YAML reads `{env:prod}` as one key with no value.
    fn check_colon(&mut self, Entry { key, span, value }: &Entry) {
        let source = self.stack.sources.get(span.source as usize).filter(|_| value.is_null());
        let after = source.and_then(|source| source.text.get(span.end as usize..));
        if key.contains([':', ' ', '='])
            && after.is_some_and(|it| it.trim_start().starts_with([',', '}']))
        {
            let error = Diagnostic::error(*span, "this would be read as a key with no value");
            self.report(error.hint("write `: ` between the key and its value"));
        }
    }

    /// Properties or arguments: a mapping whose own keys are plain names, or an expression.
    pub(super) fn compile_inputs(&mut self, yaml: Option<&Yaml>, span: Span) -> Expr {
        let Some(yaml) = yaml else { return Expr::new(span, ExprKind::Object(Vec::new())) };
        let entries = match yaml.entries() {
            Some(entries) if entries.iter().any(|entry| is_reserved(&entry.key)) => {
                return self.compile(yaml);
            }
            Some(entries) => entries,
            None => return self.compile(yaml),
        };
        let member = |entry: &Entry| {
            (Expr::literal(entry.span, unescape_key(&entry.key)), self.compile(&entry.value))
        };
        Expr::new(span, ExprKind::Object(entries.iter().map(member).collect()))
    }

    pub(super) fn string(&mut self, text: &str, span: Span) -> Expr {
        self.spend(text.len() / 64);
        if !text.contains('$') {
            return Expr::literal(span, text);
        }
        let mut parsed = std::mem::take(&mut self.parsed);
        let pieces = template::parse(text, &|name| self.is_declared(name), &mut parsed);
        self.parsed = parsed;
        let pieces = match pieces {
            Ok(pieces) => pieces,
            Err(error) => {
                let is_cut = error == TemplateError::Unclosed && text.contains(" ? ");
                let hint = if is_cut {
                    "put the whole value in quotes, since it has `: ` in it"
                } else {
                    ESCAPE_HINT
                };
                self.report(Diagnostic::error(span, error.to_string()).hint(hint));
                return Expr::failed(span);
            }
        };
        let mut unread = span;
        let parts = pieces.into_iter().map(|piece| match piece {
            Piece::Text(text) => Expr::literal(span, text),
            Piece::Reference { written, root, path } => {
                let place = self.find(written, &mut unread).unwrap_or(span);
                self.named(&root, path, place, false)
            }
            Piece::Expression { written, parsed } => {
                let place = self.find(written, &mut unread);
                Compiler::new(self, place.unwrap_or(span), place.is_some()).compile(&parsed)
            }
        });
        match <[Expr; 1]>::try_from(parts.collect::<Vec<_>>()) {
            Ok([only]) => only,
            Err(parts) => Expr::new(span, ExprKind::Text(parts)),
        }
    }

    /// The place of `written` in the part of a scalar that is still `unread`. Escapes can hide it.
    fn find(&self, written: &str, unread: &mut Span) -> Option<Span> {
        let source = self.stack.sources.get(unread.source as usize)?;
        let text = source.text.get(unread.start as usize..unread.end as usize)?;
        let from = std::mem::replace(&mut unread.start, unread.end);
        let start = from + text.find(written)? as u32;
        unread.start = start + written.len() as u32;
        Some(Span { start, end: unread.start, ..*unread })
    }

    /// The builtin that a mapping is, if it is one.
    fn builtin(&mut self, entries: &[Entry]) -> Option<Expr> {
        let entry = entries.iter().find(|entry| is_reserved(&entry.key))?;
        let Entry { key, span, value } = entry;
        let as_data = format!("to write this key as data, put a backslash before it: `\\{key}`");
        if entries.len() > 1 {
            let hint =
                format!("a builtin is a mapping with one key, so check the indentation; {as_data}");
            self.report(
                Diagnostic::error(*span, format!("`{key}` has other keys beside it")).hint(hint),
            );
            self.mask_yaml(value);
            entries.iter().for_each(|entry| self.mask_suspects(entry));
            return Some(Expr::failed(*span));
        }
        let name = builtin_name(key).unwrap_or_default();
        let named = Builtin::NAMED.iter().find(|(known, _)| known.eq_ignore_ascii_case(key));
        if let Some((_, builtin)) = named {
            let argument = self.compile(value);
            let argument = if builtin.takes_path() { self.in_folder(argument) } else { argument };
            return Some(Expr { span: *span, ..argument.under(*builtin) });
        }
        let call = if name.eq_ignore_ascii_case("invoke") {
            self.invoke(value, *span)
        } else if name.eq_ignore_ascii_case("stackReference") {
            self.stack_output(value, *span)
        } else if name.contains(':') {
            // Pulumi takes any plain scalar here to mean no arguments.
            let arguments =
                Some(value).filter(|value| value.text().is_none_or(|text| text.contains('$')));
            self.lift(name, *span, arguments)
                .map(|node| self.reference(node, Vec::new(), *span, false))
        } else {
            let hint = match self.suggest(key, builtin_keys()) {
                _ if name.eq_ignore_ascii_case("if") => {
                    "write `${condition ? a : b}` in quotes, or give a resource a `when`".to_owned()
                }
                _ if name.is_empty() && !key.ends_with("::") && key.matches(':').count() > 2 => {
                    "a function's key starts with `fn::`".to_owned()
                }
                suggestion => suggestion.unwrap_or(as_data),
            };
            self.report(Diagnostic::error(*span, format!("`{key}` is not a builtin")).hint(hint));
            // It may have been meant for `fn::secret`.
            self.mask_yaml(value);
            None
        };
        Some(call.unwrap_or_else(|| Expr::failed(*span)))
    }

    fn invoke(&mut self, invoke: &Yaml, span: Span) -> Option<Expr> {
        let words = ["function", "arguments", "options", "return"];
        self.fields(invoke, "`fn::invoke`", &words, &|_| None);
        let Some(function) = invoke.get("function") else {
            self.error(span, "`fn::invoke` needs a `function`");
            return None;
        };
        let token = self.literal(function, "`function`")?;
        let node = self.lift(token, function.span, invoke.get("arguments"))?;
        self.pending_options.extend(
            invoke.get("options").map(|options| (node, options.clone(), self.scope.clone())),
        );
        let Some(returned) = invoke.get("return") else {
            return Some(self.reference(node, Vec::new(), span, false));
        };
        let field = self.literal(returned, "`return`")?;
        Some(self.reference(node, vec![Segment::Key(field.to_owned())], returned.span, false))
    }

    /// Adds the node for a call.
    fn lift(&mut self, token: &str, span: Span, arguments: Option<&Yaml>) -> Option<NodeId> {
        let Some(function) = self.function(token, span) else {
            // For the faults in them.
            self.compile_inputs(arguments, span);
            return None;
        };
        Some(self.add_call(span, function, |loader| loader.compile_inputs(arguments, span)))
    }

    fn function(&mut self, token: &str, span: Span) -> Option<Arc<dyn Function>> {
        let token = &*without_local_package(token);
        let function = self.packages.of(token).and_then(|package| package.function(token));
        function.map_err(|error| self.token_error((token, span), error)).ok()
    }

    fn add_call(
        &mut self,
        span: Span,
        function: Arc<dyn Function>,
        arguments: impl FnOnce(&mut Self) -> Expr,
    ) -> NodeId {
        let key = self.stack.nodes[self.current].key.clone();
        let node = self.add_node(&key, span);
        let function = Metered::wrap(function, &self.stack.budget, span);
        self.define(node, |loader| {
            let mut arguments = arguments(loader);
            if let Some((path, _)) = function.schema().file_argument {
                arguments.wrap_member(path, |it| loader.in_folder(it));
            }
            loader.join_instance();
            NodeKind::Call(Box::new(Invoke { function, arguments, provider: None }))
        });
        node
    }

    /// `fn::stackReference: [stack, output]`.
    fn stack_output(&mut self, argument: &Yaml, span: Span) -> Option<Expr> {
        let items = if let Kind::List(items) = &argument.kind { &**items } else { &[] };
        let [stack, output] = items else {
            self.error(span, "`fn::stackReference` takes a list of a stack and an output's name");
            return None;
        };
        let output = self.literal(output, "the output's name")?;
        let function = self.function(STACK_REFERENCE, span)?;
        let node = self.add_call(span, function, |loader| {
            let name = (Expr::literal(stack.head(), "name"), loader.compile(stack));
            Expr::new(span, ExprKind::Object(vec![name]))
        });
        let path = ["outputs", output].map(|key| Segment::Key(key.to_owned()));
        Some(self.reference(node, path.into(), span, false))
    }

    /// A `pulumi:pulumi:StackReference`, which is a call in the form of a resource.
    pub(super) fn stack_reference(
        &mut self,
        mut arguments: Expr,
        name: &str,
        span: Span,
    ) -> NodeKind {
        if let ExprKind::Object(members) = &mut arguments.kind
            && members.iter().all(|(key, _)| key.as_str() != Some("name"))
        {
            members.push((Expr::literal(span, "name"), Expr::literal(span, name)));
            arguments = Expr::new(arguments.span, arguments.kind);
        }
        self.stack_references.insert(self.current);
        self.function(STACK_REFERENCE, span).map_or(NodeKind::Invalid, |function| {
            NodeKind::Call(Box::new(Invoke { function, arguments, provider: None }))
        })
    }
}
