//! Changes one input of a declaration where it is written.

use super::splice::{Outline, Splice};
use super::{Document, Fragment};
use crate::path::Segment;
use crate::stack::reserved::is_reserved;
use crate::value::{Map, Value};
use crate::yaml::{Entry, Kind, Yaml};

#[derive(Clone)]
pub(crate) enum InputEdit {
    Set(Value),
    /// Adds an item to a list, before the one at the path.
    Insert(Value),
    Remove,
    /// Puts an expression in the place of a literal text.
    Refer(String),
}

/// Why an input was not edited.
pub(crate) enum Obstacle {
    /// All of it is a reference to this name.
    Reference(String),
    /// An expression or a builtin gives it, or a part of it.
    Computed,
    /// An alias repeats its text elsewhere.
    Shared,
    /// The file has no such declaration, or its text cannot be followed.
    Intricate,
}

fn is_literal(yaml: &Yaml) -> bool {
    match &yaml.kind {
        Kind::Plain(text) | Kind::Quoted(text) => {
            !text.replace("$$", "").contains("${") && !text.contains("$<")
        }
        Kind::List(items) => items.iter().all(is_literal),
        Kind::Map(entries) => entries
            .iter()
            .all(|it| !is_reserved(&it.key) && !it.key.contains("${") && is_literal(&it.value)),
    }
}

/// Fails unless `yaml` may be written over.
fn check_literal(yaml: &Yaml) -> Result<(), Obstacle> {
    let name = yaml.text().and_then(|it| it.strip_prefix("${")?.strip_suffix('}'));
    match name.filter(|it| it.chars().all(|it| it.is_alphanumeric() || "_-:".contains(it))) {
        Some(name) => Err(Obstacle::Reference(name.to_owned())),
        None if is_literal(yaml) => Ok(()),
        None => Err(Obstacle::Computed),
    }
}

/// `value`, inside the objects and lists that `path` goes through.
fn nested(path: &[Segment], value: &Value) -> Fragment {
    Fragment::Data(path.iter().rev().fold(value.clone(), |inner, step| match step {
        Segment::Key(key) => Map::from_iter([(key.clone(), inner)]).into(),
        _ => vec![inner].into(),
    }))
}

impl Document {
    /// Edits what `path` leads to under the `properties` of the resource `key`. The caller must
    /// check what the stack then says.
    pub(crate) fn edit_input(
        &mut self,
        key: &str,
        path: &[Segment],
        edit: &InputEdit,
    ) -> Result<(), Obstacle> {
        let old = self.outline(&self.text).map_err(|_| Obstacle::Intricate)?;
        let resources = old.root.get("resources").ok_or(Obstacle::Intricate)?;
        let declaration = resources
            .entries()
            .unwrap_or_default()
            .iter()
            .find(|it| *it.key == *key)
            .ok_or(Obstacle::Intricate)?;
        let properties = declaration.value.entry("properties").map_or("properties", |it| &it.key);
        let path = [&[Segment::Key(properties.to_owned())], path].concat();
        let (range, new) =
            splice(&old, &declaration.value, Some((resources, declaration)), &path, edit)?;
        let parts = self.text.get(..range.start).zip(self.text.get(range.end..));
        let text = parts
            .map(|(before, after)| [before, &new.replace('\n', self.line_end()), after].concat());
        self.text = text.filter(|it| self.outline(it).is_ok()).ok_or(Obstacle::Intricate)?;
        Ok(())
    }
}

/// `holder` is the mapping that has `yaml` as a value, with that entry. An item of a list has none.
fn splice(
    file: &Outline,
    yaml: &Yaml,
    holder: Option<(&Yaml, &Entry)>,
    path: &[Segment],
    edit: &InputEdit,
) -> Result<Splice, Obstacle> {
    // The entries of an alias, and those that are merged in, lie in the anchor's text.
    let inner = match (&yaml.kind, path.first()) {
        (Kind::Map(entries), Some(Segment::Key(key))) => {
            entries.iter().find(|it| *it.key == **key).or(entries.last()).map(|it| it.span)
        }
        (Kind::List(items), Some(_)) => items.first().map(|it| it.span),
        _ => None,
    };
    if inner
        .into_iter()
        .chain([yaml.span])
        .any(|span| file.anchors.iter().any(|it| it.start <= span.start && span.end <= it.end))
    {
        return Err(Obstacle::Shared);
    }
    let replace = |value: Fragment| match holder {
        Some((mapping, entry)) => file.mapping(mapping).replace(entry, &value),
        None => (yaml.span.start as usize..yaml.span.end as usize, value.flow()),
    };
    let value = if let InputEdit::Set(value) | InputEdit::Insert(value) = edit {
        Some(value)
    } else {
        None
    };
    let Some((step, rest)) = path.split_first() else {
        if let InputEdit::Refer(expression) = edit {
            return check_literal(yaml).and(
                yaml.text()
                    .map(|_| replace(Fragment::Expression(expression.clone())))
                    .ok_or(Obstacle::Intricate),
            );
        }
        return check_literal(yaml)
            .and(value.map(|it| replace(nested(&[], it))).ok_or(Obstacle::Intricate));
    };
    let is_removal = rest.is_empty() && matches!(edit, InputEdit::Remove);
    match (&yaml.kind, step) {
        (Kind::Map(entries), _) if entries.iter().any(|it| is_reserved(&it.key)) => {
            Err(Obstacle::Computed)
        }
        (Kind::Map(entries), Segment::Key(key)) if !entries.is_empty() => {
            match entries.iter().find(|it| *it.key == **key) {
                Some(entry) if is_removal => {
                    check_literal(&entry.value).map_err(|_| Obstacle::Computed)?;
                    Ok(if entries.len() == 1 {
                        replace(Fragment::Map(Vec::new()))
                    } else {
                        file.mapping(yaml).remove(entry)
                    })
                }
                Some(entry) => splice(file, &entry.value, Some((yaml, entry)), rest, edit),
                None => {
                    let name = super::escape_ending(key);
                    Ok(file.mapping(yaml).append(
                        &[(
                            crate::stack::reserved::escape_key(name),
                            nested(rest, value.ok_or(Obstacle::Intricate)?),
                        )],
                        "",
                    ))
                }
            }
        }
        (Kind::List(items), Segment::Index(position)) if !items.is_empty() => {
            let (item, list) = (
                items.get(*position),
                holder.map(|(mapping, entry)| (file.mapping(mapping), entry)),
            );
            let spliced = match edit {
                InputEdit::Insert(value) if rest.is_empty() => list.and_then(|(it, entry)| {
                    it.insert_item(entry, items, *position, &nested(&[], value))
                }),
                _ if is_removal && items.len() == 1 => Some(replace(Fragment::List(Vec::new()))),
                _ if is_removal => {
                    list.and_then(|(it, entry)| it.remove_item(entry, items, *position))
                }
                _ => return splice(file, item.ok_or(Obstacle::Intricate)?, None, rest, edit),
            };
            spliced.ok_or(Obstacle::Intricate)
        }
        _ if is_literal(yaml) => Ok(replace(nested(path, value.ok_or(Obstacle::Intricate)?))),
        _ => Err(Obstacle::Computed),
    }
}
