//! Property paths: `a.b`, `a[0].b`, `a["x.y"]`, and `*` for every key or index.

use std::fmt;
use std::str::FromStr;

use crate::value::{Map, Value};

/// One step of a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Segment {
    /// A member of an object.
    Key(String),
    /// An item of a list, from 0.
    Index(usize),
    /// Every key or index. Only patterns hold it.
    Any,
}

/// A place in a resource's inputs or outputs, or a pattern for several.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PropertyPath(pub Vec<Segment>);

/// Why some text is not a path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    /// It has no key and no index.
    #[error("the path is empty")]
    Empty,
    /// A bracket, or a quoted key in one, has no end.
    #[error("a `[` is never closed")]
    Unclosed,
    /// A bracket holds this text.
    #[error("`[{0}]` is neither a list index nor a key in double quotes")]
    BadIndex(String),
}

impl PropertyPath {
    /// The path of a top-level property.
    pub fn of(name: &str) -> Self {
        Self(vec![Segment::Key(name.to_owned())])
    }

    /// This path, one key further.
    pub fn key(&self, name: &str) -> Self {
        self.with(Segment::Key(name.to_owned()))
    }

    /// This path, one list index further.
    pub fn index(&self, index: usize) -> Self {
        self.with(Segment::Index(index))
    }

    fn with(&self, segment: Segment) -> Self {
        Self(self.0.iter().cloned().chain([segment]).collect())
    }

    /// The name of the top-level property.
    pub fn root(&self) -> Option<&str> {
        match self.0.first()? {
            Segment::Key(name) => Some(name),
            _ => None,
        }
    }

    /// Whether `other` is at or under this pattern.
    pub fn covers(&self, other: &Self) -> bool {
        self.0.len() <= other.0.len() && self.overlaps(other)
    }

    /// Whether either path is at or under the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        let matches =
            |(a, b): (&Segment, &Segment)| a == b || *a == Segment::Any || *b == Segment::Any;
        self.0.iter().zip(&other.0).all(matches)
    }

    /// The value at this path. Secret marks above it are passed through, not carried down.
    pub fn find<'a>(&self, members: &'a Map) -> Option<&'a Value> {
        self.0.iter().skip(1).try_fold(members.get(self.root()?)?, |value, segment| match segment {
            Segment::Key(name) => value.get(name),
            Segment::Index(index) => value.as_list()?.get(*index),
            Segment::Any => None,
        })
    }

    /// The value at this path, secret if anything around it is.
    pub(crate) fn find_marked(&self, members: &Map) -> Option<Value> {
        let found = self.find(members)?.clone();
        let mut around = (1..self.0.len()).filter_map(|depth| self.to(depth).find(members));
        Some(if around.any(|it| matches!(it, Value::Secret(_))) {
            Value::secret(found)
        } else {
            found
        })
    }

    /// The list at a path of keys, to be changed.
    pub(crate) fn find_list<'a>(&self, members: &'a mut Map) -> Option<&'a mut Vec<Value>> {
        let root = members.get_mut(self.root()?)?;
        let found = self.0.iter().skip(1).try_fold(root, |value, segment| {
            match (value.exposed_mut(), segment) {
                (Value::Object(members), Segment::Key(key)) => members.get_mut(key),
                _ => None,
            }
        });
        if let Value::List(items) = found?.exposed_mut() { Some(items) } else { None }
    }

    /// The first `depth` steps of this path.
    pub(crate) fn to(&self, depth: usize) -> Self {
        Self(self.0.iter().take(depth).cloned().collect())
    }

    /// The values that this pattern matches.
    pub(crate) fn matches<'a>(&self, members: &'a Map) -> Vec<&'a Value> {
        let Some((first, rest)) = self.0.split_first() else { return Vec::new() };
        let of_members = |members: &'a Map, segment: &Segment| match segment {
            Segment::Key(name) => members.get(name).into_iter().collect(),
            Segment::Any => members.values().collect(),
            Segment::Index(_) => Vec::new(),
        };
        rest.iter().fold(of_members(members, first), |found, segment| {
            let below = |value: &'a Value| match (value.exposed(), segment) {
                (Value::Object(members), _) => of_members(members, segment),
                (Value::List(items), Segment::Index(at)) => items.get(*at).into_iter().collect(),
                (Value::List(items), Segment::Any) => items.iter().collect(),
                _ => Vec::new(),
            };
            found.into_iter().flat_map(below).collect()
        })
    }

    /// Makes `into` agree with `from` at each place that this pattern matches.
    pub fn copy(&self, from: &Map, into: &mut Map) {
        copy_members(&self.0, Some(from), into);
    }

    /// This path up to its first list index, where places on two sides may stop lining up.
    pub(crate) fn before_index(&self) -> Self {
        Self(self.0.iter().take_while(|step| matches!(step, Segment::Key(_))).cloned().collect())
    }

    /// Reads a path from the start of `text`, up to its end or an unquoted `end`.
    /// Returns the rest, which starts with `end` if that was met. A bare `*` is [`Segment::Any`].
    pub(crate) fn parse_until(text: &str, end: Option<char>) -> Result<(Self, &str), PathError> {
        let mut segments = Vec::new();
        let mut rest = text.trim_start_matches('.');
        while rest.chars().next().is_some_and(|next| Some(next) != end) {
            let (segment, after) = match rest.strip_prefix('[') {
                Some(inside) => parse_bracket(inside)?,
                None => {
                    let stop = rest.find(|c| c == '.' || c == '[' || Some(c) == end);
                    let (name, after) = rest.split_at(stop.unwrap_or(rest.len()));
                    (if name == "*" { Segment::Any } else { Segment::Key(name.to_owned()) }, after)
                }
            };
            segments.push(segment);
            rest = after.trim_start_matches('.');
        }
        if segments.is_empty() { Err(PathError::Empty) } else { Ok((Self(segments), rest)) }
    }
}

fn copy_members(pattern: &[Segment], from: Option<&Map>, into: &mut Map) {
    let Some((first, rest)) = pattern.split_first() else { return };
    let names: Vec<String> = match first {
        Segment::Key(name) => vec![name.clone()],
        Segment::Any => into.keys().chain(from.into_iter().flat_map(Map::keys)).cloned().collect(),
        Segment::Index(_) => Vec::new(),
    };
    for name in names {
        let source = from.and_then(|from| from.get(&name));
        match (source, into.get_mut(&name)) {
            (None, _) if rest.is_empty() => drop(into.remove(&name)),
            (Some(source), _) if rest.is_empty() => drop(into.insert(name, source.clone())),
            (_, Some(target)) => copy_value(rest, source, target),
            (Some(_), None) => {
                let mut made = Value::Object(Map::new());
                copy_value(rest, source, &mut made);
                if made.as_object().is_some_and(|members| !members.is_empty()) {
                    into.insert(name, made);
                }
            }
            (None, None) => {}
        }
    }
}

fn copy_value(pattern: &[Segment], from: Option<&Value>, into: &mut Value) {
    match (&mut *into, pattern.split_first()) {
        (_, None) => *into = from.cloned().unwrap_or_default(),
        (Value::Secret(inner), _) => copy_value(pattern, from.map(Value::exposed), inner),
        (Value::Object(members), _) => {
            copy_members(pattern, from.and_then(Value::as_object), members);
        }
        (Value::List(items), Some((first, rest))) => {
            let sources = from.and_then(Value::as_list).unwrap_or_default();
            for (at, (source, item)) in sources.iter().zip(items).enumerate() {
                if *first == Segment::Any || *first == Segment::Index(at) {
                    copy_value(rest, Some(source), item);
                }
            }
        }
        _ => {}
    }
    if matches!(from, Some(Value::Secret(_))) {
        *into = Value::secret(std::mem::take(into));
    }
}

fn parse_bracket(inside: &str) -> Result<(Segment, &str), PathError> {
    if let Some(mut rest) = inside.strip_prefix('"') {
        let mut key = String::new();
        loop {
            let (piece, after) = rest.split_once('"').ok_or(PathError::Unclosed)?;
            match piece.strip_suffix('\\') {
                Some(before) => key.extend([before, "\""]),
                None => {
                    let after = after.strip_prefix(']').ok_or(PathError::Unclosed)?;
                    return Ok((Segment::Key(key + piece), after));
                }
            }
            rest = after;
        }
    }
    let (index, after) = inside.split_once(']').ok_or(PathError::Unclosed)?;
    let segment = match index {
        "*" => Segment::Any,
        _ => Segment::Index(index.parse().map_err(|_| PathError::BadIndex(index.to_owned()))?),
    };
    Ok((segment, after))
}

impl FromStr for PropertyPath {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        Self::parse_until(text, None).map(|(path, _)| path)
    }
}

impl fmt::Display for PropertyPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-$:".contains(c))
        };
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(name) if is_bare(name) && position == 0 => {
                    write!(formatter, "{name}")?
                }
                Segment::Key(name) if is_bare(name) => write!(formatter, ".{name}")?,
                Segment::Key(name) => write!(formatter, "[\"{}\"]", name.replace('"', "\\\""))?,
                Segment::Index(index) => write!(formatter, "[{index}]")?,
                Segment::Any => write!(formatter, "[*]")?,
            }
        }
        Ok(())
    }
}
impl Value {
    /// Marks what is at a pattern secret, or all that hides that place.
    pub(crate) fn mark_secret_at(&mut self, path: &[Segment]) {
        match (path.split_first(), self) {
            (Some((Segment::Key(name), rest)), Self::Object(members)) => {
                members.get_mut(name).into_iter().for_each(|it| it.mark_secret_at(rest));
            }
            (Some((_, rest)), Self::List(items)) => {
                items.iter_mut().for_each(|it| it.mark_secret_at(rest))
            }
            (_, whole) => *whole = Self::secret(std::mem::take(whole)),
        }
    }
}
