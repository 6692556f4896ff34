//! Builds the tree from the parser's events, resolving aliases within the limits.

use std::collections::HashMap;
use std::ops::{Add, Sub};

use serde_saphyr::granit_parser::{self as parser, Event, Parser, ScalarStyle, Tag};

use super::mapping::entries;
use super::syntax_hints::{self, syntax_error, too_deep};
use super::{Kind, Parsed, Yaml};
use crate::diagnostic::{Diagnostic, Span};
use crate::limits;

/// Reads the one document of a file.
pub(crate) fn parse(text: &str, source: u32) -> Parsed {
    let mut builder = Builder { source, ..Builder::default() };
    match builder.read(text) {
        Ok(()) => {
            builder.parsed.root.get_or_insert(Yaml::null(Span { source, start: 0, end: 0 }));
        }
        Err(fatal) => {
            builder.parsed.root = None;
            builder.parsed.diagnostics.push(fatal);
        }
    }
    builder.parsed
}

/// The comments of a text, each with the offset at which it starts.
pub(crate) fn comments(text: &str) -> impl Iterator<Item = (usize, String)> {
    let options = parser::options! { max_buffered_comment_events: usize::MAX };
    let events = Parser::new_from_str_with_options(text, options).map_while(Result::ok);
    events.filter_map(|(event, span)| match event {
        Event::Comment { value, .. } => Some((span.start.byte_offset()?, format!("#{value}"))),
        _ => None,
    })
}

/// An amount of YAML, with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Extent {
    nodes: usize,
    bytes: usize,
    references: usize,
}

impl Extent {
    fn of_node(text: &str) -> Self {
        let openers = text.as_bytes().windows(2).filter(|it| matches!(it, [b'$', b'{' | b'<']));
        Self { nodes: 1, bytes: text.len(), references: openers.count() }
    }

    /// The limit that it is past, if any.
    fn excess(self) -> Option<String> {
        if self.nodes > limits::NODES {
            Some(format!("{} keys and values", limits::NODES))
        } else if self.references > limits::REFERENCES {
            Some(format!("{} references", limits::REFERENCES))
        } else {
            (self.bytes > limits::FILE_BYTES).then(|| format!("{} MiB", limits::FILE_BYTES >> 20))
        }
    }

    fn combine(self, other: Self, with: fn(usize, usize) -> usize) -> Self {
        Self {
            nodes: with(self.nodes, other.nodes),
            bytes: with(self.bytes, other.bytes),
            references: with(self.references, other.references),
        }
    }
}

/// A whole node, with what an alias of it would add.
#[derive(Clone)]
struct Measured {
    node: Yaml,
    extent: Extent,
    /// How many collections nest in it, itself included.
    depth: usize,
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
    anchors: HashMap<usize, Measured>,
    extent: Extent,
    aliased_nodes: usize,
}

impl Builder {
    fn read(&mut self, text: &str) -> Result<(), Diagnostic> {
        let options = parser::options! { emit_comments: false };
        let mut last_start = 0;
        for event in Parser::new_from_str_with_options(text, options) {
            let (event, span) = event.map_err(|error| syntax_error(text, self.source, &error))?;
            let offset = |marker: parser::Marker| marker.byte_offset().unwrap_or(0) as u32;
            let span =
                Span { source: self.source, start: offset(span.start), end: offset(span.end) };
            self.check_tag(event.tag(), text, Span { start: last_start, ..span });
            last_start = span.start;
            match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    let is_text = tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                    let is_plain = matches!(style, ScalarStyle::Plain { .. });
                    if is_plain && !value.is_ascii() {
                        self.check_pasted(text, &value, span)?;
                    }
                    let kind = match &*value {
                        quoted if is_text || !is_plain => Kind::Quoted(quoted.into()),
                        // The parser spells a value that was left out as `~`.
                        "~" => Kind::Plain("".into()),
                        plain => Kind::Plain(plain.into()),
                    };
                    let extent = Extent::of_node(&value);
                    self.grow(extent, 0, span)?;
                    self.add(Measured { node: Yaml { span, kind }, extent, depth: 0 }, anchor_id)?;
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

    /// `around` holds the tag. An unquoted password that starts with `!` reads as one, so only
    /// those of other template languages are named.
    fn check_tag(&mut self, tag: Option<&Tag>, text: &str, around: Span) {
        const FAMILIAR: [&str; 6] = ["!Ref", "!Sub", "!GetAtt", "!Join", "!If", "!include"];
        let Some(tag) = tag.filter(|tag| !tag.is_yaml_core_schema()) else { return };
        let (tag, from) = (tag.original(), around.start as usize);
        let within = text.get(from..around.end as usize).and_then(|part| part.find(&*tag));
        let start = (from + within.unwrap_or(0)) as u32;
        let place =
            Span { start, end: within.map_or(around.end, |_| start + tag.len() as u32), ..around };
        let message = if FAMILIAR.contains(&&*tag) {
            format!("the YAML tag `{tag}` is not supported")
        } else {
            self.parsed.secrets.push(Span { end: around.end.max(place.end), ..place });
            "this is read as a YAML tag, which is not supported".to_owned()
        };
        let hint = "write a reference as `${name}`, and quote text that starts with `!`";
        self.parsed.report(Diagnostic::error(place, message).hint(hint));
    }

    /// Refuses unquoted text that only looks like the key, or the entry, that was meant.
    fn check_pasted(&self, text: &str, plain: &str, span: Span) -> Result<(), Diagnostic> {
        let is_key =
            |open: &Open| open.is_map && (self.children.len() - open.first).is_multiple_of(2);
        let slip = match self.open.last() {
            Some(open) if is_key(open) => syntax_hints::in_key(plain, span),
            _ => syntax_hints::in_value(text, plain, span),
        };
        slip.map_or(Ok(()), Err)
    }

    fn start(&mut self, is_map: bool, anchor: usize, span: Span) -> Result<(), Diagnostic> {
        let (first, before) = (self.children.len(), self.extent);
        self.grow(Extent::of_node(""), 1, span)?;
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
        let node = Yaml { span: Span { end, ..open.span }, kind };
        let extent = self.extent.combine(open.before, usize::sub);
        self.add(Measured { node, extent, depth: open.depth + 1 }, open.anchor)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<(), Diagnostic> {
        let Some(mut copy) = self.anchors.get(&anchor).cloned() else {
            return Err(Diagnostic::error(span, "this alias lies inside its own anchor"));
        };
        self.parsed.anchors.insert(copy.node.span);
        self.aliased_nodes += copy.extent.nodes;
        self.grow(copy.extent, copy.depth, span)?;
        // A scalar keeps the place of its text, which is what a fault or a secret is in.
        if copy.depth > 0 {
            copy.node.span = span;
        }
        self.add(copy, 0)
    }

    fn grow(&mut self, by: Extent, depth: usize, span: Span) -> Result<(), Diagnostic> {
        if self.open.len() + depth > limits::DEPTH {
            return Err(too_deep(span));
        }
        self.extent = self.extent.combine(by, usize::add);
        let repeats = (self.aliased_nodes > limits::ALIASED_NODES)
            .then(|| format!("{} repeated keys and values", limits::ALIASED_NODES));
        let Some(limit) = repeats.or_else(|| self.extent.excess()) else { return Ok(()) };
        if self.aliased_nodes == 0 {
            return Err(too_large(span, &limit));
        }
        let message = format!("with its aliases expanded, the file exceeds the limit of {limit}");
        Err(Diagnostic::error(span, message).hint("look for aliases that repeat each other"))
    }

    /// The parser numbers anchors from 1, and gives 0 for none.
    fn add(&mut self, whole: Measured, anchor: usize) -> Result<(), Diagnostic> {
        if anchor > limits::ANCHORS {
            return Err(too_large(whole.node.head(), &format!("{} anchors", limits::ANCHORS)));
        } else if anchor != 0 {
            self.anchors.insert(anchor, whole.clone());
        }
        let Measured { node, depth, .. } = whole;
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

fn too_large(span: Span, limit: &str) -> Diagnostic {
    let error = Diagnostic::error(span, format!("the file exceeds the limit of {limit}"));
    error.hint("split the stack, or move large data to a file of its own")
}
