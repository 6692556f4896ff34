//! The plans of several stacks as one comment.

use std::fmt::Write;

use cairn_engine::plan::Plan;

use super::draw::Detail;
use super::{FRAME_BYTES, MOST_BYTES, totals, unread, within};
use crate::text::counted;
use crate::view::entry::{self, Section};
use crate::view::part::{Part, is_quiet};
use crate::view::{Review, facts};

/// The least room for a stack's steps. With very many stacks, the comment is posted in parts.
const LEAST_BYTES: usize = FRAME_BYTES + 1_500;

/// A line for each stack that has something to say, and then those stacks, the riskiest first.
pub(in crate::view) fn render_all(parts: &[Part<'_>]) -> String {
    let reviews = || parts.iter().filter_map(|it| it.plan.as_ref().ok());
    let (quiet, mut shown): (Vec<_>, Vec<_>) =
        parts.iter().partition(|it| it.plan.as_ref().is_ok_and(is_quiet));
    shown.sort_by_cached_key(|part| part.plan.as_ref().map_or(0, |it| rank(it.plan)));
    let sandbox = if reviews().any(|it| it.sandbox) { " on the sandbox" } else { "" };
    let mut out = format!("### Plan for {}{sandbox}\n\n", counted(parts.len(), "stack"));
    for Part { name, plan } in &shown {
        let _ = writeln!(
            out,
            "- {}: {}",
            Detail::Named.code(name),
            plan.as_ref().map_or("**no plan**".to_owned(), summary)
        );
    }
    if !quiet.is_empty() {
        let names = super::draw::listing(
            quiet.iter().map(|it| Detail::Named.code(it.name)),
            Detail::Named.most(),
        );
        let _ = writeln!(out, "- No changes: {names}");
    }
    // The shortest go first, and leave what they do not need to the others.
    let mut sections: Vec<_> =
        shown.iter().map(|it| it.plan.as_ref().map_or_else(String::clone, super::render)).collect();
    let mut by_length: Vec<_> = (0..shown.len()).collect();
    by_length.sort_by_key(|at| sections[*at].len());
    let mut room = MOST_BYTES.saturating_sub(out.len() + FRAME_BYTES);
    for (done, at) in by_length.into_iter().enumerate() {
        let share = (room / (shown.len() - done)).max(LEAST_BYTES);
        if let (Ok(review), true) = (&shown[at].plan, sections[at].len() > share) {
            sections[at] = within(review, share);
        }
        room = room.saturating_sub(sections[at].len());
    }
    out.extend(sections.iter().map(|section| format!("\n{section}")));
    out.extend(reviews().find_map(unread).map(|line| format!("\n{line}")));
    out
}

fn summary(review: &Review) -> String {
    let findings = review.plan.findings.iter().filter(|it| it.waived.is_none()).count();
    let findings = (findings > 0).then(|| format!("⚠️ **{}**, ", counted(findings, "finding")));
    if review.plan.steps.iter().any(facts::is_abandoned) {
        return format!(
            "**gone**, with {} left unmanaged",
            counted(review.plan.steps.len(), "resource")
        );
    }
    let is_blocked = review.plan.steps.iter().any(|it| it.blocked.is_some());
    format!(
        "{}{}{}",
        if is_blocked { "**blocked**, " } else { "" },
        findings.unwrap_or_default(),
        totals(review)
    )
}

/// Lower is riskier. A stack with no plan has 0.
fn rank(plan: &Plan) -> u8 {
    if !facts::alarms(plan).is_empty() || plan.findings.iter().any(|it| it.waived.is_none()) {
        1
    } else if entry::entries(plan).iter().any(|it| it.body.section == Section::Dangers) {
        2
    } else {
        3
    }
}
