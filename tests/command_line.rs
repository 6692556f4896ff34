//! What holds for every command: options, streams and exit codes.

use serde_json::json;

use crate::support::stacks::{FLEET, applied, fleet};
use crate::support::{Project, Rule, SUBSCRIPTION};

#[test]
fn a_usage_error_exits_with_1_since_2_means_changes() {
    let project = Project::empty();
    for arguments in [&["plan", "--nope"][..], &["nope"], &[], &["apply", "--parallel", "0"]] {
        assert_eq!(project.run(arguments).failure().stdout, "");
    }
}

#[test]
fn a_stack_name_cannot_lead_out_of_the_data_folder() {
    Project::empty().run(&["plan", "-s", "../prod"]).failure().says("letters, digits");
}

#[test]
fn a_malformed_override_is_not_echoed() {
    Project::empty()
        .run(&["plan", "-c", "hunter2"])
        .failure()
        .says("KEY=VALUE")
        .never_says("hunter2");
}

#[test]
fn a_broken_terraform_state_is_explained_and_not_quoted() {
    let project = Project::empty();
    for (text, cause) in [
        (r#"{"version": 4, "resources": [],}"#, "trailing comma"),
        (r#"{"version": 4, "resources": ["#, "EOF"),
        (r#"{"version": 4, "resources": "hunter2"}"#, "not a Terraform state"),
    ] {
        project.write("state.json", text);
        let run = project.run(&["import", "--from-terraform", "state.json"]).failure();
        run.says(cause).never_says("hunter2");
    }
}

#[test]
fn options_work_before_and_after_the_command() {
    let project = Project::empty();
    project.write(
        "my infra/net.yaml",
        FLEET.replace("bronze", "\"${tier}\"") + "config: {tier: {type: string}}\n",
    );
    let options = ["-C", "my infra", "-f", "net.yaml", "-s", "prod", "-c", "tier=a=b"];
    let before = project.run(&[&options[..], &["preview"]].concat()).success();
    let after = project.run(&[&["plan"], &options[..]].concat()).success();
    assert_eq!(before.stdout, after.says("lab/prod").says("\"a=b\"").stdout);
}

#[test]
fn the_options_of_one_command_work_before_it_too() {
    let project = Project::new(&FLEET.replace("  fleet:", "  apply:"));
    let plan = project.run(&["--target", "apply", "--format=json", "--detailed-exitcode", "plan"]);
    assert_eq!(plan.exits(2).json()["summary"]["create"], 2);
    project.run(&["--yes", "--parallel", "2", "up"]).success();
    for arguments in [["--json", "state", "list"], ["state", "--json", "list"]] {
        assert_eq!(project.run(&arguments).success().json()[0]["key"], "apply");
    }
}

#[test]
fn overrides_on_both_sides_of_the_command_all_count() {
    let config = "config: {a: {default: x}, b: {default: x}}\noutputs: {both: \"${a}${b}\"}\n";
    Project::new(config).run(&["-c", "a=1", "plan", "-c", "b=2"]).success().says("\"12\"");
}

#[test]
fn a_plan_needs_no_credentials_and_leaves_no_files() {
    let mut project = Project::new(FLEET);
    project.unset_variable("CAIRN_ACCESS_TOKEN");
    project.unset_variable("ARM_SUBSCRIPTION_ID");
    let run = project.run(&["plan", "--detailed-exitcode"]).exits(2);
    assert_eq!(run.says("/subscriptions/{subscription}/resourceGroups/lab").stderr, "");
    assert!(project.cloud.requests().is_empty());
    assert_eq!(project.files().len(), 1);
}

#[test]
fn the_subscription_is_from_config_else_the_environment_else_state() {
    let mut project = applied(FLEET);
    project.unset_variable("ARM_SUBSCRIPTION_ID");
    project.assert_empty_plan();
    project.set_variable("ARM_SUBSCRIPTION_ID", "11111111-1111-1111-1111-111111111111");
    project.run(&["plan"]).failure().says(SUBSCRIPTION);
    project.write(
        "Pulumi.dev.yaml",
        format!("config:\n  azure-native:subscriptionId: {SUBSCRIPTION}\n"),
    );
    project.assert_empty_plan();
}

#[test]
fn state_is_where_the_option_says_else_the_variable_else_config() {
    let mut project = Project::new("outputs: {a: 1}");
    project.write("Pulumi.dev.yaml", "config:\n  cairn:state: by-config.json\n");
    project.apply();
    project.set_variable("CAIRN_STATE", "by-variable.json");
    project.apply();
    project.run(&["apply", "--yes", "--state", "by-option.json"]).success().says("1 output change");
    project.run(&["apply", "--yes", "--sandbox"]).success().says("1 output change");
    for file in
        ["by-config.json", "by-variable.json", "by-option.json", ".cairn/sandbox/dev.state.json"]
    {
        assert!(project.path(file).exists(), "{file}");
    }
    assert!(!project.path(".cairn/dev.state.json").exists());
}

#[test]
fn a_config_file_that_cannot_be_read_never_means_the_default_state() {
    let project = applied(FLEET);
    project.write("Pulumi.dev.yaml", "config:\n  cairn:state: [elsewhere.json\n");
    project.run(&["destroy", "--yes"]).failure().says("Pulumi.dev.yaml");
    assert!(project.take_writes().is_empty());
}

#[test]
fn a_folder_with_no_stack_is_an_error_and_stays_empty() {
    let project = Project::empty();
    for command in [&["plan"][..], &["apply", "--yes"], &["destroy", "--yes"], &["validate"]] {
        project.run(command).failure().says("no Pulumi.yaml");
    }
    assert!(project.files().is_empty());
}

#[test]
fn the_sandbox_says_once_which_groups_it_assumes() {
    let project = Project::new(&FLEET.replace("${group.name}", "elsewhere"));
    let run = project.run(&["apply", "--sandbox", "--yes"]).success();
    assert_eq!(run.stderr.matches("assumes").count(), 1, "{run}");
    run.says("`elsewhere`");
    assert!(project.cloud.requests().is_empty());
}

#[test]
fn errors_come_together_with_excerpts_that_hide_secrets() {
    let stack = FLEET.replace("{tier: bronze}", "{key: {fn::secret: hunter2}, other: \"${nope}\"}");
    let project = Project::new(&stack.replace("hubProfile", "hubProfle"));
    insta::assert_snapshot!(project.run(&["validate"]).failure().never_says("hunter2"), @r#"
    --- stderr
    error: `azure-native:containerservice:Fleet` has no property `hubProfle`
      --> Pulumi.yaml:12:7
       |
    12 |       hubProfle: {dnsPrefix: first}
       |       ^^^^^^^^^
       |
       = help: did you mean `hubProfile`?

    error: there is no resource, variable or config value `nope`
      --> Pulumi.yaml:13:52
       |
    13 |       tags: {key: {fn::secret: *******}, other: "${nope}"}
       |                                                    ^^^^
       |
       = help: declare it, or, to write `${` as text, double the dollar sign: `$${`

    error: found 2 errors
    --- exit 1
    "#);
}

#[test]
fn one_fault_in_many_places_is_shown_once() {
    let fleets: String = (0..30).map(|n| fleet(&format!("f{n}"), "protekt: true")).collect();
    let run = Project::new(&format!("{FLEET}{fleets}")).run(&["validate"]).failure();
    assert_eq!(run.stderr.matches("-->").count(), 1, "{run}");
    run.says("also at Pulumi.yaml:21, ").says("found 30 errors");
}

#[test]
fn outputs_are_masked_until_asked_for() {
    let project =
        applied("outputs: {plain: \"a\\tb\\n\", list: [1], hidden: {fn::secret: hunter2}}");
    insta::assert_snapshot!(project.run(&["output"]).success(), @r#"
    hidden: (secret)
    list: [1]
    plain: "a\tb\n"
    "#);
    assert_eq!(project.run(&["output", "plain"]).stdout, "a\tb\n\n");
    assert_eq!(project.run(&["output", "--json"]).json()["hidden"], json!({"$secret": true}));
    project.run(&["output", "hidden"]).success().never_says("hunter2");
    assert_eq!(project.run(&["output", "hidden", "--show-secrets"]).stdout, "hunter2\n");
    project.run(&["output", "plan"]).failure().says("did you mean `plain`?");
}

#[test]
fn a_key_file_is_made_for_local_state_outside_ci_only() {
    let mut project = Project::new("outputs: {hidden: {fn::secret: hunter2}}");
    project.run(&["apply", "--yes", "--state", "moved.json"]).failure().says("CAIRN_PASSPHRASE");
    project.set_variable("CI", "true");
    project.run(&["apply", "--yes"]).failure().says("CAIRN_PASSPHRASE");
    assert!(!project.path(".cairn/dev.key").exists());
    project.unset_variable("CI");
    project.apply();
    assert!(project.path(".cairn/dev.key").exists());
}

#[test]
fn an_apply_goes_on_when_nobody_reads_it() {
    let project = Project::new(FLEET);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.command(&["apply", "--yes", "-v"]);
    assert!(command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
    project.assert_empty_plan();
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_cannot_be_written_is_an_error() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = Project::new(FLEET).command(&["plan"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("standard output"));
}

#[test]
fn verbose_logs_each_call_and_no_token() {
    let run = Project::new(FLEET).run(&["apply", "--yes", "-v"]).success();
    assert!(
        run.stderr.lines().any(|it| it.contains("PUT") && it.contains("/fleets/edge")),
        "{run}"
    );
    run.never_says(&cairn_sandbox::access_token());
}

#[test]
fn verbose_shows_control_codes_and_does_not_send_them() {
    let project = Project::new(FLEET);
    let status = "/status%1B%5B2J%0D%0Asecond%C2%9B%E2%80%AE/of";
    let accepted = Rule::on("PUT", "/fleets/edge").landing().answer(201, json!({}));
    project.cloud.script(accepted.header("azure-asyncoperation", status));
    project.cloud.script(Rule::on("GET", "/of").answer(200, json!({"status": "Succeeded"})));
    let run = project.run(&["apply", "--yes", "-v"]).success();
    run.says(r"GET /status\u001b[2J\r\nsecond\u009b\u202e/of status=200").never_says("\u{202e}");
}

#[test]
fn colour_is_for_terminals_and_those_who_ask() {
    let mut project = Project::new(FLEET);
    project.run(&["plan"]).never_says("\x1b");
    project.set_variable("CLICOLOR_FORCE", "1");
    project.run(&["plan"]).says("\x1b[32m");
    project.set_variable("NO_COLOR", "1");
    project.run(&["plan"]).never_says("\x1b");
    project.run(&["plan", "--color", "always"]).says("\x1b[32m");
}
