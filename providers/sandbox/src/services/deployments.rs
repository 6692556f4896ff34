//! Template deployments. Their outputs are evaluated, and of their resources only groups are made.

use serde_json::{Value, json};

use super::template::Template;
use crate::draft::Draft;
use crate::id::{GROUP, Id, SUBSCRIPTION};
use crate::invent;
use crate::json::{at, items, members, merge, remove, set, text};

pub(super) fn complete(draft: &Draft, body: &mut Value) {
    let template = Template::new(draft.id, &draft.sent);
    let source = at(&draft.sent, "properties.template");
    remove(body, "properties.template");
    let outputs = json!({
        "correlationId": invent::guid(&draft.seed),
        "duration": "PT1S",
        "outputResources": groups(draft.id, &draft.sent).iter().map(|(id, _)| json!({
            "id": id.text,
        })).collect::<Value>(),
        "provisioningState": "Succeeded",
        "templateHash": invent::number(&source.to_string()).to_string(),
        "timestamp": body["systemData"]["lastModifiedAt"],
    });
    merge(body, json!({"properties": outputs}));
    let given = members(&draft.sent, "properties.parameters").map(|(name, _)| name);
    let names = given.chain(members(source, "parameters").map(|(name, _)| name));
    let parameters =
        names.map(|name| (name, typed(&source["parameters"][name], template.parameter(name))));
    set(body, "properties.parameters", parameters.collect::<Value>());
    if source["outputs"].is_object() {
        let outputs = members(source, "outputs").map(|(name, output)| {
            (lowered(name), typed(output, template.evaluate(&output["value"])))
        });
        set(body, "properties.outputs", outputs.collect::<Value>());
    }
}

/// Azure lowers a name's leading capitals, all but the last of several that a word follows.
fn lowered(name: &str) -> String {
    let capitals = name.bytes().take_while(u8::is_ascii_uppercase).count();
    let (start, rest) =
        name.split_at(if capitals > 1 && capitals < name.len() { capitals - 1 } else { capitals });
    start.to_ascii_lowercase() + rest
}

/// A parameter or an output as Azure shows it: with its type, and without its value if that is
/// secure.
fn typed(declaration: &Value, value: Value) -> Value {
    let kind = match (text(declaration, "type").to_lowercase().as_str(), &value) {
        ("securestring", _) => return json!({"type": "SecureString"}),
        ("secureobject", _) => return json!({"type": "SecureObject"}),
        ("int", _) | ("", Value::Number(_)) => "Int",
        ("bool", _) | ("", Value::Bool(_)) => "Bool",
        ("array", _) | ("", Value::Array(_)) => "Array",
        ("object", _) | ("", Value::Object(_)) => "Object",
        _ => "String",
    };
    json!({"type": kind, "value": value})
}

/// The groups that a deployment to a subscription declares.
pub(crate) fn groups(id: &Id, sent: &Value) -> Vec<(Id, Value)> {
    let Some(subscription) = id.parent().filter(|parent| parent.kind == SUBSCRIPTION) else {
        return Vec::new();
    };
    let template = Template::new(id, sent);
    let declared = items(sent, "properties.template.resources").iter();
    declared
        .filter(|resource| text(resource, "type").eq_ignore_ascii_case(GROUP))
        .map(|resource| template.evaluate(resource))
        .map(|group| {
            let mut body = json!({});
            merge(&mut body, json!({"location": group["location"], "tags": group["tags"]}));
            (subscription.child(&format!("resourceGroups/{}", text(&group, "name"))), body)
        })
        .filter(|(id, _)| id.kind == GROUP && id.named && !id.name().starts_with('['))
        .collect()
}
