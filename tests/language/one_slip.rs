//! One slip in each key of the examples. The plan is then the same, is refused, only moves a
//! record, or changes only the free-form data in which the slip was made.

use std::ops::Range;

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Project, repository};

/// Under these keys, the user chooses the keys, so a misspelt one is just another.
const FREE_FORM: [&str; 3] = ["tags", "template", "parameters"];

/// A key as it is written, with the keys above it.
struct Key<'a> {
    line_start: usize,
    place: Range<usize>,
    path: Vec<&'a str>,
}

fn keys(text: &str) -> Vec<Key<'_>> {
    let (mut keys, mut open, mut offset) = (Vec::new(), Vec::<(usize, &str)>::new(), 0);
    for line in text.split_inclusive('\n') {
        let line_start = offset;
        offset += line.len();
        let content = line.trim_start_matches([' ', '-']);
        let Some(name) = content.split_whitespace().next().and_then(|it| it.strip_suffix(':'))
        else {
            continue;
        };
        let indent = line.len() - content.len();
        open.retain(|(above, _)| *above < indent);
        open.push((indent, name));
        let place = line_start + indent..line_start + indent + name.len();
        keys.push(Key { line_start, place, path: open.iter().map(|(_, name)| *name).collect() });
    }
    keys
}

/// The text with a wrong letter in the key, with its line indented wrongly, and without its colon.
fn slips(text: &str, key: &Key, random: &mut Rng) -> [String; 3] {
    let with =
        |range: Range<usize>, new: &str| [&text[..range.start], new, &text[range.end..]].concat();
    let at = random.usize(key.place.start..key.place.end - 1);
    let (this, next) = (&text[at..at + 1], &text[at + 1..at + 2]);
    let letter = match random.u8(..4) {
        0 => with(at..at + 1, ""),
        1 => with(at..at, this),
        2 if this != next => with(at..at + 2, &format!("{next}{this}")),
        _ => with(at..at + 1, if this == "q" { "z" } else { "q" }),
    };
    let start = key.line_start;
    let indent = text[start..].len() - text[start..].trim_start_matches(' ').len();
    let indentation = match random.u8(..3) {
        0 if indent > 0 => with(start..start + 2, ""),
        1 if indent > 0 => with(start..start + indent, ""),
        _ => with(start..start, "  "),
    };
    [letter, indentation, with(key.place.end..key.place.end + 1, "")]
}

/// Whether a plan holds no more than a slip in `key` asks for.
fn is_asked_for(plan: &Value, key: &Key) -> bool {
    let steps = plan["steps"].as_array().unwrap();
    let is_under = |step: &Value, name: &str| step["key"].as_str().unwrap().contains(name);
    match key.path[..] {
        [.., "resources", _] if !steps.is_empty() => {
            return steps.iter().all(|it| it["op"] == "move");
        }
        // A team's key is its name, so this asks for one team in place of another.
        ["config", "teams", team] | ["config", "teams", "default", team] if !steps.is_empty() => {
            let own = format!("[{team}]");
            let count = |op: &str| {
                steps
                    .iter()
                    .filter(|it| it["op"] == op && is_under(it, &own) == (op == "delete"))
                    .count()
            };
            return count("delete") == count("create") && 2 * count("delete") == steps.len();
        }
        _ => {}
    }
    let area = key.path.iter().position(|name| FREE_FORM.contains(name));
    let (["resources", resource, "properties", ..], Some(area)) = (&key.path[..], area) else {
        let outputs = plan["outputs"].as_array().unwrap();
        let is_renamed_output =
            key.path.len() == 2 && key.path[0] == "outputs" && outputs.len() == 2;
        return steps.is_empty() && (outputs.is_empty() || is_renamed_output);
    };
    let area = key.path[3..=area].join(".");
    let is_inside = |change: &Value| change["path"].as_str().unwrap().starts_with(&area);
    steps.iter().all(|step| {
        step["op"] == "update"
            && step["key"] == *resource
            && step["changes"].as_array().unwrap().iter().all(is_inside)
    })
}

/// Slips in one file of an example. `CAIRN_SLIP_SEED` draws others.
fn check(example: &str, file: &str, instance: &str) {
    let seed = std::env::var("CAIRN_SLIP_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = Rng::with_seed(seed);
    let project = Project::copy_of(repository("examples").join(example)).without_azure();
    project.run(&["apply", "--sandbox", "--yes", "-s", instance]).success();
    let text = project.read(file);
    let (mut tried, mut refused, mut unasked) = (0, 0, Vec::new());
    for key in keys(&text) {
        for slipped in slips(&text, &key, &mut random) {
            project.write(file, &slipped);
            let run = project.run(&["plan", "--sandbox", "--format", "json", "-s", instance]);
            tried += 1;
            if run.code != Some(0) {
                run.failure().says(".yaml:");
                refused += 1;
            } else if !is_asked_for(&run.json(), &key) {
                let line = slipped[key.line_start..].lines().next().unwrap();
                let plan = run.json();
                unasked.push(format!("{} as `{line}`: {}", key.path.join("."), plan["summary"]));
            }
        }
    }
    assert!(refused > tried / 2, "{refused} of {tried} slips were refused");
    assert_eq!(unasked, Vec::<String>::new(), "with the seed {seed}");
}

#[test]
fn in_the_quickstart() {
    check("quickstart", "Pulumi.yaml", "dev");
}

#[test]
fn in_the_batch_example() {
    check("batch", "Pulumi.yaml", "dev");
}

#[test]
fn in_the_estate() {
    check("estate", "Pulumi.yaml", "dev");
}

#[test]
fn in_the_estates_component() {
    check("estate", "team.yaml", "prod");
}

#[test]
fn in_the_estates_config() {
    check("estate", "Pulumi.prod.yaml", "prod");
}
