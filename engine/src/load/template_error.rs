//! Why the references in a string cannot be read.

use crate::limits;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum TemplateError {
    #[error("a `${{` is never closed")]
    Unclosed,
    #[error("a reference must start with a name")]
    NoName,
    #[error("a `[` in a reference is never closed")]
    UnclosedBracket,
    #[error("in a reference, `[...]` holds a list index or a key in double quotes")]
    BadIndex,
    #[error("this expression is not valid: {0}")]
    Syntax(String),
    #[error(
        "this expression is past the limit of {} levels or {} operators",
        limits::EXPRESSION_DEPTH,
        limits::OPERATORS
    )]
    TooLarge,
}
