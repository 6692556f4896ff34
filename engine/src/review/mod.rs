//! Review: what a plan's requests expose, and which rules they break. It is pure, and offline.
//!
//! The engine puts each step into a [`Subject`]. An [`Inspector`], which knows the cloud, judges it;
//! the team's own rules and waivers are applied here.

mod plan;
mod reviewer;
mod rules;

pub(crate) use self::plan::review;
pub(crate) use self::reviewer::{Change, Reviewer, Source, Version};
pub use crate::plan::Finding;
pub use crate::provider::inspection::{
    Inspector, Malformed, Policies, Remark, Severity, Side, Subject,
};
