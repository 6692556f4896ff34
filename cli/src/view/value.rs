//! Values as people read them. Secrets are masked here, by the type that carries them.

use cairn_engine::path::PropertyPath;
use cairn_engine::value::Value;

use super::line::{Line, Mark};
use crate::text::counted;

/// A list or an object that is no wider than this stays on one line.
pub(super) const WIDTH: usize = 80;

/// Encoded data that is longer than this says nothing to a reader.
const LONGEST_BLOB: usize = 200;

/// A value on one line.
pub(crate) fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => serde_json::Value::from(text.as_str()).to_string(),
        Value::List(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| format!("{}: {}", name(key), inline(value));
            format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(", "))
        }
        Value::Asset(asset) => format!("(content with SHA-256 {:.12})", asset.sha256()),
        Value::Secret(_) | Value::Sealed(_) => "(secret)".to_owned(),
        Value::Unknown(_) => "(known after apply)".to_owned(),
        other => other.to_masked_json().to_string(),
    }
}

/// A value on one line, unless it reads better on several.
pub(super) fn short(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if is_blob(text) => {
            Some(format!("\"{text:.24}…\" ({})", counted(text.len(), "character")))
        }
        Value::String(text) => {
            let is_long_json = text.len() > WIDTH && as_json(text).is_some();
            (!text.contains('\n') && !is_long_json).then(|| inline(value))
        }
        Value::List(_) | Value::Object(_) => {
            let mut room = WIDTH / 2;
            let is_too_big = value.any(&mut |part| {
                room = room.saturating_sub(1);
                room == 0 || matches!(part, Value::String(text) if text.contains('\n'))
            });
            (!is_too_big).then(|| inline(value)).filter(|line| line.len() <= WIDTH)
        }
        _ => Some(inline(value)),
    }
}

/// Adds `label: value`, on as many lines as it takes.
pub(super) fn labelled(label: &str, value: &Value, mark: Mark, depth: usize, out: &mut Vec<Line>) {
    match short(value) {
        Some(text) => out.push(Line::new(mark, depth, format!("{label}: {text}"))),
        None => {
            out.push(Line::new(mark, depth, format!("{label}:")));
            spread(value, mark, depth + 1, out);
        }
    }
}

/// Adds a value with each member, item or line of it on a line of its own.
pub(super) fn spread(value: &Value, mark: Mark, depth: usize, out: &mut Vec<Line>) {
    match value {
        Value::Object(members) if !members.is_empty() => {
            members.iter().for_each(|(key, member)| labelled(&name(key), member, mark, depth, out));
        }
        Value::List(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                labelled(&format!("[{index}]"), item, mark, depth, out);
            }
        }
        Value::String(text) => {
            let indented = (!text.contains('\n')).then(|| as_json(text)).flatten();
            let lines = indented.as_deref().unwrap_or(text).split_terminator('\n');
            out.extend(lines.map(|line| Line::quoted(mark, depth, line)));
        }
        other => out.push(Line::new(mark, depth, inline(other))),
    }
}

/// The JSON object or array in a string, indented.
pub(super) fn as_json(text: &str) -> Option<String> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    serde_json::from_str::<serde_json::Value>(text).ok().map(|json| format!("{json:#}"))
}

fn is_blob(text: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    text.len() > LONGEST_BLOB && text.bytes().all(is_base64)
}

/// A member's name, in quotes unless a path would have it bare.
fn name(key: &str) -> String {
    let path = PropertyPath::of(key).to_string();
    if path == key { path } else { inline(&key.into()) }
}
