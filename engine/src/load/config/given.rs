//! Config values as a file or the command line gives them, and the types that they take.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::declared::Declared;
use crate::check;
use crate::diagnostic::{Diagnostic, Span, is_near_miss};
use crate::load::LoadOptions;
use crate::load::loader::Loader;
use crate::load::placement::fallen_out_of;
use crate::load::project::Project;
use crate::load::secure::{Keyring, ciphertext, is_run_together};
use crate::schema::Shape;
use crate::stack::reserved::{is_reserved, unescape_key};
use crate::stack::short_key;
use crate::value::Value;
use crate::value::scalar::{self, config_string, guess, guess_without_loss, spelled};
use crate::yaml::{Entry, Kind, Yaml, duplicate};

/// A value as it was given, before its type is applied.
#[derive(Clone)]
pub(super) struct Given {
    /// `None` for the command line.
    pub(super) span: Option<Span>,
    /// Its key as the instance's file spells it, with its place, even if the command line wins.
    pub(super) written: Option<(Rc<str>, Span)>,
    /// The mapping above it whose members it looks like.
    pub(super) fallen_out_of: Option<String>,
    content: Content,
    secret: bool,
}

#[derive(Clone)]
enum Content {
    /// Unquoted in a file.
    Plain(String),
    Text(String),
    Value(Value),
}

impl Given {
    pub(super) fn mark_secret(&mut self, loader: &mut Loader) {
        if !std::mem::replace(&mut self.secret, true) {
            loader.mask(self.span);
        }
    }
}

impl Loader<'_> {
    pub(super) fn given_values(
        &mut self,
        project: &Project,
        options: &LoadOptions,
        keyring: &mut Keyring,
    ) -> BTreeMap<String, Given> {
        let mut given = BTreeMap::new();
        let entries = project.instance.as_ref().map(|file| self.section(file, "config"));
        let mut above = None;
        for entry in entries.unwrap_or_default() {
            let key = short_key(&entry.key, &self.stack.project);
            let mut value = self.given(&entry.value, keyring);
            value.span = value.span.filter(|span| span.end > span.start).or(Some(entry.span));
            value.fallen_out_of =
                above.replace(entry).and_then(|it| fallen_out_of(entry, it)).map(str::to_owned);
            value.written = Some((Rc::clone(&entry.key), entry.span));
            if let Some(Given { span: Some(first), .. }) = given.insert(key.clone(), value) {
                self.report(duplicate(&key, entry.span, first));
            }
        }
        for (key, text) in &options.overrides {
            let key = short_key(key, &self.stack.project);
            // What stands in for a secret is one too.
            let secret = given.get(&key).is_some_and(|replaced| replaced.secret);
            let written = given.get(&key).and_then(|replaced| replaced.written.clone());
            given.insert(
                key,
                Given {
                    span: None,
                    written,
                    fallen_out_of: None,
                    content: Content::Text(text.clone()),
                    secret,
                },
            );
        }
        given
    }

    pub(super) fn given(&mut self, yaml: &Yaml, keyring: &mut Keyring) -> Given {
        let content = match (&yaml.kind, self.data(yaml, keyring)) {
            (_, unknown @ Value::Unknown(_)) => Content::Value(unknown),
            (Kind::Plain(_), _) => Content::Plain(yaml.text().unwrap_or_default().to_owned()),
            (_, value) => match value.as_str() {
                Some(text) => Content::Text(text.to_owned()),
                None => Content::Value(value),
            },
        };
        let span = if matches!(content, Content::Value(_)) { yaml.span } else { yaml.head() };
        Given {
            span: Some(span),
            written: None,
            fallen_out_of: None,
            content,
            secret: ciphertext(yaml).is_some(),
        }
    }

    /// YAML as plain data, with no references or builtins in it.
    fn data(&mut self, yaml: &Yaml, keyring: &mut Keyring) -> Value {
        if let Some(ciphertext) = ciphertext(yaml) {
            return self.decrypt(ciphertext, yaml.head(), keyring);
        }
        match &yaml.kind {
            Kind::Plain(text) if is_run_together(text) => {
                let error =
                    Diagnostic::error(yaml.span, "this would be read as text, not as a secret");
                self.report(error.hint("write `secure: `, with a space"));
                Value::UNKNOWN
            }
            Kind::Plain(text) => scalar::resolve(text).unwrap_or_else(|| Value::from(&**text)),
            Kind::Quoted(text) => Value::from(&**text),
            Kind::List(items) => {
                Value::List(items.iter().map(|item| self.data(item, keyring)).collect())
            }
            Kind::Map(entries) if let Some(fault) = entries.iter().find_map(not_data) => {
                self.report(fault);
                self.mask_yaml(yaml);
                Value::UNKNOWN
            }
            Kind::Map(entries) => {
                let member = |entry: &Entry| {
                    (unescape_key(&entry.key).to_owned(), self.data(&entry.value, keyring))
                };
                Value::Object(entries.iter().map(member).collect())
            }
        }
    }

    pub(super) fn typed(&mut self, key: &str, given: Given, declared: &Declared) -> Value {
        let has_text_default = declared.default.is_some_and(|default| match &default.kind {
            Kind::Plain(text) => scalar::resolve(text).is_none(),
            kind => matches!(kind, Kind::Quoted(_)),
        });
        let inferred = if has_text_default { &Shape::String } else { &Shape::Any };
        let shape = declared.shape.as_ref().unwrap_or(inferred);
        let value = match given.content {
            Content::Value(value) => value,
            Content::Plain(text) | Content::Text(text) if *shape == Shape::String => {
                config_string(&text)
            }
            Content::Plain(text) if text.len() > 1 => guessed(&text, guess(&text)),
            Content::Plain(text) | Content::Text(text) if *shape == Shape::Any => {
                guessed(&text, guess_without_loss(&text))
            }
            Content::Plain(text) | Content::Text(text) => guessed(&text, guess(&text)),
        };
        let secret = given.secret || declared.secret;
        if declared.secret && !given.secret {
            self.mask(given.span);
        }
        let shape = declared.shape.as_ref().unwrap_or(&Shape::Any);
        let value = match check::fit(value.clone(), shape, key) {
            // A list has its items converted. Anything else keeps its spelling.
            Ok(list) if matches!(shape, Shape::List(item) if **item != Shape::Any) => list,
            Ok(_) => value,
            Err(problem) => {
                let span = given.span.unwrap_or(declared.span);
                self.error(span, format!("the config value {}", problem.message));
                Value::UNKNOWN
            }
        };
        if secret { Value::secret(value) } else { value }
    }
}

/// Refuses a member that was meant to be evaluated or decrypted, and would be taken as it stands.
fn not_data(Entry { key, span, value }: &Entry) -> Option<Diagnostic> {
    if is_reserved(key) {
        let hint = "use it under `variables`, set a secret with `cairn config set --secret`, or \
                    put a backslash before a key that is data";
        return Some(Diagnostic::error(*span, "a config value cannot hold a builtin").hint(hint));
    }
    let is_ciphertext = value.text().is_some_and(|text| text.starts_with("v1:"));
    (is_ciphertext && (&**key == "secure" || is_near_miss(key, "secure"))).then(|| {
        Diagnostic::error(*span, "this would be read as data, not as a secret")
            .hint("a secret is a mapping whose one key is `secure`")
    })
}

fn guessed(text: &str, guess: Option<Value>) -> Value {
    guess.map_or_else(|| config_string(text), |value| spelled(value, text))
}
