//! `keyvault:AccessPolicy`: one entry of a vault's list of access policies.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use cairn_arm::{Method, Request};
use cairn_engine::diagnostic::Problem;
use cairn_engine::id;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::Listed;
use cairn_engine::provider::{
    Action, Call, Description, Observed, ProviderError, ReadHint, ResourceType, Settings,
};
use cairn_engine::schema::{Compare, ForceNew, Order, Property, ResourceSchema, Shape, Signature};
use cairn_engine::sweep::Sweep;
use cairn_engine::value::{Map, Value};
use futures::{StreamExt, stream};
use serde_json::{Value as Json, json};

use super::base::{Base, Place, path_in_group};
use crate::outcome::{after_write, found, written};
use crate::properties::{in_id, object, required, string};
use crate::shared::Shared;

const PATH: &str = "Microsoft.KeyVault/vaults/{vaultName}/accessPolicy/{objectId}";
const API_VERSION: &str = "2023-07-01";
/// A new entry may not show in the first reads of the vault.
const UNSEEN_READS: u32 = 9;

const VAULTS_AT_ONCE: usize = 16;

/// A vault's entries, by object ID in lower case.
type Policies = HashMap<String, Vec<Json>>;

pub(super) struct AccessPolicy(Base);

impl AccessPolicy {
    pub(super) fn new(token: &str, shared: Arc<Shared>) -> Self {
        let caseless = || Property { compare: Compare::Caseless, ..string() };
        let names = Shape::List(Box::new(Shape::String));
        let names = Property { shape: names, order: Order::Set, ..caseless() };
        let mut signature = Signature::default();
        let kinds = ["certificates", "keys", "secrets", "storage"];
        let permissions = signature.add(object(kinds.map(|kind| (kind, names.clone()))));
        let policy = signature.add(object([
            ("applicationId", Property { force_new: ForceNew::Always, ..caseless() }),
            ("objectId", in_id()),
            ("permissions", required(Property::new(Shape::Object(permissions)))),
            ("tenantId", required(caseless())),
        ]));
        signature.inputs = object([
            ("policy", required(Property::new(Shape::Object(policy)))),
            ("resourceGroupName", in_id()),
            ("vaultName", in_id()),
        ]);
        signature.outputs = signature.inputs.clone();
        let schema = ResourceSchema { token: token.to_owned(), signature, ..Default::default() };
        Self(Base { schema, path: path_in_group(PATH), shared })
    }
}

async fn policies(place: &Place<'_>) -> Result<Policies, ProviderError> {
    let vault =
        place.session.get(&Request::new(place.owner(), API_VERSION)).await?.unwrap_or_default();
    let mut policies = Policies::new();
    for entry in vault["properties"]["accessPolicies"].as_array().into_iter().flatten() {
        let object = entry["objectId"].as_str().unwrap_or_default().to_ascii_lowercase();
        policies.entry(object).or_default().push(entry.clone());
    }
    Ok(policies)
}

/// The entry for the ID's object: that of the declared application, or any if nothing is declared.
fn entry_in(policies: &Policies, place: &Place<'_>, inputs: Option<&Map>) -> Option<Json> {
    let application = inputs.map(|inputs| {
        inputs["policy"].get("applicationId").and_then(Value::as_str).unwrap_or_default()
    });
    let is_it = |entry: &&Json| {
        application.is_none_or(|id| {
            entry["applicationId"].as_str().unwrap_or_default().eq_ignore_ascii_case(id)
        })
    };
    policies.get(&place.input("objectId").to_ascii_lowercase())?.iter().find(is_it).cloned()
}

async fn entry(place: &Place<'_>, inputs: Option<&Map>) -> Result<Option<Json>, ProviderError> {
    Ok(entry_in(&policies(place).await?, place, inputs))
}

fn change(place: &Place<'_>, action: &str, entry: &Json) -> Request {
    Request::new(format!("{}/accessPolicies/{action}", place.owner()), API_VERSION)
        .body(json!({"properties": {"accessPolicies": [entry]}}))
}

fn observe(place: Place<'_>, entry: Json) -> Observed {
    let mut live = place.inputs;
    live.remove("objectId");
    live.insert("policy".to_owned(), entry.into());
    Observed { id: place.id, outputs: live.clone(), live, ..Observed::default() }
}

async fn write(place: Place<'_>, inputs: &Map) -> Result<Observed, ProviderError> {
    let policy = inputs.get("policy").map(Value::to_revealed_json).unwrap_or_default();
    place.session.send(Method::PUT, &change(&place, "replace", &policy)).await?;
    let mut read = entry(&place, Some(inputs)).await;
    for count in 0..UNSEEN_READS {
        if !matches!(read, Ok(None)) {
            break;
        }
        let delay = Duration::from_millis(50 << count);
        place.session.wait("the new policy to appear", delay).await.map_err(after_write)?;
        read = entry(&place, Some(inputs)).await;
    }
    let entry = written(&place.id, read)?;
    Ok(observe(place, entry))
}

#[async_trait]
impl ResourceType for AccessPolicy {
    fn schema(&self) -> &ResourceSchema {
        &self.0.schema
    }

    fn describe(&self, settings: &Settings, inputs: &Map, _: &Value) -> Description {
        let mut names = inputs.clone();
        let object = inputs.get("policy").and_then(|policy| policy.get("objectId"));
        names.extend(object.map(|object| ("objectId".to_owned(), object.clone())));
        Description::new(self.0.describe(settings, &names).identity.map_err(|problem| {
            match problem.path.root() {
                Some("objectId") => {
                    Problem { path: PropertyPath::of("policy").key("objectId"), ..problem }
                }
                _ => problem,
            }
        }))
    }

    fn request(&self, _: Option<&str>, inputs: &Map) -> Option<cairn_engine::provider::Request> {
        let under =
            |name: &str, value: Value| Value::from(Map::from_iter([(name.to_owned(), value)]));
        Some(cairn_engine::provider::Request {
            kind: "Microsoft.KeyVault/vaults/accessPolicies".to_owned(),
            version: API_VERSION.to_owned(),
            body: under(
                "properties",
                under("accessPolicies", vec![inputs["policy"].clone()].into()),
            ),
        })
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let place = self.0.open(call, id)?;
        Ok(entry(&place, hint.inputs()).await?.map(|entry| observe(place, entry)))
    }

    /// Each vault is read once for all its entries.
    async fn list(
        &self,
        call: Call<'_>,
        wanted: &[(&str, ReadHint<'_>)],
        _: Option<&Sweep>,
    ) -> Vec<Listed> {
        let places: Vec<_> = wanted.iter().map(|(id, _)| self.0.open(call, id).ok()).collect();
        let vaults: HashMap<_, _> =
            places.iter().flatten().map(|it| (id::fold(it.owner()), it)).collect();
        let reads: Vec<_> = vaults
            .into_iter()
            .map(|(vault, place)| async move { (vault, policies(place).await.ok()) })
            .collect();
        let vaults: HashMap<_, _> =
            stream::iter(reads).buffer_unordered(VAULTS_AT_ONCE).collect().await;
        let listed = |(place, (_, hint)): (Option<Place<'_>>, &(&str, ReadHint<'_>))| {
            let place = place?;
            let entry =
                entry_in(vaults.get(&id::fold(place.owner()))?.as_ref()?, &place, hint.inputs());
            Some(
                entry.map_or(Listed::Missing, |entry| {
                    Listed::Whole(Box::new(observe(place, entry)))
                }),
            )
        };
        places.into_iter().zip(wanted).map(|it| listed(it).unwrap_or(Listed::Unknown)).collect()
    }

    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let place = self.0.open(call, id)?;
        let _lock = self.0.shared.parent_locks.lock(place.owner(), call.progress).await;
        match action {
            Action::Write(inputs, _) => write(place, inputs).await.map(Some),
            Action::Delete(prior) => {
                // `remove` takes away only the permissions that it lists, so it lists them all.
                if let Some(entry) = entry(&place, Some(prior.inputs)).await? {
                    found(
                        place.session.send(Method::PUT, &change(&place, "remove", &entry)).await,
                    )?;
                }
                Ok(None)
            }
        }
    }
}
