//! The operators of a condition, such as `notIn`.

use std::cmp::Ordering;

use cairn_engine::value::Value;
use wildmatch::WildMatchPattern;

use super::truth::Truth;
use crate::body::{is_unknown, member, text};

#[derive(Clone, Copy)]
pub(super) struct Operator {
    test: Test,
    is_negated: bool,
}

#[derive(Clone, Copy)]
enum Test {
    Equals,
    Like,
    Match { ignores_case: bool },
    Contains,
    In,
    ContainsKey,
    Order(fn(Ordering) -> bool),
    Exists,
}

const OPERATORS: [(&str, &str, Test); 12] = [
    ("equals", "notEquals", Test::Equals),
    ("like", "notLike", Test::Like),
    ("match", "notMatch", Test::Match { ignores_case: false }),
    ("matchInsensitively", "notMatchInsensitively", Test::Match { ignores_case: true }),
    ("contains", "notContains", Test::Contains),
    ("in", "notIn", Test::In),
    ("containsKey", "notContainsKey", Test::ContainsKey),
    ("less", "", Test::Order(Ordering::is_lt)),
    ("lessOrEquals", "", Test::Order(Ordering::is_le)),
    ("greater", "", Test::Order(Ordering::is_gt)),
    ("greaterOrEquals", "", Test::Order(Ordering::is_ge)),
    ("exists", "", Test::Exists),
];

impl Operator {
    pub(super) fn names() -> impl Iterator<Item = &'static str> {
        OPERATORS
            .iter()
            .flat_map(|(plain, negated, _)| [*plain, *negated])
            .filter(|it| !it.is_empty())
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        OPERATORS.iter().find_map(|&(plain, negated, test)| {
            let is_negated = !negated.is_empty() && negated.eq_ignore_ascii_case(name);
            (is_negated || plain.eq_ignore_ascii_case(name)).then_some(Self { test, is_negated })
        })
    }

    /// An absent member is null. A secret unknown, and text with a gap, exist.
    pub(super) fn apply(self, found: &Value, expected: &Value) -> Truth {
        let truth = match self.test {
            _ if is_unknown(expected) || matches!(found, Value::Unknown(_)) => Truth::Unknown,
            Test::Exists => {
                ((*found != Value::Null) == text(expected).eq_ignore_ascii_case("true")).into()
            }
            _ if is_unknown(found) => Truth::Unknown,
            Test::Equals => equals(found, expected),
            Test::In => expected
                .as_list()
                .map_or(Truth::Unknown, |all| Truth::any(all.iter().map(|it| equals(found, it)))),
            _ if *found == Value::Null => Truth::False,
            Test::ContainsKey => match member(found, &text(expected)) {
                Value::Unknown(_) => Truth::Unknown,
                value => (*value != Value::Null).into(),
            },
            Test::Contains if let Value::List(items) = found => {
                Truth::any(items.iter().map(|it| equals(it, expected)))
            }
            _ if matches!(found, Value::List(_) | Value::Object(_)) => Truth::Unknown,
            Test::Contains => {
                text(found).to_lowercase().contains(&text(expected).to_lowercase()).into()
            }
            Test::Like => WildMatchPattern::<'*', '\0'>::new_case_insensitive(&text(expected))
                .matches(&text(found))
                .into(),
            Test::Match { ignores_case } => {
                fits(&text(found), &text(expected), ignores_case).into()
            }
            Test::Order(test) => order(found, expected).map(test).into(),
        };
        if self.is_negated { !truth } else { truth }
    }
}

fn equals(one: &Value, other: &Value) -> Truth {
    match (one, other) {
        _ if is_unknown(one) || is_unknown(other) => Truth::Unknown,
        (Value::String(one), Value::String(other)) if one.is_ascii() => {
            one.eq_ignore_ascii_case(other).into()
        }
        // No documentation says whether an absent member is empty text.
        (Value::Null, Value::String(text)) | (Value::String(text), Value::Null)
            if text.is_empty() =>
        {
            Truth::Unknown
        }
        (Value::List(one), Value::List(other)) if one.len() == other.len() => {
            Truth::all(one.iter().zip(other).map(|(one, other)| equals(one, other)))
        }
        (Value::Object(members), Value::Object(others)) if members.len() == others.len() => {
            Truth::all(members.iter().map(|(key, value)| equals(value, member(other, key))))
        }
        (Value::Null | Value::List(_) | Value::Object(_), _)
        | (_, Value::Null | Value::List(_) | Value::Object(_)) => (one == other).into(),
        _ => (text(one).to_lowercase() == text(other).to_lowercase()).into(),
    }
}

fn order(one: &Value, other: &Value) -> Option<Ordering> {
    match (one, other) {
        (Value::String(one), Value::String(other)) => {
            Some(one.to_lowercase().cmp(&other.to_lowercase()))
        }
        _ => text(one).parse::<f64>().ok()?.partial_cmp(&text(other).parse().ok()?),
    }
}

/// In the pattern, `#` is a digit, `?` a letter and `.` any character.
fn fits(text: &str, pattern: &str, ignores_case: bool) -> bool {
    let one = |(found, wanted): (char, char)| match wanted {
        '#' => found.is_ascii_digit(),
        '?' => found.is_alphabetic(),
        '.' => true,
        _ => found == wanted || (ignores_case && found.to_lowercase().eq(wanted.to_lowercase())),
    };
    text.chars().count() == pattern.chars().count() && text.chars().zip(pattern.chars()).all(one)
}
