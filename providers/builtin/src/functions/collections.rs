//! Functions on lists and objects.

use std::collections::{BTreeMap, HashSet};

use cairn_engine::value::{Map, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::Parameter::{Any, Integer, List, Moved, Object, Optional, Rest, Text, Texts};
use super::conversion::{flag_of, of_one_type};
use super::{Arguments, Definition, Outcome, Parameter, list, within_limit};

const ITEMS: Parameter = List("input");

pub(super) const ALL: &[Definition] = &[
    ("alltrue", &[ITEMS], |a| Ok(flags(a)?.iter().all(|it| *it).into())),
    ("anytrue", &[ITEMS], |a| Ok(flags(a)?.iter().any(|it| *it).into())),
    ("chunklist", &[Moved(&ITEMS), Integer("size")], chunks),
    ("coalesce", &[Rest(&ITEMS)], coalesce),
    ("coalescelist", &[Moved(&Rest(&ITEMS))], |a| {
        Ok(lists(a)?
            .into_iter()
            .find(|it| !it.is_empty())
            .ok_or("every list is empty")?
            .to_vec()
            .into())
    }),
    ("compact", &[ITEMS], compact),
    ("concat", &[Moved(&Rest(&ITEMS))], |a| Ok(lists(a)?.concat().into())),
    ("contains", &[ITEMS, Any("element")], |a| {
        Ok(a.list("input").contains(a.value("element")).into())
    }),
    ("distinct", &[ITEMS], distinct),
    ("element", &[Moved(&ITEMS), Integer("index")], element),
    ("flatten", &[Moved(&ITEMS)], |a| {
        Ok(flatten(a.list("input")).map_or(Value::UNKNOWN, Value::List))
    }),
    ("index", &[ITEMS, Any("element")], |a| {
        Ok((a
            .list("input")
            .iter()
            .position(|it| it == a.value("element"))
            .ok_or("the list lacks it")? as i64)
            .into())
    }),
    ("keys", &[Moved(&Object("input"))], |a| list(members(a).map(|(key, _)| key.as_str().into()))),
    ("length", &[Moved(&Any("input"))], length),
    ("lookup", &[Moved(&Object("map")), Text("key"), Optional(&Moved(&Any("default")))], lookup),
    ("matchkeys", &[Moved(&List("values")), Texts("keys"), Texts("searchset")], match_keys),
    ("merge", &[Moved(&Rest(&ITEMS))], merge),
    ("one", &[Moved(&ITEMS)], one),
    ("reverse", &[Moved(&ITEMS)], |a| list(a.list("input").iter().rev().cloned())),
    ("slice", &[Moved(&List("list")), Optional(&Integer("from")), Optional(&Integer("to"))], slice),
    ("sort", &[Texts("input")], sort),
    ("transpose", &[Object("input")], transpose),
    ("values", &[Moved(&Object("input"))], |a| list(members(a).map(|(_, member)| member.clone()))),
    ("zipmap", &[Texts("keys"), Moved(&List("values"))], zipmap),
];

fn flags(arguments: &Arguments) -> Result<Vec<bool>, String> {
    let flag = |item: &Value| if *item == Value::Null { Some(false) } else { flag_of(item) };
    Ok(arguments
        .list("input")
        .iter()
        .map(flag)
        .collect::<Option<_>>()
        .ok_or("each item must be true or false")?)
}

fn chunks(arguments: &Arguments) -> Outcome {
    let size = arguments
        .integer("size")
        .and_then(|it| usize::try_from(it).ok())
        .ok_or("`size` cannot be negative")?;
    list(
        arguments
            .list("input")
            .chunks(if size == 0 { usize::MAX } else { size })
            .map(|it| it.to_vec().into()),
    )
}

fn members<'a>(arguments: &'a Arguments) -> impl Iterator<Item = (&'a String, &'a Value)> {
    arguments.value("input").as_object().into_iter().flatten()
}

/// The items of `input`, which Terraform first brings to one type.
fn items(arguments: &Arguments) -> Result<Vec<Value>, String> {
    let items = arguments.list("input").to_vec();
    if arguments.is_terraforms { of_one_type(items) } else { Ok(items) }
}

fn is_present(item: &Value) -> bool {
    *item != Value::Null && item.as_str() != Some("")
}

fn coalesce(arguments: &Arguments) -> Outcome {
    Ok(items(arguments)?.into_iter().find(is_present).ok_or("every item is empty")?)
}

fn compact(arguments: &Arguments) -> Outcome {
    let mut items = arguments.list("input").to_vec();
    if arguments.is_terraforms {
        // One string among them makes strings of all.
        items = of_one_type([items, vec!["".into()]].concat())?;
    }
    list(items.into_iter().filter(is_present))
}

pub(super) fn lists<'a>(arguments: &'a Arguments) -> Result<Vec<&'a [Value]>, String> {
    let lists: Option<Vec<_>> = arguments.list("input").iter().map(Value::as_list).collect();
    Ok(lists.filter(|it| !(it.is_empty() && arguments.is_terraforms)).ok_or("it takes lists")?)
}

fn match_keys(arguments: &Arguments) -> Outcome {
    let [values, keys, wanted] = ["values", "keys", "searchset"].map(|name| arguments.list(name));
    if keys.len() != values.len() {
        return Err("`keys` and `values` differ in length".to_owned());
    }
    let wanted: HashSet<_> = wanted.iter().map(Value::as_str).collect();
    list(
        keys.iter()
            .zip(values)
            .filter(|(key, _)| wanted.contains(&key.as_str()))
            .map(|(_, it)| it.clone()),
    )
}

fn one(arguments: &Arguments) -> Outcome {
    match arguments.list("input") {
        [] => Ok(Value::Null),
        [only] => Ok(only.clone()),
        _ => Err("the list has more than one item".to_owned()),
    }
}

fn transpose(arguments: &Arguments) -> Outcome {
    let (mut keys_of, mut size) = (BTreeMap::<_, Vec<Value>>::new(), 0);
    for (key, member) in members(arguments) {
        for item in member.as_list().ok_or("each member must be a list of strings")? {
            let item =
                super::conversion::text_of(item).ok_or("each member must be a list of strings")?;
            size += key.len();
            within_limit(size, 1)?;
            keys_of.entry(item).or_default().push(key.as_str().into());
        }
    }
    Ok(keys_of.into_iter().map(|(item, keys)| (item, keys.into())).collect::<Map>().into())
}

fn merge(arguments: &Arguments) -> Outcome {
    let objects = arguments.list("input").iter().filter(|item| **item != Value::Null);
    let objects: Option<Vec<_>> = objects.map(Value::as_object).collect();
    let objects = objects.ok_or("it takes objects")?;
    Ok(objects.into_iter().flat_map(Map::clone).collect::<Map>().into())
}

fn distinct(arguments: &Arguments) -> Outcome {
    let mut seen = HashSet::new();
    list(
        items(arguments)?
            .into_iter()
            .filter(|item| seen.insert(item.to_revealed_json().to_string())),
    )
}

/// The index wraps around.
fn element(arguments: &Arguments) -> Outcome {
    let items = arguments.list("input");
    let index =
        arguments.integer("index").and_then(|index| index.checked_rem_euclid(items.len() as i64));
    Ok(index.and_then(|index| items.get(index as usize)).ok_or("`input` is empty")?.clone())
}

/// `None` while an item is unknown, which may be a list.
fn flatten(items: &[Value]) -> Option<Vec<Value>> {
    let flat = |item: &Value| match item {
        _ if item.is_opaque() => None,
        Value::List(items) => flatten(items),
        Value::Secret(inner) => {
            Some(flatten(std::slice::from_ref(inner))?.into_iter().map(Value::secret).collect())
        }
        _ => Some(vec![item.clone()]),
    };
    Some(items.iter().map(flat).collect::<Option<Vec<_>>>()?.concat())
}

fn length(arguments: &Arguments) -> Outcome {
    let length = match arguments.value("input") {
        Value::List(items) => items.len(),
        Value::Object(members) => members.len(),
        Value::String(text) => text.graphemes(true).count(),
        Value::Spelled(spelled) => spelled.text().graphemes(true).count(),
        _ => return Err("`input` must be a list, an object or a string".to_owned()),
    };
    Ok((length as i64).into())
}

fn lookup(arguments: &Arguments) -> Outcome {
    let found =
        arguments.value("map").get(arguments.text("key")).or(arguments.values.get("default"));
    Ok(found.ok_or("`map` lacks the key, and there is no `default`")?.clone())
}

/// For Pulumi, a negative bound counts from the end.
fn slice(arguments: &Arguments) -> Outcome {
    let items = arguments.list("list");
    let bound = |name, default: usize| match arguments.integer(name) {
        None => Some(default).filter(|_| !arguments.is_terraforms),
        Some(..0) if arguments.is_terraforms => None,
        Some(bound @ 0..) => usize::try_from(bound).ok(),
        Some(bound) => usize::try_from(bound + items.len() as i64).ok(),
    };
    let part =
        bound("from", 0).zip(bound("to", items.len())).and_then(|(from, to)| items.get(from..to));
    Ok(part.ok_or("`from` and `to` must be within the list, in that order")?.to_vec().into())
}

fn sort(arguments: &Arguments) -> Outcome {
    let mut items = arguments.list("input").to_vec();
    if arguments.is_terraforms && items.contains(&Value::Null) {
        return Err("an item is null".to_owned());
    }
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
