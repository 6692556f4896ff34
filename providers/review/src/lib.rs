//! What a request to Azure exposes, and what Azure Policy will say of it. Nothing here makes a call.

#![warn(missing_docs)]

mod body;
mod exposure;
mod path;
mod policy;

use std::sync::Arc;

use cairn_engine::review::{Inspector, Malformed, Policies, Remark, Subject};

pub use self::policy::referenced_definitions;

/// The inspector of Resource Manager's requests.
pub fn inspector() -> Arc<dyn Inspector> {
    Arc::new(Azure)
}

struct Azure;

impl Inspector for Azure {
    fn exposures(&self, subject: &Subject<'_>) -> Vec<Remark> {
        exposure::new_in(subject)
    }

    fn knows(&self, kind: &str) -> bool {
        cairn_catalog::arm_type(kind).is_some() || !cairn_catalog::resources_of(kind).is_empty()
    }

    /// These run a template or a script.
    fn is_opaque(&self, kind: &str) -> bool {
        let kinds = ["deployments", "deploymentStacks", "deploymentScripts"];
        kind.split_once('/').is_some_and(|(namespace, name)| {
            namespace.eq_ignore_ascii_case("Microsoft.Resources")
                && kinds.iter().any(|it| it.eq_ignore_ascii_case(name))
        })
    }

    fn policies(
        &self,
        documents: &[serde_json::Value],
    ) -> Result<Box<dyn Policies>, Vec<Malformed>> {
        Ok(Box::new(policy::Assigned::read(documents)?))
    }
}
