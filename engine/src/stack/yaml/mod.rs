//! YAML as a tree with spans, in which aliases and merge keys are already resolved.

mod builder;
mod mapping;
mod slips;
mod suspects;

use std::rc::Rc;

pub(super) use self::builder::{comments, parse};
pub(super) use self::mapping::duplicate;
pub(super) use self::slips::is_invisible;
use super::scalar;
use crate::diagnostic::{Diagnostic, Span};

const MOST_FAULTS: usize = 10_000;

/// A node. An alias shares its anchor's content, so cloning is cheap.
#[derive(Clone)]
pub(super) struct Yaml {
    /// A scalar's text, an alias, or a collection from its first token to its last.
    pub(super) span: Span,
    pub(super) kind: Kind,
}

#[derive(Clone)]
pub(super) enum Kind {
    /// Unquoted, so it may be a number, a boolean or null.
    Plain(Rc<str>),
    Quoted(Rc<str>),
    List(Rc<[Yaml]>),
    Map(Rc<[Entry]>),
}

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) key: Rc<str>,
    pub(super) span: Span,
    pub(super) value: Yaml,
}

impl Yaml {
    pub(super) fn null(span: Span) -> Self {
        Self { span, kind: Kind::Plain("".into()) }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(&self.kind, Kind::Plain(text) if scalar::is_null(text))
    }

    /// The text of a scalar that is not null.
    pub(super) fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Plain(text) | Kind::Quoted(text) if !self.is_null() => Some(text),
            _ => None,
        }
    }

    /// The entries of a mapping. An empty value counts as a mapping with none.
    pub(super) fn entries(&self) -> Option<&[Entry]> {
        match &self.kind {
            Kind::Map(entries) => Some(entries),
            _ => self.is_null().then_some(&[]),
        }
    }

    /// The entry for a word of the language, in any case.
    pub(super) fn entry(&self, word: &str) -> Option<&Entry> {
        self.entries()?.iter().find(|entry| entry.key.eq_ignore_ascii_case(word))
    }

    /// The value for a word of the language, unless it is null.
    pub(super) fn get(&self, word: &str) -> Option<&Self> {
        self.entry(word).map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    /// Where a diagnostic about it points: not at the whole of a long collection.
    pub(super) fn head(&self) -> Span {
        let first = match &self.kind {
            Kind::Map(entries) => entries.first().map(|entry| entry.span),
            Kind::List(items) => items.first().map(Self::head),
            _ => None,
        };
        first.filter(|first| first.start >= self.span.start).unwrap_or(self.span)
    }

    /// The spans of the scalar values in it.
    pub(super) fn scalars(&self, spans: &mut Vec<Span>) {
        match &self.kind {
            Kind::Plain(_) | Kind::Quoted(_) => spans.push(self.span),
            Kind::List(items) => items.iter().for_each(|item| item.scalars(spans)),
            Kind::Map(entries) => entries.iter().for_each(|entry| entry.value.scalars(spans)),
        }
    }
}

/// What reading a file gave.
#[derive(Default)]
pub(super) struct Parsed {
    /// `None` if the file could not be read to its end.
    pub(super) root: Option<Yaml>,
    pub(super) diagnostics: Vec<Diagnostic>,
    /// Text that no excerpt may show.
    pub(super) secrets: Vec<Span>,
}

impl Parsed {
    /// A fault that reading can go on after. Past the first many, more would only cost memory.
    fn report(&mut self, diagnostic: Diagnostic) {
        if self.diagnostics.len() < MOST_FAULTS {
            self.diagnostics.push(diagnostic);
        }
    }
}
