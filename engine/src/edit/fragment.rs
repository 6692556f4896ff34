//! Writes YAML as a person would.

use std::borrow::Cow;

use crate::load::secure::is_run_together;
use crate::stack::reserved::{escape_key, is_run_together_builtin};
use crate::value::Value;
use crate::value::scalar;
use crate::yaml::is_invisible;

/// YAML looks only 1024 characters ahead for a key's colon. A longer key needs `? ` before it.
const LONGEST_PLAIN_KEY: usize = 1000;

/// Something to write into a stack file.
#[derive(Clone, Debug, PartialEq)]
pub enum Fragment {
    /// Reads back as exactly this value. What cannot be written down, a secret above all, is null.
    Data(Value),
    /// A string written as it is, so that the references in it count.
    Expression(String),
    /// An expression, with a comment after it where the style has room for one.
    Commented(String, String),
    /// Items, each of which may hold expressions.
    List(Vec<Fragment>),
    /// Keys are written as they are, in this order.
    Map(Vec<(String, Fragment)>),
}

/// `text` with each `$` doubled that could start a reference or an escape, also if more is added.
pub fn escape(text: &str) -> String {
    escape_ending(text) + if text.ends_with('$') { "$" } else { "" }
}

/// [`escape`] for text that ends an expression, where a last `$` can start nothing.
pub(crate) fn escape_ending(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    for letter in text.chars() {
        if previous == '$' && matches!(letter, '$' | '{' | '<') {
            escaped.push('$');
        }
        escaped.push(letter);
        previous = letter;
    }
    escaped
}

impl Fragment {
    /// The same fragment with its outermost data taken apart.
    fn opened(&self) -> Cow<'_, Self> {
        let data = |value: &Value| Self::Data(value.clone());
        Cow::Owned(match self {
            Self::Data(Value::String(text)) => Self::Expression(escape_ending(text)),
            Self::Data(Value::List(items)) => Self::List(items.iter().map(data).collect()),
            Self::Data(Value::Object(members)) => Self::Map(
                members
                    .iter()
                    .map(|(key, member)| (escape_key(escape_ending(key)), data(member)))
                    .collect(),
            ),
            _ => return Cow::Borrowed(self),
        })
    }

    /// On one line, as JSON.
    pub(super) fn flow(&self) -> String {
        match &*self.opened() {
            Self::Data(value @ (Value::Bool(_) | Value::Number(_))) => {
                value.to_masked_json().to_string()
            }
            Self::Data(_) => "null".to_owned(),
            Self::Expression(text) | Self::Commented(text, _) => quoted(text),
            Self::List(items) => {
                format!("[{}]", items.iter().map(Self::flow).collect::<Vec<_>>().join(", "))
            }
            Self::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| value.flow_entry(key));
                format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
        }
    }

    pub(super) fn flow_entry(&self, key: &str) -> String {
        let key = quoted(key);
        let marker = if key.len() > LONGEST_PLAIN_KEY { "? " } else { "" };
        format!("{marker}{key}: {}", self.flow())
    }

    /// `key: value` in block style, as whole lines that start `indent` spaces in.
    pub fn block_entry(&self, key: &str, indent: usize) -> String {
        let mut lines = match inline(key) {
            key if key.len() > LONGEST_PLAIN_KEY => format!("{0:indent$}? {key}\n{0:indent$}:", ""),
            key => format!("{:indent$}{key}:", ""),
        };
        self.write_value(indent + 2, &mut lines);
        lines
    }

    /// `- value` in block style, as whole lines that start `indent` spaces in.
    pub(super) fn block_item(&self, indent: usize) -> String {
        let mut written = String::new();
        self.write_value(indent + 2, &mut written);
        format!("{:indent$}- {}", "", written.trim_start_matches(['\n', ' ']))
    }

    /// Writes what follows a `:` or a `-`, up to the end of its last line.
    fn write_value(&self, indent: usize, lines: &mut String) {
        match &*self.opened() {
            Self::Map(entries) if !entries.is_empty() => {
                lines.push('\n');
                lines.extend(entries.iter().map(|(key, value)| value.block_entry(key, indent)));
            }
            Self::List(items) if !items.is_empty() => {
                lines.push('\n');
                lines.extend(items.iter().map(|item| item.block_item(indent)));
            }
            Self::Expression(text) if suits_a_block(text) => {
                lines.push_str(if text.ends_with('\n') { " |\n" } else { " |-\n" });
                for line in text.lines() {
                    let indent = if line.is_empty() { 0 } else { indent };
                    lines.push_str(&format!("{:indent$}{line}\n", ""));
                }
            }
            Self::Expression(text) => lines.extend([" ", &inline(text), "\n"]),
            Self::Commented(text, comment) => {
                lines.extend([" ", &inline(text), " # ", &comment.replace(needs_escape, " "), "\n"])
            }
            other => lines.extend([" ", &other.flow(), "\n"]),
        }
    }
}

/// A character that YAML forbids, or that an editor would hide or take for a line end.
fn needs_escape(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn suits_a_block(text: &str) -> bool {
    let body = text.strip_suffix('\n').unwrap_or(text);
    body.contains('\n')
        && body.trim() == body
        && body
            .split('\n')
            .all(|line| line.trim_end() == line && !line.contains(|c| c != '\t' && needs_escape(c)))
}

/// A string on one line, quoted only if it must be.
pub(super) fn inline(text: &str) -> String {
    // Other tools read these as booleans.
    let is_word =
        ["yes", "no", "on", "off", "y", "n"].iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_plain = text.starts_with(|c: char| c.is_alphanumeric() || "/$_\\".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(|letter| needs_escape(letter) || is_invisible(letter))
        && !is_run_together(text)
        && !is_run_together_builtin(text)
        && ![": ", " #"].iter().any(|mark| text.contains(mark))
        && scalar::resolve(text).is_none()
        && !is_word;
    if is_plain { text.to_owned() } else { quoted(text) }
}

fn quoted(text: &str) -> String {
    let mut quoted = String::new();
    for letter in serde_json::Value::from(text).to_string().chars() {
        match needs_escape(letter) {
            true => quoted.push_str(&format!("\\u{:04x}", u32::from(letter))),
            false => quoted.push(letter),
        }
    }
    quoted
}
