//! Built-in roles, and management locks.

use cairn_catalog::facts;
use serde_json::{Value, json};

use crate::http::{Answer, Call, Reply};
use crate::id::Id;
use crate::json::text;
use crate::store::{Resource, Store};

const LOCK: &str = "microsoft.authorization/locks";
pub(crate) const ROLE: &str = "microsoft.authorization/roledefinitions";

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

/// Answers a list of roles if its filter names one.
pub(crate) fn roles_by_name(store: &Store, call: &Call) -> Option<Reply> {
    let name = call.parameter("$filter")?.strip_prefix("roleName eq '")?.strip_suffix('\'')?;
    let name = name.replace("''", "'");
    let built_in =
        facts::built_in_role_named(&name).and_then(|it| built_in_role(&call.id.child(it)));
    let custom = store.of_kind(ROLE, "", "").map(|(_, role)| role);
    let custom =
        custom.filter(|it| text(&it.body, "properties.roleName").eq_ignore_ascii_case(&name));
    let roles: Value = built_in.iter().chain(custom).map(|role| role.body.clone()).collect();
    Some(Reply::json(200, &json!({"value": roles})))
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
