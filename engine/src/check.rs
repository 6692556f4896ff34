//! Checks evaluated properties against a schema, and brings them into its shape.

use crate::diagnostic::Problem;
use crate::path::PropertyPath;
use crate::schema::Signature;
use crate::value::{Map, Value};

/// Turns evaluated properties into inputs: settled, converted where that loses nothing, with
/// nulls dropped, defaults filled in and secrets marked. Unknown and sealed values fit anything.
/// A required property at a path that `waived` accepts may be missing. `owner` is the token.
pub(crate) fn conform(
    _properties: Value,
    _signature: &Signature,
    _owner: &str,
    _waived: &dyn Fn(&PropertyPath) -> bool,
) -> (Map, Vec<Problem>) {
    todo!()
}
