//! Checks that an edit of the text changed what it was meant to, and nothing else.

use std::collections::HashSet;

use crate::stack::yaml::{Entry, Kind, Yaml};

/// What an edit is meant to do to the keys of one section.
pub(super) enum Effect<'a> {
    Sets(HashSet<&'a str>),
    Removes(&'a str),
}

impl Effect<'_> {
    pub(super) fn is_only_change(&self, section: &str, old: &Yaml, new: &Yaml) -> bool {
        let (touched, others) = self.split(section, new);
        let expected = match self {
            Self::Sets(keys) => keys.len(),
            Self::Removes(_) => 0,
        };
        touched == expected && same_entries(&others, &self.split(section, old).1)
    }

    /// How many of its keys a file has, and every other entry at the top or in the section.
    fn split(&self, section: &str, root: &Yaml) -> (usize, Vec<Entry>) {
        let is_touched = |entry: &&Entry| match self {
            Self::Sets(keys) => keys.contains(&*entry.key),
            Self::Removes(key) => *key == &*entry.key,
        };
        let top = root.entries().unwrap_or_default().iter();
        let outside = top.filter(|entry| !entry.key.eq_ignore_ascii_case(section));
        let inside = root.get(section).and_then(Yaml::entries).unwrap_or_default();
        let (touched, kept): (Vec<_>, _) = inside.iter().partition(is_touched);
        (touched.len(), outside.chain(kept).cloned().collect())
    }
}

fn same_entries(one: &[Entry], other: &[Entry]) -> bool {
    one.len() == other.len()
        && one.iter().zip(other).all(|(a, b)| a.key == b.key && same(&a.value, &b.value))
}

fn same(one: &Yaml, other: &Yaml) -> bool {
    match (&one.kind, &other.kind) {
        (Kind::Plain(a), Kind::Plain(b)) | (Kind::Quoted(a), Kind::Quoted(b)) => a == b,
        (Kind::List(a), Kind::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(a, b))
        }
        (Kind::Map(a), Kind::Map(b)) => same_entries(a, b),
        _ => false,
    }
}
