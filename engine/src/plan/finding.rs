//! What a review has to say of a step.

use crate::provider::inspection::Severity;

/// Something about a step that a reviewer must know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The name that a waiver knows it by.
    pub rule: String,
    /// What follows from it.
    pub severity: Severity,
    /// The resource's key.
    pub key: String,
    /// A sentence that does not name the resource, so that it is the same for the same change.
    pub message: String,
    /// The index of its step.
    pub step: usize,
    /// The reason that a waiver gives.
    pub waived: Option<String>,
}

impl Finding {
    /// Whether it keeps its step from being sent.
    pub(crate) fn forbids(&self, denies_risk: bool) -> bool {
        self.waived.is_none()
            && (self.severity == Severity::Deny || (denies_risk && self.severity == Severity::High))
    }
}
