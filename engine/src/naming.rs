//! Generated names.

use crate::diagnostic::Problem;
use crate::schema::ResourceSchema;

/// The `pulumi:autonaming` config.
#[derive(Default)]
pub(crate) struct Autonaming {}

pub(crate) struct GeneratedName {
    pub(crate) text: String,
    /// Another generation gives another name.
    pub(crate) varies: bool,
}

impl Autonaming {
    /// The name for a type that has a [`crate::schema::Naming`]. A pure function of its arguments.
    pub(crate) fn generate(
        &self,
        _schema: &ResourceSchema,
        _logical_name: &str,
        _seed: &str,
        _generation: u32,
    ) -> Result<GeneratedName, Problem> {
        todo!()
    }
}
