//! What is left to do for a node until it is first needed.

use std::rc::Rc;

use super::library::DeclaredInput;
use super::scope::Scope;
use crate::diagnostic::Span;
use crate::stack::NodeId;
use crate::yaml::{Entry, Yaml};

/// What is still to be done for a node.
pub(super) enum Pending {
    Value(Entry),
    Input(PendingInput),
    /// An entry of `resources`, which may be a loop, conditional or a component's instance.
    Declaration(Entry),
    Resource(Entry),
}

pub(super) struct PendingInput {
    pub(super) declared: Rc<DeclaredInput>,
    pub(super) given: Given,
    /// Where the default is evaluated.
    pub(super) inside: Scope,
}

pub(super) enum Given {
    Written(Yaml),
    /// It is a member of this node's value.
    Among(NodeId),
    Nothing(Span),
}
