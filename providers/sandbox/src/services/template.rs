//! The simpler expressions of a deployment's template. Any other is left as its text.

use std::cell::Cell;

use serde_json::{Value, json};

use crate::id::Id;
use crate::json::{at, text};
use crate::{TENANT, groups, invent};

/// How deep calls, and variables that refer to variables, may nest.
const DEPTH: usize = 32;
/// How many bytes of values one deployment may compute, so that variables cannot double without
/// end.
const BUDGET: usize = 4 << 20;

pub(super) struct Template<'a> {
    id: &'a Id,
    deployment: &'a Value,
    budget: Cell<usize>,
}

impl<'a> Template<'a> {
    pub(super) fn new(id: &'a Id, deployment: &'a Value) -> Self {
        Self { id, deployment, budget: Cell::new(BUDGET) }
    }

    pub(super) fn evaluate(&self, value: &Value) -> Value {
        self.expand(value, 0).unwrap_or_else(|| value.clone())
    }

    pub(super) fn parameter(&self, name: &str) -> Value {
        self.parameter_at(name, 0).unwrap_or_default()
    }

    fn parameter_at(&self, name: &str, depth: usize) -> Option<Value> {
        let declared = &at(self.deployment, "properties.template.parameters")[name];
        match &at(self.deployment, "properties.parameters")[name]["value"] {
            Value::Null => self.expand(declared.get("defaultValue")?, depth),
            given => Some(given.clone()),
        }
    }

    fn expand(&self, value: &Value, depth: usize) -> Option<Value> {
        let inner = |value| self.expand(value, depth + 1);
        match value {
            Value::Array(items) => items.iter().map(inner).collect(),
            Value::Object(members) => {
                members.iter().map(|(name, member)| Some((name, inner(member)?))).collect()
            }
            _ => match value.as_str().and_then(|text| text.strip_prefix('[')?.strip_suffix(']')) {
                Some(escaped) if escaped.starts_with('[') => Some(format!("{escaped}]").into()),
                Some(mut rest) => {
                    self.expression(&mut rest, depth).filter(|_| rest.trim().is_empty())
                }
                None => Some(value.clone()),
            },
        }
    }

    /// Evaluates the expression that `rest` starts with, and moves past it.
    fn expression(&self, rest: &mut &str, depth: usize) -> Option<Value> {
        if depth > DEPTH || self.budget.get() == 0 {
            return None;
        }
        let mut value = if eat(rest, '\'') {
            quoted(rest)?.into()
        } else {
            let word = word(rest);
            match word.parse::<i64>() {
                Ok(number) => number.into(),
                Err(_) => {
                    self.call(&word.to_lowercase(), &self.arguments(rest, depth + 1)?, depth + 1)?
                }
            }
        };
        self.budget.set(self.budget.get().saturating_sub(value.to_string().len()));
        while eat(rest, '.') {
            value = value.get(word(rest))?.clone();
        }
        Some(value)
    }

    fn arguments(&self, rest: &mut &str, depth: usize) -> Option<Vec<Value>> {
        let mut arguments = eat(rest, '(').then(Vec::new)?;
        while !eat(rest, ')') {
            arguments.push(self.expression(rest, depth)?);
            eat(rest, ',');
        }
        Some(arguments)
    }

    fn call(&self, function: &str, arguments: &[Value], depth: usize) -> Option<Value> {
        let texts: Vec<String> = arguments
            .iter()
            .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
            .collect();
        Some(match (function, texts.as_slice()) {
            ("parameters", [name]) => self.parameter_at(name, depth)?,
            ("variables", [name]) => {
                self.expand(at(self.deployment, "properties.template.variables").get(name)?, depth)?
            }
            ("concat", _) if !arguments.iter().any(Value::is_array) => texts.concat().into(),
            ("format", [pattern, values @ ..]) => format(pattern, values)?.into(),
            ("string", [text]) => text.as_str().into(),
            ("tolower", [text]) => text.to_lowercase().into(),
            ("toupper", [text]) => text.to_uppercase().into(),
            ("guid", _) => invent::guid(&texts.join("-")).into(),
            ("uniquestring", _) => {
                format!("{:013x}", invent::number(&texts.join("-")) >> 12).into()
            }
            ("true" | "false", []) => (function == "true").into(),
            ("deployment", []) => {
                json!({"name": self.id.name(), "location": text(self.deployment, "location")})
            }
            ("subscription", []) => {
                let id = self.id.subscription()?;
                json!({
                    "id": format!("/subscriptions/{id}"),
                    "subscriptionId": id,
                    "tenantId": TENANT,
                })
            }
            ("resourcegroup", []) => {
                let group = self.id.group()?;
                json!({"id": group.text, "name": group.name(), "location": groups::LOCATION})
            }
            ("resourceid", [kind, name]) => {
                format!("{}/providers/{kind}/{name}", self.id.parent()?.text).into()
            }
            _ => return None,
        })
    }
}

fn format(pattern: &str, values: &[String]) -> Option<String> {
    let mut pieces = pattern.split('{');
    let mut result = pieces.next()?.to_owned();
    for piece in pieces {
        let (index, after) = piece.split_once('}').filter(|_| result.len() < BUDGET)?;
        result.extend([values.get(index.parse::<usize>().ok()?)?, after]);
    }
    Some(result)
}

fn eat(rest: &mut &str, sign: char) -> bool {
    rest.trim_start().strip_prefix(sign).map(|after| *rest = after).is_some()
}

fn word<'a>(rest: &mut &'a str) -> &'a str {
    let text = rest.trim_start();
    let end = text.find(|letter: char| !letter.is_ascii_alphanumeric() && !"_-".contains(letter));
    let (word, after) = text.split_at(end.unwrap_or(text.len()));
    *rest = after;
    word
}

/// The rest of a string, in which a doubled quote stands for one.
fn quoted(rest: &mut &str) -> Option<String> {
    let mut pieces = Vec::new();
    loop {
        let (piece, after) = rest.split_once('\'')?;
        pieces.push(piece);
        *rest = after.strip_prefix('\'').unwrap_or(after);
        if rest.len() == after.len() {
            return Some(pieces.join("'"));
        }
    }
}
