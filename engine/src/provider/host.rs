//! The seam to packages that a project brings along: Terraform providers.

use std::path::Path;
use std::sync::Arc;

use super::Package;
use crate::error::EngineError;
use crate::files::Files;

/// An entry of `packages` whose `source` is `terraform-provider`.
#[derive(Clone, Debug)]
pub struct DeclaredPackage {
    /// Its key, with which its tokens start.
    pub name: String,
    /// Its `parameters`: where the provider comes from, and its version.
    pub parameters: Vec<String>,
}

/// Serves the declared packages of one project.
pub trait Host: Send + Sync {
    /// Takes in the project in `folder`, and says of each package why it cannot be used, if so. The
    /// first call decides which providers may run.
    fn admit(
        &self,
        files: &dyn Files,
        folder: &Path,
        declared: &[DeclaredPackage],
    ) -> Vec<Result<(), EngineError>>;

    /// The packages that were admitted, by name.
    fn packages(&self) -> &[(String, Arc<dyn Package>)];
}
