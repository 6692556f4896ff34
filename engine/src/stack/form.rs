//! The operations of the expression language, and those that loops and components expand to.

use std::path::PathBuf;
use std::sync::Arc;

use hcl_edit::expr::{BinaryOperator, UnaryOperator};

use super::NodeId;
use crate::provider::Function;
use crate::schema::Shape;

/// An operation that decides for itself which of its operands are evaluated.
#[derive(Clone)]
pub(crate) enum Form {
    /// A variable of a `for` or a splat, counted from the innermost.
    Local(usize),
    /// A condition, and the two branches.
    If,
    Unary(UnaryOperator),
    Binary(BinaryOperator),
    /// A value, and the keys that lead into it.
    Access,
    /// A collection, a condition, a key and a value. The last three see two more locals: each
    /// member's key, and the member.
    For {
        makes: Makes,
        over: Over,
    },
    /// The pieces of a string.
    Template,
    /// Keys and values in turn. Of two equal keys, the later holds.
    Object,
    /// Its arguments. With `spreads`, the last is a list of further ones.
    Call {
        function: Arc<dyn Function>,
        spreads: bool,
    },
    /// Alternatives, of which the first that has no error counts.
    Try,
    Can,
    IsSecret,
    /// A body, which sees the other operand as one more local.
    With,
    /// A path that starts in a package's folder.
    InFolder(Arc<PathBuf>),
    /// What an instance gives for a component's input, and the default if there is one.
    Input(Arc<Input>),
    /// The inputs of an instance as one object, which may have only these keys.
    Inputs(Arc<[String]>),
    /// The outputs of the component's instance that is this node.
    Instance(NodeId),
    /// Unknown, with a symbol that follows from the operands.
    StandIn,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Makes {
    List,
    Object,
    /// An object of lists.
    Groups,
    Text,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Over {
    Collection,
    /// A list whose items are their own keys.
    Set,
    /// A splat's source: a list, or null for no item, or any other value as the only item.
    Anything,
}

pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) shape: Shape,
}
