//! Places other than the plain disk that a stack can be loaded from.

mod checkout;
mod revision;
mod snapshot;
mod unwritten;

pub(crate) use self::checkout::Checkout;
pub(crate) use self::revision::Revision;
pub(crate) use self::snapshot::{Recorder, Snapshot};
pub(crate) use self::unwritten::{EmptyStack, Overlay};
