//! Template deployments, at any scope.

use async_trait::async_trait;
use cairn_arm::Request;
use cairn_engine::diagnostic::Problem;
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
