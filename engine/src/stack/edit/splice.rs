//! Works out which text to replace to add, change or remove one entry of a mapping.

use std::ops::Range;

use super::fragment::{Fragment, inline};
use crate::stack::yaml::{Entry, Kind, Yaml};

/// A range of the text, and what takes its place. Its lines end in `\n`.
pub(super) type Splice = (Range<usize>, String);

/// A mapping as it is written.
pub(super) struct Mapping<'a> {
    pub(super) text: &'a str,
    pub(super) yaml: &'a Yaml,
    /// The entry that it is the value of, with the mapping around that. `None` at the top.
    pub(super) owner: Option<(&'a Entry, &'a Mapping<'a>)>,
}

fn range(span: crate::diagnostic::Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

impl Mapping<'_> {
    fn from(&self, offset: usize) -> &str {
        self.text.get(offset..).unwrap_or_default()
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1)
    }

    fn indent(&self, entry: &Entry) -> usize {
        let line = self.from(self.line_start(entry.span.start as usize));
        line.len() - line.trim_start_matches(' ').len()
    }

    fn is_flow(&self) -> bool {
        self.from(self.yaml.span.start as usize).starts_with('{')
    }

    /// The last entry that is written in it and not merged into it.
    fn last(&self) -> Option<&Entry> {
        let own =
            self.yaml.entries()?.iter().filter(|entry| entry.span.start >= self.yaml.span.start);
        own.max_by_key(|entry| entry.span.start)
    }

    /// The whole lines of a block entry. Comments that are indented under it are part of it.
    fn lines(&self, entry: &Entry) -> Range<usize> {
        let (start, indent) = (self.line_start(entry.span.start as usize), self.indent(entry));
        let (mut offset, mut end) = (start, start);
        for line in self.from(start).split_inclusive('\n') {
            let content = line.trim_start_matches(' ');
            let depth = line.len() - content.len();
            let is_item = depth == indent && content.split_whitespace().next() == Some("-");
            let in_value = offset + depth < entry.value.span.end as usize;
            let is_blank = content.trim().is_empty();
            if offset == start || in_value || (!is_blank && (depth > indent || is_item)) {
                end = offset + line.len();
            } else if !is_blank && !content.starts_with('#') {
                break;
            }
            offset += line.len();
        }
        start..end
    }

    /// Adds entries after those that it has.
    pub(super) fn append(&self, entries: &[(String, Fragment)], gap: &str) -> Splice {
        let block = |indent| {
            let entries = entries.iter().map(|(key, value)| value.block_entry(key, indent));
            entries.collect::<Vec<_>>().join(gap)
        };
        match (self.last(), self.owner) {
            (Some(last), _) if self.is_flow() => self.append_to_flow(last, entries),
            (Some(last), _) => {
                self.insert_lines(self.lines(last).end, gap.to_owned() + &block(self.indent(last)))
            }
            (None, Some((owner, outer))) if outer.is_flow() => {
                outer.replace(owner, &Fragment::Map(entries.to_vec()))
            }
            (None, Some((owner, outer))) => {
                // What spells the empty value goes, and a comment after it stays.
                let (mut value, end) = (range(owner.value.span), outer.lines(owner).end);
                if !matches!(
                    self.text.get(value.clone()),
                    Some("{}" | "~" | "null" | "Null" | "NULL")
                ) {
                    value = end..end;
                }
                let start =
                    self.text.get(..value.start).map_or(0, |text| text.trim_end_matches(' ').len());
                let kept = self.text.get(value.end..end).unwrap_or_default().replace("\r\n", "\n");
                let indent =
                    if kept.contains('\n') || self.line_start(end) == end { "" } else { "\n" };
                (start..end, kept + indent + &block(outer.indent(owner) + 2))
            }
            (None, None) if self.is_flow() => {
                (range(self.yaml.span), Fragment::Map(entries.to_vec()).flow())
            }
            (None, None) => self.insert_lines(self.text.len(), block(0)),
        }
    }

    fn insert_lines(&self, offset: usize, lines: String) -> Splice {
        let break_first = if self.line_start(offset) == offset { "" } else { "\n" };
        (offset..offset, break_first.to_owned() + &lines)
    }

    fn append_to_flow(&self, last: &Entry, entries: &[(String, Fragment)]) -> Splice {
        let indent = self.indent(last);
        let has_own_line =
            self.line_start(last.span.start as usize) + indent == last.span.start as usize;
        let separator = if has_own_line { format!(",\n{:indent$}", "") } else { ", ".to_owned() };
        let end = last.value.span.end as usize;
        (
            end..end,
            entries.iter().map(|(key, value)| separator.clone() + &value.flow_entry(key)).collect(),
        )
    }

    /// Gives an entry another value. Where one line replaces another, its comment stays.
    pub(super) fn replace(&self, entry: &Entry, value: &Fragment) -> Splice {
        let old = range(entry.value.span);
        if self.is_flow() {
            return (old, value.flow());
        }
        let is_scalar = matches!(entry.value.kind, Kind::Plain(_) | Kind::Quoted(_));
        let on_key_line = old.start > entry.span.end as usize
            && old.end > old.start
            && self.line_start(old.end) <= entry.span.start as usize;
        match value {
            Fragment::Expression(text) if is_scalar && on_key_line => (old, inline(text)),
            _ => (self.lines(entry), value.block_entry(&entry.key, self.indent(entry))),
        }
    }

    pub(super) fn remove(&self, entry: &Entry) -> Splice {
        if !self.is_flow() {
            return (self.lines(entry), String::new());
        }
        let (mut start, mut end) = (entry.span.start as usize, entry.value.span.end as usize);
        let before = self.text.get(..start).unwrap_or_default().trim_end();
        match (self.from(end).trim_start().strip_prefix(','), before.strip_suffix(',')) {
            (Some(after), _) => end = self.text.len() - after.trim_start().len(),
            (None, Some(before)) => start = before.len(),
            (None, None) => {}
        }
        (start..end, String::new())
    }
}
