//! What the user wrote is used or refused, and what programs rightly carry unused is let be.

use serde_json::json;

use super::{outputs_of, refused};
use crate::support::{Project, Run};

const STASH: &str = "type: 'pulumi:Stash'";

/// A stack with one resource, whose input is `input`.
fn sending(variables: &str, input: &str) -> String {
    format!(
        "variables: {{{variables}}}\nresources:\n  kept:\n    {STASH}\n    properties:\n      input: {input}\n"
    )
}

#[track_caller]
fn assert_quiet(run: Run) {
    assert_eq!(run.success().stderr, "");
}

#[test]
fn what_has_no_text_is_refused_in_a_string_that_reaches_an_input() {
    for value in ["null", "[a]", "{a: b}", "{fn::secret: null}"] {
        let variables = format!("odd: {value}, text: 'x${{odd}}'");
        refused(&sending(&variables, "${text}")).says("inside a longer string");
        refused(&sending(&format!("odd: {value}"), "{'x${odd}': 1}"))
            .says("inside a longer string");
        let shown =
            Project::new(&format!("variables: {{{variables}}}\noutputs: {{a: '${{text}}'}}"));
        shown.run(&["validate"]).exits(i32::from(value == "{a: b}"));
    }
    let shared = sending("odd: null, text: &text 'x${odd}'", "*text") + "outputs: {a: '${text}'}";
    refused(&shared).says("inside a longer string");
    refused(&sending("", "{fn::std:join: {input: [a, null], separator: .}}")).says("is null");
}

#[test]
fn a_null_from_azure_fails_the_step_before_its_write_and_the_stack_can_be_destroyed() {
    let project = Project::new(
        "resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: westus}
  fleet:
    type: azure-native:containerservice:Fleet
    properties: {resourceGroupName: '${group.name}', tags: {by: 'team ${group.managedBy}'}}
",
    );
    project.run(&["apply", "--yes"]).failure().says("inside a longer string");
    assert!(project.take_writes().iter().all(|write| !write.path.contains("fleets")));
    project.destroy();
}

#[test]
fn a_key_that_is_absent_is_an_error_with_a_suggestion() {
    let decoded = r#"m: {fn::std:jsondecode: {input: '{"tier": 1, "zone1": 2}'}}"#;
    refused(&sending(decoded, "${m.result.teir}")).says("did you mean `tier`?");
    let hidden = format!("{decoded}, s: {{fn::secret: '${{m.result}}'}}");
    refused(&sending(&hidden, "${s.teir}")).says("has no key `teir`").never_says("`tier`");
    refused(&sending(decoded, "${m.result.size}")).says("use `try` or `lookup`");
    Project::new(&sending(decoded, "['${try(m.result.size, null)}']")).apply();

    let project = Project::new(&sending("", "${limits.cpus}"));
    project.write("Pulumi.dev.yaml", "config: {limits: {cpu: 2}}");
    project.run(&["validate"]).failure().says("did you mean `cpu`?");
}

#[test]
fn a_builtin_or_a_call_with_a_slip_in_it_is_refused() {
    for (input, message) in [
        ("{fn::toJSNO: 1}", "did you mean `fn::toJSON`?"),
        ("{fn:secret: HUSH}", "did you mean `fn::secret`?"),
        ("{nf::secret: HUSH}", "did you mean `fn::secret`?"),
        ("{fn:std:upper: {input: a}}", "is not a builtin"),
        ("{fn::if: [true, 1, 2]}", "`when`"),
        ("{fn::other: 1}", "`\\fn::other`"),
        ("{fn::secret: HUSH, b: 1}", "other keys beside it"),
        ("fn::secret HUSH", "not as a builtin"),
        ("fn::secret:HUSH", "not as a builtin"),
        (
            "{fn::invoke: {function: 'std:upper', arguments: {input: a}, retrun: result}}",
            "`return`?",
        ),
        ("{fn::std:range: {limit: 3, strat: 1}}", "did you mean `start`?"),
        ("{fn::std:range: {limit: 3, from: 1}}", "has no property `from`"),
    ] {
        refused(&sending("", input)).says(message).says("Pulumi.yaml:6:").never_says("HUSH");
    }
    let text = outputs_of("outputs: {a: {'fn:owner': 'fn::secret a', 'urn:a:b': fn::note}}");
    assert_eq!(text["a"], json!({"fn:owner": "fn::secret a", "urn:a:b": "fn::note"}));
}

#[test]
fn a_declaration_out_of_place_is_refused() {
    for (stack, message) in [
        (format!("resources: {{}}\nkept: {{{STASH}}}"), "`kept` looks like a resource"),
        (format!("resources: {{}}\nmore: {{kept: {{{STASH}}}}}"), "a section of resources"),
        (format!("variables:\n  a: 1\n  kept: {{{STASH}}}"), "stands under `variables`"),
        (format!("outputs: {{kept: {{{STASH}}}}}"), "stands under `outputs`"),
        (format!("resources: {{a: {{{STASH}}}}}\nproperties: {{input: 1}}"), "part of a resource"),
        (
            format!("resources: {{a: {{{STASH}}}}}\noptions: {{protect: true}}"),
            "under its resource",
        ),
        (format!("resources: {{a: {{{STASH}, condition: false}}}}"), "`when`"),
        (
            format!("resources: {{a: {{{STASH}, properties: {{}}}}}}\ninput: 1"),
            "part of a resource",
        ),
        (
            format!("resources: {{a: {{{STASH}, options: {{}}}}}}\nprotect: true"),
            "part of a resource",
        ),
        (format!("a: {{{STASH}, properties: &b {{}}}}\noutputs: *b"), "`a` looks like a resource"),
        ("variables:\n  outputs:\n  a: 1".into(), "looks like a section"),
        ("outputs: {}\noutput: {a: 1}".into(), "did you mean `outputs`?"),
        ("outputs:\nstack: ${pulumi.stack}".into(), "part of the program"),
        ("config: {a: {type: array, items: {tpye: string}}}".into(), "did you mean `type`?"),
        ("name: shop\nconfig: {a: 1, shop:a: 2}".into(), "duplicate key `a`"),
        ("nmae: shop".into(), "did you mean `name`?"),
        ("config:\nazure-native:location: westus".into(), "looks like config"),
        ("config:\n  pin:\n    default: a\n  secret: true".into(), "check its indentation"),
        ("options: {refresh: alway}".into(), "must be `always`"),
        (
            "resources: {a: {type: 'azure-native:storage:BlobContainer', metadata: {a: b}}}".into(),
            "belongs under `properties`",
        ),
    ] {
        refused(&stack).says(message).says("Pulumi.yaml:");
    }
}

#[test]
fn metadata_and_homes_for_anchors_are_let_be() {
    let project = Project::new(&format!(
        "name: shop
mail: team@example.com
sources: [https://example.com]
template: {{description: '${{DESCRIPTION}}', config: {{a: {{secret: true}}}}}}
options: {{refresh: always}}
x-later: {{{STASH}}}
base: &base {{{STASH}, properties: {{input: '${{pulumi.stack}}'}}}}
resources: {{kept: *base}}
"
    ));
    assert_quiet(project.run(&["validate"]));
}

#[test]
fn no_file_hides_another() {
    let resources = format!("resources: {{kept: {{{STASH}}}}}");
    for (stack, others, message) in [
        (&*resources, &["Main.yaml"][..], "`resources` would be ignored"),
        ("resourcs: {}", &["Main.yaml"], "did you mean `resources`?"),
        ("{}", &["Main.yaml", "Main.json"], "both Main.json and Main.yaml exist"),
        ("{}", &["Pulumi.yml"], "both Pulumi.yaml and Pulumi.yml exist"),
        ("{}", &["Pulumi.dev.yaml", "Pulumi.dev.yml"], "both Pulumi.dev.yaml and Pulumi.dev.yml"),
        ("stackConfigDir: conf", &["Pulumi.dev.yaml"], "Pulumi.dev.yaml would be ignored"),
    ] {
        let project = Project::new(stack);
        others.iter().for_each(|name| project.write(name, "{}"));
        project.run(&["validate"]).failure().says(message);
    }
}

const CONFIGURED: &str = "name: shop
config: {region: west, guarded: false}
outputs: {all: ['${region}', '${guarded}']}
";

#[test]
fn a_config_key_that_looks_like_a_slip_is_refused() {
    let project = Project::new(CONFIGURED);
    for (file, message) in [
        ("config: {gaurded: true}", "did you mean `guarded`?"),
        ("config: {shop:Region: east}", "did you mean `shop:region`?"),
        ("config: {shp:region: east}", "did you mean `shop:region`?"),
        ("config: {store:region: east}", "this project is named `shop`"),
        ("config: {azure:tenant: a}", "did you mean `azure:tenantId`?"),
        ("config: {azure_native:location: a}", "did you mean `azure-native:location`?"),
        ("config: {azure-native: {location: a}}", "`azure-native:NAME`"),
        ("config: {azure-native:subscriptionId: [a]}", "must be a string"),
        ("config: {azure-native:subId: a}", "did you mean `azure-native:subscriptionId`?"),
        ("config: {azure:region: a}", "did you mean `azure:location`?"),
        ("config: {policy: rules}", "did you mean `cairn:policy`?"),
        ("config: {azure:defaultTags: {a: b}}", "did you mean `cairn:defaultTags`?"),
        ("config: {teams: {a: {size: 1}}, b: {size: 2}}", "a member of `teams`"),
        ("config: {teams: {a: {size: 1}}}\nb: {size: 2}", "a member of `teams`"),
        ("config: {cairn:backend: a}", "cairn's own keys"),
        ("config: {pulumi:autonamng: {}}", "did you mean `pulumi:autonaming`?"),
        ("config: {pulumi:autonaming: {providers: {azure-natve: {}}}}", "`azure-native`?"),
        (
            "config: {pulumi:autonaming: {providers: {azure: {resources: {azure:batch:Pol: {}}}}}}",
            "Pool",
        ),
        ("config: {pulumi:tags: {a: b, shop:guarded: true}}", "stands inside `pulumi:tags`"),
        ("config: {region: {fn::secret: a}}", "cannot hold a builtin"),
        ("config: {region: {secrue: 'v1:a:b'}}", "not as a secret"),
        ("config:\nregion: east", "indent it under `config:`"),
        ("config: {}\nconfgi: {a: 1}", "did you mean `config`?"),
        ("values: {region: east}", "stand under `config:`"),
        ("variables: {a: 1}", "belongs in the stack file"),
    ] {
        project.write("Pulumi.dev.yaml", file);
        project.run(&["validate"]).failure().says(message).says("Pulumi.dev.yaml:");
    }
}

#[test]
fn config_for_other_tools_is_let_be_but_the_command_line_must_be_used() {
    let project = Project::new(CONFIGURED);
    let file = "owner: team
config:
  guarded: true
  aws:region: us-east-1
  store:guarded: false
  pipeline: nightly
  pulumi:tags: {a: b}
  pulumi:autonaming: {pattern: '${config.prefix}${name}'}
";
    project.write("Pulumi.dev.yaml", file);
    let validate = |more: &str| project.run(&["validate", "-c", "prefix=a", "-c", more]);
    for used in ["region=east", "shop:region=east", "azure-native:location=westus", "pipeline=a"] {
        assert_quiet(validate(used));
    }
    validate("regoin=east").failure().says("did you mean `region`?");
    validate("azure-native:locaton=westus").failure().says("`azure-native:location`?");
    validate("colour=red").failure().says("sets `colour`, which the stack never uses");
}

#[test]
fn a_subscription_that_only_the_other_package_reads_starts_no_stack_elsewhere() {
    let project = Project::new(crate::support::stacks::FLEET);
    let with = |id: &str| {
        project.write("Pulumi.dev.yaml", format!("config: {{azure:subscriptionId: {id}}}"));
        project.run(&["apply", "--yes"])
    };
    with("11111111-1111-1111-1111-111111111111").failure().says("`azure-native:subscriptionId`");
    assert!(project.take_writes().is_empty());
    with(crate::support::SUBSCRIPTION).success();
}

#[test]
fn metadata_may_not_hold_a_guard_or_stand_for_a_components_input() {
    refused(&format!("resources:\n  a: {{{STASH}, metadata: {{protect: true}}}}"))
        .says("`protect` belongs under `options`");
    let component = format!(
        "components:\n  C:\n    inputs: {{metadata: {{default: x}}}}\n    resources: {{a: {{{STASH}}}}}\n"
    );
    refused(&format!("{component}resources:\n  c: {{type: C, metadata: y}}"))
        .says("belongs under `properties`");
}

#[test]
fn a_null_that_only_the_apply_sees_is_told_of() {
    let project = Project::new(&format!(
        "{}outputs: {{url: 'https://${{fleet.hubProfile.agentProfile}}/'}}",
        crate::support::stacks::FLEET
    ));
    project.run(&["apply", "--yes"]).success().says("the string around it has no value");
}

#[test]
fn a_loop_at_the_top_level_is_refused_and_another_tools_template_is_not() {
    refused("all: '${{for it in [1] : it => it}}'").says("looks like part of the program");
    refused("one: '${{a = 1}}'").says("looks like part of the program");
    assert_quiet(Project::new("ref: '${{ github.ref }}'\noutputs: {a: b}").run(&["validate"]));
}

#[test]
fn an_option_must_name_a_property() {
    let validate = |option: &str| {
        let stack = format!(
            "resources:
  fleet:
    type: azure-native:containerservice:Fleet
    properties: {{resourceGroupName: lab, location: westus, tags: {{owner: a}}}}
    options: {{{option}}}
"
        );
        Project::new(&stack).run(&["validate"])
    };
    for (option, message) in [
        ("ignoreChanges: [hubProfile.dnsPrefx]", "did you mean `dnsPrefix`?"),
        ("ignoreChanges: [tags.onwer]", "did you mean `owner`?"),
        ("replaceOnChanges: [properties.tags]", "which this type does not have"),
        ("hideDiffs: [tag]", "did you mean `tags`?"),
        ("additionalSecretOutputs: [hubProfle]", "did you mean `hubProfile`?"),
        ("additionalSecretOutputs: [hubProfile.fqdn]", "write `hubProfile`"),
        ("additionalSecretOutputs: [id]", "cannot be secret"),
    ] {
        validate(option).failure().says(message).says("Pulumi.yaml:5:");
    }
    assert_quiet(validate("ignoreChanges: ['*', 'tags.*', tags.cost, 'hubProfile.*', eTag]"));
    let text = "{type: 'random:RandomPet', options: {additionalSecretOutputs: [id]}}";
    refused(&format!("resources: {{pet: {text}}}")).says("random:RandomPassword");
}

#[test]
fn a_reference_under_the_sandbox_finds_the_other_projects_sandbox_state_and_no_other_run_does() {
    let project = Project::new(
        "resources: {net: {type: 'pulumi:pulumi:StackReference', properties: {name: acme/net/dev}}}
outputs: {range: '${net.outputs.range}'}",
    );
    project.write("net/Pulumi.yaml", sending("", "1") + "name: net\noutputs: {range: '${range}'}");
    project.run(&["-C", "net", "apply", "--yes", "-c", "range=real"]).success();
    project.run(&["-C", "net", "apply", "--yes", "-c", "range=tried", "--sandbox"]).success();
    let config = |place| format!("config: {{cairn:stacks: {{acme/net/dev: {place}}}}}");
    project.write("Pulumi.dev.yaml", config("net/.cairn/dev.state.json"));
    project.run(&["plan", "--sandbox"]).success().says("tried");
    project.run(&["plan"]).success().says("real");
    project.write("Pulumi.dev.yaml", config("net/.cairn/sandbox/dev.state.json"));
    project.run(&["plan"]).failure().says("is the sandbox's");
    project.write("Pulumi.dev.yaml", config("net/.cairn/dev.state.json"));
    project.edit("outputs.range", "outputs.Range");
    project.run(&["plan"]).failure().says("did you mean `range`?");
}
