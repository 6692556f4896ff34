//! Path templates, and from a path to its entries.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

use crate::model::{ArmType, Function, Resource};
use crate::{archive, token};

/// A path with holes: `/subscriptions/{subscriptionId}/resourcegroups/{resourceGroupName}`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub struct Template(Vec<Piece>);

/// One part of a template, between slashes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// A segment that every such path has, in any case.
    Fixed(String),
    /// One segment, from the input of this name. `subscriptionId` need not be an input.
    Parameter(String),
    /// Any number of segments, such as a scope, from the input of this name. Written `{*name}`.
    Segments(String),
}

impl From<String> for Template {
    fn from(text: String) -> Self {
        let piece = |part: &str| match part.strip_prefix('{').and_then(|p| p.strip_suffix('}')) {
            None => Piece::Fixed(part.to_owned()),
            Some(name) => match name.strip_prefix('*') {
                None => Piece::Parameter(name.to_owned()),
                Some(name) => Piece::Segments(name.to_owned()),
            },
        };
        Self(segments(&text).map(piece).collect())
    }
}

impl fmt::Display for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Fixed(text) => write!(formatter, "/{text}"),
            Piece::Parameter(input) | Piece::Segments(input) => write!(formatter, "/{{{input}}}"),
        })
    }
}

impl Piece {
    /// The input that fills it.
    pub fn input(&self) -> Option<&str> {
        match self {
            Self::Fixed(_) => None,
            Self::Parameter(name) | Self::Segments(name) => Some(name),
        }
    }
}

impl Template {
    /// Its parts, in order.
    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    /// Whether this input fills one of its holes.
    pub fn names(&self, input: &str) -> bool {
        self.0.iter().any(|piece| piece.input() == Some(input))
    }

    /// What `path` has for each piece, if it fits. Segments come without a leading slash.
    pub fn parse(&self, path: &str) -> Option<Vec<String>> {
        let parts: Vec<&str> = segments(path).collect();
        let mut rest = parts.as_slice();
        // The first piece of variable length takes all that the others leave.
        let mut spare = (parts.len() + 1).checked_sub(self.0.len())?;
        let mut values = Vec::with_capacity(self.0.len());
        for piece in &self.0 {
            let is_variable = matches!(piece, Piece::Segments(_));
            let length = if is_variable { std::mem::replace(&mut spare, 1) } else { 1 };
            let value = rest.split_off(..length)?.join("/");
            if matches!(piece, Piece::Fixed(fixed) if !fixed.eq_ignore_ascii_case(&value)) {
                return None;
            }
            values.push(value);
        }
        rest.is_empty().then_some(values)
    }

    fn fixed_pieces(&self) -> usize {
        self.0.iter().filter(|piece| piece.input().is_none()).count()
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

/// The first line of a namespace's section. Keys are type names in lower case, and `*` holds the
/// entries whose type is an input.
#[derive(Deserialize)]
struct Namespace {
    types: BTreeMap<String, ArmType>,
    resources: BTreeMap<String, Vec<String>>,
    functions: BTreeMap<String, Vec<String>>,
}

/// The namespace of a type, and the type's key in it.
fn namespace(arm_type: &str) -> Option<(&'static Namespace, String)> {
    let key = arm_type.to_ascii_lowercase();
    let name = key.split('/').next()?;
    Some((archive::section(&format!("namespace/{name}"))?.line(0)?, key))
}

/// The type that an ID or a collection's path names, spelled as the path spells it. For an
/// action's path, the action's name is the last part.
pub fn arm_type_of(path: &str) -> Option<String> {
    let parts: Vec<&str> = segments(path).collect();
    let starts_namespace = |pair: &[&str]| match pair {
        [key, name] => key.eq_ignore_ascii_case("providers") && name.contains('.'),
        _ => false,
    };
    let Some(start) = parts.windows(2).rposition(starts_namespace) else {
        let is_group = matches!(parts.len(), 3 | 4)
            && parts.get(2).is_some_and(|part| part.eq_ignore_ascii_case("resourceGroups"));
        return is_group.then(|| "Microsoft.Resources/resourceGroups".to_owned());
    };
    let (namespace, rest) = parts.get(start + 1..)?.split_first()?;
    Some(rest.iter().step_by(2).fold((*namespace).to_owned(), |name, part| name + "/" + part))
}

/// A Resource Manager type, by name.
pub fn arm_type(name: &str) -> Option<&'static ArmType> {
    let (namespace, key) = namespace(name)?;
    namespace.types.get(&key)
}

/// The types directly under a type.
pub fn child_types(parent: &str) -> Vec<&'static ArmType> {
    let Some((namespace, key)) = namespace(parent) else { return Vec::new() };
    let prefix = key + "/";
    let under = namespace.types.range(prefix.clone()..);
    under
        .map_while(|(key, child)| Some((key.strip_prefix(&prefix)?, child)))
        .filter_map(|(rest, child)| (!rest.contains('/')).then_some(child))
        .collect()
}

/// The entries of a Resource Manager type, at whatever scope.
pub fn resources_of(arm_type: &str) -> Vec<&'static Resource> {
    let tokens = namespace(arm_type).and_then(|(namespace, key)| namespace.resources.get(&key));
    let entries = tokens.into_iter().flatten().filter_map(|token| token::resource(token).ok());
    entries.map(|found| found.entry).collect()
}

/// The resource types that an ID fits, the most specific path first. Where several share a path,
/// [`Resource::tag`] tells them apart.
pub fn resources_at(id: &str) -> Vec<&'static Resource> {
    let tokens = candidates(id, |namespace| &namespace.resources);
    fitting(id, tokens.filter_map(|token| Some(token::resource(token).ok()?.entry)), |r| &r.path)
}

/// The functions whose path this is, but for getters of resources, the most specific first.
pub fn functions_at(path: &str) -> Vec<&'static Function> {
    let tokens = candidates(path, |namespace| &namespace.functions);
    fitting(path, tokens.filter_map(|token| Some(token::function(token).ok()?.entry)), |f| &f.path)
}

fn candidates(
    path: &str,
    table: fn(&'static Namespace) -> &'static BTreeMap<String, Vec<String>>,
) -> impl Iterator<Item = &'static String> {
    let found = arm_type_of(path).and_then(|arm_type| namespace(&arm_type));
    let lists = found.map(|(namespace, key)| [&key, "*"].map(|key| table(namespace).get(key)));
    lists.into_iter().flatten().flatten().flatten()
}

fn fitting<T>(
    path: &str,
    entries: impl Iterator<Item = &'static T>,
    template: fn(&T) -> &Template,
) -> Vec<&'static T> {
    let mut found: Vec<_> = entries.filter(|entry| template(entry).parse(path).is_some()).collect();
    found.sort_by_key(|entry| std::cmp::Reverse(template(entry).fixed_pieces()));
    found
}
