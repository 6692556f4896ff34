//! Web apps and their configuration.

use serde_json::{Value, json};

use crate::draft::Draft;
use crate::json::{set, underlay};
use crate::kinds::{SITE, SLOT, is_site_config};

pub(super) fn complete(draft: &Draft, body: &mut Value) {
    let id = draft.id;
    let parent = || id.parent().map(|parent| parent.name().to_owned()).unwrap_or_default();
    let label = match id.kind.as_str() {
        SITE => id.name().to_lowercase(),
        SLOT => {
            set(body, "name", format!("{}/{}", parent(), id.name()));
            format!("{}-{}", parent(), id.name()).to_lowercase()
        }
        _ if is_site_config(id) && id.key.ends_with("/web") => {
            underlay(
                body,
                json!({"properties": {"numberOfWorkers": 1, "publishingUsername": "REDACTED"}}),
            );
            set(body, "properties.appSettings", Value::Null);
            set(body, "properties.connectionStrings", Value::Null);
            return;
        }
        _ => return,
    };
    let host = format!("{label}.azurewebsites.net");
    underlay(
        body,
        json!({
            "properties": {
                "defaultHostName": host,
                "enabled": true,
                "hostNames": [host],
                "state": "Running",
            },
        }),
    );
    set(
        body,
        "properties.siteConfig",
        json!({"appSettings": null, "connectionStrings": null, "numberOfWorkers": 1}),
    );
}
