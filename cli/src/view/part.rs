//! One of several stacks whose plans are shown together.

use super::Review;

/// One of the stacks.
pub(crate) struct Part<'a> {
    /// Its folder.
    pub(crate) name: &'a str,
    /// The error is the comment that says why it has none.
    pub(crate) plan: Result<Review<'a>, String>,
}

/// Whether a plan has nothing to tell but that nothing changes.
pub(super) fn is_quiet(review: &Review) -> bool {
    let plan = review.plan;
    !plan.has_changes()
        && plan.drift.is_empty()
        && plan.uncompared.is_empty()
        && plan.warnings.is_empty()
        && plan.strays.iter().flatten().next().is_none()
}
