//! One resource: what its declaration asks for, what it holds, and how that differs from its
//! record. The planner and the executor both decide with this, the executor once every value is
//! known.

mod diff;
mod evaluate;
mod field_ownership;
mod overwrites;
mod parts;
mod prior;

pub(crate) use self::diff::{Certainty, ForcedBy, ResourceDiff};
pub(crate) use self::evaluate::{Desired, EvaluatedResource, Expressions};
pub(crate) use self::field_ownership::Shares;
pub(crate) use self::overwrites::{overwritten_entries, recorded_entries};
pub(crate) use self::parts::{
    Part, Parts, has_parts, has_recorded_asset, inline_children, listed_child, without_children,
};
pub(crate) use self::prior::{covering, declared_import, unconfirmed};
