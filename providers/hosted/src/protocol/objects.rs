//! What Terraform itself does with a resource's objects: proposing the next one, and comparing two.

use cairn_engine::value::{Map, Value};

use super::schema::{Block, Form, Type};

/// The configuration, where each computed attribute that it leaves out keeps its prior value.
pub(crate) fn proposed(block: &Block, prior: &Map, config: &Map) -> Map {
    let members = block.fields.iter().map(|field| {
        let (prior, config) = (&prior[&field.name], &config[&field.name]);
        let value = match config {
            Value::Null if field.computed => prior.clone(),
            _ => proposed_value(&field.kind, prior, config),
        };
        (field.name.clone(), value)
    });
    members.filter(|(_, value)| *value != Value::Null).collect()
}

fn proposed_value(kind: &Type, prior: &Value, config: &Value) -> Value {
    let (element, earlier) = (kind.element(0), prior.as_list().unwrap_or_default());
    match (kind, config) {
        _ if kind.block().is_none_or(|it| it.fields.iter().all(|it| it.form == Form::Member)) => {
            config.clone()
        }
        (Type::Object(block), Value::Object(members)) => {
            proposed(block, prior.as_object().unwrap_or(&Map::new()), members).into()
        }
        (Type::Map(_), Value::Object(entries)) => {
            let entry = |(key, it): (&String, _)| {
                (key.clone(), proposed_value(element, prior.get(key).unwrap_or(&Value::Null), it))
            };
            entries.iter().map(entry).collect::<Map>().into()
        }
        (Type::List(_), Value::List(items)) => {
            let item =
                |(at, it)| proposed_value(element, earlier.get(at).unwrap_or(&Value::Null), it);
            Value::List(items.iter().enumerate().map(item).collect())
        }
        // An item of a set continues the prior one that it could have led to.
        (Type::Set(_), Value::List(items)) => {
            let mut free: Vec<_> = earlier.iter().collect();
            let item = |item: &Value| {
                let found = free.iter().position(|it| {
                    is_same(element, &proposed_value(element, it, item), it, Blanks::Differ)
                });
                found.map_or_else(|| item.clone(), |at| free.swap_remove(at).clone())
            };
            Value::List(items.iter().map(item).collect())
        }
        _ => config.clone(),
    }
}

/// Whether null differs from an empty text, an empty collection, zero and false. Providers built
/// on Terraform's older SDK turn one into the other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blanks {
    Differ,
    Agree,
}

/// Whether two values are known to be the same.
pub(crate) fn is_same(kind: &Type, left: &Value, right: &Value, blanks: Blanks) -> bool {
    let same = |at, left, right| is_same(kind.element(at), left, right, blanks);
    match (kind, left, right) {
        _ if left.is_opaque() || right.is_opaque() => false,
        _ if blanks == Blanks::Agree && is_zero(left) && is_zero(right) => true,
        (Type::Object(block), Value::Object(left), Value::Object(right)) => block
            .fields
            .iter()
            .all(|it| is_same(&it.kind, &left[&it.name], &right[&it.name], blanks)),
        (Type::Map(_), Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left
                    .iter()
                    .all(|(key, it)| right.get(key).is_some_and(|other| same(0, it, other)))
        }
        (Type::Set(_), Value::List(left), Value::List(right)) => {
            let covers = |all: &'_ [Value], some: &'_ [Value]| {
                some.iter()
                    .all(|item| all.iter().any(|it| is_same(kind.element(0), it, item, blanks)))
            };
            (left == right && !left.iter().any(Value::has_unknown))
                || (covers(left, right) && covers(right, left))
        }
        (_, Value::List(left), Value::List(right)) => {
            left.len() == right.len()
                && left
                    .iter()
                    .zip(right)
                    .enumerate()
                    .all(|(at, (left, right))| same(at, left, right))
        }
        _ => left == right && !left.has_unknown(),
    }
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.is_empty(),
        Value::List(items) => items.iter().all(|it| it.as_str() == Some("")),
        other => other.is_blank() || *other == false.into() || *other == 0.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::protocol::Field;

    fn rules(nest: fn(Box<Type>) -> Type) -> Block {
        let text = |name: &str, computed| Field {
            name: name.into(),
            kind: Type::String,
            optional: true,
            computed,
            ..Field::default()
        };
        let rule = Type::Object(Block { fields: vec![text("name", false), text("id", true)] });
        Block {
            fields: vec![
                text("id", true),
                text("note", false),
                Field {
                    name: "rule".into(),
                    kind: nest(rule.into()),
                    form: Form::Block,
                    ..Field::default()
                },
            ],
        }
    }

    fn next(block: &Block) -> serde_json::Value {
        let prior = json!({"id": "r", "note": "old", "rule": [{"name": "a", "id": "1"}, {"name": "b", "id": "2"}]});
        let config = json!({"rule": [{"name": "b"}, {"name": "c"}]});
        let [prior, config] =
            [prior, config].map(|it| Value::from(it).as_object().unwrap().clone());
        Value::from(proposed(block, &prior, &config)).to_masked_json()
    }

    #[test]
    fn computed_values_follow_a_list_by_place_and_a_set_by_content() {
        assert_eq!(
            next(&rules(Type::List)),
            json!({"id": "r", "rule": [{"name": "b", "id": "1"}, {"name": "c", "id": "2"}]})
        );
        assert_eq!(
            next(&rules(Type::Set)),
            json!({"id": "r", "rule": [{"name": "b", "id": "2"}, {"name": "c"}]})
        );
    }
}
