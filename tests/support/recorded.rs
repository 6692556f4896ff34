//! What state records, against what the cloud holds.

use super::Project;

impl Project {
    /// One field of each entry of `state list --json`.
    #[track_caller]
    pub fn listed(&self, field: &str) -> Vec<String> {
        let list = self.run(&["state", "list", "--json"]).success().json();
        let text = |entry: &serde_json::Value| entry[field].as_str().unwrap_or("").to_owned();
        list.as_array().unwrap().iter().map(text).collect()
    }

    /// Asserts that state and the cloud hold the same `count` resources, each once.
    #[track_caller]
    pub fn assert_state_equals_cloud(&self, count: usize) {
        let comparable = |ids: Vec<String>| {
            let mut ids: Vec<_> = ids.iter().map(|id| id.to_lowercase()).collect();
            ids.retain(|id| id.starts_with("/subscriptions/"));
            ids.sort();
            ids
        };
        let (state, cloud) = (comparable(self.listed("id")), comparable(self.cloud.ids().unwrap()));
        assert_eq!(state, cloud, "state, on the left, is not the cloud");
        assert_eq!(cloud.len(), count, "{cloud:#?}");
    }
}
