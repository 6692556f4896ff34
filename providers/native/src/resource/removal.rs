//! Making a removed input go. Some services take what a PUT leaves out for "no change".

use cairn_catalog::facts::Facts;
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::Generic;

const IDENTITIES: &str = "userAssignedIdentities";

impl Generic {
    /// The default of an input that Azure is known to keep if it is left out.
    pub(super) fn default_of_kept(&self, input: &str) -> Option<Value> {
        let (_, default) = self.facts.kept_if_omitted.iter().find(|(name, _)| *name == input)?;
        default.parse::<Json>().ok().map(Value::from)
    }

    /// Gives `inputs` the default of each such input that only `previous` has.
    pub(super) fn reset_removed(&self, inputs: &mut Map, previous: &Map) {
        let removed = previous.keys().filter(|name| !inputs.contains_key(name));
        let resets: Vec<_> =
            removed.filter_map(|name| Some((name.clone(), self.default_of_kept(name)?))).collect();
        inputs.extend(resets);
    }
}

/// Tells the engine what the inputs come to that Azure may keep after their removal.
pub(super) fn note_unset_values(schema: &mut ResourceSchema, facts: &Facts) {
    let inputs = &mut schema.signature.inputs.properties;
    for (name, default) in
        facts.kept_if_omitted.iter().chain(&[("identity", r#"{"type": "None"}"#)])
    {
        if let Some(input) = inputs.get_mut(*name) {
            input.unset = default.parse::<Json>().ok().map(Value::from);
        }
    }
}

/// Spells out in `body` the removal of each list and each identity that `previous` had and that
/// `answer` has kept. False if there is none.
pub(super) fn insist(body: &mut Json, previous: &Json, answer: &Json) -> bool {
    let (Json::Object(body), Json::Object(previous)) = (body, previous) else { return false };
    let mut is_changed = false;
    for (name, before) in previous {
        let kept = &answer[name];
        match (body.get_mut(name), before) {
            (Some(Json::Object(now)), Json::Object(before)) if name == IDENTITIES => {
                let has = |map: &serde_json::Map<_, _>, id: &str| {
                    map.keys().any(|it: &String| it.eq_ignore_ascii_case(id))
                };
                let stays =
                    |id: &&String| !has(now, id) && kept.as_object().is_some_and(|it| has(it, id));
                let detached: Vec<_> =
                    before.keys().filter(stays).map(|id| (id.clone(), Json::Null)).collect();
                is_changed |= !detached.is_empty();
                now.extend(detached);
            }
            (Some(now), _) => is_changed |= insist(now, before, kept),
            (None, Json::Array(items)) if !items.is_empty() && holds(kept, before) => {
                body.insert(name.clone(), json!([]));
                is_changed = true;
            }
            (None, _)
                if name == "identity" && kept["type"].as_str().is_some_and(|it| it != "None") =>
            {
                body.insert(name.clone(), json!({"type": "None"}));
                is_changed = true;
            }
            (None, _) => {}
        }
    }
    is_changed
}

/// Whether `answer` is `sent`, with whatever Azure has added to its objects.
fn holds(answer: &Json, sent: &Json) -> bool {
    match (answer, sent) {
        (Json::Array(answers), Json::Array(items)) => {
            answers.len() == items.len()
                && items.iter().all(|item| answers.iter().any(|it| holds(it, item)))
        }
        (Json::Object(_), Json::Object(members)) => {
            members.iter().all(|(name, it)| holds(&answer[name], it))
        }
        (Json::String(answer), Json::String(sent)) => answer.eq_ignore_ascii_case(sent),
        _ => answer == sent,
    }
}
