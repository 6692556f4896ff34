//! Keeps secrets marked in an answer when their texts cannot be searched for.

use std::collections::HashSet;

use crate::value::{Map, Value};

/// Marks what stands where the `earlier` answer had a secret. Without the key, a secret may also
/// have moved within its property unrecognised, so any text that is new there is marked too.
pub(super) fn keep_marks(answer: &mut Map, earlier: &Map, inputs: &Map) {
    for (name, value) in answer {
        let known = [earlier.get(name), inputs.get(name)];
        if known.iter().flatten().any(|known| known.has_sealed()) {
            let mut public = HashSet::new();
            known.into_iter().flatten().for_each(|known| gather_texts(known, &mut public));
            mark_new_texts(value, &public);
        }
        mark_like(value, earlier.get(name));
    }
}

/// Lists are left out: their items shift, and with the key a secret in one is found by its text.
fn mark_like(value: &mut Value, earlier: Option<&Value>) {
    match (&mut *value, earlier) {
        (_, Some(Value::Secret(_) | Value::Sealed(_))) => {
            *value = Value::secret(std::mem::take(value));
        }
        (Value::Object(members), Some(Value::Object(earlier))) => {
            members.iter_mut().for_each(|(name, member)| mark_like(member, earlier.get(name)));
        }
        _ => {}
    }
}

fn gather_texts<'a>(value: &'a Value, texts: &mut HashSet<&'a str>) {
    match value {
        Value::String(text) => _ = texts.insert(text),
        Value::List(items) => items.iter().for_each(|item| gather_texts(item, texts)),
        Value::Object(members) => members.values().for_each(|member| gather_texts(member, texts)),
        _ => {}
    }
}

fn mark_new_texts(value: &mut Value, public: &HashSet<&str>) {
    match value {
        Value::String(text) if !text.is_empty() && !public.contains(text.as_str()) => {
            *value = Value::secret(std::mem::take(value));
        }
        Value::List(items) => items.iter_mut().for_each(|item| mark_new_texts(item, public)),
        Value::Object(members) => members.values_mut().for_each(|it| mark_new_texts(it, public)),
        _ => {}
    }
}
