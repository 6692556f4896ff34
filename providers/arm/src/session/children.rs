//! Lists the children in one collection.

use serde_json::Value as Json;

use super::Session;
use crate::children::{ChildCollection, Item};
use crate::error::{Error, Result};
use crate::request::Request;

impl Session<'_> {
    /// The items of a collection whose IDs are inside `scope`.
    pub async fn list_children(
        &self,
        collection: &ChildCollection,
        scope: &str,
    ) -> Result<Vec<Item>> {
        let items = match self.list(&Request::new(&collection.path, collection.api_version)).await {
            Err(error) if is_not_offered(&error) => self.only_item(collection).await?,
            items => items?,
        };
        let item = |body| Item::within(scope, body, collection.singletons);
        Ok(items.into_iter().filter_map(item).collect())
    }

    /// A collection that cannot be listed may still have its one item.
    async fn only_item(&self, collection: &ChildCollection) -> Result<Vec<Json>> {
        let request = Request::new(format!("{}/default", collection.path), collection.api_version);
        match self.get(&request).await {
            Err(error) if is_not_offered(&error) => Ok(Vec::new()),
            item => Ok(item?.into_iter().collect()),
        }
    }
}

/// Many collections have no list, or exist only for some tiers and kinds of their parent.
fn is_not_offered(error: &Error) -> bool {
    matches!(error.status(), Some(400 | 404 | 405 | 501))
}
