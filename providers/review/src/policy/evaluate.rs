//! Holds a condition against a request, in Kleene's logic.

use std::borrow::Cow;

use cairn_engine::value::Value;

use super::alias::{self, Route};
use super::condition::{Condition, Operand};
use super::expression::Expr;
use super::field::{Field, Kind};
use super::functions::{self, Failed};
use super::operator::Operator;
use super::step::Step;
use super::target::{Target, without_spaces};
use super::truth::Truth;
use crate::body::{flattened, is_unknown, member, text};

/// How many tests one rule may make of one request. Counts inside counts multiply.
const MOST_TESTS: usize = 1_000_000;

/// How many fields a message names, and how long a value in it may be.
const MOST_CAUSES: usize = 4;
const LONGEST_SHOWN: usize = 60;

/// The item that a `count` is at.
enum Current<'a> {
    Field(&'a Field, Value),
    Named(&'a str, Value),
}

/// What a field selects. With no `[*]` in it, that is one value.
#[derive(Default)]
struct Selection {
    values: Vec<Value>,
    /// A list on the way is unknown, so there may be any number more.
    is_open: bool,
}

pub(super) struct Evaluator<'a> {
    target: &'a Target<'a>,
    /// The innermost is last.
    current: Vec<Current<'a>>,
    tests: usize,
    /// The last function that was not known.
    unsupported: Option<String>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(target: &'a Target<'a>) -> Self {
        Self { target, current: Vec::new(), tests: 0, unsupported: None }
    }

    pub(super) fn truth(&mut self, condition: &'a Condition) -> Truth {
        self.tests += 1;
        match condition {
            _ if self.tests > MOST_TESTS => Truth::Unknown,
            Condition::All(all) => Truth::all(all.iter().map(|it| self.truth(it))),
            Condition::Any(all) => Truth::any(all.iter().map(|it| self.truth(it))),
            Condition::Not(inner) => !self.truth(inner),
            Condition::Indexed => self.target.is_indexed().into(),
            Condition::Unsupported(_) => Truth::Unknown,
            Condition::Test(test) => self.test(&test.0, test.1, &test.2).unwrap_or(Truth::Failed),
        }
    }

    fn test(
        &mut self,
        operand: &'a Operand,
        operator: Operator,
        expected: &'a Expr,
    ) -> Result<Truth, Failed> {
        let expected = self.value(expected)?;
        let of_field = |this: &Self, field: &Field| {
            let Selection { values, is_open } = this.select(field);
            let is_location = field.written.eq_ignore_ascii_case("location");
            let expected = if is_location {
                Cow::Owned(without_spaces(&expected))
            } else {
                Cow::Borrowed(&*expected)
            };
            Truth::all(
                values
                    .iter()
                    .map(|it| operator.apply(it, &expected))
                    .chain(is_open.then_some(Truth::Unknown)),
            )
        };
        let (items, is_open, condition): (Vec<_>, _, _) = match operand {
            Operand::Field(field) => return Ok(of_field(self, field)),
            Operand::NamedField(name) => {
                return Ok(self
                    .field_named(name)?
                    .map_or(Truth::Unknown, |it| of_field(self, &it)));
            }
            Operand::Value(value) => return Ok(operator.apply(&*self.value(value)?, &expected)),
            Operand::FieldCount(field, condition) => {
                let Selection { values, is_open } = self.select(field);
                let items = values.into_iter().filter(|it| *it != Value::Null);
                (items.map(|it| Current::Field(field, it)).collect(), is_open, condition)
            }
            Operand::ValueCount(list, name, condition) => {
                let list = self.value(list)?;
                let items = list.as_list().unwrap_or_default().iter();
                (
                    items.map(|it| Current::Named(name, it.clone())).collect(),
                    is_unknown(&list),
                    condition,
                )
            }
        };
        let (mut least, mut most, mut has_failed) =
            (0, if is_open { i64::from(i32::MAX) } else { 0 }, false);
        for item in items {
            self.current.push(item);
            let truth = self.truth(condition);
            self.current.pop();
            has_failed |= truth == Truth::Failed;
            (least, most) = (
                least + i64::from(truth == Truth::True),
                most + i64::from(matches!(truth, Truth::True | Truth::Unknown)),
            );
        }
        if has_failed {
            return if least == most { Err(Failed) } else { Ok(Truth::Unknown) };
        }
        // The answer can change only around a number that the count is compared with.
        let numbers = expected
            .as_list()
            .unwrap_or(std::slice::from_ref(&*expected))
            .iter()
            .filter_map(|it| text(it).parse::<i64>().ok());
        let counts = numbers
            .flat_map(|it| [it.saturating_sub(1), it, it.saturating_add(1)])
            .filter(|it| (least..=most).contains(it));
        let truths =
            counts.chain([least, most]).map(|count| operator.apply(&count.into(), &expected));
        Ok(truths
            .reduce(|one, other| if one == other { one } else { Truth::Unknown })
            .unwrap_or(Truth::Unknown))
    }

    fn field_named(&mut self, name: &'a Expr) -> Result<Option<Field>, Failed> {
        let name = self.value(name)?;
        if is_unknown(&name) {
            Ok(None)
        } else {
            Ok(Some(Field::parse(name.as_str().ok_or(Failed)?)))
        }
    }

    fn value(&mut self, expr: &'a Expr) -> Result<Cow<'a, Value>, Failed> {
        let (name, arguments) = match expr {
            Expr::Constant(value) => return Ok(Cow::Borrowed(value)),
            Expr::Field(field) => return Ok(Cow::Owned(self.field_value(field))),
            Expr::Call(name, arguments) => (name.as_str(), &arguments[..]),
        };
        Ok(Cow::Owned(match (name, arguments) {
            ("if", [condition, then, otherwise]) => match &*self.value(condition)? {
                Value::Bool(holds) => return self.value(if *holds { then } else { otherwise }),
                other if is_unknown(other) => Value::UNKNOWN,
                _ => return Err(Failed),
            },
            ("field", [name]) => {
                self.field_named(name)?.map_or(Value::UNKNOWN, |it| self.field_value(&it))
            }
            _ => {
                let values: Vec<_> =
                    arguments.iter().map(|it| self.value(it).map(Cow::into_owned)).collect();
                let has_failed = values.iter().any(Result::is_err);
                let values: Vec<_> =
                    values.into_iter().map(|it| it.unwrap_or(Value::UNKNOWN)).collect();
                match (name, functions::call(name, &values)) {
                    // Whether Azure goes on past the argument that decides is not documented.
                    ("and" | "or", Some(result))
                        if has_failed
                            && values
                                .iter()
                                .filter(|it| it.as_bool() != Some(name == "and"))
                                .count()
                                > 1 =>
                    {
                        result?
                    }
                    _ if has_failed => return Err(Failed),
                    (_, Some(result)) => result?,
                    ("current", None) => self.current(values.first()).ok_or(Failed)?,
                    (_, None) => self.target.context(name).unwrap_or_else(|| {
                        self.unsupported = Some(name.to_owned());
                        Value::UNKNOWN
                    }),
                }
            }
        }))
    }

    /// What `field()` gives: a list for a field with `[*]`, and empty text for an absent one.
    fn field_value(&self, field: &Field) -> Value {
        let Selection { values, is_open } = self.select(field);
        let mut present = values.into_iter().filter(|it| *it != Value::Null);
        match field.is_list() {
            // An unknown may turn out absent, and so not be in the list.
            _ if is_open || present.clone().any(|it| matches!(it, Value::Unknown(_))) => {
                Value::UNKNOWN
            }
            true => Value::List(present.collect()),
            false => present.next().unwrap_or_else(|| "".into()),
        }
    }

    fn current(&self, name: Option<&Value>) -> Option<Value> {
        let name = name.map(text);
        let is_it = |it: &&Current<'_>| match (it, &name) {
            (_, None) => true,
            (Current::Named(own, _), Some(name)) => own.eq_ignore_ascii_case(name),
            (Current::Field(..), Some(_)) => false,
        };
        if let Some(Current::Field(_, value) | Current::Named(_, value)) =
            self.current.iter().rev().find(is_it)
        {
            return Some(value.clone());
        }
        let field = Field::parse(&name?);
        let (_, bound) = self.bound(&field)?;
        Some(match self.field_value(&field) {
            Value::List(items) if !field.steps.get(bound..)?.contains(&Step::Each) => {
                items.into_iter().next().unwrap_or_else(|| "".into())
            }
            other => other,
        })
    }

    /// The current item that a field is in, and how many of its steps lead there.
    fn bound(&self, field: &Field) -> Option<(&Value, usize)> {
        self.current.iter().rev().find_map(|current| match current {
            Current::Field(counted, item)
                if counted.kind == field.kind && field.steps.starts_with(&counted.steps) =>
            {
                Some((item, counted.steps.len()))
            }
            _ => None,
        })
    }

    fn select(&self, field: &Field) -> Selection {
        let (target, mut found) = (self.target, Selection::default());
        let one = |value| Selection { values: vec![value], is_open: false };
        let nothing = || Selection {
            values: if field.is_list() { Vec::new() } else { vec![Value::Null] },
            is_open: false,
        };
        let unknown = || Selection { values: Vec::new(), is_open: true };
        let kind = match &field.kind {
            Kind::Name => return one(cairn_engine::id::name(&target.id).into()),
            Kind::FullName => return one(target.full_name()),
            Kind::Type => return one(target.spelled_kind.into()),
            Kind::Id => return one(target.id()),
            Kind::Top if field.written.eq_ignore_ascii_case("location") => {
                return one(without_spaces(member(&target.body, "location")));
            }
            Kind::Top => {
                match self.bound(field) {
                    Some((item, steps)) => {
                        walk(item, field.steps.get(steps..).unwrap_or_default(), member, &mut found)
                    }
                    None => walk(&target.body, &field.steps, member, &mut found),
                }
                return found;
            }
            Kind::Alias(kind) => kind,
        };
        if !kind.contains('/') && target.kind.starts_with(kind.as_str()) {
            match alias::shared(&field.steps, &target.kind) {
                Some(Some(path)) => walk(&target.body, &path, flattened, &mut found),
                Some(None) => return nothing(),
                None => return unknown(),
            }
            return found;
        } else if *kind != target.kind {
            return nothing();
        }
        let route = field.route(kind);
        let path = if let Route::Known(path) = route { path } else { &field.steps };
        match self.bound(field) {
            Some((item, steps)) => {
                let lists = field.steps.iter().take(steps).filter(|it| **it == Step::Each).count();
                let rest =
                    path.splitn(lists + 1, |it| *it == Step::Each).last().unwrap_or_default();
                walk(item, rest, flattened, &mut found);
            }
            None => {
                // A first `type`, `kind` or `sku` is the one under `properties`, if there is one.
                let properties = member(&target.body, "properties");
                let is_inner = matches!(path.first(), Some(Step::Member(name)) if *member(properties, name) != Value::Null);
                walk(if is_inner { properties } else { &target.body }, path, flattened, &mut found);
            }
        }
        let is_absent = found.values.iter().all(|it| *it == Value::Null);
        if is_absent && matches!(route, Route::Guessed) { unknown() } else { found }
    }

    /// What made a condition come out as it did, for a message.
    pub(super) fn causes(&mut self, condition: &'a Condition) -> Vec<String> {
        let mut causes = Vec::new();
        self.explain(condition, &mut causes);
        causes.extend(
            self.unsupported.take().map(|name| format!("cairn cannot evaluate `{name}()`")),
        );
        let mut seen = std::collections::HashSet::new();
        causes.retain(|it| seen.insert(it.clone()));
        if causes.len() > 1 {
            causes.retain(|it| !it.starts_with("`type`"));
        }
        causes.truncate(MOST_CAUSES);
        causes
    }

    fn explain(&mut self, condition: &'a Condition, causes: &mut Vec<String>) {
        let truth = self.truth(condition);
        match condition {
            Condition::All(all) | Condition::Any(all) => {
                // The last is usually the point of a rule, and the first only narrow it.
                for part in all.iter().rev() {
                    if self.truth(part) == truth {
                        self.explain(part, causes);
                    }
                }
            }
            Condition::Not(inner) => self.explain(inner, causes),
            Condition::Indexed => {}
            Condition::Unsupported(reason) => causes.push(reason.clone()),
            Condition::Test(_) => {
                let mut fields = Vec::new();
                condition.fields(&mut fields);
                causes.extend(fields.into_iter().flatten().map(|it| self.describe(it)));
            }
        }
    }

    fn describe(&self, field: &Field) -> String {
        let Selection { values, is_open } = self.select(field);
        let state = match &values[..] {
            _ if is_open
                && matches!(&field.kind, Kind::Alias(kind) if matches!(field.route(kind), Route::Guessed)) =>
            {
                " is an alias that cairn does not know".to_owned()
            }
            _ if is_open || values.iter().any(is_unknown) => " is unknown or secret".to_owned(),
            _ if field.is_list() => String::new(),
            [Value::Null] => " is not set".to_owned(),
            [value] if (1..=LONGEST_SHOWN).contains(&text(value).len()) => {
                format!(" is `{}`", text(value))
            }
            _ => String::new(),
        };
        format!("`{}`{state}", field.short())
    }
}

fn walk(
    value: &Value,
    steps: &[Step],
    get: for<'v> fn(&'v Value, &str) -> &'v Value,
    found: &mut Selection,
) {
    match steps.split_first() {
        None => found.values.push(value.clone()),
        Some((Step::Member(name), rest)) => walk(get(value, name), rest, get, found),
        Some((Step::Each, _)) if value.is_opaque() => found.is_open = true,
        Some((Step::Each, rest)) => {
            value.as_list().unwrap_or_default().iter().for_each(|item| walk(item, rest, get, found))
        }
    }
}
