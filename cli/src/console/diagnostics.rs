//! Diagnostics, each with an excerpt of its source.

use std::collections::BTreeMap;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use cairn_engine::diagnostic::{Diagnostic, Span};
use cairn_engine::stack::{Source, Stack};

use super::Console;
use crate::error::Error;
use crate::text::{counted, is_hazard, many_lines, one_line};

/// More than this many help nobody.
const MOST_SHOWN: usize = 100;

/// Rendering takes many times the memory of its text. So places that are more bytes apart than
/// this get an excerpt each, and a longer line than that gets none.
const LONGEST_PASSAGE: usize = 64 << 10;
const LONGEST_LINE: usize = 1 << 20;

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
        let mut excerpts = Excerpts { console: self, stack, texts: BTreeMap::new() };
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
        if let Some(project) = &self.project {
            project.errors.get_or_init(|| crate::view::markdown::errors(stack, diagnostics));
        } else if self.comments_on_errors.get().is_some() {
            self.print(crate::view::markdown::errors(stack, diagnostics));
        }
        match diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count() {
            1 => Error::Reported,
            errors => Error::new(format!("found {}", counted(errors, "error"))),
        }
    }

    /// The comment on the errors that one of several projects was rejected for.
    pub(crate) fn comment_of_errors(&self) -> Option<&str> {
        Some(self.project.as_ref()?.errors.get()?)
    }

    /// Has the errors of a stack take the place of its plan in a pull request's comment.
    pub(crate) fn comment_on_errors(&self) {
        self.comments_on_errors.get_or_init(|| ());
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
    console: &'a Console,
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
            let marks = here.map(|(span, kind, label)| (first_line(text, *span), *kind, *label));
            for (lines, marks) in passages(text, marks) {
                let start =
                    Span { source: index, start: lines.start as u32, end: lines.end as u32 };
                let (path, line) = (one_line(&source.name), self.stack.locate(start).1);
                if lines.len() > LONGEST_LINE {
                    let before = marks.first().and_then(|mark| text.get(lines.start..mark.0.start));
                    let column = before.unwrap_or_default().chars().count() + 1;
                    group = group.element(Origin::path(path).line(line).char_column(column));
                    continue;
                }
                let marks = marks.into_iter().map(|(range, kind, label)| {
                    let within = range.start - lines.start..range.end - lines.start;
                    kind.span(within).label(label.map(|label| one_line(label)))
                });
                let snippet = Snippet::source(text.get(lines.clone()).unwrap_or_default());
                group = group.element(snippet.path(path).line_start(line).annotations(marks));
            }
        }
        let instance = diagnostic
            .instance
            .iter()
            .map(|key| Level::NOTE.message(format!("in `{}`", one_line(key))));
        group.elements(instance).elements(diagnostic.hint.iter().map(|hint| {
            Level::HELP.message(many_lines(&self.console.qualified(hint)).into_owned())
        }))
    }
}

/// A place in a source, with its label.
type Mark<'a> = (Range<usize>, AnnotationKind, Option<&'a String>);

/// Runs of whole lines, each with the marks in it. Marks that are near each other share one.
fn passages<'a>(
    text: &str,
    marks: impl Iterator<Item = Mark<'a>>,
) -> Vec<(Range<usize>, Vec<Mark<'a>>)> {
    let mut passages: Vec<(Range<usize>, Vec<Mark>)> = Vec::new();
    for mark in marks {
        let (before, after) = (text.get(..mark.0.start), text.get(mark.0.end..));
        let start = before.and_then(|before| before.rfind('\n')).map_or(0, |end| end + 1);
        let end =
            after.and_then(|after| after.find('\n')).map_or(text.len(), |end| mark.0.end + end + 1);
        let widened = |lines: &Range<usize>| lines.start.min(start)..lines.end.max(end);
        match passages.last_mut().filter(|(lines, _)| widened(lines).len() <= LONGEST_PASSAGE) {
            Some((lines, marks)) => {
                *lines = widened(lines);
                marks.push(mark);
            }
            None => passages.push((start..end, vec![mark])),
        }
    }
    passages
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
    let masked = stack.sources.get(index as usize).map(Source::quotable).unwrap_or_default();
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
