//! The plan as a pull-request comment. What does not fit is dropped by risk, never by position.

mod draw;
mod errors;
mod escape;
mod findings;
mod many;

use std::fmt::Write;

use cairn_engine::plan::Op;

use self::draw::Detail;
pub(crate) use self::errors::{errors, no_plan};
use self::escape::prose;
pub(super) use self::many::render_all;
use super::entry::{self, Entry, Section};
use super::{OPS, Review, facts, place};
use crate::text::{counted, grouped};

/// GitHub takes 65,536 characters. The rest is for a marker and a link that a CI job may add.
const MOST_BYTES: usize = 65_000;

/// More than the headings, folds and account of omissions that are added around the entries.
const FRAME_BYTES: usize = 3_000;

/// A run of harmless changes that is longer than this starts folded.
const FOLD_LINES: usize = 60;

/// The room for what is unmanaged.
const STRAY_BYTES: usize = 10_000;

const MOST_WARNINGS: usize = 6;

/// Whose turn it is for room.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Party {
    Dangers,
    Others,
}

impl Party {
    fn of(entry: &Entry) -> Self {
        if entry.body.section == Section::Dangers { Self::Dangers } else { Self::Others }
    }
}

/// Room is handed out in this order, each time up to this detail.
const CLAIMS: [(Party, Detail); 7] = [
    (Party::Dangers, Detail::Named),
    (Party::Dangers, Detail::Explained),
    (Party::Dangers, Detail::Shortened),
    (Party::Others, Detail::Named),
    (Party::Dangers, Detail::Full),
    (Party::Others, Detail::Shortened),
    (Party::Others, Detail::Full),
];

/// An entry, as much of it as there is room for.
struct Drawn<'a> {
    entry: &'a Entry<'a>,
    detail: Detail,
    text: String,
}

/// The whole comment.
pub(crate) fn render(review: &Review) -> String {
    within(review, MOST_BYTES)
}

fn within(review: &Review, room: usize) -> String {
    let (findings, waived) = findings::render(review.plan);
    let (head, foot) = (head(review) + &findings + &strays(review), foot(review, &waived));
    let entries = entry::entries(review.plan);
    let drawn = fit(&entries, room.saturating_sub(FRAME_BYTES + head.len() + foot.len()));
    let mut out = head;
    for section in drawn.chunk_by(|a, b| a.entry.body.section == b.entry.body.section) {
        let shown = section.iter().find(|it| !it.text.is_empty());
        let Some(Drawn { entry, .. }) = shown else { continue };
        let _ = write!(out, "#### {}\n\n", entry.body.section.title());
        match entry.body.section {
            Section::Dangers => out.push_str(&dangers(section)),
            _ => out.extend(section.chunk_by(|a, b| a.entry.body.op == b.entry.body.op).map(run)),
        }
    }
    out.extend([omissions(&drawn), foot]);
    out.truncate(out.trim_end().len());
    out + "\n"
}

fn head(review: &Review) -> String {
    let name = Detail::Named.code(&format!("{}/{}", review.project, review.instance));
    let sandbox = if review.sandbox { " on the sandbox" } else { "" };
    let directory = review
        .directory
        .filter(|it| *it != review.project)
        .map(|it| format!(" in {}", Detail::Named.code(it)));
    format!(
        "### Plan for {name}{}{sandbox}\n\n{}\n\n",
        directory.unwrap_or_default(),
        totals(review)
    )
}

fn totals(review: &Review) -> String {
    let totals = review.totals().into_iter().map(|(op, total)| match op {
        Some(Op::Delete | Op::Replace) => format!("**{total}**"),
        _ => total,
    });
    totals.collect::<Vec<_>>().join(", ")
}

/// The riskiest come first, and are the ones that are kept.
fn strays(review: &Review) -> String {
    let (mut out, mut all) = (String::new(), facts::strays(review.plan));
    while out.len() < STRAY_BYTES
        && let Some(stray) = all.next()
    {
        let _ = writeln!(
            out,
            "- {}{}",
            if stray.grave { "⚠️ " } else { "" },
            draw::fact(&stray, Detail::Full)
        );
    }
    out.extend(Some(all.count()).filter(|rest| *rest > 0).map(|rest| {
        format!("- And {} more, which `cairn plan --unmanaged` lists.\n", grouped(rest))
    }));
    if out.is_empty() { out } else { format!("#### Unmanaged\n\n{out}\n") }
}

fn foot(review: &Review, waived: &str) -> String {
    let mut points = Vec::new();
    for (message, source) in review.warnings.iter().take(MOST_WARNINGS) {
        let source = source.map(|(file, line)| Detail::Named.code(&place(file, line)));
        let message = prose(&Detail::Named.fit(message));
        points.push(format!("In {}: {message}", source.as_deref().unwrap_or("the stack")));
    }
    if review.warnings.len() > MOST_WARNINGS {
        points.push(format!(
            "And {}.",
            counted(review.warnings.len() - MOST_WARNINGS, "more warning")
        ));
    }
    points.extend(facts::uncompared(review.plan).map(|it| draw::fact(&it, Detail::Named)));
    let mut out = String::new();
    if !points.is_empty() {
        let _ = write!(out, "#### Warnings\n\n- {}\n\n", points.join("\n- "));
    }
    out.push_str(waived);
    if let Some(digest) = review.digest {
        let _ = write!(out, "<sub>Saved plan: {}</sub>\n\n", escape::code(digest));
    }
    out.extend(unread(review).filter(|_| review.directory.is_none()));
    out
}

fn unread(review: &Review) -> Option<String> {
    let base = review.base.map(|base| format!("Compared with {}. ", Detail::Named.code(base)));
    Some(format!("<sub>{}{}</sub>\n", base.unwrap_or_default(), facts::unread(review)?))
}

/// Gives each entry as much detail as `room` allows, the riskiest first.
fn fit<'a>(entries: &'a [Entry<'a>], mut room: usize) -> Vec<Drawn<'a>> {
    let undrawn = |entry| Drawn { entry, detail: Detail::Counted, text: String::new() };
    let mut drawn: Vec<_> = entries.iter().map(undrawn).collect();
    for (party, detail) in CLAIMS {
        for claimant in drawn.iter_mut().filter(|it| Party::of(it.entry) == party) {
            if claimant.detail == Detail::Counted && detail > Detail::Named {
                break;
            }
            let text = draw::entry(claimant.entry, detail);
            match (room + claimant.text.len()).checked_sub(text.len()) {
                Some(left) => (room, claimant.detail, claimant.text) = (left, detail, text),
                // Nothing less risky is shown in place of a danger.
                None if detail == Detail::Named && party == Party::Dangers => return drawn,
                None if detail == Detail::Named => break,
                None => {}
            }
        }
    }
    drawn
}

/// Dangers are never folded. Those without their detail are listed last, kind by kind.
fn dangers(drawn: &[Drawn]) -> String {
    let mut out = blocks(drawn);
    for op in OPS {
        let names = names(drawn.iter().filter(|it| it.entry.body.op == Some(op)));
        out.extend(names.map(|names| format!("**Also to {}:** {names}.\n\n", op.name())));
    }
    out
}

/// Other entries of one kind, folded if they are long.
fn run(drawn: &[Drawn]) -> String {
    let (mut out, names) = (blocks(drawn), names(drawn.iter()));
    if names.is_none() && out.lines().nth(FOLD_LINES).is_none() {
        return out;
    }
    out.extend(names.map(|names| format!("With no room for their detail: {names}.\n\n")));
    let count = resources(drawn.iter());
    let label = match drawn.first().and_then(|it| it.entry.body.op) {
        Some(op) => format!("{} to {}", grouped(count), op.name()),
        None if count == 0 => "Changed outputs".to_owned(),
        None => format!("{} changed", counted(count, "resource")),
    };
    format!("<details><summary>{label}</summary>\n\n{out}</details>\n\n")
}

fn blocks(drawn: &[Drawn]) -> String {
    drawn.iter().filter(|it| it.detail > Detail::Named).map(|it| it.text.as_str()).collect()
}

fn names<'a>(drawn: impl Iterator<Item = &'a Drawn<'a>>) -> Option<String> {
    let named = drawn.filter(|it| it.detail == Detail::Named);
    named.map(|it| it.text.as_str()).collect::<String>().strip_suffix(", ").map(str::to_owned)
}

fn resources<'a>(drawn: impl Iterator<Item = &'a Drawn<'a>>) -> usize {
    drawn.map(|it| it.entry.members.len()).sum()
}

/// Counts what was dropped, kind by kind.
fn omissions(drawn: &[Drawn]) -> String {
    let is_cut =
        |it: &&Drawn| it.detail < Detail::Full && it.text != draw::entry(it.entry, Detail::Full);
    let cut: Vec<_> = drawn.iter().filter(is_cut).collect();
    let losses = [
        (Detail::Counted, "Not listed at all"),
        (Detail::Named, "Listed by name only"),
        (Detail::Explained, "Shown without a diff"),
        (Detail::Shortened, "Long diffs and lists cut short"),
    ];
    let point = |(detail, loss)| {
        let alike = || cut.iter().copied().filter(move |it| it.detail == detail);
        let count = |op| resources(alike().filter(|it| it.entry.body.op == op));
        let steps = OPS.map(|op| (count(Some(op)), format!("to {}", op.name())));
        let kinds = steps.into_iter().chain([(count(None), "with drift".to_owned())]);
        let kinds = kinds
            .filter(|(count, _)| *count > 0)
            .map(|(count, kind)| format!("{} {kind}", grouped(count)));
        let outputs = alike().any(|it| it.entry.body.section == Section::Outputs);
        let kinds: Vec<_> = kinds.chain(outputs.then(|| "the outputs".to_owned())).collect();
        (!kinds.is_empty()).then(|| format!("> - {loss}: {}\n", kinds.join(", ")))
    };
    let points: String = losses.into_iter().filter_map(point).collect();
    if points.is_empty() {
        return points;
    }
    let lead =
        "To fit in a comment, the least risky detail was left out. `cairn plan` shows it all.";
    format!("> [!NOTE]\n> {lead}\n{points}\n")
}
