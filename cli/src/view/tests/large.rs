//! Plans that are too big for a comment.

use cairn_engine::plan::{Op, Plan, Step};
use pulldown_cmark::{Event, Parser};

use super::{change, forcing, markdown, review, step, text};

/// A comment that fits, gives the same bytes twice and closes all that it opens.
fn comment(steps: Vec<Step>) -> String {
    let plan = Plan { steps, ..Plan::default() };
    let review = super::Review { digest: Some("end"), ..review(&plan) };
    let comment = markdown::render(&review);
    assert!(comment.len() <= 65_000, "{} bytes", comment.len());
    assert_eq!(comment, markdown::render(&review));
    assert_eq!(comment.matches("<details>").count(), comment.matches("</details>").count());
    assert!(Parser::new(&comment).any(|event| event == Event::Code("end".into())));
    comment
}

fn replacement(key: &str, size: &str) -> Step {
    step(Op::Replace, key, vec![forcing(change("size", "S", size))])
}

fn tag_updates(count: usize, value: impl Fn(usize) -> String) -> Vec<Step> {
    let update =
        |n| step(Op::Update, &format!("fleet{n:04}"), vec![change("tags.a", "x", value(n))]);
    (0..count).map(update).collect()
}

#[test]
fn a_replacement_that_sorts_last_comes_first_and_the_rest_is_counted() {
    let mut steps = tag_updates(900, |n| format!("value {n}"));
    steps.push(replacement("zulu", "L"));
    let comment = comment(steps);
    let position = |text| comment.find(text).unwrap();
    assert!(position("**1 to replace**, 900 to update") < position("`zulu`"));
    assert!(position("+ size: \"L\"") < position("fleet0000"));
    let detailed = comment.matches("+ tags.a").count();
    assert!((100..900).contains(&detailed));
    assert!(comment.contains(&format!("by name only: {} to update", 900 - detailed)));
    assert_eq!(comment.matches("`fleet0").count(), 900);
}

#[test]
fn identical_changes_are_shown_once_and_counted() {
    let steps = tag_updates(900, |_| "same".to_owned());
    let plan = Plan { steps: steps.clone(), ..Plan::default() };
    for view in [comment(steps), text(&review(&plan), false)] {
        assert_eq!(view.matches("\"same\"").count(), 1);
        assert!(view.contains("900 resources alike") && !view.contains("left out"));
    }
}

#[test]
fn no_update_is_shown_while_a_replacement_is_not() {
    let mut steps = tag_updates(3, |n| n.to_string());
    steps.extend((0..9000).map(|n| replacement(&format!("pool{n:04}"), &n.to_string())));
    let comment = comment(steps);
    let unlisted = super::super::grouped(9000 - comment.matches("`pool").count());
    assert!(comment.contains(&format!("Not listed at all: {unlisted} to replace, 3 to update")));
    assert!(!comment.contains("fleet"));
}

#[test]
fn one_huge_value_is_shortened_and_crowds_nothing_out() {
    let mut steps = vec![replacement("pool", &"a line of a script\n".repeat(20_000))];
    steps.extend(tag_updates(3, |n| n.to_string()));
    let comment = comment(steps);
    assert!(comment.contains("cut short: 1 to replace") && comment.contains("more lines left out"));
    assert_eq!(comment.matches("+ tags.a").count(), 3);
}

#[test]
fn huge_names_still_fit() {
    let dire = |n| {
        let key = format!("{}{n}", "`".repeat(5000));
        let (blocked, unmanaged) = (Some("#".repeat(5000)), vec![key.clone()]);
        Step { loses_data: true, blocked, unmanaged, ..step(Op::Delete, &key, Vec::new()) }
    };
    assert!(comment((0..100).map(dire).collect()).contains("**100 to delete**"));
}
