//! `forEach`, `when` and default tags.

use serde_json::json;

use crate::support::Project;
use crate::support::git::committed;
use crate::support::stacks::{applied, fleet_id};

const GROUP: &str = "resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: westeurope}
";

/// A fleet under `key`, with more lines beside its type.
fn fleet(key: &str, name: &str, more: &str) -> String {
    format!(
        "  {key}:
    type: azure-native:containerservice:Fleet
    properties: {{resourceGroupName: '${{group.name}}', fleetName: '{name}'}}
    {more}
"
    )
}

fn looped(for_each: &str) -> String {
    format!("{GROUP}{}", fleet("fleet", "f${each.key}", &format!("forEach: {for_each}")))
}

#[test]
fn instances_are_keyed_by_name_so_reordering_plans_nothing() {
    let project = applied(&looped("[a, b, c]"));
    project.edit("[a, b, c]", "[c, a, b]");
    project.assert_empty_plan();
    project.edit("[c, a, b]", "{b: 1, c: 2, d: 3}");
    assert_eq!(project.steps(), ["create fleet[d]", "delete fleet[a]"]);
    project.edit("{b: 1, c: 2, d: 3}", "1");
    assert_eq!(project.steps_with(&["--target", "fleet[0]"]), ["create fleet[0]"]);
    assert_eq!(project.steps_with(&["--target", "fleet"]).len(), 4);
}

#[test]
fn folding_pasted_blocks_into_a_loop_plans_only_moves() {
    let project = applied(&format!("{GROUP}{}{}", fleet("one", "fa", ""), fleet("two", "fb", "")));
    project.set_stack(&looped("[a, b]"));
    assert_eq!(project.steps(), ["move fleet[a]", "move fleet[b]"]);
    project.apply();
    assert!(project.take_writes().is_empty());
    assert_eq!(
        project.steps_with(&["--replace", "fleet"]),
        ["replace fleet[a]", "replace fleet[b]"]
    );
    project.run(&["state", "rm", "fleet", "--yes"]).success().says("Forgot 2");
    project.run(&["import", &fleet_id("fa"), "--yes"]).success();
    assert_eq!(project.steps(), ["create fleet[b]"]);
}

#[test]
fn generated_values_follow_aliases_that_use_each() {
    let pet = "{type: 'random:RandomPassword', properties: {length: 9}";
    let project = applied(&format!("resources:\n  a: {pet}}}\n  b: {pet}}}\n"));
    project.set_stack(&format!("resources:\n  it: {pet}, forEach: [a, b], options: {{aliases: [{{name: '${{each.key}}'}}]}}}}\n"));
    assert_eq!(project.steps(), ["move it[a]", "move it[b]"]);
}

#[test]
fn a_reference_to_one_instance_depends_on_that_one_alone() {
    let chain = "  step:
    type: pulumi:Stash
    forEach: 3
    properties: {input: '${each.value == 0 ? 1 : step[each.value - 1].output * 2}'}
";
    let twins = fleet(
        "twin",
        "t${each.key}",
        "forEach: ${fleet}\n    options: {dependsOn: ['${each.value}']}",
    );
    let last = fleet("last", "z", "options: {dependsOn: ['${twin}']}");
    let project = Project::new(&format!(
        "{}{twins}{last}{chain}outputs: {{end: '${{step[2].output}}'}}\n",
        looped("[a, b]")
    ));
    assert_eq!(
        project.steps_with(&["--target", "twin[a]"]),
        ["create fleet[a]", "create group", "create twin[a]"]
    );
    assert_eq!(project.steps_with(&["--target", "last"]).len(), 6);
    project.apply();
    assert_eq!(project.outputs()["end"], 4);
}

#[test]
fn a_resource_whose_when_is_false_is_null_and_is_still_checked() {
    let extra = fleet("extra", "x", "when: ${pulumi.stack == \"prod\"}");
    let after = fleet(
        "after",
        "y${each.key}",
        "forEach: [a, b]\n    when: ${each.key != \"b\"}\n    options: {dependsOn: ['${extra}']}",
    );
    let project = Project::new(&format!(
        "{GROUP}{extra}{after}outputs:\n  it: '${{extra == null ? keys(after) : extra.id}}'\n"
    ));
    assert_eq!(project.steps(), ["create after[a]", "create group"]);
    assert_eq!(project.steps_with(&["-s", "prod"]).len(), 3);
    project.apply();
    assert_eq!(project.outputs()["it"], json!(["a"]));
    project.edit("extra == null ? keys(after) : ", "");
    project.run(&["plan"]).failure().says("because its `when` is false");
    project.edit("'x'", "'${misspelt}'");
    project.run(&["validate"]).failure().says("`misspelt`");
}

#[test]
fn keys_may_come_from_a_function_and_from_another_stack() {
    let other = "  other: {type: 'pulumi:pulumi:StackReference', properties: {name: base}}\n";
    let project = committed("outputs: {names: [a, b]}\n");
    project.run(&["apply", "--yes", "-s", "base"]).success();
    let split = fleet(
        "part",
        "p${each.key}",
        "forEach: {fn::invoke: {function: 'std:split', arguments: {text: 'x,y', separator: ','}, return: result}}",
    );
    project.set_stack(&format!("{}{other}{split}", looped("${other.outputs.names}")));
    project.run(&["validate"]).success();
    project
        .run(&["plan", "--base", "HEAD"])
        .success()
        .says("fleet[*]")
        .says("Only a read can tell")
        .says("part[x]");
    project.run(&["plan", "--out", "saved"]).success().says("fleet[b]");
    project.run(&["apply", "saved", "--yes"]).success().says("5 created");
    project.assert_empty_plan();
}

#[test]
fn bad_keys_are_refused_once_with_their_cause() {
    let others = "  pet: {type: 'random:RandomPet'}\n  fleet[z]: {type: 'random:RandomPet'}\nvariables: {pin: {fn::secret: hush}}\n";
    for (for_each, said) in [
        ("['${pet.id}']", "`pet.id` is not known until apply"),
        ("['${pin}']", "follows from `pin`"),
        ("[{name: a}]", "for item in LIST"),
        ("[a, a]", "the key `a` twice"),
        ("[z]", "two resources have the key `fleet[z]`"),
        ("", "but this is null"),
        ("100001", "limit of 100,000 resources"),
        ("${keys(fleet)}", "circular dependency"),
        ("['?', '!']", "in `fleet[?]`"),
    ] {
        let project = Project::new(&format!("{}{others}", looped(for_each)));
        for command in ["validate", "plan"] {
            let run = project.run(&[command]).failure().says(said).never_says("hush");
            assert_eq!(run.stderr.matches("error").count(), 1, "{run}");
        }
    }
}

#[test]
fn default_tags_lie_under_the_declared_ones() {
    let own = fleet("own", "a", "").replace("'a'", "'a', tags: {Stage: mine, owner: null}");
    let subnet = "  vnet: {type: 'azure-native:network:VirtualNetwork', properties: {resourceGroupName: '${group.name}'}}
  subnet: {type: 'azure-native:network:Subnet', properties: {resourceGroupName: lab, virtualNetworkName: '${vnet.name}'}}
  classic: {type: 'azure:core:ResourceGroup', properties: {location: westeurope}}
outputs: {tags: ['${group.tags}', '${own.tags}', '${classic.tags}']}
config:
  cairn:defaultTags: {stage: '${pulumi.stack}', owner: ops, cost: 7}
";
    let all = json!({"stage": "dev", "owner": "ops", "cost": "7"});
    assert_eq!(
        applied(&format!("{GROUP}{own}{subnet}")).outputs()["tags"],
        json!([all, {"Stage": "mine", "cost": "7"}, all])
    );
}

const ACCOUNT: &str = "type: azure-native:storage:StorageAccount, properties: {kind: StorageV2, sku: {name: Standard_LRS}";

#[test]
fn what_one_key_had_is_never_handed_to_another() {
    let project = applied(&format!(
        "{GROUP}  store: {{forEach: [red], {ACCOUNT}, resourceGroupName: '${{group.name}}'}}}}\n"
    ));
    project.edit("[red]", "[blue]");
    assert_eq!(project.steps(), ["create store[blue]", "delete store[red]"]);
    project.run(&["apply", "--yes"]).failure().says("if it was renamed to `store[blue]`");
}

#[test]
fn generated_names_follow_their_keys_into_a_loop_or_block_the_plan() {
    let holder = "type: azure-native:resources:ResourceGroup, properties: {location: westus2}";
    let pair = |key: &str| {
        format!(
            "  {key}: {{{holder}}}\n  {key}Store: {{{ACCOUNT}, accountName: store{key}, resourceGroupName: '${{{key}.name}}'}}}}\n"
        )
    };
    let project = applied(&format!("resources:\n{}{}", pair("red"), pair("blue")));
    let folded = |keys: &str| {
        format!(
            "resources:\n  group: {{forEach: {keys}, {holder}}}\n  store: {{forEach: {keys}, {ACCOUNT}, accountName: 'store${{each.value}}', resourceGroupName: '${{group[each.key].name}}'}}}}\n"
        )
    };
    project.set_stack(&folded("[red, blue]"));
    assert_eq!(
        project.steps(),
        ["move group[blue]", "move group[red]", "move store[blue]", "move store[red]"]
    );
    project.set_stack(&folded("{one: red, two: blue}"));
    project
        .run(&["apply", "--yes"])
        .failure()
        .says("blue: if it was renamed to `group[two]`")
        .says("red: if it was renamed to `group[one]`");
}

#[test]
fn an_instance_depends_on_its_own_member_of_a_written_map() {
    let over = "forEach: {p: '${fleet.p.name}', q: '${fleet.q.name}'}";
    let project =
        applied(&format!("{}{}", looped("[p, q]"), fleet("next", "n${each.value}", over)));
    assert_eq!(
        project.steps_with(&["--destroy", "--target", "fleet[p]"]),
        ["delete fleet[p]", "delete next[p]"]
    );
    project.run(&["state", "mv", "next", "other", "--yes"]).failure().says("not one resource");
}

#[test]
fn a_gate_fails_when_a_comparison_cannot_tell_which_instances_stay() {
    let other = "  other: {type: pulumi:pulumi:StackReference, properties: {name: prod}}\n";
    let project = committed(&(looped("'${other.outputs.names}'") + other));
    project.edit("other.outputs.names", "concat(other.outputs.names, [\"new\"])");
    assert_eq!(project.steps_with(&["--base", "HEAD"]), [""; 0]);
    project
        .run(&["plan", "--base", "HEAD", "--deny", "delete"])
        .failure()
        .says("instances may come or go");
}
