//! `refresh --write`.

use serde_json::{Value, json};

use super::{STACK_FILE, assert_quiet, in_lab, tamper};
use crate::support::Project;
use crate::support::stacks::applied;

const STACK: &str = "# The lab.
name: lab
config:
  tier: {type: string, default: bronze}
  owner: {type: string, default: red}
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: westus2, tags: {owner: '${owner}'}}
  net:
    type: azure-native:network:VirtualNetwork
    properties:
      resourceGroupName: ${group.name}
      virtualNetworkName: hub
      addressSpace: {addressPrefixes: [10.0.0.0/16, 10.1.0.0/16]}
      flowTimeoutInMinutes: 10  # long enough
      dhcpOptions:
        dnsServers:
          - 10.0.0.4  # first
          - 10.0.0.5
      subnets:
        - name: app
          addressPrefix: 10.0.1.0/24
        # The databases.
        - name: data
          addressPrefix: 10.0.2.0/24
      tags:
        plain: one
        tier: ${tier}
        owner: ${owner}
        made: for ${pulumi.stack}
";
const WRITE: [&str; 3] = ["refresh", "--write", "--yes"];

fn drift(project: &Project, change: impl FnOnce(&mut Value)) {
    tamper(project, &in_lab("Microsoft.Network/virtualNetworks/hub"), change);
}

#[test]
fn a_literal_changes_where_it_stands_and_config_in_the_instances_file() {
    let project = applied(STACK);
    drift(&project, |body| {
        body["properties"]["flowTimeoutInMinutes"] = json!(20);
        body["tags"]["tier"] = json!("gold");
        body["tags"]["plain"] = json!("${not a reference}");
    });
    project.take_writes();
    project.run(&["refresh", "--write"]).failure().says("flowTimeoutInMinutes: 10 → 20");
    assert_eq!(project.read(STACK_FILE), STACK);
    project.run(&WRITE).success();
    assert_eq!(
        project.read(STACK_FILE),
        STACK
            .replace("Minutes: 10", "Minutes: 20")
            .replace("plain: one", "plain: $${not a reference}")
    );
    assert!(project.read("Pulumi.dev.yaml").contains("lab:tier: gold"));
    assert_quiet(&project);
    assert!(project.take_writes().is_empty());
}

#[test]
fn what_is_shared_computed_or_being_edited_is_left_and_stays_guarded() {
    let project = applied(STACK);
    project.edit("plain: one", "plain: two");
    let before = project.read(STACK_FILE);
    drift(&project, |body| {
        ["owner", "made", "plain"].iter().for_each(|tag| body["tags"][tag] = json!("other"))
    });
    let run = project
        .run(&WRITE)
        .failure()
        .says("net.tags.owner: its value is shared")
        .says("net.tags.made: its value is computed");
    run.says("net.tags.plain: the stack has a change there");
    assert_eq!(project.read(STACK_FILE), before);
    assert!(!project.path("Pulumi.dev.yaml").exists());
    project.run(&["apply", "--yes"]).failure();
}

#[test]
fn random_drift_is_written_and_no_other_line_changes() {
    type Drift = (fn(&mut Value), &'static [&'static str]);
    fn list<'a>(body: &'a mut Value, path: &str) -> &'a mut Vec<Value> {
        body["properties"].pointer_mut(path).unwrap().as_array_mut().unwrap()
    }
    // Each with the lines that it may touch.
    let drifts: [Drift; 9] = [
        (|body| body["tags"]["new key"] = json!("true"), &[]),
        (|body| _ = body["tags"].as_object_mut().unwrap().remove("plain"), &["plain:"]),
        (|body| body["properties"]["flowTimeoutInMinutes"] = json!(5), &["flowTimeout"]),
        (|body| body["properties"]["enableVmProtection"] = json!(true), &[]),
        (
            |body| list(body, "/addressSpace/addressPrefixes").push(json!("10.9.0.0/16")),
            &["addressSpace"],
        ),
        (|body| list(body, "/dhcpOptions/dnsServers").retain(|it| it != "10.0.0.5"), &["10.0.0.5"]),
        (|body| list(body, "/dhcpOptions/dnsServers").insert(0, json!("1.1.1.1")), &[]),
        (
            |body| {
                list(body, "/subnets")
                    .push(json!({"name": "web", "properties": {"addressPrefix": "10.0.3.0/24"}}))
            },
            &[],
        ),
        (
            |body| list(body, "/subnets").retain(|it| it["name"] != "app"),
            &["name: app", "10.0.1.0/24"],
        ),
    ];
    for seed in 0..12 {
        let (project, mut random) = (applied(STACK), fastrand::Rng::with_seed(seed));
        let chosen: Vec<_> = drifts.iter().filter(|_| random.bool()).collect();
        drift(&project, |body| chosen.iter().for_each(|(change, _)| change(body)));
        project.run(&WRITE).success();
        assert_quiet(&project);
        let written = project.read(STACK_FILE);
        let mut kept = written.lines();
        for line in STACK
            .lines()
            .filter(|line| !chosen.iter().flat_map(|it| it.1).any(|it| line.contains(it)))
        {
            assert!(kept.any(|it| it == line), "seed {seed} lost `{line}`:\n{written}");
        }
    }
}

#[test]
fn an_emptied_tag_is_kept_an_anchor_is_left_and_no_line_is_quoted() {
    let tags = "{empty: x, twice: &both x, DB_PASSWORD: {fn::secret: hunter2}}";
    let group = format!(
        "{{type: 'azure-native:resources:ResourceGroup', properties: {{resourceGroupName: lab, location: westus2, tags: {tags}}}}}"
    );
    let project = applied(&format!("resources:\n  group: {group}\noutputs:\n  same: *both\n"));
    let id = crate::support::group_id("lab");
    tamper(&project, &id, |body| body["tags"]["empty"] = json!(""));
    project.run(&WRITE).success().never_says("hunter2");
    assert!(project.read(STACK_FILE).contains("{empty: \"\", twice"));
    assert_quiet(&project);
    tamper(&project, &id, |body| body["tags"]["twice"] = json!("y"));
    project.run(&WRITE).failure().says("group.tags.twice: its value is shared");
}
