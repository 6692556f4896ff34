//! A refresh takes what it can from lists and parents, and finds what one GET each would.

use std::sync::Arc;

use cairn_engine::id;
use cairn_sandbox::Options;
use serde_json::{Value, json};

use super::{STACK_FILE, assert_quiet, refreshed_plan, tamper};
use crate::support::{Project, Request, Rule, SUBSCRIPTION, Sandbox, resource_id};

const IN_A_TEAM: usize = 24;
const NETWORKS: &str = "Microsoft.Network/virtualNetworks";
const IDENTITIES: &str = "Microsoft.ManagedIdentity/userAssignedIdentities";
const GRANTS: &str = "Microsoft.Authorization/roleAssignments";

/// An applied stack with the groups `team0`, `team1` and so on.
fn estate(teams: usize, page_size: usize) -> Project {
    let cloud = Sandbox::start(Options { page_size, ..Options::default() }).unwrap();
    let project = Project::on(Arc::new(cloud));
    let team = |index| include_str!("team.yaml").replace("TEAM", &format!("team{index}"));
    project.set_stack(&format!("resources:\n{}", (0..teams).map(team).collect::<String>()));
    project.apply();
    project
}

fn everywhere(kind: &str) -> String {
    format!("/subscriptions/{SUBSCRIPTION}/providers/{kind}")
}

fn refusal(path: &str) -> Rule {
    Rule::on("GET", path).fail(403, "AuthorizationFailed", "The client may not read this.")
}

/// The plan after a refresh, and the calls that it took.
fn watched_refresh(project: &Project) -> (Value, Vec<Request>) {
    project.cloud.take_requests();
    (refreshed_plan(project), project.cloud.take_requests())
}

/// The calls of a refresh that must find nothing.
#[track_caller]
fn quiet_refresh(project: &Project) -> Vec<Request> {
    project.cloud.take_requests();
    assert_quiet(project);
    project.cloud.take_requests()
}

fn count(requests: &[Request], end: &str) -> usize {
    requests.iter().filter(|it| id::fold(&it.path).ends_with(&id::fold(end))).count()
}

/// Each drifted key, and whether its resource is gone.
fn drifted(plan: &Value) -> Vec<(&str, bool)> {
    let drift = plan["drift"].as_array().unwrap().iter();
    drift.map(|it| (it["key"].as_str().unwrap(), it["vanished"] == true)).collect()
}

#[test]
fn a_mixed_estate_costs_a_fraction_of_a_read_for_each_resource() {
    let project = estate(10, 100);
    assert_eq!(project.listed("id").len(), 10 * IN_A_TEAM);
    let requests = quiet_refresh(&project);
    // Eight types are listed once. A team adds its vault, container, diagnostics and list of links.
    assert_eq!(requests.len(), 8 + 10 * 4);
    assert_eq!(count(&requests, NETWORKS), 1);
}

#[test]
fn a_parent_is_read_once_for_itself_and_all_its_children() {
    let requests = quiet_refresh(&estate(1, 100));
    let touching = |kind: &str| requests.iter().filter(|it| it.path.contains(kind)).count();
    assert_eq!([touching(NETWORKS), touching("networkSecurityGroups")], [1, 1]);
}

#[test]
fn an_identity_that_may_not_list_the_subscription_lists_its_groups() {
    let project = estate(4, 100);
    let refused = [NETWORKS, IDENTITIES, GRANTS];
    for kind in refused {
        project.cloud.script(refusal(&everywhere(kind)).times(usize::MAX));
    }
    let requests = quiet_refresh(&project);
    assert_eq!(refused.map(|kind| count(&requests, kind)), [1 + 4; 3]);
    assert_eq!(requests.len(), 8 + 4 * 4 + 3 * 4);

    let subnet = resource_id("team2", &format!("{NETWORKS}/app/subnets/web"));
    tamper(&project, &subnet, |body| body["properties"]["addressPrefix"] = json!("10.0.9.0/24"));
    assert_eq!(drifted(&refreshed_plan(&project)), [("team2-subnet[web]", false)]);
}

#[test]
fn a_list_that_is_full_of_other_resources_is_given_up() {
    let project = estate(6, 10);
    for index in 0..100 {
        let other = resource_id("others", &format!("{IDENTITIES}/other{index}"));
        project.cloud.put(&other, json!({"location": "northeurope"})).unwrap();
    }
    let requests = quiet_refresh(&project);
    assert_eq!(count(&requests, &everywhere(IDENTITIES)), 3);
    assert_eq!(count(&requests, IDENTITIES), 3 + 6);
}

#[test]
fn what_a_list_or_a_parent_lacks_is_gone_only_if_its_own_read_says_so() {
    let project = estate(4, 100);
    let network = resource_id("team0", &format!("{NETWORKS}/app"));
    let mut childless = project.cloud.get(&network).unwrap().unwrap();
    childless["properties"]["subnets"] = json!([]);
    for (end, items) in [(NETWORKS, vec![childless]), ("/subnets", vec![]), (IDENTITIES, vec![])] {
        let rule = Rule::on("GET", end).answer(200, json!({"value": items}));
        project.cloud.script(rule.times(usize::MAX));
    }
    let requests = quiet_refresh(&project);
    assert_eq!(count(&requests, &format!("{network}/subnets/web")), 1);
    assert_eq!(count(&requests, &format!("{IDENTITIES}/deploy")), 4);

    project.cloud.remove(&format!("{network}/subnets/web")).unwrap();
    assert_eq!(drifted(&refreshed_plan(&project)), [("team0-subnet[web]", true)]);
}

#[test]
fn a_list_that_is_behind_shows_no_drift() {
    let project = estate(4, 100);
    let workspace = resource_id("team1", "Microsoft.OperationalInsights/workspaces/team1");
    let earlier = project.cloud.get(&workspace).unwrap().unwrap();
    project.write(STACK_FILE, project.read(STACK_FILE).replace("InDays: 30", "InDays: 60"));
    project.apply();
    let stale = Rule::on("GET", "/workspaces").answer(200, json!({"value": [earlier]}));
    let stale = project.cloud.script(stale);
    assert_quiet(&project);
    assert_eq!(stale.hits(), 1);
}

#[test]
fn a_list_that_is_behind_does_not_put_an_old_output_back() {
    let project = estate(4, 100);
    let identity = resource_id("team1", &format!("{IDENTITIES}/service"));
    let mut earlier = project.cloud.get(&identity).unwrap().unwrap();
    earlier["properties"]["principalId"] = json!("00000000-0000-0000-0000-00000000000f");
    let stale = Rule::on("GET", IDENTITIES).answer(200, json!({"value": [earlier]}));
    let stale = project.cloud.script(stale);
    assert_quiet(&project);
    assert_eq!(stale.hits(), 1);
}

#[test]
fn no_answer_of_a_refresh_serves_a_later_read_of_its_run() {
    let project = estate(4, 100);
    let network = resource_id("team3", &format!("{NETWORKS}/app"));
    let subnet = format!("{network}/subnets/web");
    tamper(&project, &subnet, |body| body["properties"]["addressPrefix"] = json!("10.0.9.0/24"));
    tamper(&project, &network, |body| {
        body["properties"]["addressSpace"]["addressPrefixes"] = json!(["10.0.0.0/15"]);
    });
    project.run(&["apply", "--yes", "--refresh"]).success();
    let written = project.cloud.get(&subnet).unwrap().unwrap();
    assert_eq!(written["properties"]["addressPrefix"], "10.0.0.0/24");
    project.assert_empty_plan();
    assert_quiet(&project);
}

/// Changes a resource, gives it a sibling, or deletes it with all that it holds.
fn meddle(project: &Project, id: &str, random: &mut fastrand::Rng) {
    let Some(mut body) = project.cloud.get(id).unwrap() else { return };
    let change = match id::name(id::ancestors(id).next().unwrap()) {
        "subnets" => Some(("addressPrefix", json!("10.0.99.0/24"))),
        "securityRules" => Some(("access", json!("Allow"))),
        "virtualNetworkPeerings" => Some(("allowForwardedTraffic", json!(true))),
        "roleAssignments" => Some(("description", json!("changed"))),
        "containers" => Some(("publicAccess", json!("Blob"))),
        "diagnosticSettings" => Some(("logs", json!([]))),
        _ => None,
    };
    match change {
        Some((member, value)) => body["properties"][member] = value,
        None => body["tags"] = json!({"touched": random.u8(..).to_string()}),
    }
    body["systemData"] = json!({"lastModifiedBy": "someone@example.com"});
    match random.u8(..6) {
        0 => project.cloud.remove(id),
        1 => project.cloud.put(&format!("{id}-too"), json!({"location": "northeurope"})),
        _ => project.cloud.put(id, body),
    }
    .unwrap();
}

/// Refuses every list, and the read that a parent shares with its children.
fn leave_one_get_each(project: &Project, ids: &[String]) {
    for id in ids {
        let collection = id::name(id::ancestors(id).next().unwrap());
        project.cloud.script(refusal(&format!("/{collection}")).times(usize::MAX));
        if ["virtualNetworks", "networkSecurityGroups"].contains(&collection) {
            project.cloud.script(refusal(id));
        }
    }
}

#[test]
fn drift_is_the_same_as_with_one_get_each() {
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let project = estate(random.usize(1..7), random.choice([2, 5, 100]).unwrap());
        let mut ids = project.listed("id");
        for _ in 0..ids.len() / 5 {
            meddle(&project, random.choice(&ids).unwrap(), &mut random);
        }
        let (by_lists, fewer) = watched_refresh(&project);
        leave_one_get_each(&project, &ids);
        let (by_gets, mut gets) = watched_refresh(&project);

        gets.retain(|it| it.status != 403);
        let mut read: Vec<_> = gets.into_iter().map(|it| it.path).collect();
        read.sort();
        ids.sort();
        assert_eq!(read, ids, "seed {seed}");
        assert!(ids.iter().any(|id| count(&fewer, id) == 0), "seed {seed}");
        assert!(!drifted(&by_gets).is_empty(), "seed {seed}");
        assert_eq!(by_lists, by_gets, "seed {seed}");
    }
}
