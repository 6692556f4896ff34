//! Places other than the plain disk that a stack can be loaded from.

mod checkout;
mod git_objects;
mod moved;
mod reverted;
mod revision;

mod trusting;
mod unwritten;

pub(crate) use self::checkout::{Checkout, head_commit};
pub(crate) use self::moved::Moved;
pub(crate) use self::reverted::reverted_state;
pub(crate) use self::revision::{Revision, paths_in};
pub(crate) use self::trusting::Trusting;
pub(crate) use self::unwritten::{EmptyStack, Overlay};
