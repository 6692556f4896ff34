//! Where something is written: in the program, in a component's instance, or in a turn of a loop.

use std::rc::Rc;
use std::sync::Arc;

use super::library::Library;
use crate::path::Segment;
use crate::stack::NodeId;
use crate::value::Value;

#[derive(Clone, Default)]
pub(super) struct Scope {
    /// `None` in the program itself.
    pub(super) instance: Option<Rc<Instance>>,
    pub(super) each: Option<Rc<Each>>,
}

/// One instance of a component.
pub(super) struct Instance {
    /// Its logical name, which those of its children start with.
    pub(super) name: String,
    pub(super) names: foldhash::HashMap<Rc<str>, NodeId>,
    pub(super) library: Option<Rc<Library>>,
    /// The node that has its options. Its children wait for that one.
    pub(super) gate: NodeId,
}

/// One turn of a loop.
pub(super) struct Each {
    pub(super) key: String,
    pub(super) value: EachValue,
}

pub(super) enum EachValue {
    Literal(Value),
    /// What this path leads to has the key.
    Member(NodeId, Arc<[Segment]>),
    /// The instance stands in for those that this node will decide.
    Unknown(NodeId),
}

impl Scope {
    pub(super) fn is_expanded(&self) -> bool {
        self.instance.is_some() || self.each.is_some()
    }
}
