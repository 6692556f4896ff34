//! Enumerations, ranges, lengths and patterns.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use regex::Regex;

use crate::diagnostic::closest;
use crate::diagnostic::is_near_miss;
use crate::schema::Limits;
use crate::value::Value;

/// What is wrong, in words that follow the property's name, and a hint.
type Violation = (String, Option<String>);

/// The first limit that `value` breaks. A value that is `hidden` or secret is not described.
pub(crate) fn violation(value: &Value, limits: &Limits, hidden: bool) -> Option<Violation> {
    match value {
        Value::Secret(inner) => violation(inner, limits, true),
        Value::List(items) => outside(items.len(), limits.min_items, limits.max_items)
            .map(|bound| (format!("must have {bound} items"), None))
            .or_else(|| items.iter().find_map(|item| violation(item, limits, hidden))),
        Value::Number(number) => outside(number.as_f64(), limits.minimum, limits.maximum)
            .map(|bound| (format!("must be {bound}"), None))
            .or_else(|| not_allowed(&number.to_string(), limits, hidden)),
        Value::String(text) => not_allowed(text, limits, hidden).or_else(|| {
            if let Some(fault) = limits.fault_of.and_then(|fault_of| fault_of(text)) {
                return Some((
                    fault.to_owned(),
                    (!hidden).then(|| format!("`{}` is not", shortened(text))),
                ));
            }
            let length = text.chars().count();
            if let Some(bound) = outside(length, limits.min_length, limits.max_length) {
                let actual = (!hidden).then(|| format!("`{}` has {length}", shortened(text)));
                return Some((format!("must have {bound} characters"), actual));
            }
            let pattern = limits.pattern.as_ref().filter(|pattern| !matches(pattern, text))?;
            let actual = (!hidden).then(|| format!("`{}` does not", shortened(text)));
            Some((format!("must match the pattern `{pattern}`"), actual))
        }),
        _ => None,
    }
}

fn outside<T: PartialOrd + std::fmt::Display>(
    value: T,
    least: Option<T>,
    most: Option<T>,
) -> Option<String> {
    let too_low = least.filter(|least| value < *least).map(|least| format!("at least {least}"));
    too_low.or_else(|| most.filter(|most| value > *most).map(|most| format!("at most {most}")))
}

/// Case is ignored, as the cloud ignores it.
fn not_allowed(text: &str, limits: &Limits, hidden: bool) -> Option<Violation> {
    let allowed = &limits.allowed;
    if limits.open || allowed.is_empty() || allowed.iter().any(|one| one.eq_ignore_ascii_case(text))
    {
        return None;
    }
    let all = format!("the allowed values are {}", allowed.join(", "));
    if hidden {
        return Some(("is not one of its allowed values".to_owned(), Some(all)));
    }
    let meant = closest(text, allowed.iter().map(String::as_str));
    let hint = meant.map_or(all, |meant| format!("did you mean `{meant}`?"));
    Some((format!("cannot be `{}`", shortened(text)), Some(hint)))
}

/// The known value of an open enumeration that `text` is one slip from. Sizes and versions differ
/// from each other by a character, so a text with a digit is never taken for a slip.
pub(super) fn slip_for<'a>(text: &str, limits: &'a Limits) -> Option<&'a str> {
    let mut known = limits.allowed.iter().map(String::as_str);
    if text.contains(|it: char| it.is_ascii_digit())
        || known.clone().any(|it| it.eq_ignore_ascii_case(text))
    {
        return None;
    }
    known.find(|it| is_near_miss(text, it))
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}...", text.split_at(end).0),
        None => text.to_owned(),
    }
}

/// Each pattern is compiled once. One that does not compile refuses nothing.
fn matches(pattern: &str, text: &str) -> bool {
    static COMPILED: Mutex<BTreeMap<String, Option<Regex>>> = Mutex::new(BTreeMap::new());
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if !compiled.contains_key(pattern) {
        compiled.insert(pattern.to_owned(), Regex::new(pattern).ok());
    }
    compiled.get(pattern).and_then(Option::as_ref).is_none_or(|regex| regex.is_match(text))
}
