//! Keeps secrets secret when they come back from the cloud, in an answer or in an error.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::id;
use crate::provider::{LOCATION, ProviderError};
use crate::schema::{ObjectShape, Shape, Signature};
use crate::value::{Map, Value};

/// The shortest text that is looked for. A shorter secret is found only between quotes.
const SHORTEST: usize = 4;
/// The shortest secret of another resource that is taken for an echo rather than for chance.
const SHORTEST_FOREIGN: usize = 8;
/// Outputs that identify a resource. They are public even if a secret happens to be in them.
const PUBLIC_OUTPUTS: [&str; 5] = ["id", "name", "type", "resourceGroupName", LOCATION];

/// The texts of the secrets met so far. Searching costs the same however many there are.
#[derive(Default)]
pub(crate) struct SecretTexts {
    texts: HashSet<Vec<u8>>,
    lengths_by_start: HashMap<[u8; 3], BTreeSet<usize>>,
}

impl SecretTexts {
    pub(crate) fn of<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut texts = Self::default();
        texts.learn(values);
        texts
    }

    /// Remembers each secret in `values`.
    pub(crate) fn learn<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) {
        for value in values {
            value.any(&mut |part| {
                if let Value::Secret(inner) = part {
                    self.learn_all_of(inner);
                }
                false
            });
        }
    }

    fn learn_all_of(&mut self, secret: &Value) {
        secret.any(&mut |part| {
            match part {
                Value::String(text) if !text.is_empty() => {
                    self.learn_text(text);
                    // A secret that is JSON may be sent parsed, and come back piece by piece.
                    if let Ok(json @ serde_json::Value::Object(_)) = serde_json::from_str(text) {
                        self.learn_all_of(&json.into());
                    }
                }
                Value::Number(number) => self.learn_text(&number.to_string()),
                Value::Spelled(spelled) => self.learn_text(&spelled.text),
                _ => {}
            }
            false
        });
    }

    /// An error may quote a request as JSON, and be quoted as JSON in turn.
    fn learn_text(&mut self, text: &str) {
        let quote = |text: &str| serde_json::Value::from(text).to_string();
        let escape = |text: &str| {
            let quoted = quote(text);
            quoted.get(1..quoted.len() - 1).unwrap_or(text).to_owned()
        };
        let forms = if text.len() < SHORTEST {
            vec![quote(text), escape(&quote(text)), format!("'{text}'")]
        } else {
            vec![text.to_owned(), escape(text), escape(&escape(text))]
        };
        for form in forms {
            if let Some(start) = form.as_bytes().first_chunk() {
                self.lengths_by_start.entry(*start).or_default().insert(form.len());
                self.texts.insert(form.into_bytes());
            }
        }
    }

    /// The length of the longest secret that `text` starts with.
    fn at_start_of(&self, text: &[u8]) -> Option<usize> {
        let lengths = self.lengths_by_start.get(text.first_chunk::<3>()?)?;
        let is_secret =
            |length: &usize| text.get(..*length).is_some_and(|start| self.texts.contains(start));
        lengths.iter().rev().copied().find(is_secret)
    }

    fn is_in(&self, text: &str, shortest: usize) -> bool {
        let bytes = text.as_bytes();
        !self.texts.is_empty()
            && (0..bytes.len())
                .any(|at| self.at_start_of(&bytes[at..]).is_some_and(|found| found >= shortest))
    }

    /// `text`, with `[secret]` in place of each secret.
    pub(crate) fn redact(&self, text: &str) -> String {
        let mut redacted = String::with_capacity(text.len());
        let mut hidden_until = 0;
        for (at, character) in text.char_indices() {
            if let Some(length) = self.at_start_of(&text.as_bytes()[at..]) {
                if at >= hidden_until {
                    redacted.push_str("[secret]");
                }
                hidden_until = hidden_until.max(at + length);
            } else if at >= hidden_until {
                redacted.push(character);
            }
        }
        redacted
    }

    pub(crate) fn redact_error(&self, error: ProviderError) -> ProviderError {
        let hint = error.hint.as_deref().map(|hint| self.redact(hint));
        ProviderError { message: self.redact(&error.message), hint, ..error }
    }

    /// Marks what is secret in an answer: by `object`, which is the inputs or the outputs of
    /// `signature`; by standing where `inputs` has a secret; and by holding a secret's text.
    pub(crate) fn mark(
        &self,
        answer: &mut Map,
        signature: &Signature,
        object: &ObjectShape,
        inputs: &Map,
    ) {
        let own = Self::of(inputs.values());
        let echoes = |text: &str| {
            own.is_in(text, SHORTEST)
                || (!id::looks_like_id(text) && self.is_in(text, SHORTEST_FOREIGN))
        };
        for (name, value) in answer {
            let property = object.properties.get(name);
            let public = PUBLIC_OUTPUTS.contains(&name.as_str())
                || signature.inputs.properties.get(name).is_some_and(|input| input.in_id);
            let marker = Marker { signature, echoes: if public { &|_| false } else { &echoes } };
            marker.member(value, property, &Shape::Any, inputs.get(name));
        }
    }
}

struct Marker<'a> {
    signature: &'a Signature,
    echoes: &'a dyn Fn(&str) -> bool,
}

impl Marker<'_> {
    fn member(
        &self,
        value: &mut Value,
        property: Option<&crate::schema::Property>,
        otherwise: &Shape,
        input: Option<&Value>,
    ) {
        let shape = property.map_or(otherwise, |property| &property.shape);
        let secret = property.is_some_and(|property| property.secret)
            || matches!(input, Some(Value::Secret(_) | Value::Sealed(_)))
            || matches!(value, Value::String(text) if (self.echoes)(text))
            || matches!(value, Value::Object(members) if members.keys().any(|key| (self.echoes)(key)));
        if secret && !value.is_blank() {
            *value = Value::secret(std::mem::take(value));
            return;
        }
        let object = self.signature.object_for(shape, value);
        match value {
            Value::List(items) => {
                let inputs = input.and_then(Value::as_list).unwrap_or_default();
                for (at, item) in items.iter_mut().enumerate() {
                    self.member(item, None, shape.element(), inputs.get(at));
                }
            }
            Value::Object(members) => {
                for (name, member) in members {
                    let property = object.and_then(|object| object.properties.get(name));
                    self.member(
                        member,
                        property,
                        shape.element(),
                        input.and_then(|input| input.get(name)),
                    );
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_loses_each_secret_however_it_is_quoted() {
        let secrets = ["pa\"ss\nword", "abcdef", "defghi", "x1"].map(Value::secret);
        let texts = SecretTexts::of(&secrets);
        assert_eq!(
            texts.redact(r#"{"a":"pa\"ss\nword"} pa\\\"ss\\nword abcdefghi "x1" x12 é"#),
            r#"{"a":"[secret]"} [secret] [secret] [secret] x12 é"#
        );
    }

    #[test]
    fn an_echo_is_secret_wherever_it_comes_back() {
        let inputs = Map::from([
            ("pin".to_owned(), Value::secret("1")),
            ("token".to_owned(), Value::secret("hunter2")),
        ]);
        let json = serde_json::json!({"pin": "1", "url": ["?t=hunter2", "x"], "name": "hunter2-db", "other": "far-away-key"});
        let mut answer = Value::from(json).as_object().unwrap().clone();
        let signature = Signature::default();
        SecretTexts::of([&Value::secret("far-away-key")]).mark(
            &mut answer,
            &signature,
            &signature.outputs,
            &inputs,
        );
        assert_eq!(
            format!("{:?}", Value::Object(answer)),
            r#"{"name":"hunter2-db","other":{"$secret":true},"pin":{"$secret":true},"url":[{"$secret":true},"x"]}"#
        );
    }
}
