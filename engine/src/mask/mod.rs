//! Keeps secrets secret when they come back from the cloud, in an answer or in an error.

pub(crate) mod evidence;
mod search;

use std::collections::HashSet;

use self::search::{Needles, skeleton};
use crate::provider::{LOCATION, ProviderError};
use crate::schema::{ObjectShape, Shape, Signature};
use crate::value::{Map, Value};

/// The shortest text that is looked for. A shorter secret is found only between quotes.
const SHORTEST: usize = 4;
/// The shortest secret of another resource that is taken for an echo rather than for chance.
const SHORTEST_FOREIGN: usize = 8;
/// The fewest letters and digits by which a secret is told in an encoding that is not known.
const SHORTEST_SKELETON: usize = 6;
/// Outputs that identify a resource. They are public even if a secret happens to be in them.
const PUBLIC_OUTPUTS: [&str; 4] = ["id", "name", "type", LOCATION];

/// The texts of the secrets met so far. Searching costs the same however many there are.
#[derive(Default)]
pub(crate) struct SecretTexts {
    texts: Needles,
    /// What is left of them in any encoding.
    skeletons: Needles,
    /// Those too short to search for, in lower case. They are found as whole segments of a path.
    short: HashSet<String>,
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
        self.short.extend((text.len() < SHORTEST_SKELETON).then(|| text.to_lowercase()));
        let forms = if text.len() < SHORTEST {
            vec![quote(text), escape(&quote(text)), format!("'{text}'")]
        } else {
            vec![text.to_owned(), escape(text), escape(&escape(text))]
        };
        forms.into_iter().for_each(|form| self.texts.add(form.into_bytes()));
        // What looks like an escape in the secret itself may come back encoded, or as it is.
        let letters = text.bytes().filter(u8::is_ascii_alphanumeric);
        let skeletons: [Vec<u8>; 2] = [
            letters.map(|byte| byte.to_ascii_lowercase()).collect(),
            skeleton(text).map(|(_, byte)| byte).collect(),
        ];
        let telling = skeletons.into_iter().filter(|it| it.len() >= SHORTEST_SKELETON);
        telling.for_each(|it| self.skeletons.add(it));
    }

    fn is_in(&self, text: &str, shortest: usize) -> bool {
        self.texts.matches(text.as_bytes()).any(|found| found.len() >= shortest)
    }

    /// Whether `text` holds a secret that is long enough to be told.
    pub(crate) fn reveals(&self, text: &str) -> bool {
        self.is_in(text, SHORTEST)
    }

    /// `text`, with `[secret]` in place of each secret, however that was encoded.
    pub(crate) fn redact(&self, text: &str) -> String {
        let (places, letters): (Vec<_>, Vec<_>) = skeleton(text).unzip();
        let encoded = (self.skeletons.matches(&letters))
            .filter_map(|found| Some(*places.get(found.start)?..places.get(found.end - 1)? + 1));
        let segments =
            text.match_indices('/').filter(|_| !self.short.is_empty()).filter_map(|(at, _)| {
                let segment = text[at + 1..]
                    .split(|it: char| it == '/' || it == ':' || it.is_whitespace())
                    .next()?;
                self.short.contains(&segment.to_lowercase()).then(|| at + 1..at + 1 + segment.len())
            });
        let mut hidden: Vec<_> =
            self.texts.matches(text.as_bytes()).chain(encoded).chain(segments).collect();
        hidden.sort_by_key(|found| found.start);
        let mut redacted = String::with_capacity(text.len());
        let mut hidden_until = 0;
        for found in hidden {
            if let Some(public) = text.get(hidden_until..found.start) {
                redacted.extend([public, "[secret]"]);
            }
            hidden_until = hidden_until.max(found.end);
        }
        redacted + text.get(hidden_until..).unwrap_or_default()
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
        self.mark_after(&Map::new(), answer, signature, object, inputs);
    }

    /// [`Self::mark`], for a resource that may have kept the secrets of an `earlier` answer.
    pub(crate) fn mark_after(
        &self,
        earlier: &Map,
        answer: &mut Map,
        signature: &Signature,
        object: &ObjectShape,
        inputs: &Map,
    ) {
        let own = Self::of(inputs.values().chain(earlier.values()));
        let echoes = |text: &str| {
            own.is_in(text, SHORTEST)
                || (!signature.is_id(text) && self.is_in(text, SHORTEST_FOREIGN))
        };
        evidence::mark(signature, answer);
        for (name, value) in answer {
            let property = object.properties.get(name);
            let public = PUBLIC_OUTPUTS.contains(&name.as_str())
                || signature.inputs.properties.get(name).is_some_and(|input| input.in_id);
            let marker = Marker { signature, echoes: if public { &|_| false } else { &echoes } };
            marker.member(value, property, &Shape::Any, inputs.get(name));
            if property.and_then(|it| inputs.get(it.digest_of?)).is_some_and(Value::has_secret) {
                *value = Value::secret(std::mem::take(value));
            }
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

        if property.is_some_and(|it| it.secret_unless_declared) {
            mark_undeclared(value, input.unwrap_or(&Value::Null));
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

fn mark_undeclared(value: &mut Value, input: &Value) {
    match value {
        Value::Object(members) => {
            for (name, member) in members {
                mark_undeclared(member, input.get(name).unwrap_or(&Value::Null));
            }
        }
        Value::String(text) if input.as_str() != Some(text) && !text.is_empty() => {
            *value = Value::secret(std::mem::take(value));
        }
        _ => {}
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
    fn an_error_loses_a_secret_in_any_encoding() {
        let secrets = ["Zq9+päss/w<rd>&Tail\n", "50%25&amp;\\new-key"].map(Value::secret);
        let texts = SecretTexts::of(&secrets);
        for encoded in [
            r"Zq9\u002Bp\u00e4ss\/w\u003Crd\u003E\u0026Tail",
            r"Zq9\\u002Bp\\u00e4ss/w<rd>&Tail",
            "Zq9%2Bp%C3%A4ss%2Fw%3Crd%3E%26Tail",
            "Zq9&#43;p&auml;ss/w&lt;rd&gt;&amp;Tail",
            "zq9+päss/w<rd>&tail",
            "50%2525%26amp%3B%5Cnew-key",
            r"50%25&amp;\new-KEY",
        ] {
            assert_eq!(texts.redact(&format!("é '{encoded}' is bad")), "é '[secret]' is bad");
        }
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
