//! Importing one resource.

use serde_json::{Value, json};

use super::{STACK_FILE, assert_quiet, holding, import, in_lab, keys, refreshed_plan, tamper};
use crate::support::stacks::{FLEET, applied, fleet_id, writes};
use crate::support::{Project, Rule, group_id};

const FLEET_TYPE: &str = "azure-native:containerservice:Fleet";
const EDGE: &str = "Microsoft.ContainerService/fleets/edge";

const THREE_PAGES: &str = "\
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope}
  fleet:
    type: azure-native:containerservice:Fleet
    properties: {resourceGroupName: '${group.name}', hubProfile: {dnsPrefix: edge}, tags: {a: ''}}
  deployment:
    type: azure-native:resources:DeploymentAtSubscriptionScope
    properties:
      location: westeurope
      properties:
        mode: Incremental
        parameters: {size: {value: 3}}
        template: {contentVersion: 1.0.0.0, parameters: {size: {type: int}}, resources: []}
  orchestrator:
    type: azure-native:delegatednetwork:OrchestratorInstanceServiceDetails
    properties:
      resourceGroupName: ${group.name}
      kind: Kubernetes
      identity: {type: SystemAssigned}
      controllerDetails: {id: '${fleet.id}'}
";

fn edge() -> Value {
    json!({"location": "westeurope", "eTag": "1", "tags": {"cost": "${5}"},
        "properties": {"provisioningState": "Succeeded", "hubProfile": {"dnsPrefix": "a", "fqdn": "a.b"}}})
}

#[test]
fn a_fleet_a_deployment_and_an_orchestrator_import_with_a_declaration_and_without() {
    let original = applied(THREE_PAGES);
    let [names, types, ids] = ["key", "type", "id"].map(|field| original.listed(field));
    for stack in [Some(THREE_PAGES), None] {
        let project = Project::on(original.cloud.clone());
        stack.inspect(|stack| project.set_stack(stack));
        for ((name, token), id) in names.iter().zip(&types).zip(&ids) {
            project.run(&["import", token, name, id, "--yes"]).success();
        }
        stack.inspect(|stack| assert_eq!(project.read(STACK_FILE), *stack));
        assert_eq!(keys(&project), keys(&original));
        assert_quiet(&project);
        project.apply();
        assert_quiet(&project);
        assert!(project.take_writes().is_empty());
    }
}

#[test]
fn an_id_alone_is_appended_to_the_stack_and_a_second_import_changes_nothing() {
    let project = holding(&[(EDGE, edge())]);
    project.set_stack("# Ours.\nresources:\n\noutputs: {}  # none yet\n");
    let url =
        format!("https://portal.azure.com/#@lab/resource{}/overview", in_lab(EDGE).to_uppercase());
    import(&project, &[&group_id("lab")]);
    import(&project, &[&url]);
    insta::assert_snapshot!(project.read(STACK_FILE), @r#"
    # Ours.
    resources:
      lab:
        type: azure-native:resources:ResourceGroup
        properties:
          resourceGroupName: lab
          location: northeurope

      edge:
        type: azure-native:containerservice:Fleet
        properties:
          fleetName: edge
          resourceGroupName: ${lab.name}
          location: westeurope
          hubProfile:
            dnsPrefix: a
          tags:
            cost: $${5}

    outputs: {}  # none yet
    "#);
    let before = project.files();
    import(&project, &[&format!("{}/", in_lab(EDGE).to_uppercase())]).says("as `edge`");
    import(&project, &[FLEET_TYPE, "again", &in_lab(EDGE)]).says("Nothing to import");
    assert_eq!(project.files(), before);
}

#[test]
fn a_pool_comes_without_its_defaults_and_its_password_is_reported() {
    let registry = json!({"registryServer": "registry.example", "username": "reader"});
    let pool = json!({"properties": {
        "provisioningState": "Succeeded", "allocationState": "Steady", "currentDedicatedNodes": 2,
        "vmSize": "STANDARD_D2S_V3", "interNodeCommunication": "Disabled", "taskSlotsPerNode": 1,
        "taskSchedulingPolicy": {"nodeFillType": "Spread"},
        "scaleSettings": {"fixedScale":
            {"targetDedicatedNodes": 2, "targetLowPriorityNodes": 0, "resizeTimeout": "PT15M"}},
        "deploymentConfiguration": {"virtualMachineConfiguration": {
            "imageReference": {"publisher": "canonical", "offer": "jammy", "sku": "lts", "version": "latest"},
            "nodeAgentSkuId": "batch.node.ubuntu 22.04",
            "containerConfiguration": {"type": "DockerCompatible", "containerRegistries": [registry]},
        }},
    }});
    let path = "Microsoft.Batch/batchAccounts/labbatch/pools/render";
    let project = holding(&[(path, pool)]);
    import(&project, &["azure:batch/pool:Pool", "pool", &in_lab(path).to_lowercase()]).says(
        "unreadable, so not in the stack: `containerConfiguration.containerRegistries[0].password`",
    );
    insta::assert_snapshot!(project.read(STACK_FILE), @r#"
    resources:
      pool:
        type: azure:batch:Pool
        properties:
          name: render
          resourceGroupName: lab
          accountName: labbatch
          containerConfiguration:
            containerRegistries:
              - registryServer: registry.example
                userName: reader
            type: DockerCompatible
          fixedScale:
            targetDedicatedNodes: 2
          interNodeCommunication: Disabled
          nodeAgentSkuId: batch.node.ubuntu 22.04
          storageImageReference:
            offer: jammy
            publisher: canonical
            sku: lts
            version: latest
          vmSize: STANDARD_D2S_V3
    "#);
    project
        .edit("userName: reader", "userName: reader\n            password: {fn::secret: hunter22}");
    project.apply();
    assert!(project.take_writes().is_empty());
}

#[test]
fn a_type_that_the_catalog_lacks_is_imported_as_a_generic_resource() {
    let path = "Contoso.Things/widgets/one";
    let project = holding(&[(path, json!({"location": "westeurope", "properties": {"size": 3}}))]);
    let versions = ["2021-01-01", "2024-01-01-preview", "2023-01-01"];
    let listing = json!({"resourceTypes": [{"resourceType": "widgets", "apiVersions": versions}]});
    project.cloud.script(Rule::on("GET", "/providers/Contoso.Things").answer(200, listing));
    import(&project, &[&in_lab(path)]).says("azure-native:resources:Resource");
    assert!(project.read(STACK_FILE).contains("2023-01-01"));
}

#[test]
fn the_kind_tells_apart_types_that_share_a_path() {
    let path = "Microsoft.Kusto/clusters/lake/databases/copy";
    for (kind, token) in
        [("ReadWrite", "ReadWriteDatabase"), ("ReadOnlyFollowing", "ReadOnlyFollowingDatabase")]
    {
        let project = holding(&[(path, json!({"kind": kind, "location": "westeurope"}))]);
        import(&project, &[&in_lab(path)]);
        assert_eq!(project.listed("type"), [format!("azure-native:kusto:{token}")]);
    }
}

#[test]
fn a_declaration_is_found_by_its_id_and_what_differs_is_reported() {
    let project = Project::on(applied(FLEET).cloud.clone());
    project.set_stack(&FLEET.replace("bronze", "gold"));
    project
        .run(&["import", "-g", "lab", "--yes"])
        .success()
        .says("would change 1 imported resource");
    assert_eq!(project.steps(), ["update fleet"]);
    project.apply();
    assert_eq!(writes(&project), ["PUT edge"]);
}

#[test]
fn a_secret_that_azure_returns_stays_out_of_the_stack_and_is_not_erased() {
    let path = "Microsoft.App/jobs/nightly";
    let secrets = json!([{"name": "token", "value": "s3cret-value"}]);
    let configuration = json!({"triggerType": "Manual", "replicaTimeout": 60, "secrets": secrets});
    let job = json!({"location": "westeurope", "properties": {"configuration": configuration}});
    let project = holding(&[(path, job)]);
    import(&project, &[&in_lab(path)]).says("configuration.secrets[0].value").never_says("s3cret");
    assert!(project.files().values().all(|it| !String::from_utf8_lossy(it).contains("s3cret")));
    project.edit("replicaTimeout: 60", "replicaTimeout: 90");
    project.run(&["apply", "--yes"]).failure().says("would erase");
    assert!(project.take_writes().is_empty());
}

#[test]
fn a_name_that_exists_is_valid_whatever_the_specification_says() {
    let path = "Microsoft.ContainerService/fleets/Old_Name";
    let project = holding(&[(path, edge())]);
    import(&project, &[&in_lab(path).to_lowercase()]);
    project.edit("Old_Name", "New_Name");
    project.run(&["plan"]).failure().says("must match the pattern");
}

#[test]
fn drift_after_an_import_is_planned_back() {
    let project = holding(&[(EDGE, edge())]);
    import(&project, &[&in_lab(EDGE)]);
    tamper(&project, &in_lab(EDGE), |body| body["tags"]["cost"] = json!("6"));
    let plan = refreshed_plan(&project);
    assert_eq!(plan["drift"][0]["changes"][0]["new"], "6");
    assert_eq!(plan["steps"][0]["changes"][0]["new"], "${5}");
}

#[test]
fn a_dry_run_or_a_run_with_no_consent_changes_nothing() {
    let project = holding(&[(EDGE, edge())]);
    let run = project.run(&["import", &in_lab(EDGE), "--dry-run"]).success();
    insta::assert_snapshot!(run.to_string().replace(&group_id("lab"), "GROUP"), @r#"
    1 resource to import:
    < edge  azure-native:containerservice:Fleet
        GROUP/providers/Microsoft.ContainerService/fleets/edge

    resources:
      edge:
        type: azure-native:containerservice:Fleet
        properties:
          fleetName: edge
          resourceGroupName: lab
          location: westeurope
          hubProfile:
            dnsPrefix: a
          tags:
            cost: $${5}

    Plan for project/dev: No changes, 1 resource unchanged
    --- stderr
    note: this was a dry run: nothing was changed
    "#);
    assert!(project.files().is_empty());
    project.run(&["import", &in_lab(EDGE)]).failure().says("--yes");
    assert!(!project.path(STACK_FILE).exists() && !project.path(".cairn/dev.state.json").exists());
}

#[test]
fn with_out_the_stack_stays_and_the_import_cannot_be_deleted_as_undeclared() {
    let project = applied(FLEET);
    project.cloud.put(&fleet_id("other"), edge()).unwrap();
    project.run(&["import", &fleet_id("other"), "--out", "new.yaml", "--yes"]).success();
    assert_eq!(project.read(STACK_FILE), FLEET);
    project.run(&["apply", "--yes"]).failure().says("does not declare it yet");
    project.set_stack(&(FLEET.to_owned() + &project.read("new.yaml").replace("resources:\n", "")));
    project.apply();
    assert!(project.take_writes().is_empty());
}

#[test]
fn a_mistaken_import_says_why_and_changes_nothing() {
    let project = applied(FLEET);
    let elsewhere = fleet_id("far")
        .replace(crate::support::SUBSCRIPTION, "11111111-1111-1111-1111-111111111111");
    let other = fleet_id("other");
    for id in [&other, &elsewhere] {
        project.cloud.put(id, edge()).unwrap();
    }
    let before = project.files();
    for (arguments, message) in [
        (vec![FLEET_TYPE, "new", &fleet_id("none")], "does not exist"),
        (vec![FLEET_TYPE, "fleet", &other], "`fleet` is in state already"),
        (
            vec!["azure-native:keyvault:Vault", "new", &other],
            "it is an ID of azure-native:containerservice:Fleet",
        ),
        (vec!["azure-native:containerservice:Flet", "new", &other], "did you mean"),
        (vec![&elsewhere], "it is in subscription 1111"),
        (vec!["/subscriptions/{subscription}/resourceGroups/lab"], "placeholder `{subscription}`"),
        (vec![FLEET_TYPE, "new", &fleet_id("{fleetName}")], "placeholder `{fleetName}`"),
        (vec!["-g", "/subscriptions/{subscription}/resourceGroups/lab"], "placeholder"),
        (vec!["edge"], "is not the ID of a resource"),
        (vec!["new", &other], "a type, a name and an ID"),
        (vec!["-g", "none"], "does not exist"),
    ] {
        project.run(&[&["import", "--yes"], &arguments[..]].concat()).failure().says(message);
    }
    assert_eq!(project.files(), before);
}

#[test]
fn a_declaration_gives_the_record_its_provider() {
    let other = "11111111-1111-1111-1111-111111111111";
    let project = Project::new(&format!(
        "resources:
  far: {{type: 'pulumi:providers:azure-native', properties: {{subscriptionId: {other}}}}}
  group:
    type: azure-native:resources:ResourceGroup
    name: logical
    options: {{provider: '${{far}}', protect: true}}
"
    ));
    let id = format!("/subscriptions/{other}/resourceGroups/theirs");
    project.cloud.put(&id, json!({"location": "westeurope"})).unwrap();
    import(&project, &["azure-native:resources:ResourceGroup", "group", &id]);
    project.run(&["destroy", "--yes"]).failure().says("protected");
}
