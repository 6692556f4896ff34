//! The views, on plans that are built by hand.

mod hostile;
mod large;

use cairn_engine::diff::{Change, Drift, Neighbours};
use cairn_engine::plan::Evidence;
use cairn_engine::plan::{Op, Plan, Reason, Step};
use cairn_engine::plan::{Uncompared, UncomparedKind};
use cairn_engine::provider::Note;
use cairn_engine::value::Value;
use serde_json::json;

use super::graph::Graph;
use super::{Review, json, markdown, terminal};
use crate::text::Text;

fn review(plan: &Plan) -> Review<'_> {
    let warnings = Vec::new();
    Review {
        plan,
        project: "lab",
        instance: "dev",
        directory: None,
        sandbox: false,
        base: None,
        digest: None,
        program_file: None,
        warnings,
    }
}

fn text(review: &Review, color: bool) -> String {
    let mut text = Text::new(color);
    terminal::render(review, &mut text);
    text.as_str().to_owned()
}

fn step(op: Op, key: &str, changes: Vec<Change>) -> Step {
    Step {
        key: key.to_owned(),
        token: "test:index:Thing".to_owned(),
        op,
        id: Some(format!("/things/{key}")),
        source: (op != Op::Delete).then(|| ("Pulumi.yaml".to_owned(), 7)),
        changes,
        ..Step::default()
    }
}

/// Null stands for "not set".
fn change(path: &str, old: impl Into<Value>, new: impl Into<Value>) -> Change {
    let set = |value: Value| Some(value).filter(|value| *value != Value::Null);
    Change {
        path: path.parse().unwrap(),
        old: set(old.into()),
        new: set(new.into()),
        ..Change::default()
    }
}

fn forcing(change: Change) -> Change {
    Change { forces_replacement: true, ..change }
}

fn every_kind() -> Plan {
    let resized = vec![change("count", 2, 5), forcing(change("size", "S", "L"))];
    let steps = vec![
        step(Op::Create, "new", vec![change("owner", Value::Null, Value::UNKNOWN)]),
        step(Op::Update, "tagged", vec![change("key", Value::secret("a"), Value::secret("b"))]),
        Step {
            delete_first: true,
            takes: vec!["disk".into()],
            ..step(Op::Replace, "pool", resized)
        },
        Step {
            loses_data: true,
            reason: Some(Reason::ParentDeleted),
            caused_by: Some("pool".into()),
            ..step(Op::Delete, "disk", Vec::new())
        },
        step(Op::Import, "found", Vec::new()),
        Step { moved_from: Some("old".into()), ..step(Op::Move, "renamed", Vec::new()) },
    ];
    Plan {
        steps,
        same: 4,
        outputs: vec![change("url", "http://a", Value::Null)],
        ..Plan::default()
    }
}

/// The lines under an update's heading and ID.
fn diff_of(changes: Vec<Change>) -> String {
    let steps = vec![step(Op::Update, "it", changes)];
    let plan = Plan { steps, evidence: Evidence::Refreshed, ..Plan::default() };
    let lines = text(&review(&plan), false);
    lines.lines().skip(6).map(|line| format!("{}\n", &line[4..])).collect()
}

#[test]
fn each_kind_of_step_in_the_terminal() {
    insta::assert_snapshot!(text(&review(&every_kind()), false));
}

#[test]
fn each_kind_of_step_in_markdown() {
    insta::assert_snapshot!(markdown::render(&review(&every_kind())));
}

#[test]
fn each_kind_of_step_in_json() {
    let plan = every_kind();
    insta::assert_snapshot!(serde_json::to_string_pretty(&json::document(&review(&plan))).unwrap());
}

#[test]
fn each_kind_of_step_in_a_graph() {
    let plan = every_kind();
    let needs = [("a \"b\" <c>".to_owned(), vec![]), ("pool".into(), vec!["a \"b\" <c>".into()])];
    let graph = Graph::new(&plan, &needs);
    insta::assert_snapshot!(graph.mermaid() + &graph.dot());
}

#[test]
fn colour_says_nothing_that_the_words_do_not() {
    let plan = every_kind();
    let coloured = text(&review(&plan), true);
    assert!(coloured.contains('\x1b'));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), text(&review(&plan), false));
}

#[test]
fn dangers_and_drift_are_explained() {
    let unknown = vec![forcing(change("subnet", "a", Value::UNKNOWN))];
    let steps = vec![
        Step {
            notes: vec![Note::Warning("Complete mode deletes".into())],
            ..step(Op::Create, "deployment", vec![])
        },
        Step {
            conditional: true,
            old_id: Some("/things/before".into()),
            ..step(Op::Replace, "nic", unknown)
        },
        Step { unmanaged: vec!["/things/stranger".into()], ..step(Op::Delete, "group", vec![]) },
        Step { blocked: Some("it is protected".into()), ..step(Op::Delete, "vault", vec![]) },
        step(Op::Update, "edited", vec![change("tier", "x", "a")]),
    ];
    let changes = vec![change("tier", "a", "x"), change("extra", Value::Null, true)];
    let drift = vec![Drift {
        key: "edited".into(),
        token: "test:index:Thing".into(),
        id: "/things/edited".into(),
        changes,
        ..Drift::default()
    }];
    let uncompared = vec![Uncompared {
        key: "pool".to_owned(),
        path: "password".parse().unwrap(),
        kind: UncomparedKind::Secret,
    }];
    insta::assert_snapshot!(text(
        &review(&Plan { steps, drift, uncompared, ..Plan::default() }),
        false
    ));
}

#[test]
fn one_inserted_line_is_one_added_line() {
    let old: String = (1..=30).map(|line| format!("line {line};\n")).collect();
    insta::assert_snapshot!(diff_of(vec![change("formula", old.clone(), format!("first;\n{old}"))]), @r"
    ~ formula:
    +   | first;
        | line 1;
        | line 2;
        … 28 unchanged lines
    ");
}

#[test]
fn a_final_line_end_is_a_visible_change() {
    insta::assert_snapshot!(diff_of(vec![change("script", "a\nb", "a\nb\n")]), @r"
    ~ script:
        | a
        | b
    +   |
    ");
}

#[test]
fn json_in_a_string_gets_a_line_diff() {
    let policy = |effect| {
        json!({"effect": effect, "a": 1, "b": 2, "c": 3, "d": 4, "z": "x".repeat(60)}).to_string()
    };
    insta::assert_snapshot!(diff_of(vec![change("policy", policy("audit"), policy("deny"))]), @r#"
    ~ policy:
        … 3 unchanged lines
        |   "c": 3,
        |   "d": 4,
    -   |   "effect": "audit",
    +   |   "effect": "deny",
        |   "z": "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
        | }
    "#);
}

#[test]
fn an_added_item_stands_between_its_neighbours() {
    let around = Neighbours { before: Some("b".into()), after: Some("d".into()), unchanged: 20 };
    let added = Change { neighbours: Some(around.into()), ..change("files[2]", Value::Null, "c") };
    insta::assert_snapshot!(diff_of(vec![added]), @r#"
    ~ files:
        "b"
    +   [2]: "c"
        "d"
        … 18 more unchanged items
    "#);
}

#[test]
fn hidden_values_are_in_no_view() {
    let hidden = Change { hidden: true, ..change("script", "before", "afterwards") };
    let plan = Plan { steps: vec![step(Op::Update, "it", vec![hidden])], ..Plan::default() };
    let review = review(&plan);
    let json = serde_json::to_string(&json::document(&review)).unwrap();
    for view in [text(&review, false), markdown::render(&review), json] {
        assert!(
            view.contains("script") && !view.contains("before") && !view.contains("afterwards")
        );
    }
}
