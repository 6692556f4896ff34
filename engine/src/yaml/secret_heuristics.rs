//! Guesses which text is secret where no schema says, so that an excerpt does not show it.

use super::{Entry, Kind, Yaml};
use crate::diagnostic::Span;

impl Entry {
    /// For an entry that meets no schema: the spans of the values whose keys sound secret.
    pub(crate) fn suspects(&self, spans: &mut Vec<Span>) {
        let children = match &self.value.kind {
            _ if sounds_secret(&self.key) => return self.value.scalars(spans),
            Kind::List(items) => items,
            _ => std::slice::from_ref(&self.value),
        };
        children.iter().filter_map(Yaml::entries).flatten().for_each(|entry| entry.suspects(spans));
    }
}

/// In a file that does not parse, nothing says what is secret. This is the rest of the faulty
/// line after its key, if that line or the two before it speak of secrets.
pub(super) fn suspect_value(text: &str, at: Span) -> Option<Span> {
    let (before, after) = text.split_at_checked(at.start as usize)?;
    let start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let end = before.len() + after.find('\n').unwrap_or(after.len());
    text.get(..end)?.rsplit('\n').take(3).any(sounds_secret).then_some(())?;
    let value = start + text.get(start..end)?.find(": ").map_or(0, |colon| colon + 2);
    Some(Span { start: value as u32, end: end as u32, ..at })
}

fn sounds_secret(text: &str) -> bool {
    let words = ["secret", "passw", "token", "key", "connection", "credential", "certificate"];
    let text = text.to_ascii_lowercase();
    words.iter().any(|word| text.contains(word))
}
