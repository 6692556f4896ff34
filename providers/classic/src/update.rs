//! The body of a PATCH.
//!
//! Azure refuses an update that so much as names certain members, so a patch holds only the
//! units that change. A unit is a member of the body or of its `properties`, and is sent whole.
//! A server keeps what a patch omits, so whatever is taken away is named too.

use std::collections::BTreeSet;

use cairn_engine::diff;
use cairn_engine::diff::Change;
use cairn_engine::schema::Signature;
use cairn_engine::value::Map;
use serde_json::{Value as Json, json};

use crate::definition::Definition;
use crate::json::{find, put, revealed};
use crate::table::{Block, Kind};

const TAGS: &str = "tags";

/// What one update changes.
pub(crate) struct Update<'a> {
    definition: &'a Definition,
    /// The names of the inputs that change.
    changed: BTreeSet<String>,
    /// All that Azure may hold of the fields in the table.
    held: Json,
    wanted: Json,
}

impl<'a> Update<'a> {
    pub(crate) fn new(
        definition: &'a Definition,
        signature: &Signature,
        live: &Map,
        written: &Map,
        inputs: &Map,
    ) -> Self {
        let mut changes = diff::between_inputs(signature, written, inputs);
        // With no change of its own, an update finishes an earlier one. Otherwise it also puts back
        // declared values, as a whole body would, but only where Azure will not refuse it for that.
        let finishes = changes.is_empty();
        let is_harmless = |change: &Change| {
            change.new.is_some()
                && change.path.root().is_some_and(|input| !definition.restricted.contains(&input))
        };
        let drift = definition.differences(signature, live, inputs).into_iter();
        changes.extend(
            drift.filter(|change| !change.forces_replacement && (finishes || is_harmless(change))),
        );
        let changed =
            changes.iter().filter_map(|change| Some(change.path.root()?.to_owned())).collect();

        let (live, written, mut inputs) = (revealed(live), revealed(written), revealed(inputs));
        keep_cloud_defaults(&definition.inputs, &live, &written, &mut inputs);
        let mut held = definition.inputs.encode(&written);
        put(&mut held, "", definition.inputs.encode(&live));
        Self { definition, changed, held, wanted: definition.body(&inputs) }
    }

    /// Whether it changes an input that Azure may refuse to change.
    pub(crate) fn is_restricted(&self) -> bool {
        self.definition.restricted.iter().any(|input| self.changed.contains(*input))
    }

    pub(crate) fn changes(&self, input: &str) -> bool {
        self.changed.contains(input)
    }

    /// What the whole body has at a unit.
    pub(crate) fn wanted(&self, unit: &str) -> Option<&Json> {
        find(&self.wanted, unit)
    }

    /// The patch, unless there is nothing to send.
    pub(crate) fn patch(&self) -> Option<Json> {
        // Tags are replaced whole, and a null among them could be taken for a tag.
        self.patch_of(|unit| match unit {
            TAGS => Some(find(&self.wanted, TAGS).cloned().unwrap_or_else(|| json!({}))),
            _ => self.replacing(unit, find(&self.held, unit)),
        })
    }

    /// A second patch, in other words, for what the first did not take away from `body`.
    pub(crate) fn second_patch(&self, body: &Json) -> Option<Json> {
        self.patch_of(|unit| {
            let (kept, wanted) = (find(body, unit)?, find(&self.wanted, unit));
            if unit == TAGS {
                let is_surplus = |key: &String| wanted.is_none_or(|tags| tags.get(key).is_none());
                return self
                    .replacing(unit, Some(kept))
                    .filter(|_| kept.as_object().is_some_and(|tags| tags.keys().any(is_surplus)));
            }
            let reset = reset_at(&self.definition.second_resets, unit)?;
            (wanted.is_none() && kept != reset).then(|| reset.clone())
        })
    }

    fn patch_of(&self, value: impl Fn(&str) -> Option<Json>) -> Option<Json> {
        let units = self.definition.units(self.changed.iter().map(String::as_str));
        let mut patch = None;
        for (unit, value) in units.into_iter().filter_map(|unit| Some((unit, value(unit)?))) {
            put(patch.get_or_insert(Json::Null), unit, value);
        }
        patch
    }

    /// What takes the place of `held` at a unit.
    fn replacing(&self, unit: &str, held: Option<&Json>) -> Option<Json> {
        match (find(&self.wanted, unit), held) {
            (Some(wanted), held) => Some(with_removals(wanted, held.unwrap_or(&Json::Null))),
            (None, None) => None,
            (None, Some(held)) if unit == TAGS => Some(with_removals(&json!({}), held)),
            (None, Some(held)) => Some(
                reset_at(&self.definition.resets, unit)
                    .map_or_else(|| removal(held), |reset| with_removals(reset, held)),
            ),
        }
    }
}

fn reset_at<'a>(resets: &'a [(&str, Json)], unit: &str) -> Option<&'a Json> {
    resets.iter().find(|(path, _)| *path == unit).map(|(_, reset)| reset)
}

fn removal(held: &Json) -> Json {
    if held.is_array() { json!([]) } else { Json::Null }
}

/// `wanted`, with a removal for each member that only `held` has.
fn with_removals(wanted: &Json, held: &Json) -> Json {
    let (Some(wanted), Some(held)) = (wanted.as_object(), held.as_object()) else {
        return wanted.clone();
    };
    // Keys that are IDs come back in another case.
    let is_wanted = |key: &str| {
        wanted.contains_key(key)
            || key.starts_with('/') && wanted.keys().any(|id| id.eq_ignore_ascii_case(key))
    };
    let removed = held
        .iter()
        .filter(|(key, _)| !is_wanted(key))
        .map(|(key, member)| (key.clone(), removal(member)));
    let kept = wanted.iter().map(|(key, member)| {
        (key.clone(), with_removals(member, held.get(key).unwrap_or(&Json::Null)))
    });
    kept.chain(removed).collect()
}

/// Gives the live value to each input that the stack leaves to Azure, and left to it before.
fn keep_cloud_defaults(block: &Block, live: &Json, written: &Json, inputs: &mut Json) {
    let Some(inputs) = inputs.as_object_mut() else { return };
    for field in &block.fields {
        let name = &field.name;
        let Some(live) = live.get(name) else { continue };
        match (inputs.get_mut(name), &field.kind) {
            (Some(input), Kind::Block(block)) => {
                keep_cloud_defaults(block, live, &written[name], input)
            }
            (None, _) if field.property.cloud_default && written.get(name).is_none() => {
                inputs.insert(name.clone(), live.clone());
            }
            _ => {}
        }
    }
}
