//! What a plain apply reads before its first write, and what it then refuses or keeps.

use serde_json::json;

use super::{APPLY, STORAGE, blob, folder, tamper};
use crate::support::stacks::{FLEET, applied, fleet_id, writes};
use crate::support::{Project, Rule, resource_id};

#[test]
fn a_plan_says_last_whether_it_read_azure() {
    let project = applied(FLEET);
    for format in ["text", "markdown"] {
        let run = project.run(&["plan", "--format", format]).success();
        assert!(run.stdout.lines().last().unwrap().contains("Azure was not read"), "{run}");
        project.run(&["plan", "--format", format, "--refresh"]).success().never_says("not read");
    }
    assert_eq!(project.plan()["refreshed"], false);
}

#[test]
fn drift_stops_an_update_that_would_undo_it_and_no_other() {
    let project = applied(&format!("{FLEET}{}", crate::support::stacks::fleet("other", "")));
    tamper(&project, &fleet_id("edge"), |fleet| fleet["tags"]["owner"] = json!("ops"));
    project.edit("fleetName: other,", "fleetName: other, tags: {a: b},");
    project.apply();
    assert_eq!(writes(&project), ["PUT other"]);

    project.edit("bronze", "gold");
    project.run(APPLY).failure().says("tags.owner").says("--refresh");
    assert!(writes(&project).is_empty());
    project.run(&["apply", "--yes", "--refresh"]).success().says("- tags.owner");
}

#[test]
fn what_others_set_beside_the_declared_values_survives_an_update() {
    let account = resource_id("lab", "Microsoft.Storage/storageAccounts/acme");
    let rules = json!([{"value": "203.0.113.7", "action": "Allow"}]);
    for options in [APPLY, &["apply", "--yes", "--refresh"]] {
        let project = applied(
            &STORAGE.replace("kind:", "tags: {a: b}, networkRuleSet: {defaultAction: Deny}, kind:"),
        );
        tamper(&project, &account, |it| it["properties"]["networkAcls"]["ipRules"] = rules.clone());
        project.edit("{a: b}", "{a: c}");
        project.run(options).success();
        let [write] = project.take_writes().try_into().unwrap();
        assert_eq!(write.body["properties"]["networkAcls"]["ipRules"], rules);
    }
}

#[test]
fn a_strangers_child_is_deleted_only_with_consent_under_any_parent() {
    let children = [
        (FLEET, format!("{}/members/theirs", fleet_id("edge"))),
        (
            STORAGE,
            resource_id(
                "lab",
                "Microsoft.Storage/storageAccounts/acme/blobServices/default/containers/theirs",
            ),
        ),
    ];
    for (stack, child) in children {
        let project = applied(stack);
        project.cloud.put(&child, json!({"properties": {}})).unwrap();
        project.run(&["destroy", "--yes"]).failure().says(&child).says("--delete-unmanaged");
        assert!(writes(&project).is_empty());
        project.run(&["destroy", "--yes", "--delete-unmanaged"]).success();
    }
}

#[test]
fn a_taken_id_stops_the_run_before_the_old_half_is_deleted() {
    let project = applied(&format!("{FLEET}    options: {{deleteBeforeReplace: true}}\n"));
    project.cloud.put(&fleet_id("taken"), json!({"location": "westeurope"})).unwrap();
    project.edit("fleetName: edge", "fleetName: taken");
    project.run(APPLY).failure().says("already exists").says("cairn import");
    assert!(writes(&project).is_empty());
}

#[test]
fn half_a_replacement_is_counted_as_a_delete() {
    let project = applied(FLEET);
    project.cloud.script(Rule::on("PUT", "/fleets/edge").fail(400, "Refused", "no"));
    project.edit("first", "second");
    project.run(APPLY).failure().says("1 deleted; 1 failed");
}

#[test]
fn a_blob_is_renamed_by_a_change_of_case() {
    let project = applied(&format!("{STORAGE}{}", blob("read.me", "{fn::stringAsset: a}")));
    project.edit("read.me", "READ.me");
    project.apply();
    assert_eq!(writes(&project), ["PUT READ.me", "DELETE read.me"]);
}

#[test]
fn text_that_starts_like_an_id_is_compared_as_text() {
    let project = applied(&FLEET.replace("bronze", &fleet_id("edge")));
    project.edit("/fleets/edge", "/fleets/EDGE");
    assert_eq!(project.steps(), ["update fleet"]);

    let probe = "  probe:
    type: azure-native:network:LoadBalancer
    properties: {resourceGroupName: lab, probes: [{name: a, port: 80, protocol: Http, requestPath: /subscriptions/Live}]}
";
    let project = applied(&format!("{FLEET}{probe}"));
    project.edit("/Live", "/live");
    assert_eq!(project.steps(), ["update probe"]);
}

#[test]
fn a_file_that_moves_between_two_folders_keeps_its_blob() {
    let project = Project::new(&format!("{STORAGE}{}{}", folder("docs"), folder("site")));
    ["docs/a", "docs/gone", "docs/moves", "site/b"]
        .iter()
        .for_each(|name| project.write(name, name));
    project.apply();
    project.take_writes();
    fs_err::rename(project.path("docs/moves"), project.path("site/moves")).unwrap();
    fs_err::remove_file(project.path("docs/gone")).unwrap();
    assert_eq!(project.plan()["steps"][0]["removesEntries"], json!(["gone"]));
    project.apply();
    assert_eq!(writes(&project), ["PUT moves", "DELETE gone"]);
}

#[test]
fn a_saved_replacement_of_data_takes_its_consent_at_apply() {
    let project = applied(STORAGE);
    project.edit("containerName: web", "containerName: www");
    project.run(&["plan", "--out", "saved.plan"]).success().says("--replace web");
    project.run(&["apply", "saved.plan", "--yes"]).failure().says("--replace web");
    project
        .run(&["apply", "saved.plan", "--yes", "--replace", "web", "--replace", "account"])
        .success();
    assert_eq!(writes(&project), ["PUT www", "DELETE web"]);
}

#[test]
fn a_project_can_ask_for_a_refresh_in_every_run() {
    let project = applied(&format!("options: {{refresh: always}}\n{FLEET}"));
    project.cloud.remove(&fleet_id("edge")).unwrap();
    assert_eq!(project.steps(), ["create fleet"]);
    project.apply();
    assert_eq!(writes(&project), ["PUT edge"]);
}

#[test]
fn a_replacement_that_is_skipped_needs_no_consent_and_undoes_nothing() {
    let rest = "  store:
    type: azure-native:storage:StorageAccount
    properties: {accountName: acme, resourceGroupName: lab, location: '${found.location}', kind: StorageV2, sku: {name: Standard_LRS}}
variables:
  found: {fn::azure-native:containerservice:getFleet: {resourceGroupName: lab, fleetName: '${fleet.name}'}}
";
    let project = applied(&format!("{FLEET}{rest}"));
    let account = resource_id("lab", "Microsoft.Storage/storageAccounts/acme");
    tamper(&project, &account, |it| it["tags"] = json!({"by": "hand"}));
    project
        .cloud
        .put(&format!("{account}/blobServices/default/containers/apps"), json!({}))
        .unwrap();
    project.edit("bronze", "gold");
    project.apply().says("turned out unchanged");
    assert_eq!(writes(&project), ["PUT edge"]);
}

#[test]
fn settings_that_somebody_has_set_are_neither_erased_nor_shown() {
    let app = "  app: {type: 'azure-native:web:WebApp', properties: {resourceGroupName: lab, name: shop}}\n";
    let settings = "  settings:
    type: azure-native:web:WebAppApplicationSettings
    properties: {resourceGroupName: lab, name: shop, properties: {MODE: live}}
";
    let id = resource_id("lab", "Microsoft.Web/sites/shop/config/appsettings");
    let set_by_hand = |project: &Project| {
        project
            .cloud
            .put(&id, json!({"properties": {"MODE": "live", "DB": "made-up-pass"}}))
            .unwrap();
    };
    let project = applied(&format!("{FLEET}{app}"));
    set_by_hand(&project);
    project.set_stack(&format!("{FLEET}{app}{settings}"));
    project.run(APPLY).failure().says("cairn import").never_says("made-up-pass");

    let project = applied(&format!("{FLEET}{app}{settings}"));
    set_by_hand(&project);
    project.edit("live", "test");
    project.run(APPLY).failure().says("properties.DB").says("\"test\"").never_says("made-up-pass");
}

#[test]
fn an_untyped_resource_holds_data_if_its_type_does() {
    let untyped = "  store:
    type: azure-native:resources:Resource
    properties: {resourceGroupName: lab, resourceProviderNamespace: Microsoft.Storage, parentResourcePath: '', resourceType: storageAccounts,
      apiVersion: '2023-05-01', location: eastus, kind: StorageV2, sku: {name: Standard_LRS}}
";
    let project = applied(&format!("{FLEET}{untyped}"));
    project.edit("eastus", "westus");
    project.run(APPLY).failure().says("--replace store");
}

#[test]
fn an_inherited_lack_of_protection_is_no_consent() {
    let stack = STORAGE.replace("westeurope}", "westeurope}\n    options: {protect: false}");
    let project = applied(&format!("{stack}    options: {{parent: '${{group}}'}}\n"));
    project.edit("containerName: web", "containerName: www");
    project.run(APPLY).failure().says("--replace web");
}

#[test]
fn a_blob_or_a_tag_of_somebody_elses_is_overwritten_only_with_consent() {
    let owner = applied(&format!(
        "{}{}",
        STORAGE.replace("westeurope}", "westeurope, tags: {team: theirs}}"),
        blob("index.html", "{fn::stringAsset: theirs}")
    ));
    let tags = format!(
        "  tags: {{type: 'azure-native:resources:TagAtScope', properties: {{scope: '{}', properties: {{tags: {{team: ours}}}}}}}}\n",
        crate::support::group_id("lab")
    );
    for (block, name) in [(folder("site"), "index.html"), (tags, "team")] {
        let project = Project::on(owner.cloud.clone());
        project.set_stack(&format!("resources:\n{block}"));
        project.write("site/index.html", "ours");
        project.write("site/new.html", "ours");
        project.run(APPLY).failure().says("1 resource that").says(&format!("- {name}"));
        assert!(writes(&project).is_empty());
        project.run(&["apply", "--yes", "--delete-unmanaged"]).success();
        project.take_writes();
    }

    let project = Project::on(owner.cloud.clone());
    project.set_stack(&format!("resources:\n{}", folder("site")));
    project.write("site/index.html", "ours");
    project.apply();
}
