//! HCL's syntax trees to expressions.

use std::sync::Arc;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ForExpr, FuncCall, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::template::{Directive, Element, Template};

use super::hcl;
use super::loader::Loader;
use crate::diagnostic::{Diagnostic, Span};
use crate::files;
use crate::path::Segment;
use crate::provider::Function;
use crate::schema::FileUse;
use crate::stack::{Builtin, Expr, ExprKind, Form, Makes, Over};
use crate::value::Value;

/// The functions that are part of the language. All others are the package `std`'s.
const FORMS: [&str; 6] = ["can", "issensitive", "nonsensitive", "sensitive", "templatefile", "try"];
const IMPURE: [&str; 4] = ["bcrypt", "plantimestamp", "timestamp", "uuid"];
const MAKING_SETS: [&str; 4] = ["setintersection", "setsubtract", "setunion", "toset"];

/// Compiles one expression.
pub(super) struct Compiler<'l, 'a> {
    loader: &'l mut Loader<'a>,
    /// Where the expression stands.
    span: Span,
    /// Its text there is the text that was parsed, so that its parts have places of their own.
    is_verbatim: bool,
    /// The names of the variables of the `for`s around, the innermost last.
    locals: Vec<String>,
    /// In a template file, the position among the locals of the object that holds its variables.
    variables: Option<usize>,
    /// An error here may be caught, so only evaluation reports it.
    is_tried: bool,
}

impl<'l, 'a> Compiler<'l, 'a> {
    pub(super) fn new(loader: &'l mut Loader<'a>, span: Span, is_verbatim: bool) -> Self {
        Self { loader, span, is_verbatim, locals: Vec::new(), variables: None, is_tried: false }
    }

    /// The parser counts from the parenthesis that stands in for `${`.
    fn place(&self, expression: &Expression) -> Span {
        let range = expression.span().filter(|_| self.is_verbatim);
        let at = |offset: usize| (self.span.start + 1 + offset as u32).min(self.span.end);
        range.map_or(self.span, |it| Span { start: at(it.start), end: at(it.end), ..self.span })
    }

    fn all<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expression>) -> Vec<Expr> {
        expressions.into_iter().map(|it| self.compile(it)).collect()
    }

    pub(super) fn compile(&mut self, expression: &Expression) -> Expr {
        self.loader.spend(1);
        let span = self.place(expression);
        let (form, operands) = match expression {
            Expression::Null(_) => return Expr::literal(span, Value::Null),
            Expression::Bool(flag) => return Expr::literal(span, **flag),
            Expression::Number(number) => {
                let value = number.as_i64().map(Value::from).or(number.as_f64().map(Value::from));
                return Expr::literal(span, value.unwrap_or_default());
            }
            Expression::String(text) => return Expr::literal(span, text.as_str()),
            Expression::Array(items) => {
                return Expr::new(span, ExprKind::List(self.all(items.iter())));
            }
            Expression::StringTemplate(template) => return self.unwrapped(template, span),
            Expression::HeredocTemplate(heredoc) => {
                return self.template(&heredoc.template, [false; 2], span);
            }
            Expression::Parenthesis(inner) => return self.compile(inner.inner()),
            Expression::Variable(name) => return self.named(name.as_str(), Vec::new(), span),
            Expression::FuncCall(call) => return self.call(call, span),
            Expression::Traversal(traversal) => return self.traversal(traversal, span),
            Expression::ForExpr(it) => return self.for_each(it, span),
            Expression::Object(members) => {
                let member = |(key, value): (&ObjectKey, &hcl_edit::expr::ObjectValue)| {
                    let key = match key {
                        ObjectKey::Ident(name) => Expr::literal(span, name.as_str()),
                        ObjectKey::Expression(key) => self.compile(key),
                    };
                    [key, self.compile(value.expr())]
                };
                (Form::Object, members.iter().flat_map(member).collect())
            }
            Expression::Conditional(it) => {
                (Form::If, self.all([&it.cond_expr, &it.true_expr, &it.false_expr]))
            }
            Expression::UnaryOp(it) => (Form::Unary(*it.operator), self.all([&it.expr])),
            Expression::BinaryOp(it) => {
                (Form::Binary(*it.operator), self.all([&it.lhs_expr, &it.rhs_expr]))
            }
        };
        Expr::form(span, form, operands)
    }

    fn named(&mut self, name: &str, mut path: Vec<Segment>, span: Span) -> Expr {
        let own =
            self.locals.iter().rposition(|it| it == name).filter(|at| Some(*at) > self.variables);
        let Some(at) = own.or(self.variables) else {
            let checked = self.loader.accesses.len();
            let mut named = self.loader.named(name, path, span, true);
            if self.is_tried {
                self.loader.accesses.truncate(checked);
            }
            named.span = span;
            return named;
        };
        if own.is_none() {
            path.insert(0, Segment::Key(name.to_owned()));
        }
        let local = Expr::form(span, Form::Local(self.locals.len() - 1 - at), Vec::new());
        access(local, path.iter().map(|it| key_of(it, span)).collect(), span)
    }

    /// The steps that are known go into the reference, which then depends on no more than they reach.
    fn traversal(&mut self, Traversal { expr, operators, .. }: &Traversal, span: Span) -> Expr {
        let operators: Vec<_> = operators.iter().map(|it| &**it).collect();
        let Some(name) = expr.as_variable() else {
            let base = self.compile(expr);
            return self.steps(base, Vec::new(), &operators, span);
        };
        let (mut path, mut keys, mut rest) = (Vec::new(), Vec::new(), &operators[..]);
        while let Some((key, after)) = rest
            .split_first()
            .filter(|_| keys.is_empty())
            .and_then(|(step, after)| Some((self.key(step, span)?, after)))
        {
            let is_group = self.locals.iter().all(|it| it != name.as_str())
                && self.loader.leads_to_group(name.as_str(), &path);
            let known = match &key.kind {
                ExprKind::Literal(value) => Some(value.clone()),
                _ => is_group.then(|| self.loader.constant_of(&key)),
            };
            match known.as_ref().and_then(segment_of) {
                Some(segment) => path.push(segment),
                None => keys.push(key),
            }
            rest = after;
        }
        let base = self.named(name.as_str(), path, span);
        self.steps(base, keys, rest, span)
    }

    /// `None` for a splat.
    fn key(&mut self, step: &TraversalOperator, span: Span) -> Option<Expr> {
        match step {
            TraversalOperator::GetAttr(name) => Some(Expr::literal(span, name.as_str())),
            TraversalOperator::LegacyIndex(index) => Some(Expr::literal(span, **index as i64)),
            TraversalOperator::Index(key) => Some(self.compile(key)),
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => None,
        }
    }

    fn steps(
        &mut self,
        base: Expr,
        mut keys: Vec<Expr>,
        mut steps: &[&TraversalOperator],
        span: Span,
    ) -> Expr {
        while let Some((step, after)) = steps.split_first() {
            steps = after;
            if let Some(key) = self.key(step, span) {
                keys.push(key);
                continue;
            }
            // `.*` takes only the names after it, and `[*]` every step.
            let is_inside = |it: &&&TraversalOperator| {
                matches!(step, TraversalOperator::FullSplat(_))
                    || matches!(
                        it,
                        TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
                    )
            };
            let (inside, after) = steps.split_at(steps.iter().take_while(is_inside).count());
            let member = self.with(["", ""], |this| {
                this.steps(Expr::form(span, Form::Local(0), Vec::new()), Vec::new(), inside, span)
            });
            let splat = repeat(
                Makes::List,
                Over::Anything,
                access(base, keys, span),
                [None, None],
                member,
                span,
            );
            return self.steps(splat, Vec::new(), after, span);
        }
        access(base, keys, span)
    }

    fn with<T, const N: usize>(
        &mut self,
        names: [&str; N],
        compile: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.locals.extend(names.map(str::to_owned));
        let compiled = compile(self);
        self.locals.truncate(self.locals.len() - N);
        compiled
    }

    fn for_each(&mut self, it: &ForExpr, span: Span) -> Expr {
        let (collection, intro) = (self.compile(&it.intro.collection_expr), &it.intro);
        let makes = match (&it.key_expr, it.grouping) {
            (None, _) => Makes::List,
            (Some(_), false) => Makes::Object,
            (Some(_), true) => Makes::Groups,
        };
        self.with(
            [intro.key_var.as_ref().map_or("", |it| it.as_str()), intro.value_var.as_str()],
            |this| {
                let optional = [it.cond.as_ref().map(|it| &it.expr), it.key_expr.as_ref()]
                    .map(|it| it.map(|it| this.compile(it)));
                repeat(
                    makes,
                    over(&intro.collection_expr),
                    collection,
                    optional,
                    this.compile(&it.value_expr),
                    span,
                )
            },
        )
    }

    /// A string that is one interpolation has that value, of whatever type.
    fn unwrapped(&mut self, template: &Template, span: Span) -> Expr {
        match template.as_single_element() {
            Some(Element::Interpolation(only)) => self.compile(&only.expr),
            _ => self.template(template, [false; 2], span),
        }
    }

    /// `strips` says whether a `~` stands before the template, and whether one stands after it.
    fn template(&mut self, template: &Template, strips: [bool; 2], span: Span) -> Expr {
        let marks = |element: &Element| match element {
            Element::Literal(_) => [false; 2],
            Element::Interpolation(it) => [it.strip.strip_start(), it.strip.strip_end()],
            Element::Directive(directive) => match &**directive {
                Directive::If(it) => {
                    [it.if_expr.strip.strip_start(), it.endif_expr.strip.strip_end()]
                }
                Directive::For(it) => {
                    [it.for_expr.strip.strip_start(), it.endfor_expr.strip.strip_end()]
                }
            },
        };
        let piece = |(at, element): (usize, &Element)| match element {
            Element::Literal(text) => {
                let before = at
                    .checked_sub(1)
                    .and_then(|it| template.get(it))
                    .map_or(strips[0], |it| marks(it)[1]);
                let after = template.get(at + 1).map_or(strips[1], |it| marks(it)[0]);
                Expr::literal(span, stripped(text, before, after))
            }
            Element::Interpolation(it) => self.compile(&it.expr),
            Element::Directive(directive) => self.directive(directive, span),
        };
        Expr::form(span, Form::Template, template.iter().enumerate().map(piece).collect())
    }

    fn directive(&mut self, directive: &Directive, span: Span) -> Expr {
        match directive {
            Directive::If(it) => {
                let (end, middle) = (it.endif_expr.strip, it.else_expr.as_ref().map(|it| it.strip));
                let condition = self.compile(&it.if_expr.cond_expr);
                let yes = self.template(
                    &it.if_expr.template,
                    [it.if_expr.strip.strip_end(), middle.unwrap_or(end).strip_start()],
                    span,
                );
                let no = it.else_expr.as_ref().map(|it| {
                    self.template(&it.template, [it.strip.strip_end(), end.strip_start()], span)
                });
                Expr::form(
                    span,
                    Form::If,
                    vec![condition, yes, no.unwrap_or_else(|| Expr::literal(span, ""))],
                )
            }
            Directive::For(it) => {
                let (head, end) = (&it.for_expr, it.endfor_expr.strip);
                let collection = self.compile(&head.collection_expr);
                let names =
                    [head.key_var.as_ref().map_or("", |it| it.as_str()), head.value_var.as_str()];
                let body = self.with(names, |this| {
                    this.template(&head.template, [head.strip.strip_end(), end.strip_start()], span)
                });
                repeat(
                    Makes::Text,
                    over(&head.collection_expr),
                    collection,
                    [None, None],
                    body,
                    span,
                )
            }
        }
    }

    fn call(&mut self, call: &FuncCall, span: Span) -> Expr {
        let (name, spreads) = (call.name.name.as_str(), call.args.expand_final());
        let was_tried = self.is_tried;
        self.is_tried |= matches!(name, "try" | "can");
        let mut arguments = self.all(call.args.iter());
        self.is_tried = was_tried;
        let form = match (name, arguments.len()) {
            _ if call.name.is_namespaced() => {
                return self.fail(Diagnostic::error(span, "a function's name has no namespace"));
            }
            ("try", 1..) if !spreads => Form::Try,
            ("can", 1) if !spreads => Form::Can,
            ("issensitive", 1) => Form::IsSecret,
            ("sensitive", 1) => return arguments.remove(0).under(Builtin::Secret),
            ("nonsensitive", 1) => return arguments.remove(0).under(Builtin::Unsecret),
            ("templatefile", 2) => {
                return self.template_file(arguments.remove(0), arguments.remove(0), span);
            }
            _ if FORMS.contains(&name) => {
                return self
                    .fail(Diagnostic::error(span, format!("the arguments do not fit `{name}`")));
            }
            _ => match self.function(name, span) {
                Some(function) => {
                    if function.schema().file_argument.is_some() && !arguments.is_empty() {
                        let path = self.loader.in_folder(arguments.remove(0));
                        arguments.insert(0, path);
                    }
                    Form::Call { function, spreads }
                }
                None => return Expr::failed(span),
            },
        };
        Expr::form(span, form, arguments)
    }

    fn fail(&mut self, error: Diagnostic) -> Expr {
        self.loader.report(error);
        Expr::failed(self.span)
    }

    fn function(&mut self, name: &str, span: Span) -> Option<Arc<dyn Function>> {
        if let Some(known) = self.loader.functions.get(name) {
            return Some(Arc::clone(known));
        }
        let (token, package) = (format!("std:index:{name}"), self.loader.packages.of("std").ok());
        if let Some(found) =
            package.and_then(|it| it.function(&token).ok()).filter(|it| it.schema().token == token)
        {
            return Some(Arc::clone(self.loader.functions.entry(name.to_owned()).or_insert(found)));
        }
        let tokens = package.map(|it| it.function_tokens()).unwrap_or_default();
        let hint = match IMPURE.contains(&name) {
            true => Some(
                "it would give another value in each plan; use a `random` resource, or config"
                    .to_owned(),
            ),
            false => self
                .loader
                .suggest(name, tokens.iter().filter_map(|it| it.rsplit(':').next()).chain(FORMS)),
        };
        self.fail(Diagnostic {
            hint,
            ..Diagnostic::error(span, format!("there is no function `{name}`"))
        });
        None
    }

    /// The file is compiled in the call's place, so its path must be known by now.
    fn template_file(&mut self, path: Expr, variables: Expr, span: Span) -> Expr {
        let path = self.loader.in_folder(path);
        let known = self.loader.constant_of(&path);
        let stack = &self.loader.stack;
        let read = || {
            let Value::String(name) = &known else {
                return Err("its path must be known before planning, and not secret".to_owned());
            };
            if self.variables.is_some() {
                return Err("a template cannot use another".to_owned());
            }
            stack.note_file_read(FileUse::Text, span, &known);
            let bytes =
                stack.files.read(&stack.folder.join(name)).map_err(|error| error.to_string())?;
            let text = files::decode(&bytes).ok_or_else(|| format!("`{name}` is not text"))?;
            hcl::template(&text).map_err(|error| format!("in `{name}`, {error}"))
        };
        let template = match read() {
            Ok(template) => template,
            Err(cause) => {
                return self.fail(Diagnostic::error(span, format!("`templatefile`: {cause}")));
            }
        };
        let mut inner = Compiler {
            locals: vec![String::new()],
            variables: Some(0),
            ..Compiler::new(self.loader, span, false)
        };
        Expr::form(span, Form::With, vec![inner.unwrapped(&template, span), variables])
    }
}

/// A `~` takes the space beside it as far as the end of that line.
fn stripped(mut text: &str, start: bool, end: bool) -> &str {
    if start {
        let line = text.split_inclusive('\n').next().unwrap_or_default();
        text = text.get(line.len() - line.trim_start().len()..).unwrap_or_default();
    }
    if end {
        let line = text.split_inclusive('\n').next_back().unwrap_or_default();
        text = text.get(..text.len() - (line.len() - line.trim_end().len())).unwrap_or_default();
    }
    text
}

fn over(collection: &Expression) -> Over {
    let is_set =
        collection.as_func_call().is_some_and(|it| MAKING_SETS.contains(&it.name.name.as_str()));
    if is_set { Over::Set } else { Over::Collection }
}

fn repeat(
    makes: Makes,
    over: Over,
    collection: Expr,
    [condition, key]: [Option<Expr>; 2],
    value: Expr,
    span: Span,
) -> Expr {
    let condition = condition.unwrap_or_else(|| Expr::literal(span, true));
    let key = key.unwrap_or_else(|| Expr::literal(span, Value::Null));
    Expr::form(span, Form::For { makes, over }, vec![collection, condition, key, value])
}

pub(super) fn access(base: Expr, keys: Vec<Expr>, span: Span) -> Expr {
    if keys.is_empty() {
        base
    } else {
        Expr::form(span, Form::Access, [base].into_iter().chain(keys).collect())
    }
}

pub(super) fn key_of(segment: &Segment, span: Span) -> Expr {
    match segment {
        Segment::Key(key) => Expr::literal(span, key.as_str()),
        Segment::Index(index) => Expr::literal(span, *index as i64),
        Segment::Any => Expr::literal(span, "*"),
    }
}

fn segment_of(key: &Value) -> Option<Segment> {
    match key {
        Value::String(key) => Some(Segment::Key(key.clone())),
        Value::Number(number) => Some(
            number
                .as_i64()
                .and_then(|it| usize::try_from(it).ok())
                .map_or_else(|| Segment::Key(number.to_string()), Segment::Index),
        ),
        _ => None,
    }
}
