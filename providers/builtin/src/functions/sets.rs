//! Functions on sets. A set is a sorted list without repeats.

use std::cmp::Ordering;

use cairn_engine::value::Value;

use super::Parameter::{List, Moved, Rest};
use super::collections::lists;
use super::conversion::of_one_type;
use super::{Arguments, Definition, Outcome, list, within_limit};

pub(super) const ALL: &[Definition] = &[
    ("setintersection", &[Rest(&List("input"))], |a| among_first(&lists(a)?, true)),
    ("setproduct", &[Moved(&Rest(&List("input")))], product),
    ("setsubtract", &[List("input"), List("without")], |a| {
        among_first(&[a.list("input"), a.list("without")], false)
    }),
    ("setunion", &[Rest(&List("input"))], |a| list(set(of_one_type(lists(a)?.concat())?))),
    ("toset", &[List("input")], |a| list(set(of_one_type(a.list("input").to_vec())?))),
];

fn order(one: &Value, other: &Value) -> Ordering {
    match (one, other) {
        (Value::String(one), Value::String(other)) => one.cmp(other),
        (Value::Number(one), Value::Number(other)) => one.as_f64().total_cmp(&other.as_f64()),
        (Value::Null, _) | (_, Value::Null) => (*one == Value::Null).cmp(&(*other == Value::Null)),
        _ => one.to_revealed_json().to_string().cmp(&other.to_revealed_json().to_string()),
    }
}

fn set(mut items: Vec<Value>) -> Vec<Value> {
    items.sort_by(order);
    items.dedup();
    items
}

/// The items of the first list that each of the others has, or that none has.
fn among_first(lists: &[&[Value]], is_in_others: bool) -> Outcome {
    let mut all = of_one_type(lists.concat())?.into_iter();
    let mut sets = lists.iter().map(|it| set(all.by_ref().take(it.len()).collect()));
    let first = sets.next().unwrap_or_default();
    let others: Vec<_> = sets.collect();
    list(first.into_iter().filter(|item| {
        others
            .iter()
            .all(|it| it.binary_search_by(|other| order(other, item)).is_ok() == is_in_others)
    }))
}

fn product(arguments: &Arguments) -> Outcome {
    let lists =
        Some(lists(arguments)?).filter(|it| it.len() > 1).ok_or("it takes at least two lists")?;
    let count = lists.iter().fold(1_usize, |count, it| count.saturating_mul(it.len()));
    let largest = |items: &&[Value]| {
        items.iter().map(|it| it.to_masked_json().to_string().len()).max().unwrap_or(0)
            + size_of::<Value>()
    };
    within_limit(count, lists.iter().map(largest).sum())?;
    let combination = |mut number: usize| {
        let pick = |items: &&[Value]| {
            let at = number % items.len();
            number /= items.len();
            items[at].clone()
        };
        let mut picked: Vec<_> = lists.iter().rev().map(pick).collect();
        picked.reverse();
        Value::List(picked)
    };
    list((0..count).map(combination))
}
