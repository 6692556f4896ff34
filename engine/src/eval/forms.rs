//! The operations that decide which of their operands are evaluated.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use hcl_edit::expr::BinaryOperator;

use super::operands::{flag, is_undecided, mismatch, opened, text, undecided};
use super::{Evaluator, Fault, access, calls, fault, fault_with_hint, operators, secret_if};
use crate::diagnostic::{Diagnostic, closest};
use crate::path::Segment;
use crate::schema::Shape;
use crate::stack::{
    Expr, ExprKind, Form, Input, Makes, Over, Reference, size_in_memory, within_limit,
};
use crate::value::scalar::text_of;
use crate::value::{Map, ResourceValue, Symbol, Value};
use crate::{check, limits};

impl Evaluator<'_> {
    pub(super) fn form(
        &mut self,
        form: &Form,
        operands: &[Expr],
        whole: &Expr,
    ) -> Result<Value, Fault> {
        Ok(match (form, operands) {
            (Form::Local(depth), _) => self.local(*depth).clone(),
            (Form::If, [condition, yes, no]) => self.choose(condition, [yes, no])?,
            (Form::Unary(operator), [operand]) => {
                operators::unary(*operator, self.operand(operand))?
            }
            (Form::Binary(operator), [left, right]) => self.binary(*operator, left, right)?,
            (Form::Access, [base, keys @ ..]) => self.access(base, keys)?,
            (Form::For { makes, over }, [collection, condition, key, value]) => {
                self.repeat(*makes, *over, collection, [condition, key, value])?
            }
            (Form::Template, _) => template(self.operands(operands))?,
            (Form::Object, _) => object(self.operands(operands))?,
            (Form::Call { function, spreads }, _) => {
                calls::call(&**function, self.operands(operands), *spreads, whole.span, self.stack)?
            }
            (Form::Try, _) => self.first_sound(operands)?,
            (Form::Can, [operand]) => match self.telling_attempt(operand)? {
                (Ok(value), _) if value.is_opaque() => undecided("can", &[value]),
                (Ok(value), _) => secret_if(matches!(value, Value::Secret(_)), true.into()),
                (Err(_), tells) => secret_if(tells, false.into()),
            },
            (Form::IsSecret, [operand]) => match self.operand(operand) {
                unknown @ Value::Unknown(_) => undecided("issensitive", &[unknown]),
                value => matches!(value, Value::Secret(_) | Value::Sealed(_)).into(),
            },
            (Form::With, [body, local]) => {
                let local = self.operand(local);
                self.with(&[local], |this| this.value(body))
            }
            (Form::InFolder(folder), [path]) => self.value(path).map_leaves(&|leaf| match leaf {
                Value::String(path) => folder.join(path).to_string_lossy().into_owned().into(),
                other => other.clone(),
            }),
            (Form::Input(input), [given, default @ ..]) => {
                self.input(input, given, default.first())?
            }
            (Form::Inputs(names), [given]) => inputs(self.value(given), names)?,
            (Form::Instance(node), [outputs]) => {
                let outputs = self.value(outputs);
                let (id, outputs) =
                    (outputs.clone().settled(), outputs.as_object().cloned().unwrap_or_default());
                Value::Resource(Arc::new(ResourceValue {
                    node: *node,
                    id,
                    outputs,
                    rest: Value::Null,
                }))
            }
            (Form::StandIn, [Expr { kind: ExprKind::Reference(source), .. }, part])
                if part.as_str() == Some("key")
                    && let Some(earlier) =
                        self.stack.expansion.earlier.get().and_then(|it| it.get(&source.node)) =>
            {
                Value::Unknown(Symbol::derive("stand-in", [earlier, &self.operand(part)]))
            }
            _ => Value::Unknown(Symbol::derive("stand-in", &self.operands(operands))),
        })
    }

    fn local(&self, depth: usize) -> &Value {
        self.locals.iter().rev().nth(depth).unwrap_or(&Value::UNKNOWN)
    }

    fn with<T>(&mut self, locals: &[Value], evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.len();
        self.locals.extend_from_slice(locals);
        let result = evaluate(self);
        self.locals.truncate(outer);
        result
    }

    /// A value that is used up at once, and so is not charged to the budget.
    fn operand(&mut self, expr: &Expr) -> Value {
        let found = match &expr.kind {
            ExprKind::Reference(reference) if !self.stack.faulty_paths.contains(&expr.span) => {
                access::follow(reference, self.stack, self.values).ok()
            }
            ExprKind::Form(form) if let (Form::Local(depth), _) = &**form => {
                Some((Cow::Borrowed(self.local(*depth)), false))
            }
            _ => None,
        };
        let found = found.map(|(value, secret)| secret_if(secret, value.into_owned()));
        self.has_read_secret =
            self.has_read_secret.map(|it| it || found.as_ref().is_some_and(Value::has_secret));
        found.unwrap_or_else(|| self.value(expr))
    }

    fn operands(&mut self, exprs: &[Expr]) -> Vec<Value> {
        exprs.iter().map(|expr| self.operand(expr)).collect()
    }

    /// A value, or its first error. Passing a limit is no error that can be caught.
    fn attempt(&mut self, expr: &Expr) -> Result<Result<Value, Diagnostic>, Fault> {
        let before = std::mem::take(self.diagnostics);
        let value = self.operand(expr);
        let error = std::mem::replace(self.diagnostics, before).into_iter().next();
        self.stack.budget.check()?;
        Ok(error.map_or(Ok(value), Err))
    }

    /// An attempt, with whether it has read a secret, which its failure would tell something of.
    fn telling_attempt(&mut self, expr: &Expr) -> Result<(Result<Value, Diagnostic>, bool), Fault> {
        let outer = self.has_read_secret.replace(false);
        let outcome = self.attempt(expr);
        let tells = self.has_read_secret == Some(true);
        self.has_read_secret = outer.map(|it| it || tells);
        Ok((outcome?, tells))
    }

    /// The value of what may never be wanted, for the symbol and the secrecy of an unknown.
    fn speculate(&mut self, expr: &Expr) -> Result<Value, Fault> {
        Ok(self.attempt(expr)?.unwrap_or_default())
    }

    fn first_sound(&mut self, alternatives: &[Expr]) -> Result<Value, Fault> {
        let (mut last, mut is_secret) = (fault("`try` needs an argument"), false);
        for (at, alternative) in alternatives.iter().enumerate() {
            let (outcome, tells) = self.telling_attempt(alternative)?;
            match outcome {
                Ok(value) if value.is_opaque() => {
                    let others = alternatives.iter().skip(at + 1).map(|it| self.speculate(it));
                    return Ok(undecided(
                        "try",
                        &[Ok(value)].into_iter().chain(others).collect::<Result<Vec<_>, _>>()?,
                    ));
                }
                Ok(value) => return Ok(secret_if(is_secret, value)),
                Err(error) => (*last, is_secret) = (error, is_secret || tells),
            }
        }
        Err(last)
    }

    fn choose(&mut self, condition: &Expr, [yes, no]: [&Expr; 2]) -> Result<Value, Fault> {
        let decider = self.operand(condition);
        if decider.is_opaque() {
            return Ok(undecided("if", &[decider, self.speculate(yes)?, self.speculate(no)?]));
        }
        let is_true = flag(&decider, "a condition")
            .map_err(|it| Box::new(Diagnostic { span: Some(condition.span), ..*it }))?;
        let (chosen, other) = if is_true { (yes, no) } else { (no, yes) };
        // Both branches have one type, and a string is what a number or a boolean can become.
        let value = match self.operand(chosen) {
            value @ (Value::Bool(_) | Value::Number(_)) if other.as_str().is_some() => {
                text(&value, "")?.into()
            }
            value => value,
        };
        Ok(secret_if(decider.has_secret(), value))
    }

    fn binary(
        &mut self,
        operator: BinaryOperator,
        left: &Expr,
        right: &Expr,
    ) -> Result<Value, Fault> {
        let left = self.operand(left);
        let decisive = match operator {
            BinaryOperator::And => false,
            BinaryOperator::Or => true,
            _ => return operators::binary(operator, [left, self.operand(right)]),
        };
        let right = match flag(&left, "") {
            Ok(known) if known == decisive => {
                return Ok(secret_if(left.has_secret(), known.into()));
            }
            _ if left.is_opaque() => self.speculate(right)?,
            _ => self.operand(right),
        };
        operators::binary(operator, [left, right])
    }

    /// A large collection is looked into where it lies, with no copy.
    fn access(&mut self, base: &Expr, keys: &[Expr]) -> Result<Value, Fault> {
        let keys = self.operands(keys);
        if keys.iter().any(is_undecided) {
            return Ok(undecided("index", &[vec![self.operand(base)], keys].concat()));
        }
        let segment =
            |key: &Value| match key.as_number().and_then(|it| usize::try_from(it.as_i64()?).ok()) {
                Some(index) => Ok(Segment::Index(index)),
                None => text(key, "a key").map(Segment::Key),
            };
        let further = keys.iter().map(segment).collect::<Result<Vec<_>, _>>()?;
        let from = |node, path: &[Segment]| Reference {
            node,
            path: [path, &further].concat().into(),
            lenient: false,
            strict: true,
        };
        let (stack, values) = (self.stack, self.values);
        let found = match &base.kind {
            ExprKind::Reference(it) if !stack.faulty_paths.contains(&base.span) => {
                access::follow(&from(it.node, &it.path), stack, values)
            }
            ExprKind::Form(form) if let (Form::Local(depth), _) = &**form => {
                access::descend(Cow::Borrowed(self.local(*depth)), &from(usize::MAX, &[]), stack)
            }
            _ => access::descend(Cow::Owned(self.value(base)), &from(usize::MAX, &[]), stack),
        };
        let is_secret_key = keys.iter().any(Value::has_secret);
        let (value, secret) = found.map_err(|error| {
            if is_secret_key { fault("there is nothing at this secret key") } else { error }
        })?;
        Ok(secret_if(secret || is_secret_key, value.into_owned()))
    }

    fn repeat(
        &mut self,
        makes: Makes,
        over: Over,
        collection: &Expr,
        body: [&Expr; 3],
    ) -> Result<Value, Fault> {
        let whole = self.operand(collection);
        let (source, mut secret) = opened(whole.clone());
        let numbered = |(at, item): (usize, Value)| {
            [if over == Over::Set { item.clone() } else { (at as i64).into() }, item]
        };
        let members: Vec<_> = match (source, over) {
            (Value::List(items), _) => items.into_iter().enumerate().map(numbered).collect(),
            (Value::Unknown(_) | Value::Sealed(_), _) => {
                let any =
                    ["key", "member"].map(|part| undecided(part, std::slice::from_ref(&whole)));
                let parts = self.with(&any, |this| body.map(|it| this.speculate(it)));
                return Ok(undecided(
                    "for",
                    &[Ok(whole)].into_iter().chain(parts).collect::<Result<Vec<_>, _>>()?,
                ));
            }
            (Value::Null, Over::Anything) => Vec::new(),
            (_, Over::Anything) => vec![[0.into(), whole]],
            (Value::Object(members), _) => {
                members.into_iter().map(|(key, it)| [key.into(), it]).collect()
            }
            (other, _) => {
                return Err(mismatch("what a `for` goes over", "a list or an object", &other));
            }
        };
        let [condition, key, value] = body;
        let (mut made, mut open, mut size, reported) =
            (Vec::new(), Vec::new(), 0_usize, self.diagnostics.len());
        let is_from_secret = secret;
        for member in members {
            self.iterations += 1;
            if self.iterations > limits::ITERATIONS {
                let error = fault(format!(
                    "this takes more than the limit of {} turns of `for`",
                    limits::ITERATIONS
                ));
                return Err(self.stack.budget.refuse(collection.span, error));
            }
            let turn = self.with(&member.map(|it| secret_if(is_from_secret, it)), |this| {
                let decider = this.operand(condition);
                secret |= decider.has_secret();
                if decider.is_opaque() {
                    open.extend([decider, this.speculate(key)?, this.speculate(value)?]);
                    return Ok(None);
                }
                Ok::<_, Fault>(
                    flag(&decider, "the `if` of a `for`")?
                        .then(|| (this.operand(key), this.operand(value))),
                )
            })?;
            if self.diagnostics.len() > reported {
                return Ok(Value::UNKNOWN);
            }
            if let Some((key, value)) = turn {
                size = size
                    .saturating_add(size_in_memory(&key))
                    .saturating_add(size_in_memory(&value));
                within_limit(size)
                    .map_err(|error| self.stack.budget.refuse(collection.span, error))?;
                secret |= key.has_secret();
                made.push((key, value));
            }
        }
        if !open.is_empty() || made.iter().any(|(key, _)| is_undecided(key)) {
            open.extend(made.into_iter().flat_map(|(key, value)| [key, value]));
            return Ok(secret_if(secret, undecided("for", &open)));
        }
        collect(makes, made).map(|result| secret_if(secret, result))
    }

    fn input(
        &mut self,
        Input { name, shape }: &Input,
        given: &Expr,
        default: Option<&Expr>,
    ) -> Result<Value, Fault> {
        let value = match (self.value(given), default) {
            (value, _) if *value.exposed() != Value::Null => value,
            (_, Some(default)) => self.value(default),
            (_, None) => {
                return Err(fault_with_hint(
                    format!("the input `{name}` is required"),
                    "give it a value under `properties`, or a `default` in the component",
                ));
            }
        };
        // Fitting would turn a resource into its ID.
        let takes_any =
            *shape == Shape::Any || (*shape.element() == Shape::Any && value.as_list().is_some());
        if takes_any || *value.exposed() == Value::Null {
            return Ok(value);
        }
        check::fit(value, shape, name).map_err(|problem| {
            Box::new(Diagnostic {
                hint: problem.hint,
                ..Diagnostic::error(None, format!("the input {}", problem.message))
            })
        })
    }
}

fn collect(makes: Makes, made: Vec<(Value, Value)>) -> Result<Value, Fault> {
    if let Makes::List | Makes::Text = makes {
        let values = made.into_iter().map(|(_, value)| value).collect();
        return if makes == Makes::Text { template(values) } else { Ok(Value::List(values)) };
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (key, value) in made {
        let group = groups.entry(text(&key, "a key")?).or_default();
        if makes == Makes::Object && !group.is_empty() {
            let name = text_of(&key).map_or("one key".to_owned(), |key| format!("the key `{key}`"));
            return Err(fault_with_hint(
                format!("two items of this `for` have {name}"),
                "put `...` after the value to gather them in a list",
            ));
        }
        group.push(value);
    }
    let member = |mut group: Vec<Value>| {
        if makes == Makes::Groups { group.into() } else { group.pop().unwrap_or_default() }
    };
    Ok(groups.into_iter().map(|(key, group)| (key, member(group))).collect::<Map>().into())
}

fn template(pieces: Vec<Value>) -> Result<Value, Fault> {
    if pieces.iter().any(is_undecided) {
        return Ok(undecided("text", &[pieces.into()]));
    }
    let mut whole = String::new();
    for piece in &pieces {
        whole += &text(piece, "what is put into a string")?;
        within_limit(whole.len())?;
    }
    Ok(secret_if(pieces.iter().any(Value::has_secret), whole.into()))
}

fn object(parts: Vec<Value>) -> Result<Value, Fault> {
    let keys = || parts.iter().step_by(2);
    if keys().any(is_undecided) {
        return Ok(undecided("object", &parts));
    }
    let members =
        parts.as_chunks().0.iter().map(|[key, value]| Ok((text(key, "a key")?, value.clone())));
    Ok(secret_if(keys().any(Value::has_secret), members.collect::<Result<Map, Fault>>()?.into()))
}

/// `given`, with a member for each input.
fn inputs(given: Value, names: &[String]) -> Result<Value, Fault> {
    let (members, secret) = match opened(given.clone()) {
        (Value::Object(members), secret) => (members, secret),
        _ if given.is_opaque() => return Ok(given),
        _ => return Err(mismatch("`properties`", "an object", &given)),
    };
    match members.keys().find(|key| !names.contains(key)) {
        Some(_) if secret => Err(fault("this secret has a key that is no input of the component")),
        Some(key) => {
            let hint = closest(key, names.iter().map(String::as_str))
                .map(|it| format!("did you mean `{it}`?"));
            Err(Box::new(Diagnostic {
                hint,
                ..Diagnostic::error(None, format!("the component has no input `{key}`"))
            }))
        }
        None => Ok(secret_if(
            secret,
            names.iter().map(|name| (name.clone(), members[name].clone())).collect::<Map>().into(),
        )),
    }
}
