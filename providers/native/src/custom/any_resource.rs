//! `resources:Resource` and `resources:getResource`: any type at any API version.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::{Connections, Method, Request, Session, id};
use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{
    Call, Function, Identity, Known, LOCATION, Observed, ProviderError, ResourceType, Settings,
};
use cairn_engine::schema::{
    Compare, ForceNew, FunctionSchema, Naming, ObjectShape, Property, ResourceSchema, Shape,
    Signature,
};
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::parts::{Address, in_id, object, present, required, string, string_map, text};

const GROUP: Address =
    Address("/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}");
/// The inputs that follow the group's `/providers`, and whether each may hold slashes.
const PATH: [(&str, bool); 4] = [
    ("resourceProviderNamespace", false),
    ("parentResourcePath", true),
    ("resourceType", true),
    ("resourceName", false),
];
const VERSION: &str = "apiVersion";
const ASSIGNED: &str = "userAssignedIdentities";

fn body_shape() -> ObjectShape {
    // Nothing is known of the type, so whatever Azure adds is taken for a default.
    let free = || Property { cloud_default: true, ..Property::new(Shape::Any) };
    let location = Property { compare: Compare::Location, force_new: ForceNew::Always, ..string() };
    object([
        ("extendedLocation", free()),
        ("identity", free()),
        ("kind", Property { cloud_default: true, ..string() }),
        (LOCATION, Property { cloud_default: true, ..location }),
        ("managedBy", Property { cloud_default: true, ..string() }),
        ("plan", free()),
        ("properties", Property { volatile: true, ..free() }),
        ("sku", free()),
        ("tags", string_map()),
    ])
}

/// The inputs that say which resource it is, and all outputs.
fn base_signature() -> Signature {
    let mut inputs = object(PATH.map(|(name, _)| (name, in_id())));
    let others = object([(VERSION, required(string())), ("resourceGroupName", in_id())]);
    inputs.properties.extend(others.properties);
    let mut outputs = body_shape();
    outputs
        .properties
        .extend(object(["azureApiVersion", "name", "type"].map(|n| (n, string()))).properties);
    Signature { inputs, outputs, ..Signature::default() }
}

fn identify(settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
    let group = match GROUP.identify(settings, inputs)? {
        Identity::Known(group) => group,
        partial => return Ok(partial),
    };
    let mut id = format!("{group}/providers");
    for (name, is_path) in PATH {
        let Some(value) = text(inputs, name) else { return Ok(Identity::Under(group)) };
        let parts: Vec<_> = match is_path {
            true => value.split('/').filter(|part| !part.is_empty()).collect(),
            false => vec![value],
        };
        for part in parts {
            let problem = |why| Problem::error(PropertyPath::of(name), format!("`{name}` {why}"));
            id::check_name(part).map_err(problem)?;
            id.extend(["/", part]);
        }
    }
    if id::parse(&id).is_none() {
        let message = format!("these inputs give {id}, which is not a resource's ID");
        return Err(Problem::error(PropertyPath::of("parentResourcePath"), message)
            .hint("the path is empty, or pairs of type and name such as `virtualNetworks/hub`"));
    }
    Ok(Identity::Known(id))
}

/// The inputs that an ID gives.
fn locate(id: &str) -> Result<Map, ProviderError> {
    let segments: Vec<_> = id.split('/').collect();
    let [_, _, _, _, group, _, namespace, parents @ .., kind, name] = segments.as_slice() else {
        return Err(GROUP.misfit(id));
    };
    id::parse(id).and_then(|parts| parts.group).ok_or_else(|| GROUP.misfit(id))?;
    let values = [*namespace, &parents.join("/"), kind, name].map(Value::from);
    let mut inputs = present([("resourceGroupName", Some((*group).into()))]);
    inputs.extend(PATH.map(|(name, _)| name.to_owned()).into_iter().zip(values));
    Ok(inputs)
}

fn to_body(inputs: &Map) -> Json {
    let members = body_shape().properties;
    let given = inputs.iter().filter(|(name, _)| members.contains_key(*name));
    let mut body: Json = given.map(|(name, value)| (name, value.to_revealed_json())).collect();
    if let Some(assigned) = body.get_mut("identity").and_then(|it| it.get_mut(ASSIGNED))
        && let Some(ids) = assigned.as_array()
    {
        *assigned = ids.iter().filter_map(Json::as_str).map(|id| (id, json!({}))).collect();
    }
    body
}

fn members(body: &Json, shape: &ObjectShape) -> Map {
    let set = shape.properties.keys().filter(|name| !body[*name].is_null());
    set.map(|name| (name.clone(), body[name].clone().into())).collect()
}

fn outputs(signature: &Signature, body: &Json, version: &str) -> Map {
    let mut outputs = members(body, &signature.outputs);
    outputs.insert("azureApiVersion".to_owned(), version.into());
    outputs
}

/// A body as a stack would declare it.
fn to_inputs(mut body: Json) -> Map {
    let mut drop = |object: &str, names: &[&str]| {
        if let Some(Json::Object(members)) = body.get_mut(object) {
            members.retain(|name, _| !names.contains(&name.as_str()));
        }
    };
    drop("properties", &["provisioningState"]);
    drop("identity", &["principalId", "tenantId"]);
    if let Some(assigned) = body.get_mut("identity").and_then(|it| it.get_mut(ASSIGNED))
        && let Some(ids) = assigned.as_object()
    {
        *assigned = ids.keys().cloned().collect();
    }
    members(&body, &body_shape())
}

/// For a resource that nothing declares yet: the catalog's version of its type, or else the
/// newest that its resource provider lists.
async fn any_version(session: &Session<'_>, id: &str) -> Result<String, ProviderError> {
    let parts = id::parse(id).ok_or_else(|| GROUP.misfit(id))?;
    if let Some(known) = cairn_catalog::arm_type(&parts.resource_type) {
        return Ok(known.version.clone());
    }
    let (namespace, kind) = parts.resource_type.split_once('/').unwrap_or_default();
    let path = format!("/subscriptions/{}/providers/{namespace}", parts.subscription.unwrap_or(""));
    let provider = session.query(Method::GET, &Request::new(path, "2022-09-01")).await?;
    let mut types = provider["resourceTypes"].as_array().into_iter().flatten();
    let listed = types
        .find(|it| it["resourceType"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(kind)));
    let versions = listed.and_then(|listed| listed["apiVersions"].as_array()).into_iter().flatten();
    let newest = versions.filter_map(Json::as_str).max_by_key(|it| (!it.contains("preview"), *it));
    newest.map(str::to_owned).ok_or_else(|| {
        ProviderError::refused(format!("Azure lists no API version for {}", parts.resource_type))
    })
}

pub(super) struct AnyResource {
    schema: ResourceSchema,
    connections: Arc<Connections>,
}

impl AnyResource {
    pub(super) fn new(token: &str, connections: Arc<Connections>) -> Self {
        let mut signature = base_signature();
        signature.inputs.properties.extend(body_shape().properties);
        let name = "resourceName".to_owned();
        signature.inputs.properties.insert(name.clone(), Property { required: false, ..in_id() });
        let schema = ResourceSchema {
            token: token.to_owned(),
            signature,
            naming: Some(Naming { property: name, ..Naming::default() }),
            inherits_location: true,
            ..ResourceSchema::default()
        };
        Self { schema, connections }
    }

    fn observe(
        &self,
        session: &Session<'_>,
        (id, version): (&str, &str),
        body: Json,
        inputs: Option<&Map>,
    ) -> Result<Observed, ProviderError> {
        let (provenance, outputs) =
            (session.provenance(&body), outputs(&self.schema.signature, &body, version));
        let mut live = to_inputs(body);
        live.extend(locate(id)?);
        // One ID can be divided among the inputs in several ways.
        let declared = |name: &str| Some((name.to_owned(), inputs?.get(name)?.clone()));
        live.extend(PATH.iter().filter_map(|(name, _)| declared(name)));
        live.insert(VERSION.to_owned(), version.into());
        Ok(Observed { id: id.to_owned(), live, outputs, ..provenance })
    }

    async fn find(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: Option<&Map>,
    ) -> Result<Option<Observed>, ProviderError> {
        let session = self.connections.open(call)?;
        let version = match inputs.and_then(|inputs| text(inputs, VERSION)) {
            Some(version) => version.to_owned(),
            None => any_version(&session, id).await?,
        };
        let body = session.get(&Request::new(id, &version)).await?;
        body.map(|body| self.observe(&session, (id, &version), body, inputs)).transpose()
    }
}

#[async_trait]
impl ResourceType for AnyResource {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn identify(&self, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
        identify(settings, inputs)
    }

    fn location_source(&self, settings: &Settings, inputs: &Map) -> Option<String> {
        let Ok(Identity::Known(group)) = GROUP.identify(settings, inputs) else { return None };
        Some(group)
    }

    async fn location_of(&self, call: Call<'_>, id: &str) -> Option<String> {
        self.connections.open(call).ok()?.group_location(id).await
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        self.find(call, id, known.map(|known| known.inputs)).await
    }

    async fn look_up(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
    ) -> Result<Option<Observed>, ProviderError> {
        self.find(call, id, Some(inputs)).await
    }

    async fn write(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        _: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        let (session, version) =
            (self.connections.open(call)?, text(inputs, VERSION).unwrap_or(""));
        let body = session.put(&Request::new(id, version).body(to_body(inputs))).await?;
        self.observe(&session, (id, version), body, Some(inputs))
    }

    async fn delete(
        &self,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        let request = Request::new(id, text(known.inputs, VERSION).unwrap_or(""));
        Ok(self.connections.open(call)?.delete(&request).await?)
    }

    async fn settle(
        &self,
        call: Call<'_>,
        id: &str,
        operation: Option<&str>,
    ) -> Result<(), ProviderError> {
        let session = self.connections.open(call)?;
        let request = Request::new(id, any_version(&session, id).await?);
        Ok(session.settle(&request, operation).await?)
    }
}

pub(super) struct GetResource {
    schema: FunctionSchema,
    connections: Arc<Connections>,
}

impl GetResource {
    pub(super) fn new(token: &str, connections: Arc<Connections>) -> Self {
        let mut signature = base_signature();
        signature.outputs.properties.insert("id".to_owned(), string());
        let schema = FunctionSchema { token: token.to_owned(), signature, ..Default::default() };
        Self { schema, connections }
    }
}

#[async_trait]
impl Function for GetResource {
    fn schema(&self) -> &FunctionSchema {
        &self.schema
    }

    fn subject(&self, settings: &Settings, arguments: &Map) -> Option<String> {
        let Ok(Identity::Known(id)) = identify(settings, arguments) else { return None };
        Some(id)
    }

    async fn call(&self, call: Call<'_>, arguments: &Map) -> Result<Value, ProviderError> {
        let identity = identify(call.settings, arguments);
        let Identity::Known(id) = identity.map_err(|it| ProviderError::refused(it.message))? else {
            return Err(ProviderError::refused("no subscription is set"));
        };
        let version = text(arguments, VERSION).unwrap_or_default();
        let body =
            self.connections.open(call)?.query(Method::GET, &Request::new(id, version)).await?;
        Ok(outputs(&self.schema.signature, &body, version).into())
    }
}
