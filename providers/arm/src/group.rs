//! What both providers need to know of a resource group.

use crate::error::Result;
use crate::request::Request;
use crate::session::Session;

const API_VERSION: &str = "2022-09-01";

impl Session<'_> {
    /// The location of a group, if the group can be read.
    pub async fn group_location(&self, id: &str) -> Option<String> {
        let group = self.get(&Request::new(id, API_VERSION)).await.ok()??;
        group["location"].as_str().map(str::to_owned)
    }

    /// The IDs of what lies in a group, less what another resource manages.
    pub async fn group_contents(&self, id: &str) -> Result<Vec<String>> {
        let items = match self.list(&Request::new(format!("{id}/resources"), API_VERSION)).await {
            Err(error) if error.is_not_found() => Vec::new(),
            items => items?,
        };
        let in_group = |owner: &str| {
            cairn_engine::id::ancestors(owner).any(|above| cairn_engine::id::same(above, id))
        };
        // What a resource in another group manages, such as a disk of its machine, would be lost.
        let unmanaged =
            items.iter().filter(|item| !item["managedBy"].as_str().is_some_and(in_group));
        Ok(unmanaged.filter_map(|item| item["id"].as_str()).map(str::to_owned).collect())
    }
}
