//! What a condition's `field` names.

use std::sync::OnceLock;

use super::alias;
use super::step::{Step, steps};

#[derive(Clone)]
pub(super) struct Field {
    pub(super) written: String,
    pub(super) kind: Kind,
    /// In lower case.
    pub(super) steps: Vec<Step>,
    /// See [`Field::route`].
    route: OnceLock<alias::Route>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Name,
    FullName,
    Type,
    Id,
    /// A member at the top of the body, such as `tags`.
    Top,
    /// A member of resources of this type, which is in lower case.
    Alias(String),
}

impl Field {
    pub(super) fn parse(written: &str) -> Self {
        let lower = written.to_lowercase();
        let bracketed = lower.strip_prefix("tags[").and_then(|it| it.strip_suffix(']'));
        let quoted = bracketed
            .and_then(|it| it.strip_prefix('\'')?.strip_suffix('\''))
            .map(|it| it.replace("''", "'"));
        let tag = quoted.or(bracketed.or(lower.strip_prefix("tags.")).map(str::to_owned));
        let (kind, steps) = match (lower.as_str(), tag, lower.rsplit_once('/')) {
            ("name", ..) => (Kind::Name, Vec::new()),
            ("fullname", ..) => (Kind::FullName, Vec::new()),
            ("type", ..) => (Kind::Type, Vec::new()),
            ("id", ..) => (Kind::Id, Vec::new()),
            (_, Some(tag), _) => (Kind::Top, ["tags".to_owned(), tag].map(Step::Member).into()),
            (_, _, Some((kind, path))) => (Kind::Alias(kind.to_owned()), steps(path)),
            (path, ..) => (Kind::Top, steps(path)),
        };
        Self { written: written.to_owned(), kind, steps, route: OnceLock::new() }
    }

    /// Where an alias is in the body of its own type.
    pub(super) fn route(&self, kind: &str) -> &alias::Route {
        self.route.get_or_init(|| alias::route(kind, &self.steps))
    }

    pub(super) fn is_list(&self) -> bool {
        self.steps.contains(&Step::Each)
    }

    /// Whether one is the other, or a part of it.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.steps.iter().zip(&other.steps).all(|(own, other)| own == other)
    }

    /// As a message names it.
    pub(super) fn short(&self) -> &str {
        if let Kind::Alias(_) = self.kind {
            cairn_engine::id::name(&self.written)
        } else {
            &self.written
        }
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.steps == other.steps
    }
}
