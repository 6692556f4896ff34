//! A web app's configuration, which is written with the app and read from its children.

use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::id::Id;
use crate::json::{merge, remove, text};

impl Cloud {
    /// Hands the parts of a `siteConfig` to the children that hold them.
    pub(super) fn configure_site(&mut self, site: &Id, config: &Value, author: &str) {
        if !config.is_object() {
            return;
        }
        let mut config = config.clone();
        let mut hand_over = |list: &str, child: &str, entry: fn(&Value) -> Value| {
            if let Value::Array(items) = remove(&mut config, list) {
                let entries: Value =
                    items.iter().map(|item| (text(item, "name"), entry(item))).collect();
                self.write_unchecked(&site.child(child), json!({"properties": entries}), author);
            }
        };
        hand_over("appSettings", "config/appsettings", |item| item["value"].clone());
        hand_over(
            "connectionStrings",
            "config/connectionstrings",
            |item| json!({"value": item["connectionString"], "type": item["type"]}),
        );
        let web = site.child("config/web");
        let mut sent = self.store.get(&web.key).map(|old| old.sent.clone()).unwrap_or_default();
        merge(&mut sent, json!({"properties": config}));
        self.write_unchecked(&web, sent, author);
    }
}
