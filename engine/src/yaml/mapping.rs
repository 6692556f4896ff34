//! The entries of a mapping: each key once, with merge keys resolved.

use std::collections::hash_map;
use std::rc::Rc;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Entry, Kind, Parsed, Yaml};
use crate::diagnostic::{Diagnostic, Span};

/// Pairs keys with values. A key that is written out wins over a merged one.
pub(super) fn entries(mut children: impl Iterator<Item = Yaml>, parsed: &mut Parsed) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::with_capacity(children.size_hint().0 / 2);
    let mut merged = Vec::new();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        match key.kind {
            Kind::Plain(text) if &*text == "<<" => merged.push((key.span, value)),
            Kind::Plain(text) | Kind::Quoted(text) => {
                if text.eq_ignore_ascii_case("fn::secret") {
                    value.scalars(&mut parsed.secrets);
                }
                entries.push(Entry { key: text, span: key.span, value });
            }
            _ => parsed.report(
                Diagnostic::error(key.head(), "a mapping key must be a string")
                    .hint("quote text that starts with `{` or `[`"),
            ),
        }
    }
    drop_duplicates(&mut entries, parsed);
    if !merged.is_empty() {
        merge(&mut entries, &merged, parsed);
    }
    entries
}

fn drop_duplicates(entries: &mut Vec<Entry>, parsed: &mut Parsed) {
    // Nearly every mapping is small and has no duplicate, and needs no table to show it.
    let repeats = |(index, entry): (usize, &Entry)| {
        entries.iter().take(index).any(|earlier| earlier.key == entry.key)
    };
    if entries.len() <= 16 && !entries.iter().enumerate().any(repeats) {
        return;
    }
    let mut seen = HashMap::with_capacity(entries.len());
    entries.retain(|entry| {
        let first = match seen.entry(Rc::clone(&entry.key)) {
            hash_map::Entry::Occupied(first) => *first.get(),
            hash_map::Entry::Vacant(place) => {
                place.insert(entry.span);
                return true;
            }
        };
        // The dropped value meets no schema, so nothing else could tell that it is secret.
        entry.value.scalars(&mut parsed.secrets);
        parsed.report(duplicate(&entry.key, entry.span, first));
        false
    });
}

fn merge(entries: &mut Vec<Entry>, merged: &[(Span, Yaml)], parsed: &mut Parsed) {
    let mut seen: HashSet<_> = entries.iter().map(|entry| Rc::clone(&entry.key)).collect();
    for (span, value) in merged {
        let mappings = match &value.kind {
            Kind::List(items) => items,
            _ => std::slice::from_ref(value),
        };
        for mapping in mappings {
            let Some(more) = mapping.entries() else {
                parsed.report(Diagnostic::error(*span, "`<<` takes a mapping or a list of them"));
                continue;
            };
            entries.extend(more.iter().filter(|entry| seen.insert(Rc::clone(&entry.key))).cloned());
        }
    }
}

pub(crate) fn duplicate(key: &str, span: Span, first: Span) -> Diagnostic {
    let error = Diagnostic::error(span, format!("duplicate key `{key}`"));
    error.related(first, "first used here").hint("rename or remove one")
}
