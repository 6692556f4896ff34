//! What changed outside cairn.

use serde_json::json;

use super::{assert_quiet, keys, refreshed_plan, tamper};
use crate::support::stacks::{FLEET, applied, fleet, fleet_id, writes};
use crate::support::{Rule, group_id, resource_id};

const POOL: &str = "  account:
    type: azure:batch:Account
    properties: {name: labbatch, resourceGroupName: '${group.name}'}
  pool:
    type: azure:batch:Pool
    properties:
      name: render
      resourceGroupName: ${group.name}
      accountName: ${account.name}
      vmSize: Standard_D2s_v3
      nodeAgentSkuId: batch.node.ubuntu 22.04
      storageImageReference: {publisher: canonical, offer: jammy, sku: lts, version: latest}
      fixedScale: {targetDedicatedNodes: 2}
      containerConfiguration:
        type: DockerCompatible
        containerRegistries: [{registryServer: r.example, userName: me, password: first-pass}]
";

const JOB: &str = "  job:
    type: azure-native:app:Job
    properties:
      jobName: nightly
      resourceGroupName: ${group.name}
      template:
        containers:
          - name: main
            env: [{name: TOKEN, value: {fn::secret: s3cret-token}}]
";

#[test]
fn spelling_bookkeeping_and_withheld_values_are_no_drift() {
    let project = applied(&format!("{FLEET}{POOL}"));
    let pool = resource_id("lab", "Microsoft.Batch/batchAccounts/labbatch/pools/render");
    tamper(&project, &pool, |body| body["properties"]["vmSize"] = json!("standard_d2s_v3"));
    tamper(&project, &fleet_id("edge"), |body| {
        body["location"] = json!("West Europe");
        body["id"] = json!(fleet_id("edge").replace("resourceGroups/lab", "resourcegroups/LAB"));
        body["eTag"] = json!("another");
        body["systemData"] = json!({"lastModifiedAt": "2031-01-01T00:00:00Z"});
    });
    assert_quiet(&project);
    let before = project.files();
    project.run(&["refresh"]).success().says("No drift");
    assert_eq!(project.files(), before);
    project.edit("first-pass", "other-pass");
    assert_eq!(project.steps_with(&["--refresh"]), ["replace pool"]);
}

#[test]
fn the_plan_tells_drift_from_edits_and_says_what_apply_does_about_it() {
    let project = applied(FLEET);
    tamper(&project, &fleet_id("edge"), |body| {
        body["tags"] = json!({"tier": "Bronze", "owner": "ops"});
        body["identity"] = json!({"type": "SystemAssigned"});
    });
    project.edit("tier: bronze", "tier: bronze, new: edit");
    let plan = project.run(&["plan", "--refresh"]).success();
    insta::assert_snapshot!(plan.to_string().replace(&group_id("lab"), "GROUP"), @r#"
    Plan for lab/dev: 1 to update, 1 resource unchanged

    Changed outside cairn

    ! drift fleet  azure-native:containerservice:Fleet  Pulumi.yaml:6
        ID: GROUP/providers/Microsoft.ContainerService/fleets/edge
        Apply overwrites tags.owner, tags.tier.
        Apply plans no change to identity.
        + identity: {type: "SystemAssigned"}
        + tags.owner: "ops"
        ~ tags.tier: "bronze" → "Bronze"

    Changes

    ~ update fleet  azure-native:containerservice:Fleet  Pulumi.yaml:6
        ID: GROUP/providers/Microsoft.ContainerService/fleets/edge
        + tags.new: "edit"
        - tags.owner: "ops"
        ~ tags.tier: "Bronze" → "bronze"
    "#);
    project.run(&["apply", "--refresh", "--yes"]).success();
    let tags = &project.cloud.get(&fleet_id("edge")).unwrap().unwrap()["tags"];
    assert_eq!(*tags, json!({"tier": "bronze", "new": "edit"}));
    assert_quiet(&project);
}

#[test]
fn refresh_records_drift_with_consent_and_writes_nothing_to_azure() {
    let project = applied(FLEET);
    tamper(&project, &fleet_id("edge"), |body| body["tags"] = json!({}));
    project.run(&["refresh"]).failure().says("--yes");
    project.assert_empty_plan();
    project.run(&["refresh", "--yes", "--target", "group"]).success().says("No drift");
    project.run(&["refresh", "--yes"]).success().says("tags.tier");
    assert!(project.take_writes().is_empty());
    assert_eq!(project.steps(), ["update fleet"]);
    assert_eq!(refreshed_plan(&project)["drift"], json!([]));
}

#[test]
fn a_changed_field_that_cannot_be_updated_is_a_replacement() {
    let project = applied(FLEET);
    tamper(&project, &fleet_id("edge"), |it| {
        it["properties"]["hubProfile"]["dnsPrefix"] = json!("x")
    });
    project.run(&["plan", "--refresh"]).success().says("Apply replaces it.");
    project.run(&["apply", "--refresh", "--yes"]).success();
    assert_eq!(writes(&project), ["DELETE edge", "PUT edge"]);
}

#[test]
fn ignored_drift_is_shown_and_left() {
    let project = applied(&format!("{FLEET}    options: {{ignoreChanges: [tags]}}\n"));
    tamper(&project, &fleet_id("edge"), |body| body["tags"]["tier"] = json!("gold"));
    project
        .run(&["apply", "--refresh", "--yes"])
        .success()
        .says("Apply plans no change to tags.tier");
    assert!(project.take_writes().is_empty());
}

#[test]
fn what_vanished_is_made_again_parents_first() {
    let project = applied(FLEET);
    project.cloud.remove(&group_id("lab")).unwrap();
    project
        .run(&["apply", "--refresh", "--yes"])
        .success()
        .says("It is gone. Apply creates it again.");
    assert_eq!(writes(&project), ["PUT lab", "PUT edge"]);
    assert_quiet(&project);
}

#[test]
fn a_renamed_protected_or_undeclared_resource_plans_alike_with_a_refresh() {
    let project =
        applied(&format!("{FLEET}{}{}", fleet("guarded", "protect: true"), fleet("gone", "")));
    project.cloud.remove(&fleet_id("gone")).unwrap();
    project.set_stack(&FLEET.replace("  fleet:", "  edge:"));
    assert_eq!(project.steps_with(&["--refresh"]), ["delete guarded", "move edge"]);
    project.run(&["apply", "--refresh", "--yes"]).failure().says("protected");
    assert!(project.take_writes().is_empty());
}

#[test]
fn a_refusal_or_a_page_of_a_proxy_is_an_error_that_leaves_state_alone() {
    let project = applied(FLEET);
    tamper(&project, &group_id("lab"), |body| body["tags"] = json!({"a": "b"}));
    let before = project.files();
    let read = || Rule::on("GET", "/fleets/edge").times(1);
    for rule in [
        read().fail(403, "AuthorizationFailed", "No."),
        read().html(404, "<html>Blocked</html>"),
        read().html(200, "<html>Sign in</html>"),
    ] {
        project.cloud.script(rule);
        project.run(&["refresh", "--yes"]).failure().says("fleet: ").says("left as it is");
        assert_eq!(project.files(), before);
    }
}

#[test]
fn a_list_and_single_reads_find_the_same_drift() {
    let names = ["one", "two", "three", "four"];
    let project = applied(&(FLEET.to_owned() + &names.map(|name| fleet(name, "")).concat()));
    tamper(&project, &fleet_id("two"), |body| body["tags"] = json!({"a": "b"}));
    project.cloud.remove(&fleet_id("three")).unwrap();
    let by_list = refreshed_plan(&project);
    let by_list_reads = project.cloud.take_requests().len();
    project.cloud.script(Rule::on("GET", "/fleets").fail(403, "AuthorizationFailed", "No."));
    assert_eq!(refreshed_plan(&project), by_list);
    // The group, the list, and a read of each fleet that the list shows changed or lacks.
    assert_eq!((by_list_reads, project.cloud.take_requests().len()), (4, 7));
    assert_eq!(by_list["drift"].as_array().unwrap().len(), 2);
}

#[test]
fn a_secret_that_moved_stays_hidden_with_the_key_and_without() {
    let project = applied(&format!("{FLEET}{JOB}"));
    tamper(&project, &resource_id("lab", "Microsoft.App/jobs/nightly"), |body| {
        let env = body["properties"]["template"]["containers"][0]["env"].as_array_mut().unwrap();
        env.insert(0, json!({"name": "MODE", "value": "fast"}));
        env.push(json!({"name": "COPY", "value": "s3cret-token"}));
    });
    project.run(&["plan", "--refresh"]).success().says("MODE").never_says("s3cret");
    project.edit("{fn::secret: s3cret-token}", "{fn::secret: another}");
    fs_err::remove_file(project.path(".cairn/dev.key")).unwrap();
    let state = project.read(".cairn/dev.state.json");
    project.run(&["plan", "--refresh"]).success().says("drift job").never_says("s3cret");
    project.run(&["refresh", "--yes"]).failure().never_says("s3cret");
    assert_eq!(project.read(".cairn/dev.state.json"), state);
}

#[test]
fn a_create_that_may_yet_land_stays_on_record() {
    let project = applied(FLEET);
    project.set_stack(&format!("{FLEET}{}", fleet("late", "")));
    let write = project.cloud.script(Rule::on("PUT", "/fleets/late").hold().hang_up());
    let running = project.start(&["apply", "--yes"]);
    assert!(write.wait_for(1));
    running.kill();
    assert_eq!(refreshed_plan(&project)["drift"], json!([]));
    project.run(&["refresh", "--yes"]).success();
    assert_eq!(keys(&project), ["fleet", "group", "late"]);
}
