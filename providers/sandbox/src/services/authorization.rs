//! Built-in roles, and management locks.

use cairn_catalog::facts;
use serde_json::json;

use crate::http::{Answer, Reply};
use crate::id::Id;
use crate::store::{Resource, Store};

const LOCK: &str = "microsoft.authorization/locks";
const ROLE: &str = "microsoft.authorization/roledefinitions";

/// A built-in role exists at every scope.
pub(crate) fn built_in_role(id: &Id) -> Option<Resource> {
    let name = (id.kind == ROLE).then(|| facts::built_in_role(id.name()))??.name;
    let scope = id.subscription().map(|it| format!("/subscriptions/{it}")).unwrap_or_default();
    let body = json!({
        "id": format!("{scope}/providers/Microsoft.Authorization/roleDefinitions/{}", id.name()),
        "name": id.name(),
        "type": "Microsoft.Authorization/roleDefinitions",
        "properties": {"roleName": name, "type": "BuiltInRole", "assignableScopes": ["/"], "permissions": []},
    });
    Some(Resource { body, ..Resource::default() })
}

/// Refuses the delete of what has a lock at or above it.
pub(crate) fn require_unlocked(store: &Store, id: &Id) -> Answer<()> {
    let is_locked = |scope: &Id| {
        let locks = scope.child("providers/Microsoft.Authorization/locks");
        store.of_kind(LOCK, &locks.key, "").next().is_some()
    };
    match std::iter::once(id.clone()).chain(id.ancestors()).find(is_locked) {
        Some(scope) if id.kind != LOCK => {
            Err(Reply::error(409, "ScopeLocked", format!("'{}' is locked.", scope.text)))
        }
        _ => Ok(()),
    }
}
