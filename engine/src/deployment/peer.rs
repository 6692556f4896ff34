//! One stack's plan, among others.

use crate::plan::Planned;
use crate::provider::Environment;

/// One stack's plan, among others.
pub struct Peer<'a> {
    /// Its number in the [`super::Order`].
    pub number: usize,
    /// What goes before its keys where another plan names them.
    pub name: &'a str,
    /// Its plan, not yet checked.
    pub planned: &'a mut Planned,
    /// What it was planned against.
    pub environment: &'a Environment,
}
