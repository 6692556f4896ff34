//! Builds the tree from the parser's events, resolving aliases within the limits.

use std::collections::HashMap;

use serde_saphyr::granit_parser::{self as parser, Event, Parser, ScalarStyle, Tag};

use super::mapping::entries;
use super::slips::{syntax_error, too_deep};
use super::suspects::suspect_value;
use super::{Kind, Parsed, Yaml};
use crate::diagnostic::{Diagnostic, Span};
use crate::stack::limits;

/// Reads the one document of a file.
pub(in crate::stack) fn parse(text: &str, source: u32) -> Parsed {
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
            let (event, span) = event.map_err(|error| syntax_error(text, self.source, &error))?;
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
}
