//! Guesses which text is secret where no schema says, so that an excerpt does not show it.

use super::{Entry, Kind, Yaml};
use crate::diagnostic::Span;

impl Entry {
    /// For an entry that meets no schema: the spans of the values whose keys sound secret, or
    /// that stand beside a `secret`, as in a config declaration.
    pub(crate) fn suspects(&self, spans: &mut Vec<Span>) {
        let children = match &self.value.kind {
            _ if sounds_secret(&self.key) || self.value.entry("secret").is_some() => {
                return self.value.scalars(spans);
            }
            Kind::List(items) => items,
            _ => std::slice::from_ref(&self.value),
        };
        children.iter().filter_map(Yaml::entries).flatten().for_each(|entry| entry.suspects(spans));
    }
}

/// Whether a program could hold a secret anywhere. One of its config may be declared secret in
/// another file.
pub(crate) fn may_hold_secrets(text: &str) -> bool {
    sounds_secret(text) || text.to_ascii_lowercase().contains("config")
}

/// In a file that does not parse: the key that starts each line, unless the line continues a value.
pub(crate) fn leading_keys(text: &str, source: u32) -> Vec<Span> {
    let (mut keys, mut offset) = (Vec::new(), 0);
    // The indentation of the line whose value may still go on.
    let mut open_value = None;
    for line in text.split_inclusive('\n') {
        let content = line.trim_start_matches([' ', '\t', '-']);
        let (start, indent) = (offset, line.len() - content.len());
        offset += line.len();
        if content.trim().is_empty() || open_value.is_some_and(|above| indent > above) {
            continue;
        }
        let word = content.split_ascii_whitespace().next().unwrap_or_default();
        let is_name = |it: char| it.is_ascii_alphanumeric() || "\"'_-.:".contains(it);
        let is_key = content.starts_with(word) && word.ends_with(':') && word.chars().all(is_name);
        if is_key {
            let end = start + indent + word.len();
            keys.push(Span { source, start: start as u32, end: end as u32 });
        }
        let rest = content.strip_prefix(word).unwrap_or(content).trim();
        open_value = (!is_key || !rest.is_empty()).then_some(indent);
    }
    keys
}

fn sounds_secret(text: &str) -> bool {
    let words = ["secret", "passw", "token", "key", "connection", "credential", "certificate"];
    let text = text.to_ascii_lowercase();
    words.iter().any(|word| text.contains(word))
}
