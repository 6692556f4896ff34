//! Rules between inputs, which a schema cannot express.

use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::value::{Map, Value};

use super::{Block, Field, Kind};

/// A rule between the members of one block.
pub(crate) enum Rule {
    ExactlyOne(&'static [&'static str]),
    AtLeastOne(&'static [&'static str]),
    /// Where the first is set, one of the others must be.
    Needs(&'static str, &'static [&'static str]),
    /// A fault of this member, given its value and the block. Its text must quote no value.
    Custom(&'static str, fn(value: &Value, block: &Map) -> Option<&'static str>),
}

/// Whether a member is set. An unknown is; an empty string or list is not.
pub(crate) fn is_set(members: &Map, name: &str) -> bool {
    members.get(name).is_some_and(|value| value.as_object().is_some() || !value.is_blank())
}

impl Block {
    /// Adds the faults of this block, which stands at `path`, and of the blocks inside it.
    pub(crate) fn check(&self, members: &Map, path: &PropertyPath, problems: &mut Vec<Problem>) {
        problems.extend(self.rules.iter().filter_map(|rule| rule.check(members, path)));
        for field in &self.fields {
            if let (Some(block), Some(value)) = (field.members(), members.get(&field.name)) {
                let path = path.key(&field.name);
                problems.extend(field.surplus(value, &path));
                problems.extend(field.repeated_key(value, &path));
                for (path, item) in objects(value, path) {
                    block.check(item, &path, problems);
                }
            }
        }
    }
}

/// The object that `value` is, or those that it lists, each with its path.
fn objects(value: &Value, path: PropertyPath) -> Vec<(PropertyPath, &Map)> {
    let Some(items) = value.as_list() else {
        return value.as_object().map(|members| (path, members)).into_iter().collect();
    };
    let placed = items.iter().enumerate();
    placed.filter_map(|(index, item)| Some((path.index(index), item.as_object()?))).collect()
}

impl Field {
    fn surplus(&self, value: &Value, path: &PropertyPath) -> Option<Problem> {
        let count = value.as_list()?.len();
        (matches!(self.kind, Kind::ListOfOne(_)) && count > 1).then(|| {
            let message = format!("`{}` has {count} items, and Azure takes only one", self.name);
            Problem::error(path.index(1), message)
                .hint("keep the first: the classic provider never sent the others")
        })
    }

    fn repeated_key(&self, value: &Value, path: &PropertyPath) -> Option<Problem> {
        let key = self.key()?;
        let mut seen = std::collections::HashSet::new();
        let index = value.as_list()?.iter().position(|item| {
            let known = item.get(key).filter(|member| !member.is_opaque());
            known.is_some_and(|member| !seen.insert(member.to_revealed_json().to_string()))
        })?;
        let message = format!("two items of `{}` have the same `{key}`", self.name);
        Some(Problem::error(path.index(index).key(key), message))
    }
}

impl Rule {
    fn check(&self, members: &Map, path: &PropertyPath) -> Option<Problem> {
        let set = |names: &[&'static str]| -> Vec<&str> {
            names.iter().copied().filter(|name| is_set(members, name)).collect()
        };
        match *self {
            Self::ExactlyOne(names) => match set(names)[..] {
                [_] => None,
                [] => none_of(names, path),
                [first, second, ..] => {
                    let message = format!("`{second}` cannot be set together with `{first}`");
                    let hint = format!("set exactly one of {}", either(names));
                    Some(Problem::error(path.key(second), message).hint(hint))
                }
            },
            Self::AtLeastOne(names) => set(names).is_empty().then(|| none_of(names, path))?,
            Self::Needs(name, others) => {
                (is_set(members, name) && set(others).is_empty()).then(|| {
                    Problem::error(path.key(name), format!("`{name}` needs {}", either(others)))
                })
            }
            Self::Custom(name, fault) => {
                let fault = fault(members.get(name)?, members)?;
                Some(Problem::error(path.key(name), format!("`{name}` {fault}")))
            }
        }
    }
}

/// It is placed at the first name, so that it is waived where an import could not read that one.
fn none_of(names: &[&str], path: &PropertyPath) -> Option<Problem> {
    Some(Problem::error(path.key(names.first()?), format!("one of {} must be set", either(names))))
}

fn either(names: &[&str]) -> String {
    match names {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [rest @ .., last] => format!("`{}` or `{last}`", rest.join("`, `")),
    }
}
