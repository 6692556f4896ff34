//! Kubernetes clusters, whose profile list also shows the agent pools that were added later.

use serde_json::Value;

use crate::id::Id;
use crate::json::{items, set, text};
use crate::store::Store;

pub(crate) const CLUSTER: &str = "microsoft.containerservice/managedclusters";
const PROFILES: &str = "properties.agentPoolProfiles";

pub(crate) fn show_pools(store: &Store, cluster: &Id, body: &mut Value) {
    let pools = cluster.child("agentPools");
    for (_, pool) in store.of_kind(&pools.kind, &pools.key, "") {
        let (name, profiles) = (text(&pool.body, "name"), items(body, PROFILES));
        if !profiles.iter().any(|profile| text(profile, "name").eq_ignore_ascii_case(name)) {
            let mut profile = pool.body["properties"].clone();
            set(&mut profile, "name", name);
            set(body, PROFILES, [profiles, &[profile]].concat());
        }
    }
}
