//! The outputs that a resource's ID decides, whatever Azure answers.

use cairn_catalog::Object;
use cairn_engine::id;
use cairn_engine::provider::LOCATION;
use cairn_engine::value::{Map, Value};

/// Whether `name` is an output that stands at the top of the body, as `id` and `type` usually do.
pub(super) fn has(shape: &Object, name: &str) -> bool {
    shape.members.get(name).is_some_and(|member| member.wire == [name])
}

/// Settles `id`, `name`, `type` and `location`, which Azure respells and some servers leave out.
pub(crate) fn complete(outputs: &mut Map, shape: &Object, id: &str, arm_type: &str) {
    let name = id::name(id);
    let given = |output: &str| outputs.get(output).and_then(Value::as_str);
    // A child's name may come back as `parent/child`.
    let is_ours = given("name").is_none_or(|it| id::name(it).eq_ignore_ascii_case(name));
    let settled = [
        ("id", Some(id.to_owned())),
        ("name", is_ours.then(|| name.to_owned())),
        ("type", Some(type_of(id, arm_type))),
        (LOCATION, given(LOCATION).map(region)),
    ];
    for (output, text) in settled.into_iter().filter(|(output, _)| has(shape, output)) {
        outputs.extend(text.map(|text| (output.to_owned(), text.into())));
    }
}

/// The type in an ID, which is `arm_type` unless the type is an input.
pub(super) fn type_of(id: &str, arm_type: &str) -> String {
    let actual = cairn_catalog::arm_type_of(id).filter(|it| !it.eq_ignore_ascii_case(arm_type));
    actual.unwrap_or_else(|| arm_type.to_owned())
}

/// `West Europe` is `westeurope`.
pub(super) fn region(location: &str) -> String {
    location.to_lowercase().replace(' ', "")
}
