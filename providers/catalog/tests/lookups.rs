//! The embedded catalog, through its public lookups.

use cairn_catalog::{Missing, Piece, Template, facts};

const GROUP: &str = "/subscriptions/s/resourceGroups/g";

fn tokens_at(id: &str) -> Vec<&'static str> {
    cairn_catalog::resources_at(id).iter().map(|entry| entry.token.as_str()).collect()
}

fn sample_path(template: &Template) -> String {
    let part = |piece: &Piece| match piece {
        Piece::Fixed(text) => format!("/{text}"),
        Piece::Parameter(_) => "/x".to_owned(),
        Piece::Segments(_) => GROUP.to_owned(),
    };
    template.pieces().iter().map(part).collect()
}

#[test]
fn every_resource_decodes_and_is_found_from_its_own_id() {
    for token in cairn_catalog::resource_tokens() {
        let entry = cairn_catalog::resource(token).unwrap().entry;
        assert!(tokens_at(&sample_path(&entry.path)).contains(&token.as_str()), "{token}");
        for input in entry.path.pieces().iter().filter_map(Piece::input) {
            let is_input = entry.inputs.get().members.contains_key(input);
            assert!(is_input || input == "subscriptionId", "{token} lacks {input}");
        }
    }
    assert_eq!(cairn_catalog::resource_tokens().len(), 2281);
}

#[test]
fn every_function_decodes_and_every_action_is_found_from_its_path() {
    for token in cairn_catalog::function_tokens() {
        let entry = cairn_catalog::function(token).unwrap().entry;
        let found = cairn_catalog::functions_at(&sample_path(&entry.path));
        let is_found = found.iter().any(|other| other.token == *token);
        assert_eq!(is_found, entry.getter_of.is_none(), "{token}");
    }
    assert_eq!(cairn_catalog::function_tokens().len(), 2789);
}

#[test]
fn a_token_may_be_former_versioned_or_miscased() {
    let found =
        cairn_catalog::resource("azure-native:Insights/v20180501preview:component").unwrap();
    assert_eq!(found.entry.token, "azure-native:applicationinsights:Component");
    assert_eq!(found.version.as_deref(), Some("2018-05-01-preview"));

    let function = |token| cairn_catalog::function(token).unwrap().entry.token.as_str();
    assert_eq!(function("azure-native:cache:listRedisKeys"), "azure-native:redis:listRedisKeys");
    assert_eq!(function("azure-native:network:getZone"), "azure-native:dns:getZone");
}

#[test]
fn a_missing_token_says_why() {
    let missing = |token| cairn_catalog::resource(token).unwrap_err();
    assert_eq!(missing("azure-native:media:MediaService"), Missing::Retired);
    let blob = Missing::Unmapped { token: "azure-native:storage:Blob" };
    assert_eq!(missing("azure-native:storage:blob"), blob);
    for token in ["", "azure-native:app", "azure-native:app/v2023é0401:Job", "azure-native:app:X"]
    {
        assert_eq!(missing(token), Missing::Unknown, "{token}");
    }
}

#[test]
fn the_most_specific_path_comes_first() {
    assert_eq!(
        tokens_at("/SUBSCRIPTIONS/s/providers/microsoft.resources/deployments/d/"),
        [
            "azure-native:resources:DeploymentAtSubscriptionScope",
            "azure-native:resources:DeploymentAtScope"
        ]
    );
    assert_eq!(tokens_at(GROUP), ["azure-native:resources:ResourceGroup"]);
    assert_eq!(tokens_at("/subscriptions/s"), [""; 0]);
}

#[test]
fn a_name_that_is_a_keyword_does_not_change_the_type() {
    let id = format!("{GROUP}/providers/Microsoft.Network/virtualNetworks/providers/subnets/a");
    assert_eq!(tokens_at(&id), ["azure-native:network:Subnet"]);
}

#[test]
fn a_type_has_its_newest_stable_version_and_its_direct_children() {
    assert_eq!(cairn_catalog::arm_type("microsoft.web/SITES").unwrap().version, "2025-03-01");
    let children = cairn_catalog::child_types("Microsoft.Storage/storageAccounts");
    let has = |name: &str| children.iter().any(|child| child.name.ends_with(name));
    assert!(has("/blobServices") && !has("/containers"));
}

#[test]
fn facts_ignore_case_and_follow_from_the_parent() {
    assert!(facts::of("microsoft.network/virtualnetworks/subnets").takes_turns);
    assert!(!facts::of("Microsoft.Network/virtualNetworks").takes_turns);
}
