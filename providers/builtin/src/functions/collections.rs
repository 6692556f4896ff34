//! Functions on lists, objects and numbers.

use std::collections::HashSet;

use cairn_engine::value::{Map, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::Parameter::{Any, Integer, List, Number, Numbers, Object, Optional, Text, Texts};
use super::{Arguments, Definition, Outcome, Parameter, within_limit};

const ITEMS: Parameter = List("input");

pub(super) const ALL: &[Definition] = &[
    ("abs", &[Number("input")], |a| number(a.number("input").map(f64::abs))),
    ("ceil", &[Number("input")], |a| number(a.number("input").map(f64::ceil))),
    ("coalesce", &[ITEMS], |a| Ok(present(a).next().ok_or("every item is empty")?)),
    ("compact", &[ITEMS], |a| list(present(a))),
    ("concat", &[ITEMS], concat),
    ("contains", &[ITEMS, Any("element")], |a| {
        Ok(a.list("input").contains(a.value("element")).into())
    }),
    ("distinct", &[ITEMS], distinct),
    ("element", &[ITEMS, Integer("index")], element),
    ("flatten", &[ITEMS], |a| Ok(flatten(a.list("input")).into())),
    ("floor", &[Number("input")], |a| number(a.number("input").map(f64::floor))),
    ("keys", &[Object("input")], |a| list(members(a).map(|(key, _)| key.as_str().into()))),
    ("length", &[Any("input")], length),
    ("lookup", &[Object("map"), Text("key"), Optional(&Any("default"))], lookup),
    ("max", &[Numbers("input")], |a| number(numbers(a).reduce(f64::max))),
    ("merge", &[ITEMS], merge),
    ("min", &[Numbers("input")], |a| number(numbers(a).reduce(f64::min))),
    ("range", &[Number("limit"), Optional(&Number("start")), Optional(&Number("step"))], range),
    ("reverse", &[ITEMS], |a| list(a.list("input").iter().rev().cloned())),
    ("slice", &[List("list"), Optional(&Integer("from")), Optional(&Integer("to"))], slice),
    ("sort", &[Texts("input")], sort),
    ("sum", &[Numbers("input")], |a| number(Some(numbers(a).sum()))),
    ("values", &[Object("input")], |a| list(members(a).map(|(_, member)| member.clone()))),
    ("zipmap", &[Texts("keys"), List("values")], zipmap),
];

fn list(items: impl Iterator<Item = Value>) -> Outcome {
    Ok(Value::List(items.collect()))
}

fn number(number: Option<f64>) -> Outcome {
    Ok(number.filter(|number| number.is_finite()).ok_or("`input` gives no number")?.into())
}

fn numbers(arguments: &Arguments) -> impl Iterator<Item = f64> {
    arguments.list("input").iter().filter_map(Value::as_number).map(|number| number.as_f64())
}

fn members<'a>(arguments: &'a Arguments) -> impl Iterator<Item = (&'a String, &'a Value)> {
    arguments.value("input").as_object().into_iter().flatten()
}

/// The items that are neither null nor the empty string.
fn present(arguments: &Arguments) -> impl Iterator<Item = Value> {
    let is_present = |item: &&Value| **item != Value::Null && item.as_str() != Some("");
    arguments.list("input").iter().filter(is_present).cloned()
}

fn concat(arguments: &Arguments) -> Outcome {
    let lists: Option<Vec<_>> = arguments.list("input").iter().map(Value::as_list).collect();
    Ok(lists.ok_or("`input` must be a list of lists")?.concat().into())
}

fn merge(arguments: &Arguments) -> Outcome {
    let objects = arguments.list("input").iter().filter(|item| **item != Value::Null);
    let objects: Option<Vec<_>> = objects.map(Value::as_object).collect();
    let objects = objects.ok_or("`input` must be a list of objects")?;
    Ok(objects.into_iter().flat_map(Map::clone).collect::<Map>().into())
}

fn distinct(arguments: &Arguments) -> Outcome {
    let mut seen = HashSet::new();
    let is_new = |item: &&Value| seen.insert(item.to_revealed_json().to_string());
    list(arguments.list("input").iter().filter(is_new).cloned())
}

/// The index wraps around.
fn element(arguments: &Arguments) -> Outcome {
    let items = arguments.list("input");
    let index =
        arguments.integer("index").and_then(|index| index.checked_rem_euclid(items.len() as i64));
    Ok(index.and_then(|index| items.get(index as usize)).ok_or("`input` is empty")?.clone())
}

fn flatten(items: &[Value]) -> Vec<Value> {
    items
        .iter()
        .flat_map(|item| item.as_list().map_or_else(|| vec![item.clone()], flatten))
        .collect()
}

fn length(arguments: &Arguments) -> Outcome {
    let length = match arguments.value("input") {
        Value::List(items) => items.len(),
        Value::Object(members) => members.len(),
        Value::String(text) => text.graphemes(true).count(),
        _ => return Err("`input` must be a list, an object or a string".to_owned()),
    };
    Ok((length as i64).into())
}

fn lookup(arguments: &Arguments) -> Outcome {
    let found =
        arguments.value("map").get(arguments.text("key")).or(arguments.values.get("default"));
    Ok(found.ok_or("`map` lacks the key, and there is no `default`")?.clone())
}

fn range(arguments: &Arguments) -> Outcome {
    let [start, limit] = ["start", "limit"].map(|name| arguments.number(name).unwrap_or(0.0));
    let step = arguments.number("step").unwrap_or(if start > limit { -1.0 } else { 1.0 });
    if step == 0.0 {
        return Err("`step` cannot be zero".to_owned());
    }
    let count = ((limit - start) / step).ceil() as usize;
    within_limit(count, size_of::<Value>())?;
    list((0..count).map(|index| (start + step * index as f64).into()))
}

/// A negative bound counts from the end.
fn slice(arguments: &Arguments) -> Outcome {
    let items = arguments.list("list");
    let bound = |name, default: usize| match arguments.integer(name) {
        None => Some(default),
        Some(bound @ 0..) => usize::try_from(bound).ok(),
        Some(bound) => usize::try_from(bound + items.len() as i64).ok(),
    };
    let part =
        bound("from", 0).zip(bound("to", items.len())).and_then(|(from, to)| items.get(from..to));
    Ok(part.ok_or("`from` and `to` must be within the list, in that order")?.to_vec().into())
}

fn sort(arguments: &Arguments) -> Outcome {
    let mut items = arguments.list("input").to_vec();
    items.sort_by(|one, other| one.as_str().cmp(&other.as_str()));
    Ok(items.into())
}

fn zipmap(arguments: &Arguments) -> Outcome {
    let (keys, values) = (arguments.list("keys"), arguments.list("values"));
    if keys.len() != values.len() {
        return Err("`keys` and `values` differ in length".to_owned());
    }
    let keys: Option<Vec<_>> = keys.iter().map(|key| key.as_str().map(str::to_owned)).collect();
    Ok(keys
        .ok_or("an item of `keys` is null")?
        .into_iter()
        .zip(values.iter().cloned())
        .collect::<Map>()
        .into())
}
