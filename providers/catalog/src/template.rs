//! Path templates.

use std::fmt;

use serde::Deserialize;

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

    pub(crate) fn fixed_pieces(&self) -> usize {
        self.0.iter().filter(|piece| piece.input().is_none()).count()
    }
}

pub(crate) fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}
