//! YAML as a tree with spans, in which aliases and merge keys are already resolved.

mod builder;
mod mapping;
mod secret_heuristics;
mod syntax_hints;

use std::collections::BTreeSet;
use std::rc::Rc;

pub(crate) use self::builder::{comments, parse};
pub(crate) use self::mapping::duplicate;
pub(crate) use self::secret_heuristics::{leading_keys, may_hold_secrets};
pub(crate) use self::syntax_hints::is_invisible;
use crate::diagnostic::{Diagnostic, Span};
use crate::value::scalar;

const MOST_FAULTS: usize = 10_000;

/// A node. An alias shares its anchor's content, so cloning is cheap.
#[derive(Clone)]
pub(crate) struct Yaml {
    /// A scalar's text, an alias, or a collection from its first token to its last.
    pub(crate) span: Span,
    pub(crate) kind: Kind,
}

#[derive(Clone)]
pub(crate) enum Kind {
    /// Unquoted, so it may be a number, a boolean or null.
    Plain(Rc<str>),
    Quoted(Rc<str>),
    List(Rc<[Yaml]>),
    Map(Rc<[Entry]>),
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) key: Rc<str>,
    pub(crate) span: Span,
    pub(crate) value: Yaml,
}

impl Yaml {
    pub(crate) fn null(span: Span) -> Self {
        Self { span, kind: Kind::Plain("".into()) }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(&self.kind, Kind::Plain(text) if scalar::is_null(text))
    }

    /// The text of a scalar that is not null.
    pub(crate) fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Plain(text) | Kind::Quoted(text) if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// The entries of a mapping. An empty value counts as a mapping with none.
    pub(crate) fn entries(&self) -> Option<&[Entry]> {
        match &self.kind {
            Kind::Map(entries) => Some(entries),
            _ => self.is_null().then_some(&[]),
        }
    }

    /// The entry for a word of the language, in any case.
    pub(crate) fn entry(&self, word: &str) -> Option<&Entry> {
        self.entries()?.iter().find(|entry| entry.key.eq_ignore_ascii_case(word))
    }

    /// The value for a word of the language, unless it is null.
    pub(crate) fn get(&self, word: &str) -> Option<&Self> {
        self.entry(word).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    /// Where a diagnostic about it points: not at the whole of a long collection.
    pub(crate) fn head(&self) -> Span {
        let first = match &self.kind {
            Kind::Map(entries) => entries.first().map(|entry| entry.span),
            Kind::List(items) => items.first().map(Self::head),
            _ => None,
        };
        first.filter(|first| first.start >= self.span.start).unwrap_or(self.span)
    }

    /// The spans of the scalar values in it.
    pub(crate) fn scalars(&self, spans: &mut Vec<Span>) {
        match &self.kind {
            Kind::Plain(_) | Kind::Quoted(_) => spans.push(self.span),
            Kind::List(items) => items.iter().for_each(|item| item.scalars(spans)),
            Kind::Map(entries) => entries.iter().for_each(|entry| entry.value.scalars(spans)),
        }
    }
}

/// What reading a file gave.
#[derive(Default)]
pub(crate) struct Parsed {
    /// `None` if the file could not be read to its end.
    pub(crate) root: Option<Yaml>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Text that no excerpt may show.
    pub(crate) secrets: Vec<Span>,
    /// The anchored nodes that an alias names.
    pub(crate) anchors: BTreeSet<Span>,
}

impl Parsed {
    /// A fault that reading can go on after. Past the first many, more would only cost memory.
    fn report(&mut self, diagnostic: Diagnostic) {
        if self.diagnostics.len() < MOST_FAULTS {
            self.diagnostics.push(diagnostic);
        }
    }
}
