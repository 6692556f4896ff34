use serde_json::{Value as Json, json};

use super::*;
use crate::schema::{Compare, ObjectShape, Order, Property, Shape};

fn object<const N: usize>(properties: [(&str, Property); N]) -> ObjectShape {
    let properties = properties.into_iter().map(|(name, property)| (name.to_owned(), property));
    ObjectShape { properties: properties.collect(), ..ObjectShape::default() }
}

fn signature() -> Signature {
    let text = || Property::new(Shape::String);
    let chosen = || Property { cloud_default: true, ..text() };
    let is_id = |text: &str| text.to_lowercase().starts_with("/subscriptions/");
    let mut signature = Signature { is_id: Some(is_id), ..Signature::default() };
    let hub = signature.add(object([
        ("prefix", Property { force_new: ForceNew::Always, ..chosen() }),
        ("password", Property { force_new: ForceNew::Always, write_only: true, ..text() }),
        ("size", chosen()),
    ]));
    let rule = signature.add(object([("name", text()), ("port", chosen()), ("kind", chosen())]));
    let list = |shape| Property::new(Shape::List(Box::new(shape)));
    signature.inputs = object([
        ("location", Property { compare: Compare::Location, ..text() }),
        ("subnet", text()),
        ("tags", Property::new(Shape::Map(Box::new(Shape::String)))),
        ("hub", Property { cloud_default: true, ..Property::new(Shape::Object(hub)) }),
        ("rules", list(Shape::Object(rule))),
        ("zones", Property { order: Order::Set, ..list(Shape::String) }),
    ]);
    signature
}

fn map(json: Json) -> Map {
    Value::from(json).as_object().unwrap().clone()
}

fn lines(old: &Map, new: &Map) -> Vec<String> {
    let line = |change: Change| {
        let side = |side: Option<Value>| side.map_or("-".to_owned(), |value| format!("{value:?}"));
        let mark = if change.forces_replacement { " !" } else { "" };
        format!("{}: {} > {}{mark}", change.path, side(change.old), side(change.new))
    };
    diff(&signature(), old, new, Sides::Inputs).changes.into_iter().map(line).collect()
}

fn changes(old: Json, new: Json) -> Vec<String> {
    lines(&map(old), &map(new))
}

#[test]
fn spelling_is_no_change_except_in_a_tag() {
    let old = json!({"location": "West Europe", "subnet": "/subscriptions/a/B", "zones": ["1", "2"], "tags": {"c": "Blue", "of": "/subscriptions/A"}});
    let new = json!({"location": "westeurope", "subnet": "/Subscriptions/A/b", "zones": ["2", "1"], "tags": {"c": "blue", "of": "/subscriptions/a"}});
    assert_eq!(
        changes(old, new),
        [r#"tags.c: "Blue" > "blue""#, r#"tags.of: "/subscriptions/A" > "/subscriptions/a""#]
    );
}

#[test]
fn an_empty_tag_is_a_tag_and_no_tags_are_none() {
    assert_eq!(changes(json!({}), json!({"tags": {"a": ""}})), [r#"tags.a: - > """#]);
    assert!(changes(json!({}), json!({"tags": {}})).is_empty());
}

#[test]
fn an_added_block_names_the_member_that_forces() {
    assert_eq!(changes(json!({}), json!({"hub": {"prefix": "p"}})), [r#"hub.prefix: - > "p" !"#]);
    assert_eq!(changes(json!({}), json!({"hub": {"size": "s"}})), [r#"hub: - > {"size":"s"}"#]);
}

#[test]
fn an_unknown_block_may_force() {
    let new = Map::from([("hub".to_owned(), Value::UNKNOWN)]);
    assert_eq!(lines(&map(json!({"hub": {}})), &new), [r#"hub: {} > {"$unknown":true} !"#]);
}

#[test]
fn a_value_that_becomes_secret_is_masked_on_both_sides() {
    let new = Map::from([("tags".to_owned(), Value::secret(Value::from(json!({"b": "2"}))))]);
    assert_eq!(
        lines(&map(json!({"tags": {"a": "1"}})), &new),
        [r#"tags: {"$secret":true} > {"$secret":true}"#]
    );
}

#[test]
fn lists_are_aligned_by_content_and_then_by_name() {
    let old = json!({"rules": [{"name": "a"}, {"name": "b", "port": "1"}]});
    let new = json!({"rules": [{"name": "a"}, {"name": "z"}, {"name": "b", "port": "2"}]});
    assert_eq!(changes(old, new), [r#"rules[1]: - > {"name":"z"}"#, r#"rules[2].port: "1" > "2""#]);
}

#[test]
fn lists_are_equal_exactly_when_they_have_no_changes() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut rules = || -> Json {
        let rule = |random: &mut fastrand::Rng| match random.u8(0..6) {
            0 => json!({"port": "1"}),
            draw => json!({"name": (draw % 3).to_string(), "port": (draw % 2).to_string()}),
        };
        json!({"rules": (0..random.usize(1..4)).map(|_| rule(&mut random)).collect::<Json>()})
    };
    for _ in 0..5000 {
        let (old, new) = (rules(), rules());
        assert_eq!(changes(old.clone(), new.clone()).is_empty(), old == new, "{old} {new}");
    }
}

#[test]
fn an_import_amounts_to_its_declaration_less_real_differences() {
    let declared = map(
        json!({"location": "West Europe", "hub": {"password": "x"}, "rules": [{"name": "a", "port": "1"}]}),
    );
    let live = map(
        json!({"location": "westeurope", "hub": {"prefix": "p"}, "tags": {"t": ""}, "rules": [{"name": "a", "port": "2", "kind": "k"}]}),
    );
    let actual = reconcile(&signature(), &declared, Basis::Unsent, &live);
    assert_eq!(lines(&actual, &declared), [r#"rules[0].port: "2" > "1""#, r#"tags.t: "" > -"#]);
}

#[test]
fn drift_is_only_what_moved_between_two_answers() {
    let declared =
        map(json!({"subnet": "short", "tags": {"a": "1", "b": "2"}, "rules": [{"name": "a"}]}));
    let earlier = map(
        json!({"subnet": "rewritten", "tags": {"a": "1", "b": "2", "policy": "x"}, "rules": [{"name": "own"}, {"name": "a", "kind": "k"}]}),
    );
    let live = map(
        json!({"subnet": "rewritten", "hub": {"prefix": "p"}, "tags": {"a": "9", "policy": "x"}, "rules": [{"name": "own"}, {"name": "a", "kind": "k"}, {"name": "new"}]}),
    );
    let actual = reconcile(&signature(), &declared, Basis::Earlier(&earlier), &live);
    assert_eq!(
        lines(&actual, &declared),
        [r#"rules[1]: {"name":"new"} > -"#, r#"tags.a: "9" > "1""#, r#"tags.b: - > "2""#]
    );
}

#[test]
fn an_answer_that_lacks_a_force_new_field_replaces_nothing() {
    let declared = map(json!({"hub": {"prefix": "p", "size": "s"}}));
    let live = map(json!({"hub": {"size": "s"}}));
    assert_eq!(reconcile(&signature(), &declared, Basis::Earlier(&declared), &live), declared);
}
