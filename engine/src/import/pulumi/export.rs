//! The format of `pulumi stack export`.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value as Json;

use crate::asset::Asset;
use crate::secrets::PulumiKey;
use crate::value::{Map, Value};

/// The key that marks a special value, and what it holds for each kind.
const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
const ASSET: &str = "c44067f5952c0a294b673a41bacd8c17";
const RESOURCE_REFERENCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";
const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const BOOKKEEPING: [&str; 6] = [
    "__createBeforeDelete",
    "__inputs",
    "__internal",
    "__meta",
    "__orig_state",
    "__pulumi_raw_state_delta",
];
/// The features of format 4 that leave the meaning of a record as it is.
const FEATURES: [&str; 5] = ["hooks", "refreshBeforeUpdate", "replaceWith", "taint", "views"];
/// Secrets hold JSON as text, so nesting is not bounded by the parser alone.
const DEEPEST: usize = 256;

/// Why an export cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// It is no export, for this reason.
    #[error("it is not the output of `pulumi stack export`: {0}")]
    Malformed(String),
    /// It has this format version, which is not known.
    #[error("it has format version {0}, and cairn reads versions 3 and 4")]
    Version(u64),
    /// It uses this feature of Pulumi, which is not known.
    #[error("it uses the feature `{0}`, which cairn does not know")]
    Feature(String),
    /// The passphrase is missing or wrong.
    #[error("its secrets are encrypted, and PULUMI_CONFIG_PASSPHRASE does not open them")]
    Locked,
    /// Pulumi was interrupted while it wrote.
    #[error("it has unfinished operations, so it may not name every resource")]
    Unfinished,
}

#[derive(Deserialize)]
struct File {
    version: u64,
    #[serde(default)]
    features: Vec<String>,
    #[serde(default)]
    deployment: Json,
    /// A state file of a self-managed backend has the deployment here.
    #[serde(default)]
    checkpoint: Json,
}

#[derive(Deserialize)]
struct Deployment {
    #[serde(default)]
    secrets_providers: Json,
    #[serde(default)]
    resources: Vec<Resource<Json>>,
    #[serde(default)]
    pending_operations: Vec<Json>,
}

#[derive(Deserialize)]
pub(super) struct Resource<V = Map> {
    #[serde(flatten)]
    pub(super) head: Head,
    #[serde(default)]
    pub(super) inputs: V,
    #[serde(default)]
    pub(super) outputs: V,
}

#[derive(Deserialize)]
pub(super) struct Head {
    pub(super) urn: String,
    #[serde(rename = "type")]
    pub(super) token: String,
    #[serde(flatten)]
    pub(super) marks: Marks,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Marks {
    pub(super) id: String,
    pub(super) custom: bool,
    pub(super) external: bool,
    pub(super) delete: bool,
    pub(super) pending_replacement: bool,
    pub(super) protect: bool,
    pub(super) retain_on_delete: bool,
    pub(super) init_errors: Vec<String>,
    pub(super) taint: bool,
    pub(super) resource_hooks: BTreeMap<String, Json>,
    pub(super) ignore_changes: Vec<String>,
    pub(super) replace_on_changes: Vec<String>,
    pub(super) hide_diff: Vec<String>,
    pub(super) additional_secret_outputs: Vec<String>,
    /// In seconds.
    pub(super) custom_timeouts: BTreeMap<String, f64>,
    pub(super) dependencies: Vec<String>,
    pub(super) deleted_with: Option<String>,
}

impl Head {
    /// The logical name, which may itself hold `::`.
    pub(super) fn name(&self) -> &str {
        self.urn.splitn(4, "::").last().unwrap_or_default()
    }
}

/// The resources of an export, with their secrets opened.
pub(super) fn parse(text: &str, passphrase: Option<&str>) -> Result<Vec<Resource>, ExportError> {
    let malformed = |error: serde_json::Error| ExportError::Malformed(error.to_string());
    let mut file: File = serde_json::from_str(text).map_err(malformed)?;
    let deployment = match (file.deployment, file.checkpoint.get_mut("latest")) {
        (Json::Null, Some(latest)) => latest.take(),
        (Json::Null, None) => return Err(ExportError::Malformed("it has no `deployment`".into())),
        (deployment, _) => deployment,
    };
    if !matches!(file.version, 3 | 4) {
        return Err(ExportError::Version(file.version));
    }
    if let Some(feature) = file.features.into_iter().find(|it| !FEATURES.contains(&it.as_str())) {
        return Err(ExportError::Feature(feature));
    }
    let deployment = Deployment::deserialize(deployment).map_err(malformed)?;
    if !deployment.pending_operations.is_empty() {
        return Err(ExportError::Unfinished);
    }
    let salt = deployment.secrets_providers["state"]["salt"].as_str();
    let decoder = Decoder { lock: passphrase.zip(salt), key: OnceCell::new() };
    let decode = |Resource { head, inputs, outputs }| {
        Ok(Resource { head, inputs: decoder.top(inputs)?, outputs: decoder.top(outputs)? })
    };
    deployment.resources.into_iter().map(decode).collect()
}

struct Decoder<'a> {
    /// The passphrase and the salt.
    lock: Option<(&'a str, &'a str)>,
    /// Slow to derive, so that waits for the first ciphertext.
    key: OnceCell<Option<PulumiKey>>,
}

impl Decoder<'_> {
    fn top(&self, json: Json) -> Result<Map, ExportError> {
        let Json::Object(mut members) = json else { return Ok(Map::new()) };
        members.retain(|name, _| !BOOKKEEPING.contains(&name.as_str()));
        self.members(members, 0)
    }

    fn members(
        &self,
        members: serde_json::Map<String, Json>,
        depth: usize,
    ) -> Result<Map, ExportError> {
        members.into_iter().map(|(name, json)| Ok((name, self.value(json, depth + 1)?))).collect()
    }

    /// What cannot be compared with a declaration, such as an archive's hash, becomes unknown.
    fn value(&self, json: Json, depth: usize) -> Result<Value, ExportError> {
        if depth > DEEPEST {
            return Err(ExportError::Malformed(format!("it nests deeper than {DEEPEST} levels")));
        }
        Ok(match (json[SIGNATURE].as_str(), json["hash"].as_str()) {
            (Some(SECRET), _) => Value::secret(self.value(self.open(&json)?, depth + 1)?),
            (Some(ASSET), Some(hash)) if json.get("uri").is_none() => {
                Value::Asset(Arc::new(Asset::from_sha256(hash.to_owned())))
            }
            (Some(RESOURCE_REFERENCE), _) => self.value(json["id"].clone(), depth + 1)?,
            (Some(_), _) => Value::UNKNOWN,
            (None, _) => match json {
                Json::String(text) if text == UNKNOWN => Value::UNKNOWN,
                Json::Array(items) => {
                    let items = items.into_iter().map(|item| self.value(item, depth + 1));
                    Value::List(items.collect::<Result<_, _>>()?)
                }
                Json::Object(members) => self.members(members, depth)?.into(),
                scalar => scalar.into(),
            },
        })
    }

    fn open(&self, secret: &Json) -> Result<Json, ExportError> {
        let decrypt = || {
            let derive =
                || self.lock.and_then(|(passphrase, salt)| PulumiKey::open(passphrase, salt));
            self.key.get_or_init(derive).as_ref()?.decrypt(secret["ciphertext"].as_str()?)
        };
        let plaintext = secret["plaintext"].as_str().map(str::to_owned).or_else(decrypt);
        // The parser's own message might quote the secret.
        serde_json::from_str(&plaintext.ok_or(ExportError::Locked)?)
            .map_err(|_| ExportError::Malformed("a secret in it does not hold JSON".into()))
    }
}
