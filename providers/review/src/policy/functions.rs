//! The template functions that need nothing but their arguments.

use std::net::IpAddr;

use cairn_engine::value::{Map, Value};
use ipnet::IpNet;

use crate::body::{is_unknown, member, text};

/// The name of the call that `a[b]` and `a.b` are.
pub(super) const INDEX: &str = "[]";

/// A function has failed, which in Azure denies the request.
#[derive(Clone, Copy)]
pub(super) struct Failed;

/// Azure's own limit on the text that a function gives.
const LONGEST: usize = 131_072;

/// `None` for a function that is not one of these.
pub(super) fn call(name: &str, arguments: &[Value]) -> Option<Result<Value, Failed>> {
    let result = match on_parts(name, arguments) {
        Some(result) => result,
        None if arguments.iter().any(|it| it.any(&mut is_unknown)) => {
            return on_values(name, &[]).map(|_| Ok(Value::UNKNOWN));
        }
        None => on_values(name, arguments)?,
    };
    Some(result.filter(|it| it.as_str().is_none_or(|text| text.len() <= LONGEST)).ok_or(Failed))
}

/// The calls that have a result though a part of an argument is unknown. The inner `None` fails.
fn on_parts(name: &str, arguments: &[Value]) -> Option<Option<Value>> {
    use Value::{Bool, List, Object};
    Some(match (name, arguments) {
        ("createarray", _) => Some(List(arguments.to_vec())),
        ("createobject", _) if !arguments.iter().step_by(2).any(is_unknown) => {
            let pair =
                |pair: &[Value]| Some((pair.first()?.as_str()?.to_owned(), pair.get(1)?.clone()));
            arguments.chunks(2).map(pair).collect::<Option<Map>>().map(Object)
        }
        ("and", _) if arguments.contains(&Bool(false)) => Some(Bool(false)),
        ("or", _) if arguments.contains(&Bool(true)) => Some(Bool(true)),
        ("length", [List(items)]) => Some((items.len() as i64).into()),
        ("empty", [List(items)]) => Some(items.is_empty().into()),
        ("first", [List(items)]) => Some(items.first().cloned().unwrap_or_default()),
        ("last", [List(items)]) => Some(items.last().cloned().unwrap_or_default()),
        (INDEX, [List(items), Value::Number(at)]) => {
            at.as_i64().and_then(|at| items.get(usize::try_from(at).ok()?)).cloned()
        }
        (INDEX | "tryget", [object @ Object(_), key]) if !is_unknown(key) => {
            match member(object, &text(key)) {
                // Azure's documentation has a missing tag fail in one place, and be empty in another.
                Value::Null if name == INDEX => Some(Value::UNKNOWN),
                found => Some(found.clone()),
            }
        }
        _ => return None,
    })
}

/// The outer `None` is a function that is not known. The inner one fails.
fn on_values(name: &str, arguments: &[Value]) -> Option<Option<Value>> {
    let given = Arguments(arguments);
    let order = |test: fn(std::cmp::Ordering) -> bool| given.order().map(|it| test(it).into());
    let arithmetic = |operation: fn(i64, i64) -> Option<i64>| {
        Some(operation(given.int(0)?, given.int(1)?)?.into())
    };
    let flags = || arguments.iter().map(Value::as_bool).collect::<Option<Vec<_>>>();
    let texts = |test: fn(&str, &str) -> Value| {
        Some(test(&given.text(0)?.to_lowercase(), &given.text(1)?.to_lowercase()))
    };
    let position = |found: Option<usize>| found.map_or(-1, |it| it as i64);
    Some(match name {
        "true" | "false" => Some((name == "true").into()),
        "null" => Some(Value::Null),
        "and" => flags().map(|all| all.iter().all(|it| *it).into()),
        "or" => flags().map(|all| all.contains(&true).into()),
        "not" => flags().and_then(|all| Some((!*all.first()?).into())),
        "equals" => Some((arguments.first() == arguments.get(1)).into()),
        "less" => order(std::cmp::Ordering::is_lt),
        "lessorequals" => order(std::cmp::Ordering::is_le),
        "greater" => order(std::cmp::Ordering::is_gt),
        "greaterorequals" => order(std::cmp::Ordering::is_ge),
        "add" => arithmetic(i64::checked_add),
        "sub" => arithmetic(i64::checked_sub),
        "mul" => arithmetic(i64::checked_mul),
        "div" => arithmetic(i64::checked_div),
        "mod" => arithmetic(i64::checked_rem),
        "min" => given.ints().and_then(|all| all.into_iter().min()).map(Value::from),
        "max" => given.ints().and_then(|all| all.into_iter().max()).map(Value::from),
        "int" => {
            arguments.first().and_then(|it| text(it).trim().parse::<i64>().ok()).map(Value::from)
        }
        "bool" => arguments.first().and_then(|it| match text(it).to_lowercase().as_str() {
            "true" | "1" => Some(true.into()),
            "false" | "0" => Some(false.into()),
            _ => None,
        }),
        "string" => arguments.first().map(|it| spelled(it).into()),
        "json" => given
            .text(0)
            .and_then(|it| serde_json::from_str::<serde_json::Value>(it).ok())
            .map(Value::from),
        "array" => arguments
            .first()
            .map(|it| it.as_list().unwrap_or(std::slice::from_ref(it)).to_vec().into()),
        "coalesce" => {
            Some(arguments.iter().find(|it| **it != Value::Null).cloned().unwrap_or_default())
        }
        "tolower" => given.text(0).map(|it| it.to_lowercase().into()),
        "toupper" => given.text(0).map(|it| it.to_uppercase().into()),
        "trim" => given.text(0).map(|it| it.trim().into()),
        "startswith" => texts(|whole, part| whole.starts_with(part).into()),
        "endswith" => texts(|whole, part| whole.ends_with(part).into()),
        "indexof" | "lastindexof" => given.find(name == "indexof").map(|it| position(it).into()),
        "length" => given.length().map(|it| (it as i64).into()),
        "empty" => given.length().map(|it| (it == 0).into()),
        "first" => given.text(0).map(|it| it.chars().take(1).collect::<String>().into()),
        "last" => given.text(0).map(|it| it.chars().rev().take(1).collect::<String>().into()),
        "take" => given.int(1).and_then(|count| given.slice(0, count.max(0) as usize)),
        "skip" => given.int(1).and_then(|count| given.slice(count.max(0) as usize, usize::MAX)),
        "substring" => given.substring(),
        "replace" => given.replace(),
        "split" => given.split(),
        "concat" => Some(given.lists().filter(|it| !it.is_empty()).map_or_else(
            || arguments.iter().map(spelled).collect::<String>().into(),
            |all| all.concat().into(),
        )),
        "join" => given.join(),
        "padleft" => given.pad_left(),
        "format" => Some(given.format().unwrap_or(Value::UNKNOWN)),
        "contains" => given.contains(),
        "union" | "intersection" => given.combined(name == "union"),
        "iprangecontains" => given.range_contains(),
        INDEX => None,
        "tryget" => Some(Value::Null),
        "createobject" => None,
        _ => return None,
    })
}

fn spelled(value: &Value) -> String {
    match value {
        Value::List(_) | Value::Object(_) => value.to_masked_json().to_string(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.to_owned(),
        scalar => text(scalar).into_owned(),
    }
}

#[derive(Clone, Copy)]
struct Arguments<'a>(&'a [Value]);

impl<'a> Arguments<'a> {
    fn text(self, position: usize) -> Option<&'a str> {
        self.0.get(position)?.as_str()
    }

    fn int(self, position: usize) -> Option<i64> {
        self.0.get(position)?.as_number()?.as_i64()
    }

    fn ints(self) -> Option<Vec<i64>> {
        self.0
            .first()?
            .as_list()
            .unwrap_or(self.0)
            .iter()
            .map(|it| it.as_number()?.as_i64())
            .collect()
    }

    fn lists(self) -> Option<Vec<&'a [Value]>> {
        self.0.iter().map(Value::as_list).collect()
    }

    fn order(self) -> Option<std::cmp::Ordering> {
        match self.0 {
            [Value::Number(one), Value::Number(other)] => one.as_f64().partial_cmp(&other.as_f64()),
            _ => Some(self.text(0)?.to_lowercase().cmp(&self.text(1)?.to_lowercase())),
        }
    }

    fn length(self) -> Option<usize> {
        match self.0.first()? {
            Value::Null => Some(0),
            Value::Object(members) => Some(members.len()),
            other => Some(other.as_str()?.chars().count()),
        }
    }

    fn find(self, is_first: bool) -> Option<Option<usize>> {
        if let [Value::List(items), wanted] = self.0 {
            return Some(if is_first {
                items.iter().position(|it| it == wanted)
            } else {
                items.iter().rposition(|it| it == wanted)
            });
        }
        let (whole, part) = (self.text(0)?.to_lowercase(), self.text(1)?.to_lowercase());
        Some(
            if is_first { whole.find(&part) } else { whole.rfind(&part) }
                .and_then(|at| Some(whole.get(..at)?.chars().count())),
        )
    }

    fn slice(self, start: usize, count: usize) -> Option<Value> {
        Some(match self.0.first()? {
            Value::List(items) => {
                Value::List(items.iter().skip(start).take(count).cloned().collect())
            }
            other => other.as_str()?.chars().skip(start).take(count).collect::<String>().into(),
        })
    }

    fn substring(self) -> Option<Value> {
        let start = usize::try_from(self.int(1)?).ok()?;
        let rest = self.text(0)?.chars().count().checked_sub(start)?;
        let count = if self.0.len() > 2 { usize::try_from(self.int(2)?).ok()? } else { rest };
        self.slice(start, count).filter(|_| count <= rest)
    }

    fn replace(self) -> Option<Value> {
        let (whole, old, new) =
            (self.text(0)?, self.text(1).filter(|it| !it.is_empty())?, self.text(2)?);
        (whole.matches(old).count() * new.len() <= LONGEST).then(|| whole.replace(old, new).into())
    }

    fn split(self) -> Option<Value> {
        let delimiters = self.0.get(1)?;
        let mut pieces = vec![self.text(0)?];
        for delimiter in delimiters.as_list().unwrap_or(std::slice::from_ref(delimiters)) {
            let delimiter = delimiter.as_str()?;
            if !delimiter.is_empty() {
                pieces = pieces.into_iter().flat_map(|it| it.split(delimiter)).collect();
            }
        }
        Some(Value::List(pieces.into_iter().map(Value::from).collect()))
    }

    fn pad_left(self) -> Option<Value> {
        let (whole, width) = (
            text(self.0.first()?),
            usize::try_from(self.int(1)?).ok().filter(|it| *it <= LONGEST)?,
        );
        let padding = self.text(2).unwrap_or(" ").chars().next()?;
        Some(
            std::iter::repeat_n(padding, width.saturating_sub(whole.chars().count()))
                .chain(whole.chars())
                .collect::<String>()
                .into(),
        )
    }

    /// Only of plain places, such as `{0}`.
    fn format(self) -> Option<Value> {
        let mut pieces = self.text(0)?.split('{');
        let start = pieces.next()?.to_owned();
        let filled = pieces.try_fold(start, |whole, piece| {
            let (place, rest) = piece.split_once('}')?;
            Some(whole + &spelled(self.0.get(place.parse::<usize>().ok()?.checked_add(1)?)?) + rest)
                .filter(|it| it.len() <= LONGEST)
        });
        filled.map(Value::from)
    }

    fn join(self) -> Option<Value> {
        Some(
            self.0
                .first()?
                .as_list()?
                .iter()
                .map(spelled)
                .collect::<Vec<_>>()
                .join(self.text(1)?)
                .into(),
        )
    }

    fn contains(self) -> Option<Value> {
        Some(Value::Bool(match self.0 {
            [Value::List(items), wanted] => items.contains(wanted),
            [object @ Value::Object(_), key] => *member(object, &text(key)) != Value::Null,
            [Value::String(whole), part] => whole.contains(&*text(part)),
            _ => return None,
        }))
    }

    fn combined(self, is_union: bool) -> Option<Value> {
        if let Some(objects) = self.0.iter().map(Value::as_object).collect::<Option<Vec<_>>>() {
            let members = objects.iter().flat_map(|it| it.iter());
            let kept = members.filter(|(key, value)| {
                is_union || objects.iter().all(|it| it.get(key) == Some(value))
            });
            return Some(
                kept.map(|(key, value)| (key.clone(), value.clone())).collect::<Map>().into(),
            );
        }
        let (lists, mut kept) = (self.lists()?, Vec::new());
        for item in lists.iter().copied().flatten() {
            if !kept.contains(item) && (is_union || lists.iter().all(|it| it.contains(item))) {
                kept.push(item.clone());
            }
        }
        Some(kept.into())
    }

    fn range_contains(self) -> Option<Value> {
        let range = |text: &str| match text.parse::<IpNet>() {
            Ok(network) => Some((network.network(), network.broadcast())),
            Err(_) => {
                let (first, last) = text.split_once('-').unwrap_or((text, text));
                first.trim().parse::<IpAddr>().ok().zip(last.trim().parse().ok())
            }
        };
        let (outer, inner) = (range(self.text(0)?)?, range(self.text(1)?)?);
        (outer.0.is_ipv4() == inner.0.is_ipv4())
            .then(|| (outer.0 <= inner.0 && inner.1 <= outer.1).into())
    }
}
