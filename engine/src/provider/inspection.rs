//! The seam between a review and what knows a cloud's risks and policies.

use std::sync::Arc;

use super::Request;

/// What follows from a finding, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// A policy, or a rule of the team's, refuses it.
    Deny,
    /// A new exposure, which `--deny risk` refuses.
    High,
    /// A lesser one.
    Medium,
    /// It cannot be told yet.
    Unknown,
}

impl Severity {
    /// Its name in every view.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::High => "high",
            Self::Medium => "medium",
            Self::Unknown => "unknown",
        }
    }
}

/// One step, as requests. A create has no `before`, and a delete no `after`.
///
/// No secret is in it: one that has a value is a secret unknown, whose symbol changes when the
/// value does. Text may have [gaps](crate::value::has_gap).
pub struct Subject<'a> {
    /// The resource as state has it.
    pub before: Option<&'a Side>,
    /// The resource as it is to be written.
    pub after: Option<&'a Side>,
    /// Gives the body of `after` without what the provider adds unasked. That takes some work.
    pub written: &'a dyn Fn() -> Option<crate::value::Value>,
    /// The write goes to a resource that exists.
    pub is_update: bool,
    /// It is deleted along with something that holds it.
    pub goes_with_parent: bool,
    /// Another resource of the stack, by its ID.
    pub declared: &'a dyn Fn(&str) -> Option<Arc<Side>>,
}

/// A resource at one time.
#[derive(Clone, Debug)]
pub struct Side {
    /// Its ID. One that is not wholly known has gaps.
    pub id: String,
    /// Its provider's subscription, if that has one.
    pub subscription: Option<String>,
    /// What is sent for it.
    pub request: Request,
}

/// What an [`Inspector`] has to say. It becomes a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The name that a waiver knows it by.
    pub rule: String,
    /// What follows from it.
    pub severity: Severity,
    /// A sentence that does not name the resource.
    pub message: String,
}

/// Knows a cloud's risks, and its language of policies.
pub trait Inspector: Send + Sync {
    /// What a step newly exposes.
    fn exposures(&self, subject: &Subject<'_>) -> Vec<Remark>;

    /// Whether the cloud has a type of this name.
    fn knows(&self, kind: &str) -> bool;

    /// Whether a request of this kind does things that its body does not show.
    fn is_opaque(&self, kind: &str) -> bool;

    /// Reads policies from JSON documents.
    fn policies(
        &self,
        documents: &[serde_json::Value],
    ) -> Result<Box<dyn Policies>, Vec<Malformed>>;
}

/// Policies, as they are assigned.
pub trait Policies: Send + Sync {
    /// Each that refuses a step, or may.
    fn check(&self, subject: &Subject<'_>) -> Vec<Remark>;

    /// Whether there are definitions, and none is assigned.
    fn lacks_assignments(&self) -> bool;
}

/// What is wrong with a document.
#[derive(Debug)]
pub struct Malformed {
    /// Its index.
    pub document: usize,
    /// Text in it that is at or near the fault.
    pub near: String,
    /// The cause.
    pub message: String,
    /// The fix.
    pub hint: Option<String>,
}
