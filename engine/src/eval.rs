//! Evaluation of expressions: pure, given the values of the nodes that they name.

use crate::diagnostic::Diagnostic;
use crate::stack::{Expr, Stack};
use crate::value::Value;

/// Evaluates `expr`. `values` has a place for each node; a resource or a provider holds a
/// [`Value::Resource`], and a call its whole result. What fails is reported and is unknown.
pub(crate) fn evaluate(
    _expr: &Expr,
    _stack: &Stack,
    _values: &[Value],
    _diagnostics: &mut Vec<Diagnostic>,
) -> Value {
    todo!()
}
