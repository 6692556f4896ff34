//! One entry as Markdown, in more or less detail.

use std::fmt::Write;

use cairn_engine::plan::Op;

use super::escape::{block, code, prose};
use crate::text::{counted, grouped, one_line};
use crate::view::diff::clipped;
use crate::view::entry::{Entry, Member};
use crate::view::facts::Fact;
use crate::view::line::{Line, Mark};
use crate::view::place;

/// How many names, facts or lines a shortened list keeps.
pub(super) const FEW: usize = 12;

/// How many bytes a shortened name or line keeps.
const NARROW: usize = 240;

/// How much of an entry is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Counted,
    /// A name in a list.
    Named,
    /// Its heading and its facts, with no diff.
    Explained,
    Shortened,
    Full,
}

impl Detail {
    pub(super) fn most(self) -> usize {
        if self == Self::Full { usize::MAX } else { FEW }
    }

    pub(super) fn fit(self, text: &str) -> String {
        if self == Self::Full { text.to_owned() } else { clipped(&one_line(text), NARROW) }
    }

    pub(super) fn code(self, text: &str) -> String {
        code(&self.fit(text))
    }
}

pub(super) fn entry(entry: &Entry, detail: Detail) -> String {
    let Entry { body, members } = entry;
    if detail == Detail::Counted {
        return String::new();
    }
    if detail == Detail::Named {
        return match members.as_slice() {
            [] => String::new(),
            [member] => format!("{}, ", detail.code(member.key)),
            [first, rest @ ..] => {
                format!("{} and {} like it, ", detail.code(first.key), grouped(rest.len()))
            }
        };
    }
    let mut out = heading(entry, detail);
    let mut points: Vec<_> = body
        .facts
        .iter()
        .map(|it| format!("{}{}", if it.grave { "⚠️ " } else { "" }, fact(it, detail)))
        .collect();
    match members.as_slice() {
        [member] if detail > Detail::Explained => points.extend(ids(member, detail)),
        [_, _, ..] => points.push(roll(members, detail)),
        _ => {}
    }
    if !points.is_empty() {
        out.extend(points.iter().map(|point| format!("- {point}\n")));
        out.push('\n');
    }
    if detail > Detail::Explained && !body.lines.is_empty() {
        out.push_str(&block("diff", &lines(&body.lines, detail)));
    }
    if detail == Detail::Full && members.len() > FEW {
        out.push_str(&whole_roll(members));
    }
    out
}

fn heading(entry: &Entry, detail: Detail) -> String {
    let Entry { body, members } = entry;
    let (badge, action) = match body.op {
        Some(Op::Create) => ("🟩", "Create"),
        Some(Op::Update) => ("🟨", "Update"),
        Some(Op::Replace) => ("🟧", "Replace"),
        Some(Op::Delete) => ("🟥", "Delete"),
        Some(Op::Forget) => ("⬜", "Forget"),
        Some(Op::Import) => ("🟦", "Import"),
        Some(Op::Move) => ("🟦", "Move"),
        None => ("🟪", "Drift in"),
    };
    let (subject, source) = match members.as_slice() {
        [] => return String::new(),
        [member] => (detail.code(member.key), source(member, detail)),
        _ => (format!("{} resources alike", grouped(members.len())), None),
    };
    let source = source.map(|source| format!(" · {source}")).unwrap_or_default();
    let types = entry.token().map_or_else(|count| format!("{count} types"), |it| detail.code(it));
    format!("{badge} **{action} {subject}** · {types}{source}\n\n")
}

fn source(member: &Member, detail: Detail) -> Option<String> {
    member.source.map(|(file, line)| detail.code(&place(file, *line)))
}

/// Only an ID that changes is worth a reviewer's time: the key and the diff name the resource.
/// With no declaration left, the ID is all that there is to go by.
fn ids(member: &Member, detail: Detail) -> Vec<String> {
    let show = |label, id: Option<&str>| id.map(|id| format!("{label}: {}", detail.code(id)));
    match (member.old_id, member.source) {
        (Some(_), _) => [show("Old ID", member.old_id), show("New ID", member.id)],
        (None, None) => [show("ID", member.id), None],
        (None, Some(_)) => [None, None],
    }
    .into_iter()
    .flatten()
    .collect()
}

/// The first few of the resources that share an entry.
fn roll(members: &[Member], detail: Detail) -> String {
    let name = |member: &Member| match source(member, detail).filter(|_| members.len() <= FEW) {
        Some(source) => format!("{} ({source})", detail.code(member.key)),
        None => detail.code(member.key),
    };
    format!("Resources: {}", listing(members.iter().map(name), FEW))
}

fn whole_roll(members: &[Member]) -> String {
    let mut lines = String::new();
    for member in members {
        let source = member.source.map(|(file, line)| format!("  {}", place(file, *line)));
        let line = format!("· {}{}", member.key, source.unwrap_or_default());
        lines.extend([&one_line(&line), "\n"]);
    }
    let (count, lines) = (grouped(members.len()), block("text", &lines));
    format!("<details><summary>All {count} resources</summary>\n\n{lines}</details>\n\n")
}

pub(super) fn fact(fact: &Fact, detail: Detail) -> String {
    let names = listing(fact.names.iter().map(|name| detail.code(name)), detail.most());
    let (lead, tail) = (prose(&detail.fit(&fact.lead)), prose(&detail.fit(&fact.tail)));
    format!("{lead}{names}{tail}")
}

pub(super) fn listing(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let rest = items.len().saturating_sub(most);
    let shown = items.take(most).collect::<Vec<_>>().join(", ");
    if rest == 0 { shown } else { format!("{shown} and {} more", grouped(rest)) }
}

fn lines(lines: &[Line], detail: Detail) -> String {
    let mut out = String::new();
    for line in lines.iter().take(detail.most()) {
        let sign = match line.mark {
            Mark::Added => '+',
            Mark::Removed => '-',
            Mark::Changed => '!',
            Mark::Heading | Mark::Unchanged | Mark::Folded => ' ',
        };
        let indent = "  ".repeat(line.depth);
        let mut add = |sign, text: &str, remark: Option<&str>| {
            let remark = remark.map(|remark| format!("  # {remark}")).unwrap_or_default();
            let _ = writeln!(out, "{sign} {indent}{}{remark}", one_line(&detail.fit(text)));
        };
        match line.sides.as_deref() {
            Some([old, new]) => {
                add('-', old, None);
                add('+', new, line.remark);
            }
            None => add(sign, &line.text, line.remark),
        }
    }
    if lines.len() > detail.most() {
        let _ = writeln!(out, "# {} left out", counted(lines.len() - detail.most(), "more line"));
    }
    out
}
