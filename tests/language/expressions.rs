//! Expressions in `${...}`, and `cairn eval`.

use serde_json::{Value, json};

use crate::support::Project;
use crate::support::git::{commit, committed};
use crate::support::stacks::{FLEET, applied};

const VARIABLES: &str = "variables:
  sizes: {dev: {nodes: 1}, prod: {nodes: 6}}
  tags: {cost center: 7, a/b: slash, 'app:tier': web}
  my name: odd
  hidden: {fn::secret: {pin: 4242}}
  merged: ${merge(sizes, {test = 1})}
";

fn value(project: &Project, expression: &str) -> Value {
    project.run(&["eval", expression]).success().json()
}

#[test]
fn a_path_of_pulumis_keeps_its_meaning_and_anything_else_is_an_expression() {
    let project = Project::new(VARIABLES);
    for (expression, expected) in [
        ("tags.cost center", json!(7)),
        ("tags.a/b", json!("slash")),
        ("tags.app:tier", json!("web")),
        ("my name", json!("odd")),
        ("sizes.prod.nodes/2", json!(3)),
        ("sizes.dev.nodes + 0.1 + 0.2", json!(1.3)),
        ("values(sizes)[*].nodes", json!([1, 6])),
        ("sizes[pulumi.stack].nodes", json!(1)),
        ("false ? sizes.test : \"}\"", json!("}")),
        ("try(sizes.test.nodes, 0)", json!(0)),
    ] {
        assert_eq!(value(&project, expression), expected, "{expression}");
    }
}

#[test]
fn a_fault_is_named_with_a_suggestion_and_shows_no_secret() {
    let project = Project::new(VARIABLES);
    for (expression, said) in [
        ("merged.prdo", "did you mean `prod`?"),
        ("merged.absent", "use `try` or `lookup`"),
        ("sizes.dev.nodes == wrong", "no resource, variable or config value `wrong`"),
        ("lowr(\"A\")", "did you mean `lower`?"),
        ("timestamp()", "another value in each plan"),
        ("substr(\"a\")", "`substr(input, offset, length)`"),
        ("sizes[hidden.pin]", "this secret key"),
        ("{for it in [1, 2] : hidden.pin => it}", "have one key"),
        ("\"a${null}\"", "but this is null"),
        (&format!("{}1{}", "(".repeat(5000), ")".repeat(5000)), "past the limit"),
        (&"1 + ".repeat(5000), "past the limit"),
        ("[for a in range(2000) : [for b in range(2000) : b if false]]", "limit"),
    ] {
        project.run(&["eval", expression]).failure().says(said).never_says("4242");
    }
}

#[test]
fn a_conditional_with_no_quotes_is_told_so() {
    for line in ["  it: ${true ? 1 : 2}", "  it:\n    - ${true ? 1 : 2}"] {
        Project::new(&format!("outputs:\n{line}\n"))
            .run(&["validate"])
            .failure()
            .says("whole value in quotes");
    }
}

#[test]
fn eval_needs_no_stack_and_sees_state_with_secrets_masked() {
    assert_eq!(value(&Project::empty(), "-1 + 3"), 2);
    let project = applied(&format!("{FLEET}{VARIABLES}").replace("outputs:", "x-outputs:"));
    assert_eq!(value(&project, "upper(fleet.provisioningState)"), "SUCCEEDED");
    project
        .run(&["eval", "{open = 1, pin = hidden.pin + 1}"])
        .success()
        .says("\"open\": 1")
        .never_says("4243");
}

#[test]
fn what_follows_from_an_unknown_waits_for_apply_and_is_compared_offline() {
    let stack = "resources:
  pet: {type: 'random:RandomPet'}
  copy:
    type: pulumi:Stash
    properties: {input: '${length(pet.id) > 0 ? [for word in split(\"-\", pet.id) : upper(word)] : []}'}
outputs: {words: '${length(copy.output)}'}
";
    let project = committed(stack);
    project.apply();
    assert_eq!(project.outputs()["words"], 2);
    commit(&project);
    assert_eq!(project.steps_with(&["--base", "HEAD"]), [""; 0]);
    project.edit("upper", "lower");
    assert_eq!(project.steps_with(&["--base", "HEAD"]), ["update copy"]);
}

#[test]
fn a_template_file_sees_its_variables_and_nothing_else() {
    let project = Project::new(VARIABLES);
    project
        .write("hosts.tpl", "%{ for name, size in all ~}\n${name}: ${size.nodes}\n%{ endfor ~}\n");
    assert_eq!(value(&project, "templatefile(\"hosts.tpl\", {all = sizes})"), "dev: 1\nprod: 6\n");
    project.write("hosts.tpl", "${sizes}");
    project.run(&["eval", "templatefile(\"hosts.tpl\", {})"]).failure().says("no key `sizes`");
}

#[test]
fn the_text_of_an_ignored_file_stays_out_of_a_plan() {
    let project = committed(&FLEET.replace("bronze", "'${upper(file(\"local.txt\"))}'"));
    project.write(".gitignore", "local.txt\n");
    project.write("local.txt", "hush");
    project.run(&["plan"]).success().never_says("HUSH");
    project.set_stack(
        "resources:\n  it: {type: 'random:RandomPet', forEach: '${[file(\"local.txt\")]}'}\n",
    );
    project.run(&["plan"]).failure().says("git ignores").never_says("hush");
}

#[test]
fn a_fallback_from_a_secret_is_secret() {
    let project = Project::new("variables:\n  word: {fn::secret: open}\n");
    for expression in ["try(tonumber(word), 1)", "can(tonumber(word))"] {
        project.run(&["eval", expression]).success().says("$secret");
    }
    project.run(&["eval", "try(tonumber(\"x\"), 1)"]).success().never_says("$secret");
}

#[test]
fn a_key_that_config_lacks_is_an_error() {
    let stack = "config:\n  sizes: {type: object, default: {dev: small}}\nvariables:\n  size: ${sizes.prod}\n";
    Project::new(stack).run(&["validate"]).failure().says("`sizes` has no key `prod`");
}
