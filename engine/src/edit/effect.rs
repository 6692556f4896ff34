//! Checks that an edit of the text changed what it was meant to, and nothing else.

use std::collections::HashSet;

use super::Fragment;
use crate::yaml::{self, Entry, Kind, Yaml};

/// What an edit is meant to do to one section.
pub(super) enum Effect<'a> {
    Sets(&'a [(String, Fragment)]),
    Removes(&'a str),
}

impl Effect<'_> {
    pub(super) fn is_only_change(&self, section: &str, old: &Yaml, new: &Yaml) -> bool {
        let (touched, others) = self.split(section, new);
        let is_done = match self {
            Self::Sets(entries) => {
                let meant = yaml::parse(&Fragment::Map(entries.to_vec()).flow(), 0).root;
                meant.as_ref().and_then(Yaml::entries).is_some_and(|it| same_entries(it, &touched))
            }
            Self::Removes(_) => {
                touched.is_empty() && new.get(section).is_none_or(|it| it.entries().is_some())
            }
        };
        is_done && same_entries(&others, &self.split(section, old).1)
    }

    /// The entries that it names, and every other one at the top or in the section.
    fn split(&self, section: &str, root: &Yaml) -> (Vec<Entry>, Vec<Entry>) {
        let keys: HashSet<&str> = match self {
            Self::Sets(entries) => entries.iter().map(|(key, _)| key.as_str()).collect(),
            Self::Removes(key) => [*key].into(),
        };
        let inside = root.get(section).and_then(Yaml::entries).unwrap_or_default().iter().cloned();
        let (touched, mut others): (_, Vec<_>) =
            inside.partition(|entry| keys.contains(&*entry.key));
        let top = root.entries().unwrap_or_default().iter();
        others.extend(top.filter(|entry| !entry.key.eq_ignore_ascii_case(section)).cloned());
        (touched, others)
    }
}

fn same_entries(one: &[Entry], other: &[Entry]) -> bool {
    one.len() == other.len()
        && one.iter().zip(other).all(|(a, b)| a.key == b.key && same(&a.value, &b.value))
}

/// Quotes do not count, since flow style puts them around every string.
fn same(one: &Yaml, other: &Yaml) -> bool {
    match (&one.kind, &other.kind) {
        (Kind::Plain(_) | Kind::Quoted(_), Kind::Plain(_) | Kind::Quoted(_)) => {
            one.text() == other.text()
        }
        (Kind::List(a), Kind::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(a, b))
        }
        (Kind::Map(a), Kind::Map(b)) => same_entries(a, b),
        _ => false,
    }
}
