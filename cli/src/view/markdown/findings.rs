//! What leads a comment: its alarms and its findings, which are never folded.

use std::fmt::Write;

use cairn_engine::plan::Plan;
use cairn_engine::review::Severity;

use super::draw::{self, Detail};
use super::escape::prose;
use crate::text::grouped;
use crate::view::findings::{Group, groups};
use crate::view::{facts, place};

/// With more than this, there would be no comment at all, so each rule is then shown once.
const MOST_BYTES: usize = 48_000;

/// What goes before the steps, and what goes after them.
pub(super) fn render(plan: &Plan) -> (String, String) {
    let whole = sections(plan, Detail::Full);
    if whole.0.len() + whole.1.len() <= MOST_BYTES {
        whole
    } else {
        sections(plan, Detail::Shortened)
    }
}

fn sections(plan: &Plan, detail: Detail) -> (String, String) {
    let groups = groups(plan, detail != Detail::Full);
    let (waived, standing): (Vec<_>, Vec<_>) =
        groups.iter().partition(|it| it.finding.waived.is_some());
    let points = |severities: &[Severity]| {
        standing
            .iter()
            .filter(|it| severities.contains(&it.finding.severity))
            .map(|it| point(it, detail))
            .collect::<Vec<_>>()
    };
    let mut grave: Vec<_> =
        facts::alarms(plan).iter().map(|it| draw::fact(it, Detail::Named)).collect();
    grave.extend(points(&[Severity::Deny, Severity::High]));
    let (mut before, mut room) =
        (String::new(), if detail == Detail::Full { usize::MAX } else { MOST_BYTES });
    let mut fitted = |points: Vec<String>| {
        let all = points.len();
        let mut kept: Vec<_> = points
            .into_iter()
            .map_while(|it| room.checked_sub(it.len() + 5).map(|left| (room = left, it).1))
            .collect();
        kept.extend((kept.len() < all).then(|| {
            format!("And {} more rules, which `cairn plan` lists.", grouped(all - kept.len()))
        }));
        kept
    };
    for (alert, points) in [
        ("CAUTION", grave),
        ("WARNING", points(&[Severity::Medium])),
        ("NOTE", points(&[Severity::Unknown])),
    ] {
        match &fitted(points)[..] {
            [] => {}
            [only] => _ = write!(before, "> [!{alert}]\n> {only}\n\n"),
            points => _ = write!(before, "> [!{alert}]\n> - {}\n\n", points.join("\n> - ")),
        }
    }
    let waived = fitted(waived.iter().map(|it| point(it, detail)).collect());
    (
        before,
        if waived.is_empty() {
            String::new()
        } else {
            format!("#### Waived\n\n- {}\n\n", waived.join("\n- "))
        },
    )
}

fn point(group: &Group<'_>, detail: Detail) -> String {
    let Group { finding, members } = group;
    let names = members.iter().map(|(key, source)| match source.filter(|_| members.len() == 1) {
        Some((file, line)) => {
            format!("{} ({})", detail.code(key), detail.code(&place(file, *line)))
        }
        None => detail.code(key),
    });
    let (names, message) =
        (draw::listing(names, detail.most()), prose(&detail.fit(&finding.message)));
    let alike =
        if detail == Detail::Full || members.len() == 1 { "" } else { " Others are like it." };
    let reason = finding
        .waived
        .as_ref()
        .map(|it| format!(" Reason: {}", prose(&detail.fit(it))))
        .unwrap_or_default();
    format!(
        "**{}:** {message}{alike} In {names} · {}{reason}",
        group.label(),
        detail.code(&finding.rule)
    )
}
