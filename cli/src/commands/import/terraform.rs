//! The state file of Terraform and OpenTofu.

use std::collections::HashSet;

use cairn_engine::id;
use cairn_engine::import::Wanted;
use cairn_engine::provider::package_name;
use cairn_native::discover::resource_id;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::error::{Error, Result};

const VERSION: u64 = 4;

/// The azurerm types that cairn has as classic ones. Any other becomes an azure-native type.
const CLASSIC: [(&str, &str); 5] = [
    ("azurerm_batch_account", "azure:batch:Account"),
    ("azurerm_batch_certificate", "azure:batch:Certificate"),
    ("azurerm_batch_pool", "azure:batch:Pool"),
    ("azurerm_resource_group", "azure:core:ResourceGroup"),
    ("azurerm_storage_account", "azure:storage:Account"),
];

/// The attributes that may hold the Resource Manager ID, the likeliest to be right first.
const ID_ATTRIBUTES: [&str; 4] =
    ["resource_manager_id", "resource_versionless_id", "role_definition_resource_id", "id"];

#[derive(Deserialize)]
struct File {
    version: u64,
    /// Earlier formats lack it.
    #[serde(default)]
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    name: String,
    #[serde(default)]
    instances: Vec<Instance>,
}

#[derive(Deserialize)]
struct Instance {
    #[serde(default)]
    index_key: Json,
    deposed: Option<String>,
    status: Option<String>,
    /// OpenTofu's `lifecycle { destroy = false }`.
    #[serde(default)]
    skip_destroy: bool,
    #[serde(default)]
    attributes: Json,
    #[serde(default)]
    sensitive_attributes: Json,
    #[serde(default)]
    schema_version: i64,
    #[serde(default)]
    private: String,
}

/// Whether a token is that of a Terraform provider's type.
pub(super) fn is_hosted(token: &str) -> bool {
    let is_own =
        |(_, own): &(&str, &str)| own.eq_ignore_ascii_case(&cairn_classic::short_form(token));
    !["azure-native", "synced-folder"].contains(&package_name(token)) && !CLASSIC.iter().any(is_own)
}

pub(super) struct Parsed {
    /// Those with no token have yet to get one.
    pub(super) wanted: Vec<Wanted>,
    /// The addresses of the rest, each with the reason.
    pub(super) left_out: Vec<(String, String)>,
}

/// With `keeps_types`, each resource stays with its provider.
pub(super) fn parse(text: &str, keeps_types: bool) -> Result<Parsed> {
    let hint = "give it the output of `terraform state pull` or `tofu state pull`";
    let file: File = serde_json::from_str(text).map_err(|error| {
        // The parser's message about a value of the wrong type quotes it, and it might be a secret.
        let message = match error.is_data() {
            true => format!("it is not a Terraform state (line {})", error.line()),
            false => format!("it is not JSON: {error}"),
        };
        Error::new(message).hint(hint)
    })?;
    if file.version != VERSION {
        let message = format!("it has format version {}, and cairn reads {VERSION}", file.version);
        return Err(Error::new(message).hint(hint));
    }
    let (mut wanted, mut left_out, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for resource in file.resources.iter().filter(|it| it.mode == "managed") {
        let respelling = cairn_hosted::respelling_of_owner(&resource.kind)
            .or((resource.kind == "azapi_resource").then_some(""));
        for instance in &resource.instances {
            let reason = match (resource.id_of(instance), respelling) {
                _ if instance.deposed.is_some() => "the old half of an unfinished replacement",
                _ if keeps_types && let Some(hosted) = resource.hosted(instance) => {
                    left_out.extend(resource.taint(instance));
                    wanted.push(hosted);
                    continue;
                }
                (Some(id), Some(respelling)) if seen.insert(id::fold(&id)) => {
                    left_out.extend(resource.taint(instance));
                    wanted.push(resource.wanted(instance, respelled(&id, respelling)));
                    continue;
                }
                (Some(_), Some(_)) => "another resource of the state has its ID",
                (_, None) if resource.is_of_azure() => {
                    "a part of another resource, or a type that is not known to own its ID; --classic takes it"
                }
                _ if !keeps_types && resource.hosted(instance).is_some() => {
                    "not a resource of Azure Resource Manager; --classic takes it"
                }
                _ => "not a resource of Azure Resource Manager",
            };
            left_out.push((resource.address(instance), reason.to_owned()));
        }
    }
    Ok(Parsed { wanted, left_out })
}

/// `respelling` is empty, or `FROM>TO` for a segment that azurerm names in its own way.
fn respelled(id: &str, respelling: &str) -> String {
    let segments =
        respelling.split_once('>').map(|(from, to)| [from, to].map(|it| format!("/{it}/")));
    let respelled = segments.and_then(|[from, to]| {
        let (parent, name) = id.rsplit_once(&from)?;
        Some(format!("{parent}{to}{name}"))
    });
    respelled.unwrap_or_else(|| id.to_owned())
}

impl Resource {
    fn is_of_azure(&self) -> bool {
        ["azurerm_", "azapi_"].iter().any(|start| self.kind.starts_with(start))
    }

    fn id_of(&self, instance: &Instance) -> Option<String> {
        let mut texts = ID_ATTRIBUTES.iter().filter_map(|name| instance.attributes[name].as_str());
        let text = texts.find(|text| cairn_arm::id::looks_like_id(text))?;
        match text.split_once('|') {
            None => resource_id(text),
            Some((scope, name)) if self.kind == "azurerm_monitor_diagnostic_setting" => {
                resource_id(&format!(
                    "{scope}/providers/Microsoft.Insights/diagnosticSettings/{name}"
                ))
            }
            Some(_) => None,
        }
    }

    fn wanted(&self, instance: &Instance, id: String) -> Wanted {
        let classic = CLASSIC.iter().find(|(kind, _)| *kind == self.kind);
        let path = self.module.as_deref().unwrap_or_default().replace("module.", "");
        let index = instance.index_key.as_str().map(str::to_owned);
        let index = index.or(instance.index_key.as_u64().map(|index| index.to_string()));
        let parts = [path, self.name.clone(), index.unwrap_or_default()].join(".");
        let words = parts.split(|it: char| !it.is_alphanumeric() && !"_-".contains(it));
        Wanted {
            id,
            token: classic.map_or("", |(_, token)| token).to_owned(),
            key: Some(words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")),
            retain_on_delete: instance.skip_destroy,
            ..Wanted::default()
        }
    }

    /// The instance under the token of its own type, unless cairn has that type by itself.
    fn hosted(&self, instance: &Instance) -> Option<Wanted> {
        let token = cairn_hosted::token_of(&self.kind)
            .filter(|it| is_hosted(it) && !self.kind.starts_with("azapi_"))?;
        let marked = instance.sensitive_attributes.as_array().into_iter().flatten();
        let secrets: Vec<_> = marked.filter_map(|path| path[0]["value"].as_str()).collect();
        let private = cairn_hosted::private_state(
            &instance.attributes,
            instance.schema_version,
            &instance.private,
            &secrets,
        );
        // The ID may be a secret, and the provider finds it in the attributes.
        let id = instance.attributes["id"].as_str().filter(|_| token.starts_with("azure"));
        Some(Wanted {
            token,
            private,
            ..self.wanted(instance, id.map_or_else(|| self.address(instance), str::to_owned))
        })
    }

    fn taint(&self, instance: &Instance) -> Option<(String, String)> {
        let advice = || {
            (
                format!("the taint of {}", self.address(instance)),
                "apply with --replace to replace it".to_owned(),
            )
        };
        (instance.status.as_deref() == Some("tainted")).then(advice)
    }

    fn address(&self, instance: &Instance) -> String {
        let module = self.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
        let index = Some(&instance.index_key).filter(|index| !index.is_null());
        let index = index.map(|index| format!("[{index}]")).unwrap_or_default();
        format!("{module}{}.{}{index}", self.kind, self.name)
    }
}
