//! The schema of a catalog type.

use std::time::Duration;

use cairn_catalog::facts::Facts;
use cairn_catalog::{Object, Resource};
use cairn_engine::id::IdFormat;
use cairn_engine::schema::{
    Existence, NameStrategy, Naming, Order, Property, ResourceSchema, Shape, Signature,
};

use super::{API_VERSION, children};
use crate::signature::signature;
use crate::version::Version;
use crate::wire;

const RANDOM_DIGITS: usize = 8;
const PLAIN_WRITE: Duration = Duration::from_secs(2);
const LONG_RUNNING_WRITE: Duration = Duration::from_secs(15);

pub(super) fn schema(entry: &Resource, version: &Version, facts: &Facts) -> ResourceSchema {
    let exact = version.name == entry.version;
    let mut signature = signature(&entry.path, entry.inputs, entry.outputs, exact);
    let Signature { inputs, outputs, .. } = &mut signature;
    for (name, _) in inputs.properties.iter().filter(|(_, input)| input.in_id) {
        outputs.properties.entry(name.clone()).or_insert_with(|| Property::new(Shape::String));
    }
    if let Some(result) = outputs.properties.get_mut("properties").filter(|_| facts.is_deployment) {
        result.volatile = true;
    }
    amend_properties(&mut signature, facts);
    let usual = if entry.long_running { LONG_RUNNING_WRITE } else { PLAIN_WRITE };
    ResourceSchema {
        entries_are_files: false,
        plans_itself: false,
        token: entry.token.clone(),
        version: Some(version.name.clone()),
        version_pinned: version.pinned,
        version_output: Some(API_VERSION),
        id_format: IdFormat::Path,
        read_apart: Vec::new(),
        child_lists: children::lists(&facts.inline_children, entry.inputs.get()),
        naming: naming(entry, facts, &mut signature),
        signature,
        inherits_location: entry.inherits_location,
        existence: entry.singleton.as_ref().map_or(Existence::Created, |_| Existence::WithParent),
        holds_data: facts.holds_data,
        soft_deletes: facts.soft_deletes,
        has_tags: entry
            .inputs
            .get()
            .members
            .get("tags")
            .is_some_and(|it| {
                it.wire == ["tags"]
                    && matches!(it.shape, cairn_catalog::Shape::Map(_) | cairn_catalog::Shape::Any)
            })
            .then_some(|_| true),
        yields_secrets: yields_secrets(entry.outputs.get()),
        typical_duration: facts.typical_duration.unwrap_or(usual),
    }
}

fn amend_properties(signature: &mut Signature, facts: &Facts) {
    let holder = match signature.inputs.properties.get("properties").map(|it| &it.shape) {
        Some(Shape::Object(object)) => signature.objects.get_mut(object.0),
        _ => Some(&mut signature.inputs),
    };
    let Some(holder) = holder else { return };
    if let Some(pools) = holder.properties.get_mut(children::POOL_PROFILES) {
        pools.order = Order::Keyed(vec!["name".to_owned()]);
    }
    for name in facts.overridden {
        holder.properties.get_mut(*name).into_iter().for_each(|it| it.write_only = true);
    }
    for list in &facts.inline_children {
        if let Some(property) = holder.properties.get_mut(list.property) {
            // The other keys are optional, and only tell apart items that agree in the first.
            property.order = Order::Keyed(list.keys.iter().take(1).map(|&it| it.into()).collect());
        }
    }
}

fn naming(entry: &Resource, facts: &Facts, signature: &mut Signature) -> Option<Naming> {
    let auto_name = entry.auto_name.as_ref()?;
    if let Some(rule) = facts.name_rule {
        let input = signature.inputs.properties.get_mut(&auto_name.input)?;
        input.limits.get_or_insert_default().max_length.get_or_insert(rule.max_length);
    }
    Some(Naming {
        property: auto_name.input.clone(),
        strategy: match auto_name.strategy {
            cairn_catalog::NameStrategy::Copy => NameStrategy::Copy,
            cairn_catalog::NameStrategy::Random => NameStrategy::Suffix(RANDOM_DIGITS),
            cairn_catalog::NameStrategy::Uuid => NameStrategy::Uuid,
        },
        lowercase: facts.name_rule.is_some_and(|rule| rule.lowercase),
        alphanumeric: facts.name_rule.is_some_and(|rule| rule.alphanumeric),
        ..Naming::default()
    })
}

/// Whether Azure makes up a secret, at the top of the outputs or one object down.
fn yields_secrets(outputs: &Object) -> bool {
    let has_own = |object: &Object| object.members.values().any(|it| it.sensitive && it.read_only);
    let mut inner = outputs.members.values().flat_map(|member| wire::objects(&member.shape));
    has_own(outputs) || inner.any(has_own)
}
