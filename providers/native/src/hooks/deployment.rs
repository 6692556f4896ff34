//! Template deployments, at any scope.

use std::collections::HashSet;

use async_trait::async_trait;
use cairn_arm::Request;
use cairn_engine::diagnostic::Problem;
use cairn_engine::id::ResourceId;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{Description, Observed, PriorState, ProviderError, ReadHint};
use cairn_engine::value::{Map, Value};

use crate::resource::{Hooks, Target};

const PROPERTIES: &str = "properties";

pub(super) struct Deployment;

fn group_of(id: &str) -> Option<&str> {
    let (scope, _) = id.rsplit_once("/providers/")?;
    scope.to_ascii_lowercase().contains("/resourcegroups/").then_some(scope)
}

/// Azure lowers the leading capitals of names (Azure/azure-dev#512). Each member of the map `name`
/// in `properties` gets the spelling that it has in `declared`.
fn respell(body: &mut Map, name: &str, declared: Option<&Value>, keeps_azures: bool) {
    let Some(Value::Object(properties)) = body.get_mut(PROPERTIES) else { return };
    let Some(Value::Object(members)) = properties.get_mut(name) else { return };
    for ours in declared.and_then(Value::as_object).into_iter().flat_map(Map::keys) {
        let theirs = (!members.contains_key(ours))
            .then(|| members.iter().find(|(it, _)| it.eq_ignore_ascii_case(ours)));
        if let Some((theirs, value)) =
            theirs.flatten().map(|(name, value)| (name.clone(), value.clone()))
        {
            if !keeps_azures {
                members.remove(&theirs);
            }
            members.insert(ours.clone(), value);
        }
    }
}

fn respelled(mut observed: Observed, inputs: Option<&Map>) -> Observed {
    let declared = |name: &str| inputs?[PROPERTIES].get(name);
    respell(&mut observed.live, "parameters", declared("parameters"), false);
    for name in ["outputs", "parameters"] {
        respell(
            &mut observed.outputs,
            name,
            declared("template").and_then(|it| it.get(name)),
            true,
        );
    }
    observed
}

/// A template's `resources` are a list or, from language version 2, a map.
fn items<'a>(holder: Option<&'a Value>, name: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    let found = holder.and_then(|it| it.get(name));
    let listed = found.and_then(Value::as_list).into_iter().flatten();
    listed.chain(found.and_then(Value::as_object).into_iter().flat_map(Map::values))
}

/// The ID of a template's resource, if it is sure to be deployed under a name that is written out
/// or is one parameter. Only Azure can evaluate any other.
fn id_in(group: &str, resource: &Value, deployment: &Value) -> Option<String> {
    let name = resource.get("name")?.as_str()?;
    let name = match name.strip_prefix("[parameters('").and_then(|it| it.strip_suffix("')]")) {
        Some(parameter) => {
            let given = || deployment.get("parameters")?.get(parameter)?.get("value");
            let declared = deployment.get("template")?.get("parameters")?.get(parameter);
            given().or_else(|| declared?.get("defaultValue"))?.as_str()?
        }
        None => name,
    };
    let is_sure = ["condition", "existing"].iter().all(|it| resource.get(it).is_none());
    let arm_type = resource.get("type")?.as_str()?;
    is_sure.then(|| format!("{group}/providers/{arm_type}/{name}"))
}

#[async_trait]
impl Hooks for Deployment {
    fn describe(&self, inputs: &Map, description: &mut Description) {
        if description.id().is_none_or(|id| group_of(id).is_some()) {
            return;
        }
        description.needs_location = true;
        let mode = inputs[PROPERTIES].get("mode").and_then(Value::as_str);
        description.problems.extend(mode.filter(|it| it.eq_ignore_ascii_case("Complete")).map(
            |_| {
                let path = PropertyPath::of(PROPERTIES).key("mode");
                Problem::error(path, "Azure has Complete mode only in a resource group")
                    .hint("use Incremental")
            },
        ));
    }

    /// Azure prunes a scope's history, which leaves what was deployed as it is.
    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        if let Some(observed) = target.read(hint).await? {
            return Ok(Some(respelled(observed, hint.inputs())));
        }
        let is_pruned =
            match (hint.prior().is_some_and(|it| !it.outputs.is_empty()), group_of(&target.id)) {
                (true, Some(group)) => {
                    target.session.get(&Request::new(group, "2022-09-01")).await?.is_some()
                }
                (has_run, _) => has_run,
            };
        Ok(is_pruned.then(|| Observed { is_forgotten: true, ..Observed::default() }))
    }

    async fn cleared(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        prior: Option<PriorState<'_>>,
    ) -> Result<Vec<String>, ProviderError> {
        let Some(group) = group_of(&target.id) else { return Ok(Vec::new()) };
        let mut contents = target.session.contents(group).await?;
        let named = items(inputs[PROPERTIES].get("template"), "resources");
        let named = named.filter_map(|it| id_in(group, it, &inputs[PROPERTIES]));
        let made = items(prior.map(|it| &it.outputs[PROPERTIES]), "outputResources");
        let made = made.filter_map(|it| Some(it.get("id")?.as_str()?.to_owned()));
        let own: HashSet<_> = named.chain(made).map(|id| ResourceId::path(&id)).collect();
        // Complete mode leaves the children of what it keeps.
        contents.retain(|id| !ResourceId::path(id).and_ancestors().any(|it| own.contains(it)));
        Ok(contents)
    }

    async fn write(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        previous: Option<PriorState<'_>>,
    ) -> Result<Observed, ProviderError> {
        let observed = target.observe(&target.send(inputs, previous).await?, Some(inputs))?;
        Ok(respelled(observed, Some(inputs)))
    }
}
