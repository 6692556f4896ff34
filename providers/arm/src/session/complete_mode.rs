//! What a template deployment in Complete mode deletes from its group.

use std::collections::HashSet;

use cairn_engine::id::{self, ResourceId};
use cairn_engine::value::{Map, Value};

use super::Session;
use crate::error::Result;

/// The group that a write of these `properties` to this ID clears, if it is such a deployment.
pub fn group_cleared_by(id: &str, properties: &Value) -> Option<String> {
    properties.get("mode")?.as_str().filter(|mode| mode.eq_ignore_ascii_case("Complete"))?;
    crate::id::parse(id)
        .filter(|it| id::same(&it.resource_type, "Microsoft.Resources/deployments"))?;
    Some(id.rsplit_once("/providers/")?.0.to_owned())
}

impl Session<'_> {
    /// What is in `group` and may go, less what the deployment made itself. `deployment` has the
    /// properties to be sent, and `last_run` those that Azure returned for the last ones.
    pub async fn cleared(
        &self,
        group: &str,
        deployment: &Value,
        last_run: Option<&Value>,
    ) -> Result<Vec<String>> {
        let mut contents = self.contents(group).await?;
        let named = items(deployment.get("template"), "resources");
        let named = named.filter_map(|it| id_in(group, it, deployment));
        let made = items(last_run, "outputResources");
        let made = made.filter_map(|it| Some(it.get("id")?.as_str()?.to_owned()));
        let own: HashSet<_> = named.chain(made).map(|id| ResourceId::path(&id)).collect();
        // Complete mode leaves the children of what it keeps.
        contents.retain(|id| !ResourceId::path(id).and_ancestors().any(|it| own.contains(it)));
        Ok(contents)
    }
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
    let is_sure = ["condition", "copy", "existing"].iter().all(|it| resource.get(it).is_none());
    let arm_type = resource.get("type")?.as_str()?;
    is_sure.then(|| format!("{group}/providers/{arm_type}/{name}"))
}
