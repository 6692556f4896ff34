//! What a project and its program declare of config keys: types, defaults and secrecy.

use std::collections::BTreeMap;

use crate::diagnostic::{Diagnostic, Span, closest};
use crate::load::loader::Loader;
use crate::load::project::Project;
use crate::load::secure::ciphertext;
use crate::schema::Shape;
use crate::stack::short_key;
use crate::value::scalar::guess;
use crate::yaml::{Entry, Yaml, duplicate};

const FIELDS: [&str; 7] = ["type", "items", "default", "value", "secret", "description", "name"];

#[derive(Default)]
pub(in crate::load) struct Declared<'y> {
    pub(super) span: Span,
    pub(in crate::load) shape: Option<Shape>,
    pub(in crate::load) default: Option<&'y Yaml>,
    /// In a program that is a file of its own, the default is an expression.
    pub(super) computed: bool,
    pub(in crate::load) secret: bool,
    /// The key to read, if it is not the declaration's own.
    pub(super) reads: Option<&'y str>,
}

impl Loader<'_> {
    /// A later section wins over an earlier one.
    pub(super) fn declarations<'y>(
        &mut self,
        project: &'y Project,
    ) -> BTreeMap<String, Declared<'y>> {
        let mut sections = vec![(&project.program, "configuration", true)];
        if project.program.span != project.manifest.span {
            sections.push((&project.program, "config", true));
        }
        sections.push((&project.manifest, "config", false));
        let mut declared = BTreeMap::<_, Declared>::new();
        let mut written = Vec::new();
        for (file, section, computed) in sections {
            let mut seen = BTreeMap::new();
            for entry in self.section(file, section) {
                let key = short_key(&entry.key, &self.stack.project);
                if let Some(first) = seen.insert(key.clone(), entry.span) {
                    self.report(duplicate(&key, entry.span, first));
                }
                let mut declaration = self.config_declaration(&key, &entry.value);
                declaration.secret |= self.is_credential(&key);
                declaration.secret |= declared.get(&key).is_some_and(|earlier| earlier.secret);
                declared
                    .insert(key.clone(), Declared { span: entry.span, computed, ..declaration });
                written.push((key, entry));
            }
        }
        for (key, entry) in written {
            if declared.get(&key).is_some_and(|declaration| declaration.secret) {
                self.mask_declaration(entry);
            }
        }
        declared
    }

    /// Hides all of a secret's declaration that may be its value.
    pub(in crate::load) fn mask_declaration(&mut self, declaration: &Entry) {
        let Some(fields) = declaration.value.entries() else { return self.mask_entry(declaration) };
        for field in fields {
            let is = |word: &&str| word.eq_ignore_ascii_case(&field.key);
            if !FIELDS.iter().any(is) && field.value.is_null() {
                self.mask([field.span]);
            } else if !["type", "items", "secret", "description", "name"].iter().any(is) {
                self.mask_entry(field);
            }
        }
    }

    pub(in crate::load) fn config_declaration<'y>(
        &mut self,
        key: &str,
        yaml: &'y Yaml,
    ) -> Declared<'y> {
        let mut declared = Declared::default();
        let is_setting =
            key.contains(':') && FIELDS.iter().all(|field| yaml.entry(field).is_none());
        if yaml.entries().is_none() || is_setting || ciphertext(yaml).is_some() {
            declared.default = Some(yaml);
            return declared;
        }
        // A misspelt `secret` is refused, and must not give the value away meanwhile.
        let mut keys = yaml.entries().unwrap_or_default().iter().map(|entry| &*entry.key);
        declared.secret = keys.any(|key| closest(key, ["secret"]).is_some());
        let hint = |key: &str| {
            let is_slip = closest(key, FIELDS).is_some();
            (!is_slip)
                .then(|| "a mapping here declares the key: put its value under `default`".into())
        };
        for (field, Entry { value, span, .. }) in
            self.fields(yaml, "a config declaration", &FIELDS, &hint)
        {
            match field {
                "type" => declared.shape = Some(self.config_shape(yaml)),
                "default" | "value" if declared.default.is_some() => {
                    self.error(*span, "`default` and `value` exclude each other");
                }
                "default" | "value" => declared.default = Some(value),
                "name" => declared.reads = self.literal(value, "`name`"),
                "secret" => {
                    let flag = value.text().and_then(guess).and_then(|flag| flag.as_bool());
                    declared.secret = flag.unwrap_or_else(|| {
                        self.error(*span, "`secret` must be true or false");
                        true
                    });
                }
                _ => {}
            }
        }
        declared
    }

    fn config_shape(&mut self, declaration: &Yaml) -> Shape {
        let Some(written) = declaration.get("type") else { return Shape::Any };
        let name = written.text().unwrap_or_default().to_ascii_lowercase();
        if let ("array", Some(items)) = (name.as_str(), declaration.get("items")) {
            self.fields(items, "`items`", &["type", "items"], &|_| None);
            return Shape::List(Box::new(self.config_shape(items)));
        }
        let item = name.strip_prefix("list<").and_then(|rest| rest.strip_suffix('>'));
        let shape = match item.unwrap_or(&name) {
            "string" => Shape::String,
            "number" => Shape::Number,
            "int" | "integer" => Shape::Integer,
            "bool" | "boolean" => Shape::Bool,
            "array" => Shape::List(Box::new(Shape::Any)),
            // Pulumi's converters write `object` for any structure, so it is taken to mean that.
            "object" | "dynamic" => Shape::Any,
            _ => {
                let error =
                    Diagnostic::error(written.head(), format!("unknown config type `{name}`"));
                self.report(error.hint(
                    "the types are string, integer, number, boolean, array, object and list<T>",
                ));
                Shape::Any
            }
        };
        if item.is_some() { Shape::List(Box::new(shape)) } else { shape }
    }
}
