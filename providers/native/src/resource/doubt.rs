//! Changes that are planned as updates, though one witness says that Azure refuses them.

use cairn_engine::diff::Change;
use cairn_engine::path::Segment;
use cairn_engine::value::Value;

use super::Generic;

impl Generic {
    /// The inputs among `changes` that Azure may refuse to change, as a phrase.
    pub(super) fn doubted(&self, changes: &[Change]) -> Option<String> {
        let doubted = self
            .entry
            .may_refuse
            .iter()
            .filter(|names| changes.iter().any(|it| reaches(it, names)));
        let names: Vec<_> = doubted.map(|names| format!("`{}`", names.join("."))).collect();
        (!names.is_empty()).then(|| names.join(", "))
    }
}

/// Whether a change is at or under the input with these names, or adds or removes it.
fn reaches(change: &Change, names: &[String]) -> bool {
    let keys = change
        .path
        .0
        .iter()
        .filter_map(|step| if let Segment::Key(key) = step { Some(key) } else { None });
    let below = names.get(keys.clone().count()..).unwrap_or_default();
    keys.zip(names).all(|(key, name)| key == name)
        && change.old.iter().chain(&change.new).any(|side| has(side, below))
}

fn has(value: &Value, names: &[String]) -> bool {
    match (names.split_first(), value.as_list()) {
        (None, _) => true,
        (Some(_), Some(items)) => items.iter().any(|item| has(item, names)),
        (Some((name, below)), None) => value.get(name).is_some_and(|member| has(member, below)),
    }
}
