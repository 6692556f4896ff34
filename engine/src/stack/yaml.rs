//! YAML text to a tree with spans. Aliases and merge keys are resolved here, within the limits.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde_saphyr::granit_parser::{self as parser, ErrorKind, Event, Parser, ScalarStyle, Tag};

use super::{limits, scalar};
use crate::diagnostic::{Diagnostic, Span};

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

impl Entry {
    /// For an entry that meets no schema: the spans of the values whose keys sound secret.
    pub(super) fn suspects(&self, spans: &mut Vec<Span>) {
        let children = match &self.value.kind {
            _ if sounds_secret(&self.key) => return self.value.scalars(spans),
            Kind::List(items) => items,
            _ => std::slice::from_ref(&self.value),
        };
        children.iter().filter_map(Yaml::entries).flatten().for_each(|entry| entry.suspects(spans));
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

/// Reads the one document of a file.
pub(super) fn parse(text: &str, source: u32) -> Parsed {
    let mut builder = Builder { source, ..Builder::default() };
    match builder.read(text) {
        Ok(()) => {
            builder.parsed.root.get_or_insert(Yaml::null(Span { source, start: 0, end: 0 }));
        }
        Err(fatal) => {
            builder.parsed.secrets.extend(fatal.span.and_then(|span| suspect_value(text, span)));
            builder.parsed.root = None;
            builder.parsed.diagnostics.push(fatal);
        }
    }
    builder.parsed
}

/// In a file that does not parse, nothing says what is secret. This is the rest of the faulty
/// line after its key, if that line or the two before it speak of secrets.
fn suspect_value(text: &str, at: Span) -> Option<Span> {
    let (before, after) = text.split_at_checked(at.start as usize)?;
    let start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let end = before.len() + after.find('\n').unwrap_or(after.len());
    text.get(..end)?.rsplit('\n').take(3).any(sounds_secret).then_some(())?;
    let value = start + text.get(start..end)?.find(": ").map_or(0, |colon| colon + 2);
    Some(Span { start: value as u32, end: end as u32, ..at })
}

fn sounds_secret(text: &str) -> bool {
    let words = ["secret", "passw", "token", "key", "connection", "credential", "certificate"];
    let text = text.to_ascii_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// How much has been read, with aliases expanded.
#[derive(Clone, Copy, Default)]
struct Extent {
    nodes: usize,
    bytes: usize,
}

/// A collection whose end has not come yet.
struct Open {
    span: Span,
    anchor: usize,
    is_map: bool,
    /// Where its children start in [`Builder::children`].
    first: usize,
    before: Extent,
    /// The depth of its deepest child.
    depth: usize,
}

#[derive(Default)]
struct Builder {
    source: u32,
    parsed: Parsed,
    open: Vec<Open>,
    /// The items, or the keys and values in turn, of every open collection.
    children: Vec<Yaml>,
    anchors: HashMap<usize, (Kind, Span, Extent, usize)>,
    extent: Extent,
    aliased_nodes: usize,
}

impl Builder {
    fn read(&mut self, text: &str) -> Result<(), Diagnostic> {
        let options = parser::options! { emit_comments: false };
        for event in Parser::new_from_str_with_options(text, options) {
            let (event, span) = event.map_err(|error| self.syntax_error(text, &error))?;
            let offset = |marker: parser::Marker| marker.byte_offset().unwrap_or(0) as u32;
            let span =
                Span { source: self.source, start: offset(span.start), end: offset(span.end) };
            self.check_tag(event.tag(), span);
            match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    let is_text = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                    self.scalar(
                        &value,
                        matches!(style, ScalarStyle::Plain { .. }) && !is_text,
                        anchor_id,
                        span,
                    )?;
                }
                Event::SequenceStart { anchor_id, .. } => self.start(false, anchor_id, span)?,
                Event::MappingStart { anchor_id, .. } => self.start(true, anchor_id, span)?,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span)?,
                Event::Alias { anchor_id, .. } => self.alias(anchor_id, span)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn check_tag(&mut self, tag: Option<&Tag>, span: Span) {
        if let Some(tag) = tag.filter(|tag| !tag.is_yaml_core_schema()) {
            let message = format!("the YAML tag `{}` is not supported", tag.original());
            let hint = "write a reference as `${name}`, and quote text that starts with `!`";
            let at = Span { end: span.start, ..span };
            self.parsed.diagnostics.push(Diagnostic::error(at, message).hint(hint));
        }
    }

    fn scalar(
        &mut self,
        text: &str,
        plain: bool,
        anchor: usize,
        span: Span,
    ) -> Result<(), Diagnostic> {
        // The parser spells a value that was left out as `~`.
        let text = if plain && text == "~" { "" } else { text };
        let kind = if plain { Kind::Plain(text.into()) } else { Kind::Quoted(text.into()) };
        let extent = Extent { nodes: 1, bytes: text.len() };
        self.grow(extent, 0, span)?;
        self.add(Yaml { span, kind }, anchor, extent, 0)
    }

    fn start(&mut self, is_map: bool, anchor: usize, span: Span) -> Result<(), Diagnostic> {
        let (first, before) = (self.children.len(), self.extent);
        self.grow(Extent { nodes: 1, bytes: 0 }, 1, span)?;
        self.open.push(Open { span, anchor, is_map, first, before, depth: 0 });
        Ok(())
    }

    fn end(&mut self, closer: Span) -> Result<(), Diagnostic> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let is_flow = open.span.end > open.span.start && closer.end > closer.start;
        let last = self.children.iter().skip(open.first).rev().find(|c| c.span.end > c.span.start);
        let end = if is_flow { closer.end } else { last.map_or(open.span.end, |c| c.span.end) };
        let kind = match open.is_map {
            true => Kind::Map(entries(self.children.drain(open.first..), &mut self.parsed).into()),
            false => Kind::List(self.children.drain(open.first..).collect()),
        };
        let extent = Extent {
            nodes: self.extent.nodes - open.before.nodes,
            bytes: self.extent.bytes - open.before.bytes,
        };
        self.add(
            Yaml { span: Span { end, ..open.span }, kind },
            open.anchor,
            extent,
            open.depth + 1,
        )
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<(), Diagnostic> {
        let Some((kind, original, extent, depth)) = self.anchors.get(&anchor).cloned() else {
            return Err(Diagnostic::error(span, "this alias lies inside its own anchor"));
        };
        self.aliased_nodes += extent.nodes;
        self.grow(extent, depth, span)?;
        // A scalar keeps the place of its text, which is what a fault or a secret is in.
        let span = if depth == 0 { original } else { span };
        self.add(Yaml { span, kind }, 0, extent, depth)
    }

    fn grow(&mut self, by: Extent, depth: usize, span: Span) -> Result<(), Diagnostic> {
        self.extent.nodes += by.nodes;
        self.extent.bytes += by.bytes;
        let limit = if self.open.len() + depth > limits::DEPTH {
            return Err(too_deep(span));
        } else if self.aliased_nodes > limits::ALIASED_NODES {
            format!("{} repeated keys and values", limits::ALIASED_NODES)
        } else if self.extent.nodes > limits::NODES {
            format!("{} keys and values", limits::NODES)
        } else if self.extent.bytes > limits::FILE_BYTES {
            format!("{} MiB", limits::FILE_BYTES >> 20)
        } else {
            return Ok(());
        };
        let message = format!("with its aliases expanded, the file exceeds the limit of {limit}");
        Err(Diagnostic::error(span, message).hint("look for aliases that repeat each other"))
    }

    fn add(
        &mut self,
        node: Yaml,
        anchor: usize,
        extent: Extent,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.kind.clone(), node.span, extent, depth));
        }
        if let Some(parent) = self.open.last_mut() {
            parent.depth = parent.depth.max(depth);
            self.children.push(node);
        } else if self.parsed.root.is_some() && !node.is_null() {
            let error = Diagnostic::error(node.head(), "the file holds a second YAML document");
            return Err(error.hint("remove the `---` above, so that all of it is one mapping"));
        } else if !node.is_null() {
            self.parsed.root = Some(node);
        }
        Ok(())
    }

    fn syntax_error(&self, text: &str, error: &parser::ScanError) -> Diagnostic {
        let marker = error.marker();
        let by_chars = || text.char_indices().nth(marker.index()).map(|(offset, _)| offset);
        let start = marker.byte_offset().or_else(by_chars).unwrap_or(text.len());
        let (before, after) = text.split_at_checked(start).unwrap_or((text, ""));
        let end = before.len() + after.chars().next().map_or(0, char::len_utf8);
        let span = Span { source: self.source, start: before.len() as u32, end: end as u32 };
        let line = text.split_at(before.rfind('\n').map_or(0, |newline| newline + 1)).1;
        let line = line.lines().next().unwrap_or_default();
        let mut indent = line.chars().take_while(|c| c.is_whitespace());
        let invalid = Diagnostic::error(span, format!("invalid YAML: {}", error.info()));
        match (error.kind(), indent.find(|c| *c != ' ')) {
            (ErrorKind::RecursionLimitExceeded, _) => too_deep(span),
            (_, Some('\t')) => Diagnostic::error(span, "this line is indented with a tab")
                .hint("YAML allows only spaces for indentation"),
            (_, Some(space)) => {
                invalid.hint(format!("the indentation holds {space:?}: use spaces"))
            }
            _ if text.lines().any(|line| line.starts_with("<<<<<<< ")) => {
                invalid.hint("the file holds an unresolved merge conflict")
            }
            _ if text.contains(":\u{a0}") => {
                invalid.hint("a `:` in this file is followed by a no-break space: use a plain one")
            }
            _ if line.starts_with("```") => {
                invalid.hint("remove the Markdown fence around the text")
            }
            _ if line.contains("${") && line.contains(['[', ',']) || line.contains(" {") => {
                invalid.hint("inside `[...]` or `{...}`, put a reference in quotes: \"${name}\"")
            }
            (ErrorKind::MappingValueNotAllowed, _) => {
                invalid.hint("check the indentation, and quote any value that holds `: `")
            }
            _ => invalid,
        }
    }
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("nesting is deeper than the limit of {}", limits::DEPTH))
}

/// Pairs keys with values. A key that is written out wins over a merged one.
fn entries(mut children: impl Iterator<Item = Yaml>, parsed: &mut Parsed) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::with_capacity(children.size_hint().0 / 2);
    let mut merged = Vec::new();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        let is_plain = matches!(key.kind, Kind::Plain(_));
        match key.kind {
            Kind::Plain(text) if &*text == "<<" => merged.push((key.span, value)),
            Kind::Plain(text) | Kind::Quoted(text) => {
                if is_plain && text.starts_with('\u{a0}') {
                    let error =
                        Diagnostic::error(key.span, "this line is indented with a no-break space");
                    parsed
                        .diagnostics
                        .push(error.hint("web pages put these in copied text: use spaces"));
                } else if text.eq_ignore_ascii_case("fn::secret") {
                    value.scalars(&mut parsed.secrets);
                }
                entries.push(Entry { key: text, span: key.span, value });
            }
            _ => parsed.diagnostics.push(
                Diagnostic::error(key.head(), "a mapping key must be a string")
                    .hint("quote text that starts with `{` or `[`"),
            ),
        }
    }
    drop_duplicates(&mut entries, parsed);
    if !merged.is_empty() {
        merge(&mut entries, &merged, &mut parsed.diagnostics);
    }
    entries
}

fn drop_duplicates(entries: &mut Vec<Entry>, parsed: &mut Parsed) {
    // Nearly every mapping is small and has no duplicate, and needs no table to show it.
    let repeats = |(index, entry): (usize, &Entry)| {
        entries.iter().take(index).any(|earlier| earlier.key == entry.key)
    };
    if entries.len() <= 16 && !entries.iter().enumerate().any(repeats) {
        return;
    }
    let mut seen = HashMap::with_capacity(entries.len());
    entries.retain(|entry| {
        let first = *seen.entry(Rc::clone(&entry.key)).or_insert(None);
        let Some(first) = first else {
            seen.insert(Rc::clone(&entry.key), Some(entry.span));
            return true;
        };
        // The dropped value meets no schema, so nothing else could tell that it is secret.
        entry.value.scalars(&mut parsed.secrets);
        parsed.diagnostics.push(duplicate(&entry.key, entry.span, first));
        false
    });
}

fn merge(entries: &mut Vec<Entry>, merged: &[(Span, Yaml)], diagnostics: &mut Vec<Diagnostic>) {
    let mut seen: HashSet<_> = entries.iter().map(|entry| Rc::clone(&entry.key)).collect();
    for (span, value) in merged {
        let mappings = match &value.kind {
            Kind::List(items) => items,
            _ => std::slice::from_ref(value),
        };
        for mapping in mappings {
            let Some(more) = mapping.entries() else {
                diagnostics
                    .push(Diagnostic::error(*span, "`<<` takes a mapping or a list of them"));
                continue;
            };
            entries.extend(more.iter().filter(|entry| seen.insert(Rc::clone(&entry.key))).cloned());
        }
    }
}

pub(super) fn duplicate(key: &str, span: Span, first: Span) -> Diagnostic {
    let error = Diagnostic::error(span, format!("duplicate key `{key}`"));
    error.related(first, "first used here").hint("rename or remove one")
}
