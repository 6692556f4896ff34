//! Faults of the machine and of the other side: links, clocks, silence, and growth.

use serde_json::json;

use crate::support::stacks::{FLEET, applied, fleet_id};
use crate::support::{Project, Rule};

#[cfg(unix)]
#[test]
fn state_is_saved_at_the_end_of_a_chain_of_links() {
    let project = Project::new(FLEET);
    std::os::unix::fs::symlink("second", project.path("first")).unwrap();
    std::os::unix::fs::symlink("state.json", project.path("second")).unwrap();
    project.run(&["apply", "--yes", "--state", "first"]).success();
    assert!(project.path("second").is_symlink() && project.read("state.json").contains("edge"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_state_that_does_not_fit_in_memory_is_named() {
    let project = Project::new(FLEET);
    fs_err::File::create(project.path("huge.json")).unwrap().set_len(64 << 30).unwrap();
    let script = format!(
        "ulimit -d 1000000; exec {} state list --state huge.json",
        env!("CARGO_BIN_EXE_cairn")
    );
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", &script]).current_dir(project.path("")).env_clear();
    crate::support::Running::start(&mut shell).wait().failure().says("huge.json");
}

#[test]
fn a_killed_create_is_ours_though_azures_clock_is_a_day_behind() {
    let project = applied(&FLEET[..FLEET.find("  fleet:").unwrap()]);
    project.set_stack(FLEET);
    let then = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24);
    let date = then.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
    let absent = Rule::on("GET", "/fleets/edge").fail(404, "ResourceNotFound", "None.");
    project.cloud.script(absent.header("date", &date));
    let write = project.cloud.script(Rule::on("PUT", "/fleets/edge").landing().hold());
    let running = project.start(&["apply", "--yes"]);
    assert!(write.wait_for(1));
    running.kill();
    write.release();
    let mut body = project.cloud.get(&fleet_id("edge")).unwrap().unwrap();
    body["systemData"] = json!({"createdAt": then.to_string()});
    body["properties"]["provisioningState"] = json!("Succeeded");
    project.cloud.script(Rule::on("GET", "/fleets/edge").times(2).answer(200, body));
    project.run(&["apply", "--yes"]).success().says("has landed");
}

#[test]
fn a_read_that_gets_no_answer_says_what_it_waits_for() {
    let project = applied(FLEET);
    project.cloud.script(Rule::on("GET", "/fleets/edge").hold());
    project.start(&["plan", "--refresh"]).wait_until_it_says("still waiting for a reply to GET");
}

/// `count` resources that each use a variable which names `count` others.
fn sharing(count: usize) -> String {
    let fleet = |key: String, tags: &str| {
        format!(
            "  {key}: {{type: 'azure-native:containerservice:Fleet', properties: {{fleetName: {key}, resourceGroupName: lab, tags: {{{tags}}}}}}}\n"
        )
    };
    let named = (0..count).map(|at| fleet(format!("named{at}"), ""));
    let users = (0..count).map(|at| fleet(format!("user{at}"), "peers: 'n${peers}'"));
    let ids: Vec<_> = (0..count).map(|at| format!("'${{named{at}.id}}'")).collect();
    let resources: String = named.chain(users).collect();
    format!("{FLEET}{resources}variables:\n  peers: {{'fn::length': [{}]}}\n", ids.join(", "))
}

#[test]
fn what_many_resources_need_through_one_variable_is_stored_once_and_still_orders_deletes() {
    let project = applied(&sharing(40));
    let mentions =
        |key: &str| project.read(".cairn/dev.state.json").matches(&format!("\"{key}\"")).count();
    assert!(mentions("named7") < 10);
    project.run(&["state", "mv", "named7", "seventh", "--yes"]).success();
    project.run(&["state", "show", "user3"]).success().says("seventh");

    project.set_stack(FLEET);
    project.apply();
    let deletes = project.take_writes();
    let of = |name: &'static str| deletes.iter().filter(move |it| it.path.contains(name));
    let last_user = of("/user").map(|it| it.finished).max().unwrap();
    assert!(of("/named").count() == 40 && of("/named").all(|it| it.started > last_user));
    assert!(!project.read(".cairn/dev.state.json").contains("dependencyLists"));
}

#[test]
fn a_refresh_reads_a_vault_once_for_all_its_access_policies() {
    let tenant = cairn_sandbox::TENANT;
    let policy = |at| {
        format!(
            "  p{at}:\n    type: azure-native:keyvault:AccessPolicy\n    properties: {{resourceGroupName: lab, vaultName: safe, policy: {{tenantId: {tenant}, objectId: 11111111-2222-3333-4444-55555555555{at}, permissions: {{secrets: [get]}}}}}}\n"
        )
    };
    let vault = format!(
        "  vault:\n    type: azure-native:keyvault:Vault\n    properties: {{resourceGroupName: lab, vaultName: safe, properties: {{tenantId: {tenant}, sku: {{family: A, name: standard}}}}}}\n"
    );
    let project = applied(&format!("{FLEET}{vault}{}", (0..8).map(policy).collect::<String>()));
    assert!(project.steps_with(&["--refresh"]).is_empty());
    assert_eq!(
        project.cloud.take_requests().iter().filter(|it| it.path.ends_with("/safe")).count(),
        2
    );
}

#[test]
fn an_old_terraform_state_is_refused_for_its_version() {
    let project = Project::new(FLEET);
    project.write("old.tfstate", r#"{"version": 3, "modules": []}"#);
    project
        .run(&["import", "--from-terraform", "old.tfstate", "--yes"])
        .failure()
        .says("format version 3");
}

#[test]
fn a_file_whose_name_is_nearly_right_is_not_passed_over() {
    for name in ["Main.yml", "pulumi.dev.yaml", "Pulumi-dev.yaml"] {
        let project = Project::new("name: lab\nruntime: yaml\n");
        project.write(name, "{}");
        project.run(&["plan"]).failure().says(&format!("{name} would be ignored"));
    }
}

#[test]
fn a_passphrase_may_be_in_a_file_and_an_output_may_be_an_evident_secret() {
    let mut project =
        Project::new("outputs: {adminPassword: hush, shown: {fn::unsecret: 'Password=open'}}\n");
    project.write("phrase", "words\n");
    project.set_variable("PULUMI_CONFIG_PASSPHRASE_FILE", "phrase");
    project.apply().never_says("hush").says("Password=open");
    project.unset_variable("PULUMI_CONFIG_PASSPHRASE_FILE");
    project.run(&["plan", "--detailed-exitcode"]).exits(2);
    project.set_variable("CAIRN_PASSPHRASE", "words");
    assert_eq!(project.outputs()["adminPassword"], "hush");
}
