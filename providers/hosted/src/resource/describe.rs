//! What can be told of a type, and of one resource, with no child.

use std::sync::Arc;

use cairn_engine::diagnostic::Problem;
use cairn_engine::id::IdFormat;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{
    Description, Identity, LOCATION, SUBSCRIPTION, Settings, package_name,
};
use cairn_engine::schema::{Existence, NameStrategy, Naming, Property, ResourceSchema, Shape};
use cairn_engine::value::{Map, Value};

use super::Resource;
use super::state::{IN_A_NAMESPACE, Stored};
use crate::names::classic::{self, Row};
use crate::names::signature::{signature, yields_secrets};
use crate::protocol::{Kind, Schema, Type};
use crate::provider::{Family, Provider};

const GROUP: &str = "resourceGroupName";
const GROUP_TOKEN: &str = "azure:core:ResourceGroup";
/// Tokens whose input is an asset in Pulumi, and a file's path in the provider.
const ASSETS: [(&str, &str); 2] =
    [("azure:storage:Blob", "source"), ("azure:storage:ZipBlob", "content")];
/// Attributes that hold the ID in Resource Manager, where `id` is the service's own.
const OTHER_IDS: [&str; 3] =
    ["resource_manager_id", "resource_versionless_id", "role_definition_resource_id"];

impl Resource {
    pub(crate) fn new(provider: Arc<Provider>, token: String, terraform: Schema) -> Self {
        let is_of_azure = provider.family == Family::Azure;
        let row = classic::row(&token, Kind::Resource)
            .or_else(|| classic::row_of(&terraform.name, Kind::Resource).filter(|_| is_of_azure));
        let is_owner = is_of_azure && classic::respelling_of_owner(&terraform.name).is_some();
        let mut schema = ResourceSchema {
            id_format: if is_owner { IdFormat::Path } else { IdFormat::Opaque },
            // Any other provider may give many resources one ID.
            existence: if is_of_azure { Existence::Created } else { Existence::Shared },
            signature: signature(&terraform.block),
            naming: match row {
                Some(row) if row.token == token => row.naming(),
                _ => naming_of_declared(&terraform),
            },
            inherits_location: row.is_some_and(|it| it.inherits_location)
                && package_name(&token) == "azure",
            holds_data: row.is_some_and(Row::holds_data),
            yields_secrets: yields_secrets(&terraform.block),
            plans_itself: true,
            child_lists: if is_of_azure {
                super::listed::child_lists(&terraform.name)
            } else {
                Vec::new()
            },
            token,
            ..ResourceSchema::default()
        };
        let signature = &mut schema.signature;
        if is_of_azure {
            signature.is_id = Some(cairn_arm::id::is_id);
        }
        if is_owner
            && signature
                .inputs
                .properties
                .get("tags")
                .is_some_and(|it| matches!(it.shape, Shape::Map(_)))
        {
            schema.has_tags = Some(|_| true);
        }
        let assets = ASSETS.iter().filter(|(token, _)| *token == schema.token);
        for (_, name) in assets {
            signature
                .inputs
                .properties
                .entry((*name).to_owned())
                .and_modify(|it| it.shape = Shape::Asset);
        }
        if IN_A_NAMESPACE.contains(&schema.token.as_str()) {
            signature.outputs.properties.extend(
                ["namespaceName", GROUP].map(|it| (it.to_owned(), Property::new(Shape::String))),
            );
        }
        Self {
            provider,
            terraform,
            schema,
            is_owner,
            forecasts: Default::default(),
            planned_creates: Default::default(),
            rehearsed: Default::default(),
        }
    }

    pub(super) fn description(
        &self,
        settings: &Settings,
        inputs: &Map,
        private: &Value,
    ) -> Description {
        let mut description = Description::new(Ok(Identity::Unknown));
        if self.provider.family != Family::Azure {
            return description;
        }
        for name in
            ["name", GROUP].into_iter().filter(|name| self.is_owner && inputs[*name].has_secret())
        {
            let message = format!("`{name}` is part of the resource's ID, so it cannot be secret");
            let hint = "IDs are shown and stored in the clear; if that is fine, use `fn::unsecret`";
            description.problems.push(Problem::error(PropertyPath::of(name), message).hint(hint));
        }
        let named = settings[SUBSCRIPTION]
            .as_str()
            .zip(inputs[GROUP].as_str().filter(|_| !inputs[GROUP].has_secret()));
        if let Some(group) = named.map(|(subscription, name)| {
            format!("/subscriptions/{subscription}/resourceGroups/{name}")
        }) {
            description.location_source =
                (!inputs.contains_key(LOCATION)).then(|| (GROUP_TOKEN, group.clone()));
            description.part_of.push(group.clone());
            description.clears = self.clears_its_group(inputs).then(|| group.clone());
            description.identity = Ok(self
                .foreseen_id(&group, inputs)
                .map_or(Identity::Under(group), Identity::Known));
        }
        if description.id().is_none() {
            description.claim = self.claim(settings, inputs);
        }
        description.inside = self.holders(inputs);
        if let Some(Stored { state, .. }) = Stored::read(private) {
            let path = |name: &&str| {
                state.object[*name]
                    .as_str()
                    .filter(|it| cairn_arm::id::is_id(it))
                    .map(str::to_owned)
            };
            let arm_type = path(&"id")
                .filter(|_| self.is_owner)
                .and_then(|it| cairn_catalog::arm_type_of(&it));
            description.holds_data =
                arm_type.is_some_and(|it| cairn_catalog::facts::of(&it).holds_data);
            description.also_known_as = OTHER_IDS.iter().find_map(path);
            let parts = state.object["id"].as_str().unwrap_or_default().split(['|', ';']);
            description.part_of.extend(
                parts.filter(|it| !self.is_owner && cairn_arm::id::is_id(it)).map(str::to_owned),
            );
        }
        description
    }

    /// Whether the inputs give a file by its path, which starts at the project's folder.
    pub(super) fn names_a_file(&self, inputs: &Map) -> bool {
        inputs.contains_key("zipDeployFile")
            || inputs["source"]
                .as_str()
                .is_some_and(|_| self.terraform.name.starts_with("azurerm_storage_"))
    }
}

/// Pulumi generates the `name` of a declared provider's resource unless the provider can.
fn naming_of_declared(terraform: &Schema) -> Option<Naming> {
    terraform.block.field("name").filter(|it| it.required && matches!(it.kind, Type::String))?;
    Some(Naming {
        property: "name".to_owned(),
        strategy: NameStrategy::Suffix(7),
        separator: "-",
        longest: Some(255),
        ..Naming::default()
    })
}
