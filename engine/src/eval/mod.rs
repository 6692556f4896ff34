//! Evaluation of expressions: pure, given the values of the nodes that they name.

mod absent_keys;
mod access;
mod builtins;
mod calls;
mod culprit;
mod files;
mod forms;
mod operands;
mod operators;

pub(crate) use self::culprit::culprits;
use crate::diagnostic::Diagnostic;
use crate::stack::{Builtin, Expr, ExprKind, Stack, within_limit};
use crate::value::scalar::{kind_of, text_of};
use crate::value::{Map, Symbol, Value};

/// Evaluates `expr`. `values` has a place for each node; a resource or a provider holds a
/// [`Value::Resource`], and a call its whole result. What fails is reported and is unknown.
pub(crate) fn evaluate(
    expr: &Expr,
    stack: &Stack,
    values: &[Value],
    diagnostics: &mut Vec<Diagnostic>,
) -> Value {
    Evaluator {
        stack,
        values,
        diagnostics,
        depth: 0,
        locals: Vec::new(),
        iterations: 0,
        has_read_secret: None,
        texts_lost: 0,
    }
    .value(expr)
}

/// Why an operation failed. With no span of its own, it is placed at the expression.
type Fault = Box<Diagnostic>;

fn fault(message: impl Into<String>) -> Fault {
    Box::new(Diagnostic::error(None, message))
}

fn mismatch(builtin: Builtin, wanted: &str, given: &Value) -> Fault {
    fault(format!("`{}` needs {wanted}, but was given {}", builtin.name(), kind_of(given)))
}

fn fault_with_hint(message: impl Into<String>, hint: impl Into<String>) -> Fault {
    Box::new(Diagnostic::error(None, message).hint(hint))
}

struct Evaluator<'a> {
    stack: &'a Stack,
    values: &'a [Value],
    diagnostics: &'a mut Vec<Diagnostic>,
    /// How many lists and objects are being built around the current expression.
    depth: usize,
    /// The variables of the `for`s around it, the innermost last.
    locals: Vec<Value>,
    iterations: usize,
    /// Inside a `try` or a `can`, whether a secret has been read.
    has_read_secret: Option<bool>,
    /// How many strings that reach no input have turned out to have no value.
    texts_lost: usize,
}

impl Evaluator<'_> {
    fn value(&mut self, expr: &Expr) -> Value {
        let texts_lost = self.texts_lost;
        self.try_value(expr).unwrap_or_else(|fault| {
            // What is made from such a string has no value either.
            if self.texts_lost > texts_lost {
                return Value::Null;
            }
            let diagnostic = Diagnostic { span: fault.span.or(Some(expr.span)), ..*fault };
            if self.diagnostics.last() != Some(&diagnostic) {
                self.diagnostics.push(diagnostic);
            }
            Value::UNKNOWN
        })
    }

    fn try_value(&mut self, expr: &Expr) -> Result<Value, Fault> {
        let budget = &self.stack.budget;
        match &expr.kind {
            ExprKind::Literal(value) => Ok(value.clone()),
            ExprKind::Reference(_) if self.stack.faulty_paths.contains(&expr.span) => {
                Ok(Value::UNKNOWN)
            }
            ExprKind::Reference(reference) => {
                budget.check()?;
                let (found, secret) = access::follow(reference, self.stack, self.values)?;
                budget.charge(expr, &found, self.depth)?;
                let is_unsent = |it: &Expr| self.stack.unsent_texts.contains(&it.span);
                if *found == Value::Null
                    && self.stack.nodes[reference.node].expressions().any(is_unsent)
                {
                    self.texts_lost += 1;
                }
                self.has_read_secret =
                    self.has_read_secret.map(|it| it || secret || found.has_secret());
                Ok(secret_if(secret, found.into_owned()))
            }
            ExprKind::Builtin(builtin, argument) => {
                let argument = self.value(argument);
                budget.check()?;
                if let Some(usage) = files::usage(*builtin) {
                    self.stack.note_file_read(usage, expr.span, &argument);
                }
                let result = builtins::apply(*builtin, argument, self.stack)?;
                budget.charge(expr, &result, self.depth)?;
                Ok(result)
            }
            ExprKind::Form(form) => {
                budget.check()?;
                let result = self.form(&form.0, &form.1, expr)?;
                budget.charge(expr, &result, self.depth)?;
                Ok(result)
            }
            ExprKind::Text(parts) => {
                let is_sent = !self.stack.unsent_texts.contains(&expr.span);
                let values: Vec<_> = parts.iter().map(|part| self.piece(part, is_sent)).collect();
                if values.iter().any(|it| *it.exposed() == Value::Null) {
                    self.texts_lost += 1;
                    return Ok(Value::Null);
                }
                let outline = outline_of(&values);
                let text = operate("text", values.into(), |values| {
                    let mut text = String::new();
                    values
                        .as_list()
                        .unwrap_or_default()
                        .iter()
                        .try_for_each(|v| embed(v, &mut text))?;
                    within_limit(text.len()).map(|()| text.into())
                })?;
                Ok(match (text, outline) {
                    (Value::Unknown(symbol), Some(outline)) if symbol != Symbol::OPAQUE => {
                        Value::Unknown(self.stack.outlines.symbol_of(&outline))
                    }
                    (text, _) => text,
                })
            }
            ExprKind::List(items) => Ok(self
                .nested(|this| Value::List(items.iter().map(|item| this.value(item)).collect()))),
            ExprKind::Object(members) => self.nested(|this| this.object(members)),
        }
    }

    fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let built = build(self);
        self.depth -= 1;
        built
    }

    /// A key that is secret or unknown makes the whole object so.
    fn object(&mut self, members: &[(Expr, Expr)]) -> Result<Value, Fault> {
        let mut object = Vec::with_capacity(members.len());
        let mut undecided = Vec::new();
        let mut secret = false;
        for (key_expr, member) in members {
            let (key, member) = (self.value(key_expr), self.value(member));
            let placed = |message: String| Box::new(Diagnostic::error(key_expr.span, message));
            secret |= key.has_secret();
            let name = match key {
                Value::String(name) => name,
                _ if key.has_opaque() => {
                    undecided.extend([key, member]);
                    continue;
                }
                _ => text_of(key.exposed()).map(String::from).ok_or_else(|| {
                    placed(format!("a key must be a string, but this is {}", kind_of(&key)))
                })?,
            };
            object.push((name, member));
        }
        let object =
            Map::from_distinct(object).map_err(|name| self.repeated_key(members, &name))?;
        if undecided.is_empty() {
            return Ok(secret_if(secret, object.into()));
        }
        undecided.push(object.into());
        operate("object", undecided.into(), Ok)
    }

    fn repeated_key(&mut self, members: &[(Expr, Expr)], name: &str) -> Fault {
        let keys = members.iter().map(|(key, _)| key);
        let mut repeats =
            keys.filter(|key| text_of(self.value(key).exposed()).as_deref() == Some(name));
        let span = repeats.nth(1).map(|key| key.span);
        Box::new(Diagnostic::error(span, "this key comes out the same as an earlier one"))
    }

    /// One part of a longer string. One that reaches no input may hold a list of scalars, as in
    /// Pulumi, or a null, which leaves the whole string with no value.
    fn piece(&mut self, part: &Expr, is_sent: bool) -> Value {
        let value = self.value(part);
        let is_scalar =
            |it: &Value| !matches!(it.exposed(), Value::Null | Value::List(_) | Value::Object(_));
        let hint = match value.exposed() {
            Value::Null => {
                "it has no value, or the cloud did not return one; give it one, or leave it out"
            }
            Value::List(items) if !is_sent && items.iter().all(is_scalar) => return value,
            Value::List(_) | Value::Object(_) => {
                "name one of its parts, or choose its form with `fn::join` or `fn::toJSON`"
            }
            _ => return value,
        };
        if !is_sent && *value.exposed() == Value::Null {
            let message = "this is null, so the string around it has no value";
            self.diagnostics.push(Diagnostic::warning(part.span, message).hint(hint));
            return value;
        }
        let message = format!("this is {}, inside a longer string", kind_of(&value));
        self.diagnostics.push(Diagnostic::error(part.span, message).hint(hint));
        Value::UNKNOWN
    }
}

/// The parts of a string as text with gaps, if some are unknown.
fn outline_of(parts: &[Value]) -> Option<String> {
    let part = |part: &Value| match part {
        Value::Unknown(symbol) => Some(symbol.gap()),
        Value::Resource(it) if let Value::Unknown(symbol) = it.id => Some(symbol.gap()),
        known => text_of(known).map(String::from),
    };
    parts.iter().any(Value::has_unknown).then(|| parts.iter().map(part).collect())?
}

fn secret_if(secret: bool, value: Value) -> Value {
    if secret { Value::secret(value) } else { value }
}

/// Applies an operation that needs the whole of its operand, and spreads what is unknown or secret.
fn operate(
    name: &str,
    operand: Value,
    operation: impl FnOnce(Value) -> Result<Value, Fault>,
) -> Result<Value, Fault> {
    let secret = operand.has_secret();
    if operand.has_unknown() {
        Ok(secret_if(secret, Value::Unknown(Symbol::derive(name, [&operand]))))
    } else if !secret {
        operation(operand)
    } else if operand.has_sealed() {
        Ok(Value::Sealed("".into()))
    } else {
        operation(operand.revealed()).map(Value::secret)
    }
}

/// Writes a value into a longer string, in the form that Pulumi gives it.
fn embed(value: &Value, text: &mut String) -> Result<(), Fault> {
    match value {
        Value::List(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.extend((index > 0).then_some(' '));
                embed(item, text)?;
            }
            text.push(']');
        }
        _ => text.push_str(&text_of(value).ok_or_else(|| {
            fault(format!("{} cannot be part of a longer string", kind_of(value)))
        })?),
    }
    Ok(())
}
