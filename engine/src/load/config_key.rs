//! What loading has learnt of a config key.

use crate::diagnostic::Span;

pub(super) struct ConfigKey {
    /// Without the project's namespace.
    pub(super) key: String,
    pub(super) written: String,
    /// `None` if only the command line has it.
    pub(super) span: Option<Span>,
    /// Something reads it, whether or not a reference names it.
    pub(super) is_read: bool,
    /// It is a key of the project, and the stack file declares it.
    pub(super) is_declared: bool,
    /// It is declared by a value alone, with no type.
    pub(super) is_bare: bool,
    /// The mapping above it whose members it looks like.
    pub(super) fallen_out_of: Option<String>,
    /// Nothing sets it, so a default stands in.
    pub(super) falls_back: bool,
}
