//! Between inputs and IDs.

use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{Identity, ProviderError, SUBSCRIPTION, Settings};
use cairn_engine::value::Map;

use super::{ClassicResource, NAME};

/// An ID that fits its type's template.
pub(super) struct Address<'a> {
    /// With its fixed segments in the template's case.
    pub(super) id: String,
    pub(super) parameters: Vec<(&'static str, &'a str)>,
}

/// As much of an ID as is known. `name` is its last segment.
pub(super) fn fill(
    template: &str,
    settings: &Settings,
    inputs: &Map,
    name: Option<&str>,
) -> Result<Identity, Problem> {
    let filled = cairn_arm::id::fill(template, |parameter| match parameter {
        NAME => name,
        SUBSCRIPTION => settings.get(parameter)?.as_str(),
        _ => inputs.get(parameter)?.as_str(),
    });
    filled.map_err(|bad| Problem::error(PropertyPath::of(&bad.parameter), bad.to_string()))
}

impl ClassicResource {
    pub(super) fn address<'a>(&self, id: &'a str) -> Result<Address<'a>, ProviderError> {
        let template = self.definition.path;
        let parameters = cairn_arm::id::capture(template, id).unwrap_or_default();
        let value_of = |wanted: &str| Some(parameters.iter().find(|(name, _)| *name == wanted)?.1);
        match cairn_arm::id::fill(template, value_of) {
            Ok(Identity::Known(id)) => Ok(Address { id, parameters }),
            _ => Err(ProviderError::refused(format!(
                "`{id}` is not the ID of an {}",
                self.schema.token
            ))
            .hint(format!("its IDs have the form {template}"))),
        }
    }
}
