//! A secret appears nowhere in the clear unless it is asked for.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::stacks::{FLEET, applied, fleet_id, writes};
use crate::support::{Project, Rule, Run, Running};

const APPLY: &[&str] = &["apply", "--yes", "--verbose"];

/// Every planted secret starts with this, so one search finds any of them, or a part.
const PLANTED: &str = "pL4nt3d";

const STACK: &str = "
name: lab
config:
  token: {type: string, secret: true}
variables:
  literal: {fn::secret: pL4nt3d-literal}
  quoted: {fn::secret: \"pL4nt3d \\\"quoted\\\"\\npL4nt3d second line\"}
  encoded: {fn::toBase64: '${literal}'}
  joined: {fn::join: [';', [user, '${token}']]}
  json: {fn::toJSON: {password: '${literal}'}}
resources:
  provider:
    type: pulumi:providers:azure-native
    properties: {clientSecret: '${literal}'}
  password:
    type: random:RandomPassword
    properties: {length: 24, special: false}
  group:
    type: azure:core:ResourceGroup
    properties: {name: lab, location: North Europe}
  identity:
    type: azure-native:managedidentity:UserAssignedIdentity
    properties:
      resourceName: web
      resourceGroupName: ${group.name}
      tags: {encoded: '${encoded}', joined: '${joined}', random: 'is ${password.result}'}
    options: {provider: '${provider}', replacementTrigger: '${literal}'}
  storage:
    type: azure:storage:Account
    properties:
      name: labstorage
      resourceGroupName: ${group.name}
      location: ${group.location}
      accountTier: Standard
      accountReplicationType: LRS
  account:
    type: azure:batch:Account
    properties: {name: labbatch, resourceGroupName: '${group.name}', location: '${group.location}'}
  pool:
    type: azure:batch:Pool
    properties:
      name: render
      resourceGroupName: ${group.name}
      accountName: ${account.name}
      vmSize: Standard_D2s_v3
      nodeAgentSkuId: batch.node.ubuntu 22.04
      fixedScale: {targetDedicatedNodes: 1}
      storageImageReference: {publisher: canonical, offer: server, sku: '22', version: latest}
      containerConfiguration:
        type: DockerCompatible
        containerRegistries:
          - {registryServer: registry.example, userName: ci, password: pL4nt3d-by-schema}
      startTask:
        commandLine: run ${quoted}
        commonEnvironmentProperties: {MODE: fast, TOKEN: '${token}', JSON: '${json}'}
        userIdentity: {autoUser: {elevationLevel: NonAdmin, scope: Task}}
outputs:
  echoed: ${identity.tags}
  environment: ${pool.startTask.commonEnvironmentProperties}
  key: ${storage.primaryAccessKey}
  nested: [{deep: '${token}'}]
  password: ${password.result}
";

/// Collects all that runs print and write.
struct Witness {
    project: Project,
    token: &'static str,
    seen: Vec<(String, String)>,
}

impl Witness {
    fn new() -> Self {
        Self { project: Project::new(STACK), token: "pL4nt3d-token", seen: Vec::new() }
    }

    fn start(&self, arguments: &[&str]) -> Running {
        self.project.start(&[arguments, &["-c", &format!("token={}", self.token)]].concat())
    }

    fn run(&mut self, arguments: &[&str]) -> Run {
        let run = self.start(arguments).wait();
        self.note(&arguments.join(" "), &run);
        run
    }

    fn note(&mut self, command: &str, run: &Run) {
        self.seen.push((command.to_owned(), run.to_string()));
        let files = self.project.files().into_iter().filter(|(name, _)| name != "Pulumi.yaml");
        self.seen.extend(files.map(|(name, bytes)| {
            (format!("{} after {command}", name.display()), String::from_utf8_lossy(&bytes).into())
        }));
    }

    fn plan_every_way(&mut self) {
        self.run(&["plan", "--out", "saved.plan"]).success();
        self.run(&["plan", "--format", "json"]).success();
        self.run(&["plan", "--format", "markdown", "--refresh", "--verbose"]).success();
    }

    #[track_caller]
    fn assert_never_saw(&self, secrets: &[&str]) {
        let encoded = BASE64_STANDARD.encode(&PLANTED[..6]);
        for (place, text) in &self.seen {
            for secret in secrets.iter().chain([&PLANTED, &encoded.as_str()]) {
                assert!(!text.contains(secret), "{secret} is in {place}:\n{text}");
            }
        }
    }
}

#[test]
fn a_plain_change_beside_a_secret_is_shown_and_an_error_that_quotes_both_is_masked() {
    let mut witness = Witness::new();
    witness.run(APPLY).success();
    let sent = witness.project.take_writes().into_iter().find(|it| it.path.ends_with("/render"));
    let sent = sent.unwrap().body.to_string();
    assert!(sent.contains("pL4nt3d-token"));

    witness.project.edit("MODE: fast", "MODE: slow");
    let quoting = format!("The request is invalid: {sent}");
    witness.project.cloud.script(Rule::on("PATCH", "/render").fail(400, "BadRequest", &quoting));
    witness.project.cloud.script(Rule::on("PUT", "/render").fail(400, "BadRequest", &quoting));
    witness.run(&["plan", "--out", "saved.plan"]).success().says("MODE").says("fast").says("slow");
    witness.run(APPLY).failure().says("The request is invalid");
    witness.assert_never_saw(&[]);
}

#[test]
fn no_command_prints_or_writes_a_secret() {
    let mut witness = Witness::new();
    witness.plan_every_way();
    let held = witness.project.cloud.script(Rule::on("PUT", "/render").landing().hold());
    let running = witness.start(APPLY);
    assert!(held.wait_for(1), "{}", running.kill());
    witness.note("a killed apply", &running.kill());
    assert!(
        witness.seen.iter().any(|(at, text)| at.contains("journal") && text.contains("$sealed"))
    );
    held.release();
    witness.plan_every_way();
    witness.run(APPLY).success();

    let outputs = witness.project.outputs();
    assert_eq!(outputs["nested"][0]["deep"], "pL4nt3d-token");
    witness.token = "pL4nt3d-next";
    witness.project.edit("pL4nt3d-literal", "pL4nt3d-changed");
    witness.project.edit("pL4nt3d-by-schema", "pL4nt3d-replaced");
    witness.plan_every_way();
    let saved = witness.project.run(&["apply", "saved.plan", "--yes", "--verbose"]).success();
    witness.note("the saved plan", &saved);

    let identity =
        crate::support::resource_id("lab", "Microsoft.ManagedIdentity/userAssignedIdentities/web");
    let mut drifted = witness.project.cloud.written(&identity).unwrap().unwrap();
    drifted["tags"]["joined"] = "pL4nt3d-by-hand".into();
    witness.project.cloud.put(&identity, drifted).unwrap();
    witness.plan_every_way();
    for key in witness.project.listed("key") {
        witness.run(&["state", "show", &key]).success();
        witness.run(&["state", "show", &key, "--json"]).success();
    }
    for command in ["refresh --yes", "output", "output --json", "output key", "graph", "validate"] {
        witness.run(&command.split(' ').collect::<Vec<_>>()).success();
    }
    witness.run(&["destroy", "--yes", "--verbose"]).success();

    witness.project.edit("userName: ci", "userNane: ci");
    witness.project.edit("length: 24", "length: '${literal}'");
    witness.run(&["plan"]).failure().says("userNane");
    let key_file = witness.project.read(".cairn/dev.key");
    witness.seen.retain(|(place, _)| !place.contains("dev.key"));
    let [key, password] = ["key", "password"].map(|name| outputs[name].as_str().unwrap());
    witness.assert_never_saw(&[key, password, key_file.trim(), &cairn_sandbox::access_token()]);
}

#[test]
fn a_removed_secret_that_azure_keeps_stays_secret() {
    let project =
        applied(&FLEET.replace("tier: bronze", "tier: bronze, pin: {fn::secret: s3cr3t}"));
    let mut kept = project.cloud.get(&fleet_id("edge")).unwrap().unwrap();
    kept["tags"]["tier"] = "gold".into();
    project.cloud.script(Rule::on("GET", "/fleets/edge").skip(1).answer(200, kept));
    project.set_stack(&FLEET.replace("bronze", "gold"));
    project.run(APPLY).failure().says("did not change `tags.pin`");
    assert!(!project.read(".cairn/dev.state.json").contains("s3cr3t"));
}

#[test]
fn a_missing_key_names_the_resource_that_needs_it() {
    let mut project = Project::new(&format!(
        "{FLEET}  batch: {{type: 'azure:batch:Account', properties: {{resourceGroupName: lab}}}}\n"
    ));
    project.set_variable("CI", "true");
    project.run(APPLY).failure().says("the outputs of `batch`").says("CAIRN_PASSPHRASE");
    assert_eq!(writes(&project), [""; 0]);
}

#[test]
fn a_secret_in_a_requests_path_is_masked_in_the_log() {
    let project = Project::new(
        "variables:
  found:
    fn::azure-native:containerservice:getFleet: {resourceGroupName: lab, fleetName: {fn::secret: s3cr3t-name}}
outputs: {it: '${found}'}
",
    );
    project.run(&["plan", "--verbose"]).says("/fleets/[secret]").never_says("s3cr3t-name");
}

#[test]
fn no_file_keeps_a_value_that_has_become_secret_or_its_hash() {
    let blob = "  account:
    type: azure-native:storage:StorageAccount
    properties: {accountName: acme, resourceGroupName: lab, kind: StorageV2, sku: {name: Standard_LRS}}
  box:
    type: azure-native:storage:BlobContainer
    properties: {accountName: acme, resourceGroupName: lab, containerName: box}
  page:
    type: azure-native:storage:Blob
    properties: {accountName: acme, resourceGroupName: lab, containerName: box, source: {fn::stringAsset: {fn::secret: hello}}}
";
    let project = applied(&format!("{}{blob}", FLEET.replace("bronze", "once-in-the-clear")));
    project.edit("once-in-the-clear", "{fn::secret: once-in-the-clear}");
    project.apply();
    let md5_of_hello = ["XUFAKrxLKna5cZ2REBfFkg==", "5d41402abc4b2a76b9719d911017c592"];
    for (path, content) in project.files().iter().filter(|it| !it.0.ends_with("Pulumi.yaml")) {
        let text = String::from_utf8_lossy(content);
        let found =
            md5_of_hello.iter().chain(&["once-in-the-clear"]).find(|it| text.contains(**it));
        assert_eq!(found, None, "{}", path.display());
    }
    project.run(&["state", "rollback", "1", "--yes"]).success();
}

#[test]
fn a_member_of_an_untyped_resource_is_secret_by_its_name() {
    let untyped = "  thing:
    type: azure-native:resources:Resource
    properties:
      resourceGroupName: lab
      resourceProviderNamespace: Microsoft.ManagedIdentity
      parentResourcePath: ''
      resourceType: userAssignedIdentities
      apiVersion: '2023-01-31'
      properties: {logins: [{userName: shown, adminPassword: made-up-pass}]}
";
    let project = Project::new(&format!("{FLEET}{untyped}"));
    project.apply().says("shown").never_says("made-up-pass");
    assert!(!project.read(".cairn/dev.state.json").contains("made-up-pass"));
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
}

#[test]
fn a_secret_that_nothing_marks_is_found_by_its_evidence() {
    let stack = "
resources:
  group: {type: 'azure-native:resources:ResourceGroup', properties: {resourceGroupName: lab, location: westeurope}}
  app:
    type: azure-native:web:WebApp
    properties:
      resourceGroupName: lab
      name: shop
      siteConfig:
        appSettings:
          - {name: MODE, value: readable}
          - {name: DB_PASSWORD, value: hush-by-name}
          - {name: DATABASE, value: 'Server=${group.id};Password=hush-by-content'}
  base:
    type: azure-native:resources:Deployment
    properties:
      resourceGroupName: lab
      properties:
        mode: Incremental
        template: {parameters: {login: {type: secureString}}, resources: []}
        parameters: {login: {value: hush-by-type}}
";
    let project = Project::new(stack);
    project.run(&["plan", "--out", "saved"]).success().says("readable").never_says("hush");
    project.apply().never_says("hush");
    let files = project.files().into_iter().filter(|(path, _)| !path.ends_with("Pulumi.yaml"));
    for (path, content) in files {
        assert!(!String::from_utf8_lossy(&content).contains("hush"), "{path:?}");
    }
    assert!(!project.read("saved").contains("snapshot"));
}
