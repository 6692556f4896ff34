//! Keeps the secrets that a child was given out of the log of its calls, whose paths may hold one.

use std::collections::HashSet;
use std::sync::Mutex;

use cairn_engine::provider::Progress;
use cairn_engine::value::{Map, Value};

use crate::lock;

#[derive(Default)]
pub(crate) struct Secrets(Mutex<HashSet<String>>);

impl Secrets {
    pub(crate) fn learn(&self, inputs: &Map) {
        let mut texts = lock(&self.0);
        let mut note = |part: &Value| {
            texts.extend(part.as_str().filter(|it| !it.is_empty()).map(str::to_lowercase));
            false
        };
        for input in inputs.values() {
            input.any(&mut |part| matches!(part, Value::Secret(inner) if inner.any(&mut note)));
        }
    }
}

impl Progress for Secrets {
    /// A provider may change a name's case, so a line with a secret is shown in lower case.
    fn redact(&self, text: &str) -> String {
        let lowercase = text.to_lowercase();
        let redacted = lock(&self.0)
            .iter()
            .fold(lowercase.clone(), |text, secret| text.replace(secret, "[secret]"));
        if redacted == lowercase { text.to_owned() } else { redacted }
    }
}
