//! A small file cannot exhaust memory or the stack.

use super::refused;
use crate::support::Project;

/// Variables `v0` to `v{last}`, each `template` with `@` standing for the one before.
fn chain(first: &str, template: &str, last: usize) -> String {
    let link =
        |n: usize| format!("  v{n}: {}\n", template.replace('@', &format!("${{v{}}}", n - 1)));
    format!("variables:\n  v0: {first}\n{}", (1..=last).rev().map(link).collect::<String>())
}

#[test]
fn a_value_that_doubles_is_refused_once() {
    let long = "x".repeat(4096);
    let templates =
        ["'@@'", "['@', '@']", "{fn::join: ['@', [a, b, c]]}", "{fn::toJSON: ['@', '@']}"];
    for template in templates {
        let run = refused(&chain(&long, template, 40)).says("larger than the limit of 16 MiB");
        assert_eq!(run.stderr.matches("error").count(), 1, "{run}");
    }
}

#[test]
fn a_large_value_used_many_times_is_refused() {
    let uses: String = (0..1000).map(|n| format!("  o{n}: ${{v10}}\n")).collect();
    let stack = chain(&"x".repeat(4096), "'@@'", 10) + "outputs:\n" + &uses;
    refused(&stack).says("expand past the limit");
}

#[test]
fn many_large_function_results_are_refused() {
    let call = "    - fn::std:indent: {input: \"a\\nb\", spaces: 4000000}\n";
    refused(&format!("outputs:\n  all:\n{}", call.repeat(2000))).says("expand past the limit");
}

#[test]
fn aliases_that_multiply_are_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [*a{m}, *a{m}, *a{m}]\n", m = n - 1);
    let stack = "a0: &a0 [x]\n".to_owned() + &(1..40).map(level).collect::<String>();
    refused(&stack).says("with its aliases expanded, the file exceeds the limit");
}

#[test]
fn deep_nesting_is_refused_however_it_is_written() {
    let message = "deeper than the limit of 100";
    refused(&format!("outputs:\n  a: {}", "[".repeat(100_000))).says(message);
    refused(&format!("outputs:\n  a:\n    {}x", "- ".repeat(100_000))).says(message);
    refused(&chain("x", "['@']", 5000)).says(message);
    let level = |n: usize| format!("a{n}: &a{n} [*a{}]\n", n - 1);
    refused(&("a0: &a0 x\n".to_owned() + &(1..5000).map(level).collect::<String>())).says(message);
}

#[test]
fn a_value_at_the_nesting_limit_survives_state() {
    let kept = "resources:\n  kept: {type: 'pulumi:Stash', properties: {input: '${v99}'}}\n";
    Project::new(&(chain("x", "['@']", 99) + kept)).apply();
}

#[test]
fn a_long_chain_of_variables_reaches_an_option() {
    let kept = "resources:\n  kept: {type: 'pulumi:Stash', options: {protect: '${v10000}'}}\n";
    let project = Project::new(&(chain("true", "'@'", 10_000) + kept));
    project.run(&["apply", "--yes"]).success();
    project.run(&["destroy", "--yes"]).failure().says("protect");
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let project = Project::empty();
    let file = fs_err::File::create(project.path("cairn.yaml")).unwrap();
    file.set_len((64 << 20) + 1).unwrap();
    project.run(&["validate"]).failure().says("cairn.yaml exceeds the limit of 64 MiB");
}

#[test]
fn too_many_references_or_anchors_are_refused() {
    let line = "${a}".repeat(1000);
    let stack = format!("x-line: &line {line}\noutputs:\n  all: [{}]\n", "*line, ".repeat(2000));
    refused(&stack).says("exceeds the limit of 2000000 references");
    let anchors = format!("x-all: [{}]\n", "&a ,".repeat(500_001));
    refused(&anchors).says("the file exceeds the limit of 500000 anchors").never_says("aliases");
}

#[test]
fn an_excerpt_is_short_however_long_the_line_or_far_apart_the_places() {
    let long = "é".repeat(600_000);
    let run =
        refused(&format!("outputs:\n  a: 1\n  b: {{fn::join: {long}}}\n  c: ${{{long}\n  a: 2\n"))
            .says("Pulumi.yaml:3:7")
            .says("Pulumi.yaml:4:6")
            .says("Pulumi.yaml:5:3")
            .says("2 |   a: 1");
    assert!(run.stderr.len() < 2000, "{run}");
}

#[test]
fn a_large_file_that_is_read_many_times_is_refused_once() {
    let project = Project::empty();
    project.write("large", "x".repeat((16 << 20) + 1));
    for builtin in ["readFile", "filebase64"] {
        let reads = format!("  - fn::{builtin}: large\n").repeat(3);
        project.set_stack(&format!("outputs:\n  all:\n{reads}"));
        let run = project.run(&["validate"]).failure().says("limit of 16 MiB").says("fileAsset");
        assert_eq!(run.stderr.matches("Pulumi.yaml:").count(), 1, "{run}");
    }
}
