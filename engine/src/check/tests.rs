use serde_json::{Value as Json, json};

use super::conform;
use crate::schema::{ObjectShape, Property, Shape, Signature};
use crate::value::Value;

fn object(properties: &[(&str, Shape)]) -> ObjectShape {
    let property =
        |(name, shape): &(&str, Shape)| ((*name).to_owned(), Property::new(shape.clone()));
    ObjectShape { properties: properties.iter().map(property).collect(), ..ObjectShape::default() }
}

/// The inputs, or the messages of their faults.
fn conformed(properties: impl Into<Value>) -> Result<Json, Vec<String>> {
    let mut signature = Signature::default();
    let disk = signature.add(object(&[("kind", Shape::String), ("size", Shape::Integer)]));
    let share = signature.add(object(&[("kind", Shape::String), ("path", Shape::String)]));
    let variants = vec![("Disk".to_owned(), disk), ("Share".to_owned(), share)];
    signature.inputs = object(&[
        ("port", Shape::OneOf(vec![Shape::String, Shape::Integer])),
        ("either", Shape::OneOf(vec![Shape::Object(disk), Shape::Object(share)])),
        ("mount", Shape::Tagged { tag: "kind".to_owned(), variants }),
        ("free", Shape::Any),
    ]);
    let (inputs, problems) = conform(properties.into(), &signature, "t", &|_| false);
    match problems.is_empty() {
        true => Ok(Value::Object(inputs).to_masked_json()),
        false => Err(problems.into_iter().map(|problem| problem.message).collect()),
    }
}

#[test]
fn a_union_converts_only_what_fits_none_of_its_shapes() {
    assert_eq!(conformed(json!({"port": 80})), Ok(json!({"port": 80})));
    assert_eq!(conformed(json!({"port": true})), Ok(json!({"port": "true"})));
    assert_eq!(conformed(json!({"either": {"path": 1}})), Ok(json!({"either": {"path": "1"}})));
    let fault = "`port` must be a string or an integer, but is a list";
    assert_eq!(conformed(json!({"port": []})), Err(vec![fault.to_owned()]));
}

#[test]
fn a_tag_chooses_the_variant() {
    let share = json!({"mount": {"kind": "share", "path": "a"}});
    assert_eq!(conformed(share.clone()), Ok(share));
    let faults = [
        (json!({"kind": "Disk", "path": "a"}), "`t` has no property `mount.path`"),
        (json!({"kind": "Tape"}), "`mount.kind` names no known kind"),
        (json!({}), "`mount.kind` is needed to tell the kind"),
    ];
    for (mount, fault) in faults {
        assert_eq!(conformed(json!({"mount": mount})), Err(vec![fault.to_owned()]));
    }
}

#[test]
fn nulls_are_dropped_from_objects_and_kept_in_lists() {
    let given = json!({"port": null, "free": {"gone": null, "list": [null, {"gone": null}]}});
    assert_eq!(conformed(given), Ok(json!({"free": {"list": [null, {}]}})));
}

#[test]
fn what_holds_for_all_the_properties_holds_for_each() {
    let secret = Value::secret(Value::from(json!({"port": 80})));
    assert_eq!(conformed(secret), Ok(json!({"port": {"$secret": true}})));
    assert_eq!(conformed(Value::UNKNOWN).unwrap()["mount"], json!({"$unknown": true}));
}
