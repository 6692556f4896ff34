//! Works out which text to replace to add, change or remove one entry of a mapping.

use std::ops::Range;

use super::fragment::escape_ending;
use super::fragment::{Fragment, inline};
use crate::diagnostic::Span;
use crate::value::Value;
use crate::yaml::{self, Entry, Kind, Yaml};

/// A range of the text, and what takes its place. Its lines end in `\n`.
pub(super) type Splice = (Range<usize>, String);

/// A file as it reads before an edit.
pub(super) struct Outline {
    /// Each line of it ends in `\n`.
    pub(super) text: String,
    pub(super) root: Yaml,
    /// The anchored nodes that an alias names.
    pub(super) anchors: std::collections::BTreeSet<Span>,
}

impl Outline {
    /// Any mapping that has entries.
    pub(super) fn mapping<'a>(&'a self, yaml: &'a Yaml) -> Mapping<'a> {
        Mapping { yaml, ..self.top() }
    }

    pub(super) fn top(&self) -> Mapping<'_> {
        Mapping { file: self, text: &self.text, yaml: &self.root, owner: None }
    }

    /// The value of an entry at the top.
    pub(super) fn section<'a>(&'a self, owner: &'a Entry) -> Mapping<'a> {
        Mapping { yaml: &owner.value, owner: Some(owner), ..self.top() }
    }
}

/// A mapping as it is written.
pub(super) struct Mapping<'a> {
    file: &'a Outline,
    text: &'a str,
    yaml: &'a Yaml,
    /// The entry that it is the value of. `None` at the top.
    owner: Option<&'a Entry>,
}

fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// What follows the spaces and comments at the start of some text between tokens.
fn past_comments(text: &str) -> &str {
    let mut rest = text.trim_start();
    while let Some((_, after)) = rest.strip_prefix('#').and_then(|comment| comment.split_once('\n'))
    {
        rest = after.trim_start();
    }
    rest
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
        let start = entry.span.start as usize - self.line_start(entry.span.start as usize);
        // The first key of an item stands after its dash.
        line.len() - line.trim_start_matches([' ', '-']).len().max(line.len().saturating_sub(start))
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
        let top = self.file.top();
        match (self.last(), self.owner) {
            (Some(last), _) if self.is_flow() => self.append_to_flow(last, entries),
            (Some(last), _) => {
                self.insert_lines(self.lines(last).end, gap.to_owned() + &block(self.indent(last)))
            }
            (None, Some(owner)) if top.is_flow() => {
                top.replace(owner, &Fragment::Map(entries.to_vec()))
            }
            (None, Some(owner)) => top.fill(owner, &block(top.indent(owner) + 2)),
            (None, None) if self.is_flow() => {
                self.replace_in_flow(range(self.yaml.span), &Fragment::Map(entries.to_vec()), 0)
            }
            (None, None) => self.insert_lines(self.text.len(), block(0)),
        }
    }

    /// Puts lines under an entry that is empty. What spells that goes, and its comments stay.
    fn fill(&self, entry: &Entry, lines: &str) -> Splice {
        let (mut value, end) = (range(entry.value.span), self.lines(entry).end);
        if !matches!(self.text.get(value.clone()), Some("{}" | "~" | "null" | "Null" | "NULL")) {
            value = end..end;
        }
        let start = self.text.get(..value.start).map_or(0, |text| text.trim_end_matches(' ').len());
        let kept = self.text.get(value.end..end).unwrap_or_default().replace("\r\n", "\n");
        let line_end = if kept.ends_with('\n') || self.line_start(end) == end { "" } else { "\n" };
        (start..end, kept + line_end + lines)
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

    /// Gives an entry another value. Its comments stay.
    pub(super) fn replace(&self, entry: &Entry, value: &Fragment) -> Splice {
        let old = range(entry.value.span);
        if self.is_flow() {
            return self.replace_in_flow(old, value, self.indent(entry) + 2);
        }
        let is_scalar = matches!(entry.value.kind, Kind::Plain(_) | Kind::Quoted(_));
        let on_key_line = old.start > entry.span.end as usize
            && old.end > old.start
            && self.line_start(old.end) <= entry.span.start as usize;
        match value {
            Fragment::Expression(text) if is_scalar && on_key_line => (old, inline(text)),
            Fragment::Data(Value::String(text))
                if is_scalar && on_key_line && !text.contains('\n') =>
            {
                (old, inline(&escape_ending(text)))
            }
            Fragment::Data(Value::Bool(_) | Value::Number(_)) if is_scalar && on_key_line => {
                (old, value.flow())
            }
            _ => self.rewrite(entry, value),
        }
    }

    /// The comments inside the old value follow the new one.
    fn replace_in_flow(&self, old: Range<usize>, value: &Fragment, indent: usize) -> Splice {
        let comments = yaml::comments(self.text).filter(|(at, _)| old.contains(at));
        let kept: String =
            comments.map(|(_, comment)| format!(" {comment}\n{:indent$}", "")).collect();
        (old, value.flow() + &kept)
    }

    /// Rewrites a block entry. The comment beside its key stays there, and the rest go above.
    fn rewrite(&self, entry: &Entry, value: &Fragment) -> Splice {
        let (lines, indent) = (self.lines(entry), self.indent(entry));
        let (mut above, mut beside) = (String::new(), String::new());
        for (at, comment) in yaml::comments(self.text).filter(|(at, _)| lines.contains(at)) {
            if self.line_start(at) == lines.start {
                beside = format!(" {comment}");
            } else {
                above.push_str(&format!("{:indent$}{comment}\n", ""));
            }
        }
        let written = value.block_entry(&entry.key, indent).replacen('\n', &(beside + "\n"), 1);
        (lines, above + &written)
    }

    /// Adds an item to the list that `entry` holds, before the one at `position` or else last.
    pub(super) fn insert_item(
        &self,
        entry: &Entry,
        items: &[Yaml],
        position: usize,
        item: &Fragment,
    ) -> Option<Splice> {
        let (next, last) = (items.get(position), items.last()?);
        if self.from(entry.value.span.start as usize).starts_with('[') {
            let at = next.map_or(last.span.end, |it| it.span.start) as usize;
            return Some((
                at..at,
                if next.is_some() { item.flow() + ", " } else { format!(", {}", item.flow()) },
            ));
        }
        let dash = self.dash_line(next.unwrap_or(last))?;
        let indent = self.from(dash).len() - self.from(dash).trim_start_matches(' ').len();
        let at = if next.is_some() { dash } else { self.lines(entry).end };
        Some(self.insert_lines(at, item.block_item(indent)))
    }

    /// Removes an item of a list that has others.
    pub(super) fn remove_item(
        &self,
        entry: &Entry,
        items: &[Yaml],
        position: usize,
    ) -> Option<Splice> {
        let (item, next) = (items.get(position)?, items.get(position + 1));
        let removed = match (self.from(entry.value.span.start as usize).starts_with('['), next) {
            (true, Some(next)) => item.span.start as usize..next.span.start as usize,
            (true, None) => {
                items.get(position.checked_sub(1)?)?.span.end as usize..item.span.end as usize
            }
            // Comments after it are about the next one.
            (false, _) => {
                let end = self.text.get(..item.span.end as usize)?.trim_end().len();
                self.dash_line(item)?
                    ..end + self.from(end).find('\n').map_or(self.from(end).len(), |it| it + 1)
            }
        };
        Some((removed, String::new()))
    }

    fn dash_line(&self, item: &Yaml) -> Option<usize> {
        let before = self.text.get(..item.span.start as usize)?.trim_end().strip_suffix('-')?;
        Some(self.line_start(before.len()))
    }

    pub(super) fn remove(&self, entry: &Entry) -> Splice {
        if !self.is_flow() {
            let (lines, start) = (self.lines(entry), entry.span.start as usize);
            // The next key takes its place after the dash.
            let has_dash =
                self.text.get(lines.start..start).is_some_and(|it| it.trim_end().ends_with('-'));
            let next = self.text.len() - self.from(lines.end).trim_start_matches(' ').len();
            return (if has_dash { start..next } else { lines }, String::new());
        }
        let (mut start, mut end) = (entry.span.start as usize, entry.value.span.end as usize);
        let before = self.text.get(..start).unwrap_or_default().trim_end();
        match (past_comments(self.from(end)).strip_prefix(','), before.strip_suffix(',')) {
            (Some(after), _) => end = self.text.len() - after.trim_start().len(),
            (None, Some(before)) => start = before.len(),
            (None, None) => {}
        }
        (start..end, String::new())
    }
}
