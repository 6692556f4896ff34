//! A plan's findings as a reviewer reads them: the same one on many resources once.

use std::collections::HashMap;

use cairn_engine::plan::Plan;
use cairn_engine::review::{Finding, Severity};

/// Findings that say the same, with the first of them.
pub(super) struct Group<'a> {
    pub(super) finding: &'a Finding,
    /// Each resource's key, and where it is declared.
    pub(super) members: Vec<(&'a str, Option<&'a (String, usize)>)>,
}

impl Group<'_> {
    pub(super) fn label(&self) -> &'static str {
        match self.finding.severity {
            Severity::Deny => "Refused",
            Severity::High => "High risk",
            Severity::Medium => "Medium risk",
            Severity::Unknown => "Undecided",
        }
    }
}

/// The groups, the gravest first. With `by_rule`, the messages in one may differ.
pub(super) fn groups(plan: &Plan, by_rule: bool) -> Vec<Group<'_>> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for finding in &plan.findings {
        let said = (!by_rule).then_some((&finding.message, &finding.waived));
        let place = *places
            .entry((finding.severity, finding.waived.is_some(), &finding.rule, said))
            .or_insert(groups.len());
        if place == groups.len() {
            groups.push(Group { finding, members: Vec::new() });
        }
        let source = plan.steps.get(finding.step).and_then(|it| it.source.as_ref());
        groups[place].members.push((&finding.key, source));
    }
    groups
}
