//! Diagnostics, each with an excerpt of its source.

use std::collections::BTreeMap;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use cairn_engine::diagnostic::{Diagnostic, Span};
use cairn_engine::stack::{Source, Stack};

use super::Console;
use super::text::{counted, is_hazard, many_lines, one_line};
use crate::error::Error;

/// More than this many help nobody, and each costs a pass over its file.
const MOST_SHOWN: usize = 100;

/// From this many on, diagnostics that say the same share one excerpt.
const MANY: usize = 4;
const MOST_PLACES: usize = 8;

impl Console {
    /// Shows diagnostics: errors first, each kind in the order of the files.
    pub(crate) fn diagnostics(&self, stack: &Stack, diagnostics: &[Diagnostic]) {
        let mut sorted: Vec<_> = diagnostics.iter().collect();
        sorted.sort_by_key(|diagnostic| (diagnostic.severity, *diagnostic));
        sorted.dedup();
        let findings = collapse(&sorted, stack);
        let renderer = if self.color_stderr { Renderer::styled() } else { Renderer::plain() };
        let mut excerpts = Excerpts { stack, texts: BTreeMap::new() };
        for (diagnostic, elsewhere) in findings.iter().take(MOST_SHOWN) {
            let note = elsewhere.iter().map(|places| Level::NOTE.message(one_line(places)));
            let report = renderer.render(&[excerpts.group(diagnostic).elements(note)]);
            self.write_message(&format!("{report}\n\n"));
        }
        if findings.len() > MOST_SHOWN {
            self.note(format!(
                "{} not shown",
                counted(findings.len() - MOST_SHOWN, "more problem")
            ));
        }
    }

    /// Shows diagnostics that include errors, and gives the error that ends the command.
    pub(crate) fn rejected(&self, stack: &Stack, diagnostics: &[Diagnostic]) -> Error {
        self.diagnostics(stack, diagnostics);
        match diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count() {
            1 => Error::Reported,
            errors => Error::new(format!("found {}", counted(errors, "error"))),
        }
    }
}

/// Keeps the first of many diagnostics that say the same, with where the others are.
fn collapse<'a>(sorted: &[&'a Diagnostic], stack: &Stack) -> Vec<(&'a Diagnostic, Option<String>)> {
    let wording = |it: &'a Diagnostic| (it.severity, &it.message, &it.hint);
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    sorted.iter().for_each(|it| alike.entry(wording(it)).or_default().push(it.span));
    let place = |span: &Span| {
        let (file, line) = stack.locate(*span);
        format!("{file}:{line}")
    };
    let finding = |&diagnostic: &&'a Diagnostic| {
        let spans = alike.get_mut(&wording(diagnostic)).filter(|spans| !spans.is_empty())?;
        if spans.len() < MANY {
            return Some((diagnostic, None));
        }
        let spans = std::mem::take(spans);
        let places: Vec<_> = spans.iter().skip(1).flatten().take(MOST_PLACES).map(place).collect();
        let rest = spans.len() - 1 - places.len();
        let rest =
            if rest == 0 { String::new() } else { format!(" and {}", counted(rest, "more place")) };
        Some((diagnostic, Some(format!("also at {}{rest}", places.join(", ")))))
    };
    sorted.iter().filter_map(finding).collect()
}

/// The sources as they may be shown, each prepared on first use.
struct Excerpts<'a> {
    stack: &'a Stack,
    texts: BTreeMap<u32, String>,
}

impl Excerpts<'_> {
    fn group<'s>(&'s mut self, diagnostic: &'s Diagnostic) -> Group<'s> {
        let primary = diagnostic.span.map(|span| (span, AnnotationKind::Primary, None));
        let related = diagnostic.related.iter();
        let related = related.map(|(span, label)| (*span, AnnotationKind::Context, Some(label)));
        let places: Vec<_> = primary.into_iter().chain(related).collect();
        let mut sources = Vec::new();
        for (span, ..) in &places {
            if !sources.contains(&span.source) {
                sources.push(span.source);
                self.texts.entry(span.source).or_insert_with(|| showable(self.stack, span.source));
            }
        }

        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.secondary_title(many_lines(&diagnostic.message)));
        for index in sources {
            let (Some(source), Some(text)) =
                (self.stack.sources.get(index as usize), self.texts.get(&index))
            else {
                continue;
            };
            let here = places.iter().filter(|(span, ..)| span.source == index);
            let marks = here.map(|(span, kind, label)| {
                kind.span(first_line(text, *span)).label(label.map(|label| one_line(label)))
            });
            let snippet = Snippet::source(text.as_str()).path(one_line(&source.name));
            group = group.element(snippet.annotations(marks));
        }
        group.elements(diagnostic.hint.iter().map(|hint| Level::HELP.message(many_lines(hint))))
    }
}

/// A span cut to its first line, so that an error about a block does not quote all of it.
fn first_line(text: &str, span: Span) -> Range<usize> {
    let start = text.floor_char_boundary(span.start as usize);
    let end = text.floor_char_boundary(span.end as usize).max(start);
    let marked = text.get(start..end).unwrap_or_default();
    start..start + marked.lines().next().unwrap_or_default().trim_end().len()
}

/// A source with its secret literals and control codes overwritten, byte for byte.
fn showable(stack: &Stack, index: u32) -> String {
    let masked = stack.sources.get(index as usize).map(Source::masked).unwrap_or_default();
    let mut shown = String::with_capacity(masked.len());
    for character in masked.chars() {
        match character {
            '\n' => shown.push('\n'),
            '\r' => shown.push(' '),
            _ if is_hazard(character) => {
                shown.extend(std::iter::repeat_n('?', character.len_utf8()))
            }
            _ => shown.push(character),
        }
    }
    shown
}
