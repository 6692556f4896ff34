//! Two projects, of which one refers to the other.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Project, Rule};

pub const NETWORK: &str = "
name: network
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: 'net-${pulumi.stack}', location: northeurope}
  hub:
    type: azure-native:network:VirtualNetwork
    properties: {resourceGroupName: '${group.name}', virtualNetworkName: hub, addressSpace: {addressPrefixes: [10.0.0.0/16]}}
  subnet:
    type: azure-native:network:Subnet
    properties: {resourceGroupName: '${group.name}', virtualNetworkName: '${hub.name}', subnetName: blue, addressPrefix: 10.0.1.0/24}
  identity:
    type: azure-native:managedidentity:UserAssignedIdentity
    properties: {resourceGroupName: '${group.name}', resourceName: robot}
  password:
    type: random:RandomPassword
    properties: {length: 20}
outputs:
  group: ${group.name}
  subnet: ${subnet.id}
  principal: ${identity.principalId}
";

pub const APP: &str = "
name: app
config:
  cairn:stacks: {value: {network: ../network}}
resources:
  net:
    type: pulumi:pulumi:StackReference
    properties: {name: 'acme/network/${pulumi.stack}'}
  nic:
    type: azure-native:network:NetworkInterface
    properties:
      resourceGroupName: ${net.outputs.group}
      networkInterfaceName: web
      location: northeurope
      ipConfigurations: [{name: main, subnet: {id: '${net.outputs.subnet}'}}]
      tags: {principal: '${net.outputs.principal}'}
";

pub const APPLY_ALL: &[&str] = &["apply", "--all", "--yes", "--lock-timeout", "1m"];
pub const MOVE: &[&str] = &[
    "-C",
    "network",
    "state",
    "move",
    "identity",
    "password",
    "--to",
    "../app",
    "--yes",
    "--lock-timeout",
    "1m",
];

impl Project {
    /// Writes the two projects into their folders.
    pub fn with_estate(mut self) -> Self {
        self.write("network/Pulumi.yaml", NETWORK);
        self.write("app/Pulumi.yaml", APP);
        self.set_variable("CAIRN_PASSPHRASE", "estate");
        self
    }

    /// Replaces each `from` in a file, which must hold one.
    #[track_caller]
    pub fn edit_file(&self, file: &str, from: &str, to: &str) {
        let text = self.read(file);
        assert!(text.contains(from), "no `{from}` in\n{text}");
        self.write(file, text.replace(from, to));
    }

    /// Takes a resource's block out of a stack file.
    pub fn cut_block(&self, file: &str, key: &str) -> String {
        let text = self.read(file);
        let mut lines =
            text.split_inclusive('\n').skip_while(|line| *line != format!("  {key}:\n"));
        let first = lines.next().unwrap().to_owned();
        let block = lines
            .take_while(|line| line.starts_with("    "))
            .fold(first, |block, line| block + line);
        self.edit_file(file, &block, "");
        block
    }

    /// Each step of `plan --all` as `folder op key`, in the order of the stacks.
    #[track_caller]
    pub fn all_steps(&self, options: &[&str]) -> Vec<String> {
        let plan =
            self.run(&[&["plan", "--all", "--format", "json"], options].concat()).success().json();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let steps = |stack: &Value| {
            let step = |step: &Value| {
                format!(
                    "{} {} {}",
                    text(&stack["directory"]),
                    text(&step["op"]),
                    text(&step["key"])
                )
            };
            stack["steps"].as_array().unwrap().iter().map(step).collect::<BTreeSet<_>>()
        };
        plan["stacks"].as_array().unwrap().iter().flat_map(steps).collect()
    }

    /// The values of one field in a project's state.
    pub fn held_by(&self, folder: &str, field: &str) -> Vec<String> {
        let list = self.run(&["-C", folder, "state", "list", "--json"]).success().json();
        list.as_array().unwrap().iter().map(|it| it[field].as_str().unwrap().to_owned()).collect()
    }

    /// Asserts that nothing is left to do, and that the two states hold just what the cloud does.
    #[track_caller]
    pub fn assert_estate_is_whole(&self) {
        self.run(&["plan", "--all", "--refresh", "--detailed-exitcode"]).success();
        let comparable = |ids: Vec<String>| {
            let ids = ids
                .into_iter()
                .map(|id| id.to_lowercase())
                .filter(|id| id.starts_with("/subscriptions/"));
            let mut ids: Vec<_> = ids.collect();
            ids.sort();
            ids
        };
        let held = [self.held_by("network", "id"), self.held_by("app", "id")].concat();
        assert_eq!(comparable(held), comparable(self.cloud.ids().unwrap()));
    }

    /// Asserts what must hold wherever [`MOVE`] was killed, and that running it again finishes it.
    /// `password` is the record's outputs from before.
    #[track_caller]
    pub fn assert_move_can_be_finished(&self, password: &Value) {
        let held = [self.held_by("network", "key"), self.held_by("app", "key")].concat();
        assert!(
            ["identity", "password"].iter().all(|key| held.iter().any(|it| it == key)),
            "{held:?}"
        );
        self.run(MOVE).success();
        assert_eq!(self.held_by("network", "key"), ["group", "hub", "subnet"]);
        assert_eq!(self.held_by("app", "key"), ["identity", "nic", "password"]);
        assert_eq!(self.password_in("app"), *password);
    }

    pub fn password_in(&self, folder: &str) -> Value {
        self.run(&["-C", folder, "state", "show", "password", "--json", "--show-secrets"])
            .success()
            .json()["outputs"]
            .clone()
    }

    /// Kills `apply --all` at one of the eight writes that make the estate and then replace its
    /// subnet, before or after the write lands. The next run must finish the job.
    pub fn survive_a_kill_of_apply_all(&self, write: usize, is_landing: bool) {
        let (method, skip) = if write == 7 { ("DELETE", 0) } else { ("PUT", write % 5) };
        if write >= 5 {
            self.run(APPLY_ALL).success();
            self.edit_file(
                "network/Pulumi.yaml",
                "blue, addressPrefix: 10.0.1.",
                "green, addressPrefix: 10.0.2.",
            );
        }
        let rule = Rule::on(method, "").skip(skip).hold();
        let held = self.cloud.script(if is_landing { rule.landing() } else { rule.hang_up() });
        let running = self.start(APPLY_ALL);
        assert!(held.wait_for(1), "{}", running.kill());
        running.kill();
        held.release();
        self.run(APPLY_ALL).success();
        self.assert_estate_is_whole();
    }
}
