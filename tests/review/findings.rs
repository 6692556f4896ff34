//! What a change newly exposes.

use serde_json::{Value, json};

use super::findings_in;
use crate::support::Project;
use crate::support::git::committed;

const AS_JSON: [&str; 5] = ["plan", "--base", "HEAD", "--format", "json"];

fn stack(token: &str, properties: &Value) -> String {
    let resources = if properties.is_null() {
        json!({})
    } else {
        json!({"it": {"type": token, "properties": properties}})
    };
    json!({"name": "lab", "resources": resources}).to_string()
}

fn with(base: &Value, more: Value) -> Value {
    let mut all = base.clone();
    all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    all
}

#[track_caller]
fn found(token: &str, before: &Value, after: &Value) -> Vec<String> {
    let project = committed(&stack(token, before));
    project.set_stack(&stack(token, after));
    findings_in(&project.run(&AS_JSON).success())
}

fn inbound(priority: u32, access: &str, source: &str, ports: &str) -> Value {
    json!({
        "name": format!("r{priority}"), "priority": priority, "access": access, "direction": "Inbound", "protocol": "Tcp",
        "sourceAddressPrefix": source, "sourcePortRange": "*", "destinationAddressPrefix": "*", "destinationPortRange": ports,
    })
}

fn group_with(rules: &[Value]) -> Value {
    json!({"resourceGroupName": "lab", "location": "westus2", "networkSecurityGroupName": "edge", "securityRules": rules})
}

const NSG: &str = "azure-native:network:NetworkSecurityGroup";

#[test]
fn a_port_counts_when_it_newly_reaches_the_world() {
    let (ssh, web) =
        (|| inbound(300, "Allow", "*", "22"), || inbound(310, "Allow", "Internet", "443"));
    let changes: [(&[Value], &[Value], &[&str]); 8] = [
        (&[], &[web()], &[]),
        (&[], &[ssh()], &["high nsg-admin-port it"]),
        (&[ssh(), web()], &[web(), ssh()], &[]),
        (&[ssh()], &[inbound(300, "Allow", "0.0.0.0/1", "22")], &[]),
        (&[ssh()], &[inbound(300, "Allow", "*", "21-22")], &["medium nsg-other-port it"]),
        (&[], &[inbound(100, "Deny", "*", "1-100"), ssh()], &[]),
        (&[], &[inbound(400, "Deny", "*", "22"), ssh()], &["high nsg-admin-port it"]),
        (&[], &[inbound(300, "Allow", "10.0.0.0/8", "*")], &[]),
    ];
    for (before, after, expected) in changes {
        assert_eq!(found(NSG, &group_with(before), &group_with(after)), expected, "{after:?}");
    }
}

#[test]
fn classic_and_native_types_share_rules_and_a_default_is_no_finding() {
    let token = "azure:storage:Account";
    let account = json!({"name": "labstore", "resourceGroupName": "lab", "location": "westus2", "accountTier": "Standard", "accountReplicationType": "LRS"});
    assert_eq!(found(token, &Value::Null, &account), [""; 0]);
    let closed = with(&account, json!({"publicNetworkAccessEnabled": false}));
    assert_eq!(
        found(token, &closed, &account),
        ["high public-network it", "high firewall-open it"]
    );
    assert_eq!(
        found(token, &Value::Null, &with(&account, json!({"minTlsVersion": "TLS1_0"}))),
        ["medium tls-old it"]
    );
}

#[test]
fn a_guard_that_goes_is_a_finding() {
    let lock = json!({"resourceGroupName": "lab", "lockName": "keep", "level": "CanNotDelete"});
    let token = "azure-native:authorization:ManagementLockAtResourceGroupLevel";
    assert_eq!(found(token, &lock, &Value::Null), ["high lock-removed it"]);
    assert_eq!(found(token, &lock, &with(&lock, json!({"notes": "ask first"}))), [""; 0]);
}

#[test]
fn only_a_manyfold_growth_stands_out() {
    let token = "azure-native:containerservice:AgentPool";
    let pool = |count: u32, size: &str| json!({"resourceGroupName": "lab", "resourceName": "aks", "agentPoolName": "work", "count": count, "vmSize": size});
    assert_eq!(found(token, &pool(1, "Standard_D2s_v5"), &pool(5, "Standard_D4s_v5")), [""; 0]);
    assert_eq!(
        found(token, &pool(3, "Standard_D2s_v5"), &pool(30, "Standard_D64s_v5")),
        ["medium growth it"; 2]
    );
}

#[test]
fn a_role_is_named_though_its_subscription_is_not_known() {
    let mut project = committed("name: lab\nresources: {}\n");
    project.unset_variable("ARM_SUBSCRIPTION_ID");
    project.set_stack(
        "name: lab
variables:
  me: {fn::azure-native:authorization:getClientConfig: {}}
  here: /subscriptions/${me.subscriptionId}
resources:
  boss:
    type: azure-native:authorization:RoleAssignment
    properties:
      principalId: ${me.objectId}
      scope: ${here}
      roleDefinitionId: ${here}/providers/Microsoft.Authorization/roleDefinitions/8e3af657-a8ff-443c-a75c-2fe8c4bcb635
",
    );
    let comment = project.run(&["plan", "--base", "HEAD", "--format", "markdown"]).success().stdout;
    assert!(
        comment.lines().take(7).any(|it| it.contains("Grants Owner on the subscription")),
        "{comment}"
    );
    project.run(&["plan", "--base", "HEAD", "--deny", "risk"]).failure().says("boss: Grants Owner");
    let sarif = project.run(&["plan", "--base", "HEAD", "--format", "sarif"]).success().json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!([&result["ruleId"], &result["level"]], ["role-privileged", "error"]);
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "Pulumi.yaml"}, "region": {"startLine": 6}})
    );
}

#[test]
fn a_secret_decides_nothing_and_is_never_shown() {
    let mut rule = inbound(300, "Allow", "", "22");
    rule["sourceAddressPrefix"] = json!({"fn::secret": "64.0.0.0/2"});
    let project = Project::new(&stack(NSG, &group_with(&[rule])));
    let run = project.run(&["plan", "--format", "json"]).success().never_says("64.0.0.0");
    assert_eq!(findings_in(&run), ["unknown nsg-admin-port it"]);
}

#[test]
fn what_has_no_request_to_read_is_not_checked() {
    let properties = json!({"resourceGroupName": "lab", "accountName": "labstore", "indexDocument": "index.html"});
    let project =
        Project::new(&stack("azure-native:storage:StorageAccountStaticWebsite", &properties));
    assert_eq!(project.plan()["unchecked"], json!(["it"]));
    project.run(&["plan", "--format", "markdown"]).success().says("Not checked for risks");
}

#[test]
fn one_change_to_many_types_is_shown_once() {
    let resource = |token: &str, name: &str| {
        format!(
            "{{type: 'azure-native:network:{token}', forEach: [a, b], properties: {{resourceGroupName: lab, location: westus2, {name}: 'n${{each.key}}', tags: {{team: red}}}}}}"
        )
    };
    let (tables, groups) = (
        resource("RouteTable", "routeTableName"),
        resource("ApplicationSecurityGroup", "applicationSecurityGroupName"),
    );
    let project =
        committed(&format!("name: lab\nresources:\n  table: {tables}\n  group: {groups}\n"));
    project.edit("red", "blue");
    let comment = project
        .run(&["plan", "--base", "HEAD", "--format", "markdown"])
        .success()
        .says("4 resources alike** · 2 types");
    assert_eq!(comment.stdout.matches("blue").count(), 1);
}

#[test]
fn a_stack_with_errors_has_a_comment_that_says_so() {
    let project = committed(
        "name: lab
config:
  guarded: {type: boolean, default: false}
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: westus2}
    options: {protect: '${guarded}'}
",
    );
    project.write("Pulumi.dev.yaml", "config: {guarded: true}\n");
    crate::support::git::commit(&project);
    let comment = ["plan", "--base", "HEAD", "--format", "markdown"];
    project.write("Pulumi.dev.yaml", "config: {guarded: false}\n");
    project.run(&comment).success().says("> This plan lifts `protect` from `group`.");
    project.write("Pulumi.dev.yaml", "config: {guardd: true}\n");
    let text = project.run(&comment).failure().stdout;
    assert!(
        text.starts_with("### Plan for `lab/dev`") && text.contains("can lift `protect`"),
        "{text}"
    );
}

#[test]
fn what_widens_is_new_and_what_narrows_is_not() {
    let ssh = inbound(300, "Allow", "*", "22");
    for narrow in [json!({"protocol": "Udp"}), json!({"destinationAddressPrefix": "10.0.0.4"})] {
        let narrow = group_with(&[with(&ssh, narrow)]);
        assert_eq!(
            found(NSG, &narrow, &group_with(std::slice::from_ref(&ssh))),
            ["high nsg-admin-port it"]
        );
    }
    let rule = |last: &str| json!({"resourceGroupName": "lab", "serverName": "s", "firewallRuleName": "r", "startIpAddress": "20.0.0.0", "endIpAddress": last});
    let (token, wide, wider) =
        ("azure-native:sql:FirewallRule", rule("20.9.0.0"), rule("30.0.0.0"));
    assert_eq!(found(token, &wider, &wide), [""; 0]);
    assert_eq!(found(token, &wide, &wider), ["high db-firewall-wide it"]);
}
