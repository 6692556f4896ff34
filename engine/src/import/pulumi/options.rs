//! The options that an export records, for a declaration that is made from it.

use super::export::Marks;
use crate::edit::Fragment;
use crate::import::inherited::Inherited;
use crate::path::PropertyPath;
use crate::schema::{ObjectShape, Signature};
use crate::value::{Map, Value};

pub(super) fn inherited(urn: &str, marks: &Marks, signature: &Signature) -> Inherited {
    // Pulumi accepts a path that the type lacks, and it has no effect there.
    let known = |paths: &[String], shape: &ObjectShape, with_id: bool| {
        let is_known = |text: &&String| {
            let root =
                text.parse::<PropertyPath>().ok().and_then(|it| it.root().map(str::to_owned));
            let is_in_id =
                |name: &String| signature.inputs.properties.get(name).is_some_and(|it| it.in_id);
            *text == "*"
                || root.is_some_and(|it| {
                    shape.properties.contains_key(&it) && (with_id || !is_in_id(&it))
                })
        };
        Value::List(paths.iter().filter(is_known).map(|it| it.as_str().into()).collect())
    };
    let timeouts = marks.custom_timeouts.iter().filter(|(_, seconds)| **seconds > 0.0);
    let timeouts: Map = timeouts
        .map(|(name, seconds)| (name.clone(), format!("{}s", seconds.ceil()).into()))
        .collect();
    let literal = [
        ("ignoreChanges", known(&marks.ignore_changes, &signature.inputs, true)),
        ("replaceOnChanges", known(&marks.replace_on_changes, &signature.inputs, true)),
        ("hideDiffs", known(&marks.hide_diff, &signature.inputs, true)),
        (
            "additionalSecretOutputs",
            known(&marks.additional_secret_outputs, &signature.outputs, false),
        ),
        ("customTimeouts", timeouts.into()),
    ];
    let literal = literal.into_iter().filter(|(_, value)| !value.is_blank());
    Inherited {
        name: urn.to_owned(),
        depends_on: marks.dependencies.clone(),
        deleted_with: marks.deleted_with.clone(),
        literal: literal.map(|(name, value)| (name.to_owned(), Fragment::Data(value))).collect(),
    }
}
