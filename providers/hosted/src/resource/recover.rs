//! Finds what a create left that did not end.

use cairn_arm::{Answer, Method, Relayed, Request, Session};
use cairn_engine::provider::{Call, Observed};
use cairn_engine::value::{Map, Value};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use url::Url;

use super::Resource;
use super::rehearse::Rehearsed;
use crate::error::{Error, Result};
use crate::gateway::Role;
use crate::protocol::objects::Blanks;
use crate::provider::Family;

/// The members by which an object of Microsoft Graph can be looked up, the most telling first.
const GRAPH_KEYS: [&str; 3] = ["appId", "userPrincipalName", "displayName"];
const KEY: &str = "firstWrite";

/// What the journal holds of a create whose first write may have left.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Trail {
    /// With no query but the API version. It is empty if there is no gateway.
    url: String,
    /// Nothing was at `url` before, or the service chooses the ID.
    is_own: bool,
    /// For a new member of a collection of Graph.
    search: Option<Search>,
    /// The ID that the service gave it.
    id: Option<String>,
    /// It is an action, whose effect no read need show.
    is_action: bool,
}

/// Finds an object whose create was not answered.
#[derive(Default, Serialize, Deserialize)]
struct Search {
    filter: String,
    /// Those that it found before the create.
    others: Vec<String>,
}

impl Trail {
    pub(super) async fn of(session: &Session<'_>, request: &Relayed, is_own: bool) -> Result<Self> {
        let mut url = request.url.clone();
        url.set_query(
            request
                .url
                .query()
                .and_then(|it| it.split('&').find(|it| it.starts_with("api-version="))),
        );
        let is_post = request.method == Method::POST;
        let body: Json = serde_json::from_slice(&request.body).unwrap_or_default();
        let key = GRAPH_KEYS.iter().find_map(|key| Some((key, body[key].as_str()?)));
        let is_collection = is_post
            && url.host_str().is_some_and(|it| it.contains("graph."))
            && url.path().matches('/').count() == 2;
        let mut search = None;
        if let Some((key, value)) = key.filter(|_| is_collection) {
            let filter = format!("{key} eq '{}'", value.replace('\'', "''"));
            // An identity may be allowed to create what it may not list.
            search =
                members(session, &url, &filter).await.ok().map(|others| Search { filter, others });
        }
        Ok(Self { url: url.into(), is_own, is_action: is_post, search, id: None })
    }

    /// Takes the ID from the reply to a POST, and says whether it had one.
    pub(super) fn learn(&mut self, answer: &Answer) -> bool {
        let body: Json = serde_json::from_slice(&answer.body).unwrap_or_default();
        self.id =
            body["id"].as_str().filter(|_| (200..300).contains(&answer.status)).map(str::to_owned);
        self.id.is_some()
    }

    pub(super) fn to_private(&self) -> Value {
        serde_json::json!({KEY: self}).into()
    }
}

impl Resource {
    /// `private` is that of a record whose create did not end.
    pub(super) async fn find_unfinished(
        &self,
        call: Call<'_>,
        inputs: &Map,
        private: &Value,
        operation: Option<&str>,
    ) -> Result<Option<Observed>> {
        if private.has_sealed() {
            return Err(Error::unusable(
                "what the create had sent is a secret that cannot be opened",
                "set CAIRN_PASSPHRASE",
            ));
        }
        let Some(trail) = private.get(KEY) else { return Ok(None) };
        let trail = serde_json::from_value(trail.to_revealed_json()).map_err(Error::protocol)?;
        match self.provider.family {
            Family::Azure => self.follow(call, inputs, &trail, operation).await,
            Family::Local => Ok(None),
            Family::Other => Err(self.interrupted()),
        }
    }

    pub(super) async fn follow(
        &self,
        call: Call<'_>,
        inputs: &Map,
        trail: &Trail,
        operation: Option<&str>,
    ) -> Result<Option<Observed>> {
        let (session, url) = (
            self.provider.children.connections.open(call)?,
            Url::parse(&trail.url).map_err(Error::protocol)?,
        );
        let (mut provenance, mut own_id) = (Observed::default(), None);
        if let Some((id, request)) = address(&session, &url).filter(|_| !trail.is_action) {
            session.settle(&request, operation).await?;
            if trail.is_own {
                let Some(body) = session.get(&request).await? else { return Ok(None) };
                (provenance, own_id) = (session.provenance(&body), Some(id));
            }
        }
        let made = match (&trail.id, &trail.search) {
            (Some(id), _) => Some(id.clone()),
            (None, Some(Search { filter, others })) => {
                let mut new = members(&session, &url, filter).await?;
                new.retain(|id| !others.contains(id));
                match &new[..] {
                    [] => return Ok(None),
                    [only] => Some(only.clone()),
                    _ => return Err(self.interrupted()),
                }
            }
            (None, None) => None,
        };
        let child = self.child(Role::Live, call.settings, inputs).await?;
        let (plugin, config) = (&child.plugin, self.config(inputs));
        let id = match made {
            // A vault gives a whole URL. azuread's IDs are Graph's paths, less the API version.
            Some(id) if id.starts_with(['/', 'h']) && id.contains('/') => id,
            Some(id) => format!("/{}/{id}", url.path().splitn(3, '/').nth(2).unwrap_or_default()),
            None => {
                let planned = plugin.plan(&self.terraform, None, &config).await?.planned;
                match (self.rehearse(call.settings, inputs, &planned, &config).await, own_id) {
                    (Ok(Rehearsed::Exists(id)), _) => id,
                    (_, Some(path)) => self.id_at(path),
                    (Ok(_), None) if trail.is_action && !is_checked(&url) => {
                        return Err(self.interrupted());
                    }
                    (rehearsed, None) => return rehearsed.map(|_| None),
                }
            }
        };
        // An import would lose what the cloud never returns, and the next plan would replace it.
        let seed = self.presumed_state(plugin, &id, inputs, &Map::new()).await;
        let Some(state) = plugin.read(&self.terraform, &seed).await? else {
            // A new object of Graph may not show yet, and is ours all the same.
            return Ok(trail
                .id
                .is_some()
                .then(|| Observed { failed: true, ..self.observed("", inputs, &seed) }));
        };
        let plan = plugin.plan(&self.terraform, Some(&state), &config).await?;
        let Observed { created_at, created_by_other, failed, .. } = provenance;
        let failed =
            failed || self.differences(&state.object, &plan.planned.object, Blanks::Agree) > 0;
        Ok(Some(Observed {
            created_at,
            created_by_other,
            failed,
            ..self.observed("", inputs, &state)
        }))
    }

    /// The provider's ID of the resource at a path.
    fn id_at(&self, path: String) -> String {
        match path.split_once("/providers/Microsoft.Authorization/roleDefinitions/") {
            Some((scope, _)) => format!("{path}|{scope}"),
            None => path,
        }
    }

    /// Whether Resource Manager says that the resource's last operation failed.
    pub(super) async fn has_failed(&self, call: Call<'_>, id: &str) -> bool {
        let known = cairn_catalog::arm_type_of(id)
            .filter(|_| self.is_owner)
            .and_then(|it| cairn_catalog::arm_type(&it));
        let (Some(known), Ok(session)) = (known, self.provider.children.connections.open(call))
        else {
            return false;
        };
        matches!(session.get(&Request::new(id, &known.version)).await, Ok(Some(body)) if session.provenance(&body).failed)
    }

    fn interrupted(&self) -> Error {
        Error::unusable(
            format!(
                "the create of this {} was interrupted, and only its service can tell whether it left anything",
                self.terraform.name
            ),
            "look there; then drop the record with `cairn state rm KEY`, and delete or import what you found",
        )
    }
}

/// Whether the provider looks for the effect of this action before it calls it, as it does for a
/// vault's key or a group's member.
fn is_checked(url: &Url) -> bool {
    ["create", "import", "$ref"].contains(&cairn_engine::id::name(url.path()))
}

/// The ID in a URL of Resource Manager, and the request that reads it.
pub(super) fn address(session: &Session<'_>, url: &Url) -> Option<(String, Request)> {
    let (_, version) = url
        .query_pairs()
        .find(|(name, _)| name == "api-version")
        .filter(|_| session.is_for_resource_manager(url))?;
    let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
    let id = format!("/{}", path.trim_start_matches('/'));
    Some((id.clone(), Request::new(id, version)))
}

/// The IDs of the members of a collection of Graph that pass a filter.
async fn members(session: &Session<'_>, collection: &Url, filter: &str) -> Result<Vec<String>> {
    let mut url = collection.clone();
    url.query_pairs_mut().append_pair("$filter", filter).append_pair("$top", "999");
    let audience = Some(url.origin().ascii_serialization());
    let request = Relayed {
        method: Method::GET,
        url,
        headers: Default::default(),
        body: Vec::new(),
        audience,
    };
    let answer = session.relay(&request, false).await?;
    let page: Json = serde_json::from_slice(&answer.body).unwrap_or_default();
    let members = page["value"].as_array().ok_or_else(|| {
        Error::unusable(
            format!(
                "Microsoft Graph answered {} to a list of {}",
                answer.status,
                collection.path()
            ),
            "give the identity the right to read them",
        )
    })?;
    Ok(members.iter().filter_map(|it| Some(it["id"].as_str()?.to_owned())).collect())
}
