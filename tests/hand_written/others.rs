//! The types and functions outside storage and Key Vault.

use serde_json::json;

use super::{actions, converge, cut_from, in_group, writes};
use crate::support::{Project, Rule, SUBSCRIPTION, group_id, resource_id};

#[test]
fn any_type_is_written_and_read_at_the_declared_version() {
    let project = in_group(
        "
  identity:
    type: azure-native:resources:Resource
    properties:
      resourceGroupName: lab
      resourceProviderNamespace: Microsoft.ManagedIdentity
      parentResourcePath: ''
      resourceType: userAssignedIdentities
      resourceName: robot
      apiVersion: 2018-11-30
      tags: {round: one}
variables:
  found:
    fn::invoke:
      function: azure-native:resources:getResource
      arguments:
        resourceGroupName: lab
        resourceProviderNamespace: Microsoft.ManagedIdentity
        parentResourcePath: ''
        resourceType: userAssignedIdentities
        resourceName: ${identity.name}
        apiVersion: 2018-11-30
outputs:
  round: ${found.tags.round}
",
    );
    converge(&project);
    let id = resource_id("lab", "Microsoft.ManagedIdentity/userAssignedIdentities/robot");
    let written = project.cloud.written(&id).unwrap().unwrap();
    assert_eq!(written, json!({"location": "westeurope", "tags": {"round": "one"}}));

    project.edit("round: one", "round: two");
    converge(&project);
    assert_eq!(project.outputs()["round"], "two");
    project.destroy();
    let requests = project.cloud.requests();
    let own = requests.iter().filter(|request| request.path == id);
    assert!(own.clone().count() > 5);
    assert!(own.clone().all(|request| request.parameter("api-version") == Some("2018-11-30")));
}

#[test]
fn tags_at_a_scope_leave_the_others_alone() {
    let tags = |key: &str, tags: &str| {
        format!(
            "  {key}:\n    type: azure-native:resources:TagAtScope\n    \
             properties: {{scope: '{}', properties: {{tags: {tags}}}}}\n",
            group_id("lab")
        )
    };
    let stack =
        format!("resources:\n{}{}", tags("first", "{a: x, b: y}"), tags("second", "{c: z}"));
    let project = Project::new(&stack);
    let group = json!({"location": "westeurope", "tags": {"theirs": "kept"}});
    project.cloud.put(&group_id("lab"), group).unwrap();
    let held = || project.cloud.get(&group_id("lab")).unwrap().unwrap()["tags"].clone();
    converge(&project);
    assert_eq!(held(), json!({"a": "x", "b": "y", "c": "z", "theirs": "kept"}));

    project.edit("{a: x, b: y}", "{a: new}");
    converge(&project);
    assert_eq!(held(), json!({"a": "new", "c": "z", "theirs": "kept"}));
    project.destroy();
    assert_eq!(held(), json!({"theirs": "kept"}));
}

#[test]
fn tags_at_a_declared_scope_are_not_its_drift_and_survive_its_updates() {
    let project = in_group(
        "
  extra:
    type: azure-native:resources:TagAtScope
    properties: {scope: '${group.id}', properties: {tags: {team: blue}}}
",
    );
    let held = || project.cloud.get(&group_id("lab")).unwrap().unwrap()["tags"].clone();
    converge(&project);
    project.edit("westeurope}", "westeurope, tags: {own: x}}");
    converge(&project);
    assert_eq!(held(), json!({"own": "x", "team": "blue"}));

    project.edit(", tags: {own: x}", "");
    converge(&project);
    assert_eq!(held(), json!({"team": "blue"}));

    cut_from(&project, "extra");
    project.apply();
    project.run(&["plan", "--refresh"]).success().never_says("drift");
}

#[test]
fn a_web_app_shows_drift_in_its_configuration_and_spares_its_plan() {
    let project = in_group(
        "
  app:
    type: azure-native:web:WebApp
    properties:
      name: shop
      resourceGroupName: lab
      siteConfig: {alwaysOn: true, appSettings: [{name: MODE, value: fast}]}
outputs:
  config: ${app.siteConfig}
",
    );
    converge(&project);
    let config = &project.outputs()["config"];
    assert_eq!([&config["alwaysOn"], &config["publishingUsername"]], [&json!(true), &json!(null)]);

    let id = resource_id("lab", "Microsoft.Web/sites/shop/config/web");
    project.cloud.put(&id, json!({"properties": {"alwaysOn": false}})).unwrap();
    assert_eq!(project.steps_with(&["--refresh"]), ["update app"]);
    project.take_writes();
    project.destroy();
    assert_eq!(project.take_writes()[0].parameter("deleteEmptyServerFarm"), Some("false"));
}

/// A project with one resource, whose parent exists.
fn under(parent: &str, token: &str, properties: &str) -> Project {
    let stack = format!(
        "resources:\n  it:\n    type: azure-native:{token}\n    properties: {properties}\n"
    );
    let project = Project::new(&stack);
    project.cloud.put(&resource_id("lab", parent), json!({})).unwrap();
    project
}

#[test]
fn a_server_parameter_goes_back_to_its_default() {
    let project = under(
        "Microsoft.DBforPostgreSQL/flexibleServers/db",
        "dbforpostgresql:Configuration",
        "{resourceGroupName: lab, serverName: db, configurationName: jit, value: 'on'}",
    );
    converge(&project);
    let current =
        json!({"properties": {"value": "on", "defaultValue": "off", "source": "user-override"}});
    project.cloud.script(Rule::on("GET", "/jit").times(2).answer(200, current));
    project.take_writes();
    project.destroy().says("it is reset");
    let [reset] = project.take_writes().try_into().unwrap();
    assert_eq!(reset.body, json!({"properties": {"value": "off", "source": "user-override"}}));
}

#[test]
fn the_default_rule_is_taken_over_and_a_404_alone_does_not_drop_it() {
    let rule = "Microsoft.ServiceBus/namespaces/bus/topics/news/subscriptions/all/rules/$Default";
    let project = under(
        rule,
        "servicebus:DefaultRule",
        "{resourceGroupName: lab, namespaceName: bus, topicName: news, subscriptionName: all, \
         sqlFilter: {sqlExpression: a=1}}",
    );
    converge(&project);
    assert_eq!(writes(&project), ["PUT $Default"]);
    project.cloud.remove(&resource_id("lab", rule)).unwrap();
    project.run(&["plan", "--refresh"]).failure().says("which may yet exist");
}

#[test]
fn a_source_control_is_deleted_by_an_action() {
    let project = under(
        "Microsoft.OperationalInsights/workspaces/logs",
        "securityinsights:SourceControl",
        "{resourceGroupName: lab, workspaceName: logs, displayName: rules, repoType: Github, \
         contentTypes: [Workbook], repository: {url: u, branch: b}, repositoryAccess: {kind: App}}",
    );
    project.apply();
    project.cloud.script(Rule::on("POST", "/delete").answer(200, json!({})));
    project.take_writes();
    project.destroy();
    assert_eq!(actions(&project), [r#"delete {"properties":{"repositoryAccess":{"kind":"App"}}}"#]);
}

#[test]
fn a_role_policy_gets_back_the_rules_that_the_stack_changed() {
    let rule = |id: &str, duration: &str| json!({"id": id, "ruleType": "RoleManagementPolicyExpirationRule", "maximumDuration": duration});
    let properties = json!({"scope": group_id("lab"), "roleManagementPolicyName": "p", "rules": [rule("a", "P1D")]});
    let policy = "Microsoft.Authorization/roleManagementPolicies/p";
    let project = under(policy, "authorization:RoleManagementPolicy", &properties.to_string());
    let original = json!({"properties": {"rules": [rule("a", "P9D"), rule("b", "P9D")]}});
    project.cloud.put(&resource_id("lab", policy), original).unwrap();
    converge(&project);
    project.run(&["refresh", "--yes"]).success();
    project.take_writes();
    project.destroy();
    let [restore] = project.take_writes().try_into().unwrap();
    assert_eq!(restore.body, json!({"properties": {"rules": [rule("a", "P9D")]}}));
}

#[test]
fn a_delegated_role_assignment_is_read_in_its_identitys_tenant() {
    let identity = resource_id("lab", "Microsoft.ManagedIdentity/userAssignedIdentities/robot");
    let project = in_group(&format!(
        "
  grant:
    type: azure-native:authorization:RoleAssignment
    properties:
      scope: ${{group.id}}
      principalId: {principal}
      roleDefinitionId: /providers/Microsoft.Authorization/roleDefinitions/{principal}
      delegatedManagedIdentityResourceId: {identity}
",
        principal = cairn_sandbox::PRINCIPAL
    ));
    converge(&project);
    let mut requests = project.cloud.requests().into_iter();
    let read = requests.rfind(|request| request.path.contains("/roleAssignments/")).unwrap();
    assert_eq!(read.parameter("tenantId"), Some(cairn_sandbox::TENANT));
    cut_from(&project, "grant");
    project.apply();
}

#[test]
fn a_file_share_under_its_friendly_name_is_refused() {
    let properties = "{resourceGroupName: lab, vaultName: v, fabricName: Azure, containerName: c, \
        protectedItemName: 'AzureFileShare;docs', \
        properties: {protectedItemType: AzureFileShareProtectedItem}}";
    let project =
        under("Microsoft.RecoveryServices/vaults/v", "recoveryservices:ProtectedItem", properties);
    project.run(&["validate"]).failure().says("Backup's own name for a file share");
}

#[test]
fn the_identity_can_be_asked_about_and_its_token_stays_secret() {
    let project = Project::new(
        "
variables:
  me: {fn::invoke: {function: azure-native:authorization:getClientConfig}}
  token: {fn::invoke: {function: azure-native:authorization:getClientToken, return: token}}
  all: {fn::invoke: {function: azure-native:authorization:listSubscriptions, return: value}}
outputs:
  me: ${me}
  token: ${token}
  first: ${all[0].subscriptionId}
",
    );
    let token = cairn_sandbox::access_token();
    project.apply().never_says(&token);
    let me = json!({
        "clientId": cairn_sandbox::CLIENT,
        "objectId": cairn_sandbox::PRINCIPAL,
        "subscriptionId": SUBSCRIPTION,
        "tenantId": cairn_sandbox::TENANT,
    });
    assert_eq!(project.outputs(), json!({"me": me, "token": token, "first": SUBSCRIPTION}));
}
