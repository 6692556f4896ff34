//! Properties of every table, on inputs drawn from the table itself.

use cairn_engine::schema::{Compare, ForceNew, Shape};
use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::map;
use crate::table::{Block, Field, Kind};
use crate::types::TYPES;
use crate::update::Update;

const SEEDS: std::ops::Range<u64> = 0..150;

/// Inputs as the engine hands them over, with their defaults. Those in the ID alone are left out.
fn draw(block: &Block, rng: &mut Rng) -> Json {
    let mut inputs = serde_json::Map::new();
    for field in block.fields.iter().filter(|field| field.wire.is_some()) {
        let default = field.property.default.as_ref().map(|value| value.to_revealed_json());
        let value = if field.property.required || rng.bool() {
            Some(draw_value(field, rng))
        } else {
            default
        };
        inputs.extend(value.map(|value| (field.name.clone(), value)));
    }
    // The rules of a Batch account want these together.
    if block.field("storageAccountId").is_some()
        && ["storageAccountId", "storageAccountAuthenticationMode"]
            .iter()
            .any(|name| !inputs.contains_key(*name))
    {
        inputs.retain(|name, _| !name.starts_with("storageAccount"));
    }
    inputs.into()
}

fn draw_value(field: &Field, rng: &mut Rng) -> Json {
    let count = rng.usize(1..4);
    match (&field.kind, &field.property.shape) {
        (Kind::Block(block), _) => draw(block, rng),
        (Kind::ListOfOne(block), _) => json!([draw(block, rng)]),
        (Kind::Blocks(block), _) => (0..count).map(|_| draw(block, rng)).collect(),
        (_, Shape::Bool) => rng.bool().into(),
        (_, Shape::Integer) => (rng.u32(..) * u32::from(rng.bool())).into(),
        (_, Shape::List(_)) => (0..count)
            .map(|_| draw_text(field, rng))
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect(),
        (_, Shape::Map(_)) => (0..count)
            .map(|_| (format!("key{}", rng.u8(..4)), ["", "a", "B"][rng.usize(..3)]))
            .collect(),
        _ => draw_text(field, rng).into(),
    }
}

fn draw_text(field: &Field, rng: &mut Rng) -> String {
    let words = field.property.limits.iter().flat_map(|limits| &limits.allowed);
    match rng.choice(words.collect::<Vec<_>>()) {
        Some(word) if rng.bool() => word.to_lowercase(),
        Some(word) => word.clone(),
        None if field.name == "frontendPortRange" => {
            format!("{}-{}", rng.u16(1..100), rng.u16(200..))
        }
        None if field.name == "keyVaultKeyId" => {
            format!("https://vault.example/keys/key{}{}", rng.u8(..3), ["", "/1f"][rng.usize(..2)])
        }
        None if field.property.compare == Compare::Json => {
            format!(r#"{{ "z": 1, "a{}": [true] }}"#, rng.u8(..3))
        }
        None => format!("Text {}", rng.u32(..)),
    }
}

/// RFC 7396.
fn merge(target: &mut Json, patch: &Json) {
    let Some(patch) = patch.as_object() else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, member) in patch {
        match member {
            Json::Null => drop(target.as_object_mut().unwrap().remove(key)),
            _ => merge(&mut target[key], member),
        }
    }
}

/// The write-only inputs in a body, which a read would not show.
fn withheld(block: &Block, wire: &Json, found: &mut Vec<Json>) {
    for field in &block.fields {
        let Some(value) = field.wire.as_ref().and_then(|path| crate::json::find(wire, path)) else {
            continue;
        };
        match (field.members(), value.as_array()) {
            (Some(block), Some(items)) => {
                items.iter().for_each(|item| withheld(block, item, found))
            }
            (Some(block), None) => withheld(block, value, found),
            (None, _) => found.extend(field.property.write_only.then(|| value.clone())),
        }
    }
}

#[test]
fn what_is_sent_reads_back_as_the_inputs() {
    for (token, define) in TYPES {
        let definition = define();
        let signature = definition.schema(token).signature;
        for seed in SEEDS {
            let inputs = draw(&definition.inputs, &mut Rng::with_seed(seed));
            let live = definition.inputs.decode(&definition.body(&inputs));
            assert_eq!(
                definition.differences(&signature, &map(live), &map(inputs)),
                [],
                "{token}, seed {seed}"
            );
        }
    }
}

#[test]
fn an_update_reaches_the_new_inputs_on_a_server_that_keeps_what_is_omitted() {
    for (token, define) in TYPES {
        let definition = define();
        let (table, signature) = (&definition.inputs, definition.schema(token).signature);
        for seed in SEEDS {
            let rng = &mut Rng::with_seed(seed);
            let (old, mut new) = (draw(table, rng), draw(table, rng));
            for field in table.fields.iter().filter(|field| {
                field.property.force_new != ForceNew::No || field.property.replaces_when.is_some()
            }) {
                new.as_object_mut().unwrap().remove(&field.name);
                new.as_object_mut()
                    .unwrap()
                    .extend(old.get(&field.name).map(|kept| (field.name.clone(), kept.clone())));
            }
            let mut server = definition.body(&old);
            let live = map(table.decode(&server));
            let update = Update::new(&definition, &signature, &live, &map(old), &map(new.clone()));
            update.patch().inspect(|patch| merge(&mut server, patch));
            update.second_patch(&server).inspect(|patch| merge(&mut server, patch));

            let (mut held, mut wanted) = (Vec::new(), Vec::new());
            withheld(table, &server, &mut held);
            withheld(table, &definition.body(&new), &mut wanted);
            assert_eq!(held, wanted, "{token}, seed {seed}");
            let live = map(table.decode(&server));
            assert_eq!(
                definition.differences(&signature, &live, &map(new)),
                [],
                "{token}, seed {seed}"
            );
        }
    }
}

#[test]
fn unchanged_inputs_send_nothing() {
    for (token, define) in TYPES {
        let definition = define();
        let signature = definition.schema(token).signature;
        for seed in SEEDS {
            let inputs = draw(&definition.inputs, &mut Rng::with_seed(seed));
            let (live, inputs) =
                (map(definition.inputs.decode(&definition.body(&inputs))), map(inputs));
            assert_eq!(
                Update::new(&definition, &signature, &live, &inputs, &inputs).patch(),
                None,
                "{token}, seed {seed}"
            );
        }
    }
}

#[test]
fn a_response_of_any_shape_is_decoded_to_an_object() {
    fn scramble(json: &mut Json, rng: &mut Rng) {
        match json {
            _ if rng.u8(..10) == 0 => {
                *json =
                    rng.choice([json!(null), json!(7), json!("x"), json!([1]), json!({})]).unwrap()
            }
            Json::Array(items) => items.iter_mut().for_each(|item| scramble(item, rng)),
            Json::Object(members) => members.values_mut().for_each(|member| scramble(member, rng)),
            _ => {}
        }
    }
    for (_, define) in TYPES {
        let definition = define();
        for seed in SEEDS {
            let rng = &mut Rng::with_seed(seed);
            let mut body = definition.body(&draw(&definition.inputs, rng));
            scramble(&mut body, rng);
            assert!(
                definition.inputs.decode(&body).is_object()
                    && definition.outputs.decode(&body).is_object()
            );
        }
    }
}
