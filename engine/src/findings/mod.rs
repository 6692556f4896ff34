//! The one checker: from a plan's operations to what stands against applying it. It is pure.

mod obstacles;
mod rules;

use std::collections::HashSet;

use crate::error::{EngineError, ErrorKind};
use crate::plan::{Op, Planned, Uncompared, UncomparedKind};
use crate::stack::Stack;

/// What the user forbids, and what they consent to.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// The kinds of step that must not be in the plan.
    pub deny: Vec<Op>,
    /// No step may have a finding of high risk.
    pub deny_risk: bool,
    /// Consent to delete what the stack never declared.
    pub delete_unmanaged: bool,
    /// Consent to lose the data in the resources with these keys, by replacing them.
    pub replace: Vec<String>,
}

/// One thing that stands against a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The rule that it breaks.
    pub rule: Rule,
    /// What follows from it.
    pub severity: Severity,
    /// The resource's key.
    pub key: String,
    /// The index of its step.
    pub step: usize,
    /// What is wrong and, unless the rule has one for all, the way on.
    pub message: String,
}

/// What a [`Finding`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The stack file is empty, as a failed write leaves it, and the plan deletes.
    EmptyFile,
    /// `--deny` forbids it.
    Denied,
    /// A policy, or a rule of the team's, refuses it.
    Refused,
    /// State belongs to another project or instance.
    ForeignState,
    /// It deletes a protected resource.
    Protected,
    /// It deletes or replaces an import that the stack has not taken on.
    Imported,
    /// It makes anew what has moved to another project.
    MovedAway,
    /// It deletes something that is to stay.
    Kept,
    /// It creates an ID that is not free.
    IdTaken,
    /// It erases an input that was never read.
    Unreadable,
    /// It undoes something that was changed outside cairn, and that the plan did not show.
    Unseen,
    /// It replaces what holds data, with no consent.
    DataLoss,
    /// It deletes what the stack never declared, with no consent.
    Unmanaged,
}

/// What follows from a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// Even `plan` fails, and nothing is saved.
    Deny,
    /// `apply` refuses the whole plan before its first write.
    Block,
    /// The operation will probably turn out needless. If not, `apply` refuses that one.
    Deferred,
}

/// Checks every operation against every rule.
pub fn check(planned: &Planned, stack: &Stack, policy: &Policy) -> Vec<Finding> {
    let forbidding = planned.plan.findings.iter().filter(|it| it.forbids(policy.deny_risk));
    let reviewed = forbidding.map(|it| Finding {
        rule: if it.severity == crate::review::Severity::Deny {
            Rule::Refused
        } else {
            Rule::Denied
        },
        severity: Severity::Deny,
        key: it.key.clone(),
        step: it.step,
        message: format!("{}: {}", it.key, it.message),
    });
    let mut findings = rules::Checker::new(planned, stack, policy).findings();
    findings.extend(reviewed);
    let is_denied =
        |_: &&Uncompared| policy.deny.iter().any(|op| matches!(op, Op::Create | Op::Delete));
    let open = planned
        .plan
        .uncompared
        .iter()
        .filter(|it| it.kind == UncomparedKind::Instances)
        .filter(is_denied);
    findings.extend(open.map(|it| Finding {
        rule: Rule::Denied,
        severity: Severity::Deny,
        key: it.key.clone(),
        step: 0,
        message: format!(
            "{}, whose `{}` has changed, so that instances may come or go",
            it.key, it.path
        ),
    }));
    findings
}

/// Fails if a finding forbids even showing the plan as one that may be applied.
pub fn refuse_denied(findings: &[Finding]) -> Result<(), EngineError> {
    if findings.iter().any(|finding| finding.rule == Rule::EmptyFile) {
        return Err(blocked("the stack file is empty, but state holds resources").hint(
            "restore the file; to delete them, run `cairn destroy` or write `resources: {}`",
        ));
    }
    let refused = messages(findings, |finding| finding.rule == Rule::Refused);
    if !refused.is_empty() {
        return Err(blocked(format!("a policy denies this plan:\n{}", bulleted(&refused))));
    }
    match messages(findings, |finding| finding.rule == Rule::Denied)[..] {
        [] => Ok(()),
        ref denied => {
            let steps = if denied.len() == 1 { "step" } else { "steps" };
            Err(blocked(format!("--deny forbids {} {steps}:\n{}", denied.len(), bulleted(denied))))
        }
    }
}

/// Fails if a finding forbids applying the plan.
pub fn refuse_blocked(findings: &[Finding]) -> Result<(), EngineError> {
    refuse_denied(findings)?;
    let steps = findings.iter().filter(|finding| finding.blocks_step());
    let steps: Vec<_> = steps.map(|it| format!("{}: {}", it.key, it.message)).collect();
    if !steps.is_empty() {
        return Err(blocked(format!(
            "nothing was changed: the plan is blocked\n{}",
            bulleted(&steps)
        )));
    }
    match messages(findings, |it| it.rule == Rule::Unmanaged && it.severity == Severity::Block)[..]
    {
        [] => Ok(()),
        ref ids => {
            let resources = if ids.len() == 1 { "resource" } else { "resources" };
            let (count, ids) = (ids.len(), bulleted(ids));
            Err(blocked(format!(
                "nothing was changed: the plan would delete or overwrite {count} {resources} that cairn does not manage\n{ids}"
            ))
            .hint("move them away, import them, or consent with --delete-unmanaged"))
        }
    }
}

impl Finding {
    /// Whether a view shows it as its step's `blocked`. What is unmanaged has a place of its own.
    pub(crate) fn blocks_step(&self) -> bool {
        self.severity == Severity::Block && self.rule != Rule::Unmanaged
    }
}

fn messages(findings: &[Finding], test: fn(&Finding) -> bool) -> Vec<&str> {
    // Two deletes may take the same resource.
    let mut seen = HashSet::new();
    let messages = findings.iter().filter(|it| test(it)).map(|finding| finding.message.as_str());
    messages.filter(|message| seen.insert(*message)).collect()
}

pub(crate) fn blocked(message: impl Into<String>) -> EngineError {
    EngineError::new(ErrorKind::Blocked, message)
}

/// The first lines of a list for a message, and how many more there are.
pub fn bulleted(lines: &[impl AsRef<str>]) -> String {
    const MOST: usize = 20;
    let one_line = |line: &str| line.replace('\n', "\\n").replace('\r', "\\r");
    let shown = lines.iter().take(MOST).map(|line| format!("- {}", one_line(line.as_ref())));
    let rest = (lines.len() > MOST).then(|| format!("- and {} more", lines.len() - MOST));
    shown.chain(rest).collect::<Vec<_>>().join("\n")
}

/// `text` as one word of a command that the user may paste.
pub(crate) fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| text.escape_debug().to_string(), Into::into)
}

/// The way on for a create whose ID is taken.
pub(crate) fn import_hint(token: &str, key: &str, id: &str) -> String {
    let [key, id] = [key, id].map(shell_word);
    format!("choose another name, or take it over with: cairn import {token} {key} {id}")
}
