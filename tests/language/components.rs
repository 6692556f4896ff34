//! Components, local packages, and included files.

use serde_json::json;

use crate::support::stacks::applied;
use crate::support::{Project, repository};

const PAIR: &str = "components:
  Half:
    inputs:
      peer: {type: string}
      length: {type: integer, default: 2}
    resources:
      own: {type: 'random:RandomPet', properties: {length: '${length}'}}
      link: {type: 'pulumi:Stash', properties: {input: '${peer}'}}
    outputs: {id: '${own.id}', seen: '${link.output}'}
resources:
  left: {type: Half, properties: {peer: '${right.id}'}}
  right: {type: Half, properties: {peer: '${left.id}', length: 3}}
outputs: {left: '${left}', right: '${right}'}
";

#[test]
fn two_instances_may_refer_to_each_others_parts() {
    let project = Project::new(PAIR);
    assert_eq!(
        project.steps_with(&["--target", "left"]),
        ["create left/link", "create left/own", "create right/own"]
    );
    project.apply();
    let outputs = project.outputs();
    assert_eq!(outputs["left"]["seen"], outputs["right"]["id"]);
    assert_eq!(outputs["right"]["id"].as_str().unwrap().split('-').count(), 3);
}

#[test]
fn an_instances_options_hold_for_its_children() {
    let first = "resources:\n  first: {type: 'random:RandomPet'}\n  outer: {type: Outer, options: {protect: true, dependsOn: ['${first}']}}\n";
    let outer = "components:\n  Outer:\n    resources:\n      inner: {type: Half, forEach: [a], properties: {peer: x}}\n";
    let project = Project::new(
        &PAIR.replace("\nresources:\n", &format!("\n{first}")).replace("components:\n", outer),
    );
    assert_eq!(
        project.steps_with(&["--target", "outer/inner[a]/own"]),
        ["create first", "create outer/inner[a]/own"]
    );
    project.apply();
    project.run(&["destroy", "--yes"]).failure().says("outer/inner[a]/own");
    project.edit(
        "outer: {type: Outer, options: {",
        "renamed: {type: Outer, options: {aliases: [{name: outer}], ",
    );
    assert_eq!(project.steps(), ["move renamed/inner[a]/link", "move renamed/inner[a]/own"]);
}

#[test]
fn a_fault_is_given_once_with_the_instance_that_led_there() {
    for (from, to, said) in [
        ("${own.id}", "${owm.id}", "in `left.id`"),
        ("input: '${peer}'", "input: '${left.id}'", "sees only its own names"),
        ("length: 3", "lenght: 3", "did you mean `length`?"),
        ("length: 3", "length: many", "`length`"),
        ("peer: '${left.id}', ", "", "the input `peer` is required"),
        ("${right.id}", "${right.ids}", "did you mean `id`?"),
        ("left: {type: Half", "left: {type: Halve", "no component `Halve`"),
        (
            "{type: 'pulumi:Stash', properties: {input:",
            "{type: Half, properties: {peer:",
            "Half -> Half",
        ),
    ] {
        let run = Project::new(&PAIR.replace(from, to)).run(&["validate"]).failure().says(said);
        assert_eq!(run.stderr.matches("error").count(), 1, "{run}");
    }
}

#[test]
fn an_expansion_that_multiplies_is_refused() {
    let level = |at: usize| {
        format!("  L{at}:\n    resources:\n      it: {{type: L{}, forEach: 1000}}\n", at + 1)
    };
    let stack = format!(
        "components:\n{}{}  L2: {{resources: {{it: {{type: 'random:RandomPet', forEach: 1000}}}}}}\nresources:\n  all: {{type: L0}}\n",
        level(0),
        level(1)
    );
    Project::new(&stack).run(&["validate"]).failure().says("expands past the limit");
}

#[test]
fn a_local_package_runs_with_its_own_files_and_secret_inputs() {
    let project = Project::new(
        "packages: {kit: lib, far: 'example.com/kit@v1'}
resources:
  it: {type: 'kit:index:Greeting', properties: {name: hush}}
outputs: {text: '${it.text}'}
",
    );
    project.write("lib/PulumiPlugin.yaml", "name: kit\nruntime: yaml\n");
    project.write("lib/more.yaml", "components:\n  Greeting:\n    inputs: {name: {type: string, secret: true}}\n    outputs: {text: '${file(\"word\")} ${name}'}\n");
    project.write("lib/word", "hello");
    project.apply().never_says("hush");
    assert_eq!(project.outputs()["text"], "hello hush");
    project.edit("kit:index", "far");
    project.run(&["validate"]).failure().says("fetches no package");
}

#[test]
fn a_package_whose_file_is_broken_or_empty_names_that_cause() {
    let project = Project::new("packages: {kit: lib}\nresources:\n  it: {type: 'kit:Greeting'}\n");
    project.write("lib/PulumiPlugin.yaml", "runtime: yaml\ncomponents:\n\tGreeting: {}\n");
    let outcome = project.run(&["validate"]).failure();
    outcome.says("its PulumiPlugin.yaml has an error").never_says("written in YAML");
    project.write("lib/PulumiPlugin.yaml", "");
    project.run(&["validate"]).failure().says("PulumiPlugin.yaml is empty");
}

#[test]
fn included_files_share_one_set_of_names() {
    let project = applied("variables: {a: 1}\n");
    project.set_stack("cairn: {include: ['parts/*.yaml']}\nvariables: {a: 1}\n");
    project.run(&["validate"]).failure().says("cannot be included");
    project.write("parts/one.yaml", "config: {b: 2}\noutputs: {sum: '${a + b}'}\n");
    project.apply();
    assert_eq!(project.outputs()["sum"], 3);
    project.write("parts/two.yaml", "variables: {a: 5}\n");
    project.run(&["validate"]).failure().says("parts/two.yaml").says("Pulumi.yaml");
    project.write("parts/two.yaml", "");
    project.run(&["validate"]).failure().says("is empty");
}

#[test]
fn the_estate_has_more_in_prod() {
    let project = Project::copy_of(repository("examples/estate"));
    project.run(&["apply", "--yes", "-s", "prod"]).success().says("team[billing]/lock");
    let ranges = project.run(&["output", "ranges", "--json", "-s", "prod"]).success().json();
    assert_eq!(ranges["billing"], json!({"web": "10.80.32.0/24", "ledger": "10.80.33.0/24"}));
}
