//! azurerm's template deployment, which in Complete mode deletes all else in its group.

use cairn_arm::Request;
use cairn_engine::provider::{Call, PriorState, ProviderError};
use cairn_engine::value::{Map, Value};

use super::Resource;

const DEPLOYMENT: &str = "azurerm_resource_group_template_deployment";
const API_VERSION: &str = "2022-09-01";

impl Resource {
    pub(super) fn clears_its_group(&self, inputs: &Map) -> bool {
        self.terraform.name == DEPLOYMENT && inputs["deploymentMode"].as_str() == Some("Complete")
    }

    /// See [`cairn_engine::provider::AtStake::Cleared`].
    pub(super) async fn cleared(
        &self,
        call: Call<'_>,
        group: &str,
        inputs: &Map,
        prior: Option<PriorState<'_>>,
    ) -> Result<Vec<String>, ProviderError> {
        let session = self.provider.children.connections.open(call)?;
        let parsed = |(member, input): (&str, &str)| {
            let json: serde_json::Value = inputs[input].as_str()?.parse().ok()?;
            Some((member.to_owned(), Value::from(json)))
        };
        let members = [("template", "templateContent"), ("parameters", "parametersContent")];
        let deployment = Value::Object(members.into_iter().filter_map(parsed).collect());
        // The provider's state does not say what the last run made.
        let last_run = match prior.and_then(|it| it.inputs["name"].as_str()) {
            Some(name) => {
                let id = format!("{group}/providers/Microsoft.Resources/deployments/{name}");
                session.get(&Request::new(id, API_VERSION)).await?.map(Value::from)
            }
            None => None,
        };
        let last_run = last_run.as_ref().and_then(|it| it.get("properties"));
        Ok(session.cleared(group, &deployment, last_run).await?)
    }
}
