//! Values to and from MessagePack. Here an object has Terraform's names and no null members.

use cairn_engine::value::{Map, Value};
use rmpv::Value as Packed;

use super::messages::Encoded;
use super::schema::{Block, Form, Type};
use crate::error::{Error, Result};

pub(super) fn encode(block: &Block, object: Option<&Map>) -> Option<Encoded> {
    let packed = object.map_or(Packed::Nil, |members| pack_object(block, members));
    let mut msgpack = Vec::new();
    rmpv::encode::write_value(&mut msgpack, &packed).ok()?;
    Some(Encoded { msgpack, json: Vec::new() })
}

pub(super) fn decode(block: &Block, encoded: Option<Encoded>) -> Result<Option<Map>> {
    let Encoded { msgpack, json } = encoded.unwrap_or_default();
    let value = match (&*msgpack, &*json) {
        ([], []) => Value::Null,
        ([], json) => {
            serde_json::from_slice::<serde_json::Value>(json).map_err(Error::protocol)?.into()
        }
        (mut msgpack, _) => {
            match rmpv::decode::read_value(&mut msgpack).map_err(Error::protocol)? {
                Packed::Map(members) => unpack_object(block, members)?.into(),
                _ => Value::Null,
            }
        }
    };
    Ok(value.as_object().cloned())
}

/// The protocol wants every member, set or not.
fn pack_object(block: &Block, members: &Map) -> Packed {
    let member = |field: &super::Field| {
        let packed = match (members[&field.name].exposed(), field.form, &field.kind) {
            (Value::Null, Form::Block, Type::List(_) | Type::Set(_)) => Packed::Array(Vec::new()),
            (Value::Null, Form::Block, Type::Map(_)) => Packed::Map(Vec::new()),
            (Value::Null, Form::Group, Type::Object(inner)) => pack_object(inner, &Map::new()),
            (value, _, kind) => pack(kind, value),
        };
        (field.name.as_str().into(), packed)
    };
    Packed::Map(block.fields.iter().map(member).collect())
}

fn pack(kind: &Type, value: &Value) -> Packed {
    match (value.exposed(), kind) {
        (Value::Unknown(_) | Value::Sealed(_), _) => Packed::Ext(0, vec![0]),
        (Value::Object(members), Type::Object(block)) => pack_object(block, members),
        (Value::Object(members), Type::Dynamic) => {
            let notation = members["type"].to_revealed_json();
            let inner =
                Type::parse(&notation).map_or(Packed::Nil, |it| pack(&it, &members["value"]));
            Packed::Array(vec![Packed::Binary(notation.to_string().into_bytes()), inner])
        }
        (Value::Object(entries), _) => Packed::Map(
            entries
                .iter()
                .map(|(key, it)| (key.as_str().into(), pack(kind.element(0), it)))
                .collect(),
        ),
        (Value::List(items), _) => Packed::Array(
            items.iter().enumerate().map(|(at, it)| pack(kind.element(at), it)).collect(),
        ),
        (Value::String(text), _) => text.as_str().into(),
        (Value::Bool(flag), _) => (*flag).into(),
        (Value::Number(number), _) => {
            number.as_i64().map_or_else(|| number.as_f64().into(), Packed::from)
        }
        _ => Packed::Nil,
    }
}

fn unpack_object(block: &Block, members: Vec<(Packed, Packed)>) -> Result<Map> {
    let set = members.into_iter().filter(|(_, member)| !member.is_nil());
    let known = set.filter_map(|(name, member)| Some((block.field(name.as_str()?)?, member)));
    known.map(|(field, member)| Ok((field.name.clone(), unpack(&field.kind, member)?))).collect()
}

fn unpack(kind: &Type, packed: Packed) -> Result<Value> {
    Ok(match (packed, kind) {
        (Packed::Nil, _) => Value::Null,
        (Packed::Ext(..), _) => Value::UNKNOWN,
        (Packed::Array(mut pair), Type::Dynamic) => {
            let (inner, notation) = (pair.pop().unwrap_or(Packed::Nil), pair.pop());
            let notation = notation.as_ref().and_then(Packed::as_slice).unwrap_or_default();
            let notation: serde_json::Value =
                serde_json::from_slice(notation).map_err(Error::protocol)?;
            let value = unpack(&Type::parse(&notation)?, inner)?;
            Map::from([("type".to_owned(), notation.into()), ("value".to_owned(), value)]).into()
        }
        (Packed::Map(members), Type::Object(block)) => unpack_object(block, members)?.into(),
        (Packed::Map(entries), _) => {
            let entry = |(key, it): (Packed, Packed)| {
                Ok((key.as_str().unwrap_or_default().to_owned(), unpack(kind.element(0), it)?))
            };
            entries.into_iter().map(entry).collect::<Result<Map>>()?.into()
        }
        (Packed::Array(items), _) => {
            let items = items.into_iter().enumerate().map(|(at, it)| unpack(kind.element(at), it));
            Value::List(items.collect::<Result<_>>()?)
        }
        // A number that neither an integer nor a float holds exactly comes as text.
        (Packed::String(text), Type::Number) => {
            text.as_str().unwrap_or_default().parse::<f64>().map_err(Error::protocol)?.into()
        }
        (Packed::String(text), _) => String::from_utf8_lossy(text.as_bytes()).as_ref().into(),
        (Packed::Boolean(flag), _) => flag.into(),
        (number, _) => match (number.as_i64(), number.as_f64()) {
            (Some(whole), _) => whole.into(),
            (None, Some(float)) => float.into(),
            (None, None) => return Err(Error::protocol("a value is of no known kind")),
        },
    })
}
