//! Azure Policy, offline, with three answers: deny, allow, or cannot tell.
//!
//! [`documents`] sorts what a folder holds. [`assignment`] binds each definition to its parameters
//! and compiles it, and [`evaluate`] holds the result against a [`target::Target`].

mod alias;
mod assignment;
mod condition;
mod documents;
mod evaluate;
mod expression;
mod field;
mod functions;
mod operator;
mod step;
mod target;
mod truth;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use cairn_engine::review::{Malformed, Policies, Remark, Severity, Subject};
use serde_json::Value as Json;

use self::assignment::{Effect, Policy};
use self::documents::Library;
pub use self::documents::referenced_definitions;
use self::evaluate::Evaluator;
use self::target::Target;
use self::truth::Truth;
use crate::path;

pub(crate) struct Assigned {
    policies: Vec<Policy>,
    lacks_assignments: bool,
    /// The one subscription that the assignments name, which an offline plan is taken to be for.
    subscription: Option<String>,
    /// For each type, the indexes of the policies that can match it. Most are for another.
    by_type: Mutex<HashMap<String, Arc<[usize]>>>,
}

impl Assigned {
    pub(crate) fn read(documents: &[Json]) -> Result<Self, Vec<Malformed>> {
        let library = Library::sort(documents)?;
        let policies = assignment::bind(&library)?;
        let subscriptions: BTreeSet<_> = policies
            .iter()
            .filter_map(|it| path::name_in(&it.scope, "subscriptions"))
            .map(str::to_lowercase)
            .collect();
        let subscription = subscriptions.first().filter(|_| subscriptions.len() == 1).cloned();
        Ok(Self {
            policies,
            lacks_assignments: library.assignments.is_empty() && !library.definitions.is_empty(),
            subscription,
            by_type: Mutex::default(),
        })
    }

    fn for_type_of(&self, target: &Target<'_>) -> Arc<[usize]> {
        let mut by_type = self.by_type.lock().unwrap_or_else(PoisonError::into_inner);
        let find = || {
            let blank = target.blank();
            let may_match =
                |it: &Policy| Evaluator::new(&blank).truth(&it.condition) != Truth::False;
            self.policies
                .iter()
                .enumerate()
                .filter(|(_, it)| may_match(it))
                .map(|(at, _)| at)
                .collect()
        };
        Arc::clone(by_type.entry(target.kind.clone()).or_insert_with(find))
    }
}

impl Policies for Assigned {
    fn check(&self, subject: &Subject<'_>) -> Vec<Remark> {
        let Some(target) = Target::new(subject, self.subscription.as_deref()) else {
            return Vec::new();
        };
        let (candidates, is_delete) = (self.for_type_of(&target), subject.after.is_none());
        let candidates = candidates.iter().filter_map(|at| self.policies.get(*at));
        let candidates = candidates.filter(|it| (it.effect == Effect::DenyDelete) == is_delete);
        let matching: Vec<_> = candidates
            .map(|it| (it, it.matches(&target)))
            .filter(|(_, truth)| *truth != Truth::False)
            .collect();
        let mut remarks: Vec<Remark> = Vec::new();
        for (policy, truth) in
            matching.iter().filter(|(it, _)| !matches!(it.effect, Effect::Alter(_)))
        {
            let curer = matching.iter().find(|(other, _)| matches!(&other.effect, Effect::Alter(fields) if policy.condition.reads_any(fields)));
            let causes = Evaluator::new(&target).causes(&policy.condition);
            let causes =
                if causes.is_empty() { String::new() } else { format!(": {}", causes.join(", ")) };
            let title = &policy.title;
            let (severity, message) = match (truth, curer) {
                (_, Some((other, _))) => (
                    Severity::Unknown,
                    format!(
                        "Cannot tell whether {title} denies it, since {} changes the request first.",
                        other.title
                    ),
                ),
                (Truth::True, None) if !subject.goes_with_parent || subject.after.is_some() => {
                    (Severity::Deny, format!("Denied by {title}{causes}.{}", policy.advice))
                }
                (Truth::Failed, None) => (
                    Severity::Deny,
                    format!("Denied by {title}, whose rule fails on this request{causes}."),
                ),
                _ => (
                    Severity::Unknown,
                    format!("Cannot tell yet whether {title} denies it{causes}."),
                ),
            };
            let remark = Remark { rule: policy.assignment.clone(), severity, message };
            if !remarks.contains(&remark) {
                remarks.push(remark);
            }
        }
        remarks
    }

    fn lacks_assignments(&self) -> bool {
        self.lacks_assignments
    }
}
