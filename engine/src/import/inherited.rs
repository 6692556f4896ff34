//! What a declaration takes over from another tool.

use crate::edit::Fragment;

/// The options of a resource that another tool has managed.
#[derive(Default)]
pub(super) struct Inherited {
    /// What that tool calls the resource. The next two hold such names.
    pub(super) name: String,
    pub(super) depends_on: Vec<String>,
    pub(super) deleted_with: Option<String>,
    /// The options that name no other resource.
    pub(super) literal: Vec<(String, Fragment)>,
}
