//! Reads the `pulumi:autonaming` config.

use super::Autonaming;
use crate::diagnostic::near_miss;
use crate::provider::Packages;
use crate::value::{Map, Value};

pub(super) const HEX: &[u8] = b"0123456789abcdef";
const MAX_RANDOM_LENGTH: usize = 256;

pub(super) enum Rule {
    Default,
    Verbatim,
    Disabled,
    Pattern { parts: Vec<Part>, enforce: bool },
}

pub(super) enum Part {
    Text(String),
    Name,
    Uuid,
    /// An alphabet and a length.
    Random(&'static [u8], usize),
}

/// The text of a config key that is set and not secret.
type Config<'a> = &'a dyn Fn(&str) -> Option<String>;

/// What `${project}` and `${stack}` stand for in a pattern.
#[derive(Clone, Copy)]
pub(crate) struct StackName<'a> {
    pub(crate) project: &'a str,
    pub(crate) instance: &'a str,
}

impl Autonaming {
    pub(crate) fn parse(
        value: &Value,
        stack: StackName<'_>,
        packages: &Packages,
        config: Config,
    ) -> Result<Self, String> {
        let mut autonaming = Self::default();
        let mut add = |scope: String, level: &Value, nested: Option<&str>| -> Result<Map, String> {
            let members = members(Some(level))?;
            let is_known =
                |key: &str| ["mode", "pattern", "enforce"].contains(&key) || Some(key) == nested;
            if let Some(key) = members.keys().find(|key| !is_known(key)) {
                return Err(format!("`{key}` is not a known key"));
            }
            autonaming.rules.extend(rule(&members, stack, config)?.map(|rule| (scope, rule)));
            self::members(nested.and_then(|nested| members.get(nested)))
        };
        for (package, level) in add(String::new(), value, Some("providers"))? {
            if let Some(meant) = near_miss(&package, packages.iter().map(|(name, _)| name)) {
                return Err(format!("`{package}` is no provider; did you mean `{meant}`?"));
            }
            for (token, level) in add(package, &level, Some("resources"))? {
                // A rule may be shared with stacks of providers that cairn lacks.
                let token = match packages.of(&token).map(|own| own.resource(&token, None)) {
                    Ok(Ok(found)) => found.schema().token.clone(),
                    Ok(Err(error)) => {
                        let hint = error.hint.map(|hint| format!("; {hint}")).unwrap_or_default();
                        return Err(error.message + &hint);
                    }
                    Err(_) => token,
                };
                add(token, &level, None)?;
            }
        }
        Ok(autonaming)
    }
}

fn members(level: Option<&Value>) -> Result<Map, String> {
    match level {
        None | Some(Value::Null) => Ok(Map::new()),
        Some(Value::Object(members)) => Ok(members.clone()),
        Some(_) => Err("each level must be a mapping, such as `mode: verbatim`".to_owned()),
    }
}

fn rule(members: &Map, stack: StackName<'_>, config: Config) -> Result<Option<Rule>, String> {
    let text = |key: &str| match members.get(key) {
        None => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.as_str())),
        Some(_) => Err(format!("`{key}` must be a string that is not secret")),
    };
    Ok(Some(match (text("mode")?, text("pattern")?) {
        (None, None) => return Ok(None),
        (Some(_), Some(_)) => return Err("`mode` and `pattern` exclude each other".to_owned()),
        (Some("default"), _) => Rule::Default,
        (Some("verbatim"), _) => Rule::Verbatim,
        (Some("disabled"), _) => Rule::Disabled,
        (Some(mode), _) => {
            return Err(format!("the mode `{mode}` is not default, verbatim or disabled"));
        }
        (None, Some(pattern)) => {
            let enforce = members.get("enforce").map_or(Some(false), Value::as_bool);
            let enforce = enforce.ok_or("`enforce` must be true or false")?;
            Rule::Pattern { parts: parts(pattern, stack, config)?, enforce }
        }
    }))
}

fn parts(mut pattern: &str, stack: StackName<'_>, config: Config) -> Result<Vec<Part>, String> {
    let mut parts = Vec::new();
    while let Some((text, rest)) = pattern.split_once("${") {
        let (word, rest) = rest.split_once('}').ok_or("a `${` in the pattern is never closed")?;
        let part = match (word, word.strip_prefix("config.")) {
            ("name", _) => Part::Name,
            ("uuid", _) => Part::Uuid,
            ("project", _) => Part::Text(stack.project.to_owned()),
            ("stack", _) => Part::Text(stack.instance.to_owned()),
            ("organization", _) => Part::Text("organization".to_owned()),
            (_, Some(key)) => Part::Text(
                config(key)
                    .ok_or_else(|| format!("the config value `{key}` is not set, or is secret"))?,
            ),
            _ => random(word).ok_or_else(|| format!("a pattern cannot hold `${{{word}}}`"))?,
        };
        parts.extend([Part::Text(text.to_owned()), part]);
        pattern = rest;
    }
    parts.push(Part::Text(pattern.to_owned()));
    Ok(parts)
}

/// Such as `hex(8)`.
fn random(word: &str) -> Option<Part> {
    let (kind, length) = word.strip_suffix(')')?.split_once('(')?;
    let alphabet: &[u8] = match kind {
        "hex" => HEX,
        "alphanum" => b"abcdefghijklmnopqrstuvwxyz0123456789",
        "string" => b"abcdefghijklmnopqrstuvwxyz",
        "num" => b"0123456789",
        _ => return None,
    };
    let length = length.parse().ok().filter(|length| (1..=MAX_RANDOM_LENGTH).contains(length))?;
    Some(Part::Random(alphabet, length))
}
