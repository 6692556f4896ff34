//! The team's rules, and waivers.

use super::findings_in;
use crate::support::Project;
use crate::support::git::{commit, committed};

const STACK: &str = "name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    forEach: [a]
    properties: {resourceGroupName: 'lab-${each.key}', location: westus2, tags: {owner: red}}
";
const RULE: &str = "rules:
  - name: owned
    types: [azure-native:resources:ResourceGroup]
    condition: ${can(properties.tags.owner)}
    message: Every group has an owner
";
const WAIVER: &str = "waivers: [{rule: owned, key: group, reason: It goes next week.}]\n";
const PLAN: [&str; 5] = ["plan", "--policy", "policy", "--format", "json"];

#[test]
fn a_broken_rule_denies_unless_it_is_waived() {
    let project = Project::new(STACK);
    project.write("policy/rules.yaml", RULE);
    assert_eq!(findings_in(&project.run(&PLAN).success()), [""; 0]);
    project.edit("owner", "team");
    assert_eq!(findings_in(&project.run(&PLAN).failure()), ["deny owned group[a]"]);
    project.write("policy/waivers.yaml", WAIVER);
    assert_eq!(project.run(&PLAN).success().json()["findings"][0]["waived"], "It goes next week.");
    project
        .run(&["plan", "--policy", "policy", "--format", "markdown"])
        .success()
        .says("#### Waived")
        .never_says("CAUTION");
}

#[test]
fn a_rule_cannot_read_a_secret() {
    let project = Project::new(&STACK.replace("red", "{fn::secret: red}"));
    project.write(
        "policy/rules.yaml",
        RULE.replace(
            "can(properties.tags.owner)",
            "nonsensitive(properties.tags.owner) == \"red\"",
        ),
    );
    assert_eq!(findings_in(&project.run(&PLAN).success()), ["unknown owned group[a]"]);
}

#[test]
fn a_slip_in_a_rule_is_an_error_with_its_line() {
    let slips = [
        ("types", "typs", "did you mean `types`"),
        ("ResourceGroup", "ResourceGrop", "rules.yaml:3"),
        (
            "azure-native:resources:ResourceGroup",
            "Microsoft.Storage/storageAccount",
            "there is no type",
        ),
        ("properties.tags", "propertis.tags", "did you mean `properties`"),
        ("${can(properties.tags.owner)}", "tags.owner", "must be one expression"),
        ("    message: Every group has an owner\n", "", "needs its `message`"),
    ];
    let project = Project::new(STACK);
    for (from, to, cause) in slips {
        project.write("policy/rules.yaml", RULE.replace(from, to));
        project.run(&PLAN).failure().says(cause);
    }
    project.write("policy/rules.yaml", "\n");
    project.run(&PLAN).failure().says("rules.yaml is empty");
    project
        .run(&["plan", "--policy", "polcy"])
        .failure()
        .says("cannot read the policy folder `polcy`");
}

#[test]
fn a_branch_cannot_switch_off_its_own_check() {
    let project = committed(STACK);
    let compared = |more: &[&str]| {
        findings_in(
            &project
                .run(&[&["plan", "--base", "HEAD", "--format", "json"], more].concat())
                .failure(),
        )
    };
    project.write("policy/rules.yaml", RULE);
    project.write("policy/waivers.yaml", WAIVER);
    project.write("Pulumi.dev.yaml", "config: {cairn:policy: policy}\n");
    project.edit("owner", "team");
    assert_eq!(
        compared(&[]),
        ["deny owned group[a]"],
        "the first rules hold at once, and their waivers do not"
    );

    project.edit("team", "owner");
    fs_err::remove_file(project.path("policy/waivers.yaml")).unwrap();
    project.write("policy/broken.json", "{");
    commit(&project);
    project.write("policy/broken.json", "[]");
    project.edit("owner", "team");
    project.write("policy/rules.yaml", WAIVER);
    project.write("Pulumi.dev.yaml", "config: {}\n");
    assert_eq!(compared(&[]), ["deny owned group[a]"]);
    project.write("Pulumi.test.yaml", "config: {}\n");
    assert_eq!(compared(&["-s", "test", "--policy", "policy"]), ["deny owned group[a]"]);
}
