//! The plan for a terminal. Colour repeats what words and signs say, and never stands for them.

use anstyle::Style;
use cairn_engine::deployment::Written;
use cairn_engine::plan::Op;
use cairn_engine::review::Severity;

use super::entry::{self, Entry, Member, Section};
use super::facts::{self, Fact};
use super::findings::{Group, groups};
use super::line::{Line, Mark};
use super::{Review, place};
use crate::text::counted;
use crate::text::{BOLD, CYAN, DIM, GREEN, MAGENTA, PLAIN, RED, Text, YELLOW, grouped};

/// How many of the resources that share a harmless change are named.
const MOST_NAMED: usize = 20;

/// Past this many lines the top of the plan has scrolled away, so the totals are said again.
const SCREEN: usize = 40;

const INDENT: &str = "    ";

/// Adds the whole plan to `text`.
pub(crate) fn render(review: &Review, text: &mut Text) {
    body(review, text);
    if let Some(unread) = facts::unread(review) {
        text.end().add(DIM, unread).end();
    }
}

/// Adds what one run changed in state.
pub(crate) fn difference(plan: &cairn_engine::plan::Plan, text: &mut Text) {
    for mut entry in entry::entries(plan) {
        // State does not tell in which order a replacement went, or whether a delete was sent.
        entry.body.facts.retain(|it| it.grave || !it.names.is_empty());
        if entry.members.is_empty() {
            text.end().add(BOLD, "Outputs");
        }
        self::entry(&entry, text);
    }
}

pub(super) fn body(review: &Review, text: &mut Text) {
    let start = text.as_str().len();
    summary(review, text);
    let groups = groups(review.plan, false);
    let (waived, standing): (Vec<_>, Vec<_>) =
        groups.iter().partition(|it| it.finding.waived.is_some());
    findings("Findings", &standing, text);
    let entries = entry::entries(review.plan);
    for section in entries.chunk_by(|a, b| a.body.section == b.body.section) {
        let title = section.first().map_or("", |entry| entry.body.section.title());
        text.end().add(BOLD.underline(), title).end();
        section.iter().for_each(|it| entry(it, text));
    }
    for point in facts::strays(review.plan).chain(facts::uncompared(review.plan)) {
        fact(&point, "", text.end());
    }
    findings("Waived", &waived, text);
    if text.as_str().get(start..).unwrap_or_default().lines().nth(SCREEN).is_some() {
        summary(review, text.end());
        if !standing.is_empty() {
            let count = counted(standing.iter().map(|it| it.members.len()).sum(), "finding");
            text.add(YELLOW, format!("It has {count}, listed at the top.")).end();
        }
    }
    if let Some(digest) = review.digest {
        text.end().add(PLAIN, "Digest: ").add(BOLD, digest).end();
    }
}

/// Adds the edits that keep drift.
pub(crate) fn edits(written: &[Written], drift: &[cairn_engine::diff::Drift], text: &mut Text) {
    let authors: std::collections::HashMap<_, _> =
        drift.iter().filter_map(|it| Some((&it.key, facts::author(it)?))).collect();
    for run in written.chunk_by(|one, other| (&one.key, &one.file) == (&other.key, &other.file)) {
        let Some(Written { key, file, .. }) = run.first() else { continue };
        text.add(YELLOW.bold(), "~ edit ")
            .add(BOLD, key)
            .add(PLAIN, "  ")
            .add(DIM, file.display().to_string())
            .end();
        authors.get(key).into_iter().for_each(|author| fact(author, INDENT, text));
        let changes: Vec<_> = run.iter().map(|it| it.change.clone()).collect();
        super::diff::lines(&changes).iter().for_each(|it| line(it, text));
        text.end();
    }
}

fn summary(review: &Review, text: &mut Text) {
    text.add(PLAIN, "Plan for ").add(BOLD, format!("{}/{}", review.project, review.instance));
    if let Some(directory) = review.directory.filter(|it| *it != review.project) {
        text.add(PLAIN, " in ").add(BOLD, directory);
    }
    if let Some(base) = review.base {
        text.add(PLAIN, ", compared with ").add(BOLD, base);
    }
    text.add(PLAIN, if review.sandbox { " on the sandbox" } else { "" });
    for (position, (op, total)) in review.totals().into_iter().enumerate() {
        text.add(PLAIN, if position == 0 { ": " } else { ", " });
        text.add(op.map_or(PLAIN, |op| look(op).1.bold()), total);
    }
    text.end();
    facts::alarms(review.plan).iter().for_each(|alarm| fact(alarm, "", text));
}

fn findings(title: &str, groups: &[&Group], text: &mut Text) {
    if !groups.is_empty() {
        text.end().add(BOLD.underline(), title).end();
    }
    for group @ Group { finding, members } in groups {
        let style = if finding.severity <= Severity::High && finding.waived.is_none() {
            RED
        } else {
            YELLOW
        };
        text.end().add(style.bold(), format!("! {}: ", group.label())).add(PLAIN, &finding.message);
        text.add(PLAIN, "  ").add(DIM, &finding.rule).end();
        for (key, declared) in members {
            text.add(PLAIN, INDENT).add(PLAIN, "· ").add(BOLD, key);
            declared
                .iter()
                .for_each(|(file, line)| _ = text.add(PLAIN, "  ").add(DIM, place(file, *line)));
            text.end();
        }
        finding.waived.iter().for_each(|reason| {
            _ = text.add(PLAIN, INDENT).add(PLAIN, "Reason: ").add(PLAIN, reason).end()
        });
    }
}

fn look(op: Op) -> (&'static str, Style) {
    match op {
        Op::Create => ("+", GREEN),
        Op::Update => ("~", YELLOW),
        Op::Replace => ("±", MAGENTA),
        Op::Delete => ("-", RED),
        Op::Import => ("<", CYAN),
        Op::Move => (">", CYAN),
        Op::Forget => ("/", CYAN),
    }
}

fn entry(entry: &Entry, text: &mut Text) {
    let Entry { body, members } = entry;
    let types = entry.token().map_or_else(|count| format!("{count} types"), str::to_owned);
    text.end();
    if !members.is_empty() {
        let (sign, style) = body.op.map_or(("!", YELLOW), look);
        text.add(style.bold(), format!("{sign} {} ", body.op.map_or("drift", Op::name)));
    }
    match members.as_slice() {
        [] => {}
        [member] => {
            text.add(BOLD, member.key).add(PLAIN, "  ").add(PLAIN, &types);
            source(member, text).end();
            ids(member, INDENT, text);
        }
        _ => {
            text.add(BOLD, format!("{} resources alike", grouped(members.len())));
            text.add(PLAIN, "  ").add(PLAIN, &types).end();
            roll(members, body.section, text);
        }
    }
    body.facts.iter().for_each(|it| fact(it, INDENT, text));
    body.lines.iter().for_each(|it| line(it, text));
}

fn roll(members: &[Member], section: Section, text: &mut Text) {
    let is_dangerous = section == Section::Dangers;
    let named = if is_dangerous { members.len() } else { MOST_NAMED };
    for member in members.iter().take(named) {
        source(member, text.add(PLAIN, INDENT).add(PLAIN, "· ").add(BOLD, member.key)).end();
        if is_dangerous {
            ids(member, "      ", text);
        }
    }
    if members.len() > named {
        let rest = grouped(members.len() - named);
        text.add(DIM, format!("{INDENT}… and {rest} more; --format json lists them all")).end();
    }
}

fn source<'t>(member: &Member, text: &'t mut Text) -> &'t mut Text {
    match member.source {
        Some((file, line)) => text.add(PLAIN, "  ").add(DIM, place(file, *line)),
        None => text,
    }
}

fn ids(member: &Member, indent: &str, text: &mut Text) {
    if let Some(old) = member.old_id {
        text.add(PLAIN, indent).add(DIM, "Old ID: ").add(DIM, old).end();
        text.add(PLAIN, indent).add(DIM, "New ID: ");
        text.add(DIM, member.id.unwrap_or("(known after apply)")).end();
    } else if let Some(id) = member.id {
        text.add(PLAIN, indent).add(DIM, "ID: ").add(DIM, id).end();
    }
}

fn fact(fact: &Fact, indent: &str, text: &mut Text) {
    let style = if fact.grave { RED } else { PLAIN };
    text.add(PLAIN, indent);
    if fact.names.iter().map(String::len).sum::<usize>() > 2 * super::value::WIDTH {
        text.add(style, fact.lead.trim_end()).end();
        for name in &fact.names {
            text.add(PLAIN, indent).add(PLAIN, "  · ").add(style.bold(), name).end();
        }
        if fact.tail.len() > 1 {
            text.add(PLAIN, indent).add(style, fact.tail.trim_start_matches([',', ':', ' '])).end();
        }
        return;
    }
    text.add(style, &fact.lead);
    for (position, name) in fact.names.iter().enumerate() {
        text.add(style, if position == 0 { "" } else { ", " }).add(style.bold(), name);
    }
    text.add(style, &fact.tail).end();
}

fn line(line: &Line, text: &mut Text) {
    let (sign, style) = match line.mark {
        Mark::Added => ("+ ", GREEN),
        Mark::Removed => ("- ", RED),
        Mark::Changed | Mark::Heading => ("~ ", YELLOW),
        Mark::Unchanged | Mark::Folded => ("  ", DIM),
    };
    text.add(PLAIN, INDENT).add(style, sign).add(PLAIN, "  ".repeat(line.depth));
    text.add(style, &line.text);
    if let Some(remark) = line.remark {
        text.add(PLAIN, "  ").add(MAGENTA.bold(), format!("# {remark}"));
    }
    text.end();
}
