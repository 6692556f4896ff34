//! Applies the team's rules and waivers.

use super::{Remark, Severity};
use crate::eval::evaluate;
use crate::id::is_key_under;
use crate::stack::Stack;
use crate::stack::rulebook::{Rulebook, TeamRule, Waiver};
use crate::value::Value;

impl Rulebook {
    /// What the team's rules say of a resource that has these names for its type. `values` gives
    /// those of the names that a condition can use.
    pub(super) fn broken_rules(
        &self,
        types: &[&str],
        values: impl FnOnce() -> [Value; 7],
    ) -> Vec<Remark> {
        let applies = |rule: &&TeamRule| {
            rule.types.iter().any(|it| types.iter().any(|name| it.matches(name)))
        };
        let mut rules = self.rules.iter().filter(applies).peekable();
        let Some((scope, pulumi)) = self.scope.as_ref().filter(|_| rules.peek().is_some()) else {
            return Vec::new();
        };
        let values: Vec<_> = [pulumi.clone()].into_iter().chain(values()).collect();
        rules.filter_map(|rule| rule.judge(scope, &values)).collect()
    }

    /// The reason why a finding is accepted. The key of a loop or an instance covers all under it.
    pub(super) fn waiver(&self, rule: &str, key: &str) -> Option<&str> {
        let covers = |it: &&Waiver| {
            it.rule.eq_ignore_ascii_case(rule) && (it.key == key || is_key_under(key, &it.key))
        };
        self.waivers.iter().find(covers).map(|it| it.reason.as_str())
    }
}

impl TeamRule {
    /// A condition that fails denies, or a rule could be passed by breaking it.
    fn judge(&self, scope: &Stack, values: &[Value]) -> Option<Remark> {
        let mut faults = Vec::new();
        let verdict = evaluate(&self.condition, scope, values, &mut faults).settled();
        let message = self.message.trim().trim_end_matches('.');
        let (severity, message) = match (faults.iter().find(|it| it.is_error()), verdict.as_bool())
        {
            (Some(fault), _) => (
                Severity::Deny,
                format!("{message} (the rule's condition fails: {}).", fault.message),
            ),
            (None, Some(true)) => return None,
            (None, Some(false)) => (Severity::Deny, format!("{message}.")),
            (None, None) if verdict.is_opaque() => (
                Severity::Unknown,
                format!("Cannot tell yet whether it keeps this rule: {message}."),
            ),
            (None, None) => (
                Severity::Deny,
                format!("{message} (the rule's condition is neither true nor false)."),
            ),
        };
        Some(Remark { rule: self.name.clone(), severity, message })
    }
}
