//! What Azure makes and manages by itself, and a stack should therefore not declare.

use cairn_engine::id;
use serde_json::Value as Json;

/// Types, in lower case, whose line in a group's list does not say who made them.
pub const NEEDS_BODY: [&str; 2] = [DISK, "microsoft.network/networkinterfaces"];
const DISK: &str = "microsoft.compute/disks";

const SYSTEM_DATABASES: &[&str] = &[
    "azure_maintenance",
    "azure_sys",
    "information_schema",
    "master",
    "mysql",
    "performance_schema",
    "postgres",
    "sys",
];

/// By the end of a type, the names that Azure gives its own. A `*` stands at either end.
const MADE_BY_AZURE: &[(&str, &[&str])] = &[
    ("/smartdetectoralertrules", &["failure anomalies - *"]),
    ("/actiongroups", &["application insights smart detection"]),
    ("/networkwatchers", &["networkwatcher_*"]),
    ("/authorizationrules", &["rootmanagesharedaccesskey"]),
    ("/notificationhubs/authorizationrules", &["default*"]),
    ("/consumergroups", &["$default"]),
    ("/subscriptions/rules", &["$default"]),
    ("servers/databases", SYSTEM_DATABASES),
    ("sql/servers/administrators", &["activedirectory"]),
    ("/managedinstances/administrators", &["activedirectory"]),
    ("servers/sqlvulnerabilityassessments", &["default"]),
    ("servers/keys", &["servicemanaged"]),
    ("zones/ns", &["@"]),
    ("zones/soa", &["*"]),
    ("/registries/scopemaps", &["_repositories_*"]),
    ("/workspaces/savedsearches", &["logmanagement(*"]),
    ("/hostnamebindings", &["*.azurewebsites.net"]),
    ("/sites/deployments", &["*"]),
    ("/sites/functions", &["*"]),
    ("/privateendpointconnections", &["*"]),
    (
        "/blobservices/containers",
        &[
            "$logs",
            "$web",
            "azure-webjobs-*",
            "bootdiagnostics-*",
            "insights-activity-logs",
            "insights-logs-*",
            "insights-metrics-*",
        ],
    ),
    ("/tableservices/tables", &["$metrics*"]),
    ("/redis/accesspolicies", &["data contributor", "data owner", "data reader"]),
    ("/service/subscriptions", &["master"]),
    ("/service/users", &["1"]),
];

/// Members of `properties`, with the values that mark a built-in.
const BUILT_IN: [(&str, &[&str]); 7] = [
    ("/properties/builtIn", &["true"]),
    ("/properties/isBuiltIn", &["true"]),
    ("/properties/isGlobal", &["true"]),
    ("/properties/isAutoRegistered", &["true"]),
    ("/properties/type", &["BuiltIn", "BuiltInRole", "SystemDefined"]),
    ("/properties/schema/tableType", &["Microsoft"]),
    ("/properties/source", &["system-default", "Automatic"]),
];

/// Names of children that exist whether or not anyone has set them.
const FIXED_NAMES: [&str; 5] = ["current", "default", "ftp", "scm", "web"];

/// Types that cannot be deleted, and that somebody must have made all the same.
const ALWAYS_MADE: [&str; 4] =
    ["/encryptionscopes", "/vaults/keys", "/vaults/secrets", "/managementpolicies"];

/// Whether resources of this type are somebody's work even though the type has no DELETE.
pub(crate) fn is_always_made(arm_type: &str) -> bool {
    let kind = arm_type.to_lowercase();
    ALWAYS_MADE.iter().any(|end| kind.ends_with(end))
}

/// Whether its name or its body shows that Azure made it.
pub(crate) fn is_made_by_azure(id: &str, arm_type: &str, body: &Json) -> bool {
    let (kind, name) = (arm_type.to_lowercase(), id::name(id).to_lowercase());
    let is_named = |(end, names): &(&str, &[&str])| {
        kind.ends_with(end) && names.iter().any(|pattern| fits(pattern, &name))
    };
    let is_marked = |(place, marks): &(&str, &[&str])| {
        let text = body.pointer(place).map(|it| it.as_str().map_or(it.to_string(), str::to_owned));
        text.is_some_and(|text| marks.iter().any(|mark| id::same(mark, &text)))
    };
    MADE_BY_AZURE.iter().any(is_named) || BUILT_IN.iter().any(is_marked)
}

/// Why a resource counts as Azure's own, if it does.
pub fn reason(id: &str, arm_type: &str, body: &Json, is_singleton: bool) -> Option<String> {
    let (kind, name) = (arm_type.to_lowercase(), id::name(id).to_lowercase());
    if let Some(owner) = owner(&kind, body) {
        return Some(format!("managed by `{}`", id::name(owner)));
    }
    if is_made_by_azure(id, arm_type, body) {
        return Some("made by Azure".to_owned());
    }

    let was_set = is_always_made(arm_type)
        || body["properties"]["source"] == "user-override"
        || body["properties"]["repoUrl"].is_string();
    let is_setting = kind.ends_with("/config") || (is_singleton && !was_set);
    let is_fixed = FIXED_NAMES.contains(&name.as_str()) && kind.ends_with("policies") && !was_set;
    (is_setting || (is_fixed && kind.matches('/').count() > 1))
        .then(|| "comes with its parent; import it by its ID to manage it".to_owned())
}

/// The resource that made this one. A data disk merely names the machine that it is attached to.
fn owner<'a>(kind: &str, body: &'a Json) -> Option<&'a str> {
    let properties = &body["properties"];
    let is_data_disk = kind == DISK && properties["osType"].is_null();
    let manager = body["managedBy"].as_str().filter(|it| !it.is_empty() && !is_data_disk);
    let maker = ["privateEndpoint", "privateLinkService"].map(|it| properties[it]["id"].as_str());
    manager.or(maker.into_iter().flatten().next().filter(|_| NEEDS_BODY.contains(&kind)))
}

fn fits(pattern: &str, name: &str) -> bool {
    match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (None, Some(start)) => name.starts_with(start),
        (None, None) => name == pattern,
    }
}
