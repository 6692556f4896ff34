//! Config: declarations from the project and the program, values from the instance's file and the
//! command line.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::loader::Loader;
use super::project::Project;
use super::scalar::{self, config_string, guess, guess_without_loss, spelled};
use super::secure::{Keyring, ciphertext};
use super::yaml::{Entry, Kind, Yaml, duplicate};
use super::{Builtin, Expr, LoadOptions, NodeId, NodeKind, Stack};
use crate::check;
use crate::diagnostic::{Diagnostic, Span};
use crate::naming::Autonaming;
use crate::schema::Shape;
use crate::value::Value;

const FIELDS: [&str; 7] = ["type", "items", "default", "value", "secret", "description", "name"];

/// A value as it was given, before its type is applied.
#[derive(Clone)]
struct Given {
    /// `None` for the command line.
    span: Option<Span>,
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

#[derive(Default)]
struct Declared<'y> {
    span: Span,
    shape: Option<Shape>,
    default: Option<&'y Yaml>,
    /// In a program that is a file of its own, the default is an expression.
    computed: bool,
    secret: bool,
    /// The key to read, if it is not the declaration's own.
    reads: Option<&'y str>,
}

/// A key without the project's namespace, and without the old `:config:` in the middle.
pub(super) fn short_key(key: &str, project: &str) -> String {
    match key.split_once(':') {
        None => key.to_owned(),
        Some((namespace, name)) => {
            let name = name.strip_prefix("config:").unwrap_or(name);
            if namespace == project { name.to_owned() } else { format!("{namespace}:{name}") }
        }
    }
}

impl Loader<'_> {
    pub(super) fn load_config(&mut self, project: &Project, options: &LoadOptions) {
        let mut keyring = Keyring::new(options.passphrase.as_deref(), project.instance.as_ref());
        let given = self.given_values(project, options, &mut keyring);
        let declared = self.declarations(project);
        let mut values = BTreeMap::new();
        let mut computed = Vec::new();
        for (key, declaration) in &declared {
            let Some(node) = self.declare_config(key, declaration.span) else { continue };
            let reads = declaration.reads.map(|name| short_key(name, &self.stack.project));
            let found = match (given.get(reads.as_ref().unwrap_or(key)), declaration.default) {
                (Some(found), _) => found.clone(),
                (None, Some(default)) if declaration.computed && is_expression(default) => {
                    computed.push((node, default, declaration.secret));
                    continue;
                }
                (None, Some(default)) => self.given(default, &mut keyring),
                (None, None) => {
                    let unset =
                        if declaration.secret { Value::secret(Value::Null) } else { Value::Null };
                    self.stack.config.insert(key.clone(), unset);
                    self.report_missing(reads.as_ref().unwrap_or(key), declaration, &given);
                    continue;
                }
            };
            let span = found.span.unwrap_or(declaration.span);
            let value = self.typed(key, found, declaration);
            values.insert(key.as_str(), (Some(node), span, value));
        }
        for (key, found) in given.iter().filter(|(key, _)| !declared.contains_key(*key)) {
            let span = found.span.unwrap_or_default();
            // A variable or a resource keeps its name.
            let is_free = !self.names.contains_key(key.as_str());
            let node = is_free.then(|| self.declare_config(key, span)).flatten();
            self.overridden.extend(node.filter(|_| found.span.is_none() && !key.contains(':')));
            values.insert(key, (node, span, self.typed(key, found.clone(), &Declared::default())));
        }
        self.load_settings(&values);
        for (key, (node, span, value)) in values {
            self.stack.config.insert(key.to_owned(), as_written(&value));
            if let Some(node) = node {
                self.define(node, |_| NodeKind::Value(Expr::literal(span, value)));
            }
        }
        for (node, default, secret) in computed {
            self.define(node, |loader| {
                let expr = loader.compile(default);
                NodeKind::Value(if secret { expr.under(Builtin::Secret) } else { expr })
            });
        }
    }

    fn report_missing(&mut self, key: &str, declared: &Declared, given: &BTreeMap<String, Given>) {
        let Stack { project, instance, .. } = &self.stack;
        let mut others = given.keys().take(1000);
        let hint =
            match others.find(|other| other.split_once(':').is_some_and(|(_, name)| name == key)) {
                Some(other) => format!("`{other}` is set, but this project is named `{project}`"),
                None if declared.secret => format!("run `cairn config set --secret {key}`"),
                None => format!("run `cairn config set {key} VALUE`, or pass `-c {key}=VALUE`"),
            };
        let message = format!("the config value `{key}` is not set for `{instance}`");
        self.report(Diagnostic::error(declared.span, message).hint(hint));
    }

    /// A key of the project goes by two names.
    fn declare_config(&mut self, key: &str, span: Span) -> Option<NodeId> {
        let node = self.declare(&Rc::from(key), span)?;
        if !key.contains(':') {
            self.names.entry(format!("{}:{key}", self.stack.project).into()).or_insert(node);
        }
        Some(node)
    }

    fn given_values(
        &mut self,
        project: &Project,
        options: &LoadOptions,
        keyring: &mut Keyring,
    ) -> BTreeMap<String, Given> {
        let mut given = BTreeMap::new();
        let entries = project.instance.as_ref().map(|file| self.section(file, "config"));
        for entry in entries.unwrap_or_default() {
            let key = short_key(&entry.key, &self.stack.project);
            let mut value = self.given(&entry.value, keyring);
            value.span = value.span.filter(|span| span.end > span.start).or(Some(entry.span));
            if let Some(Given { span: Some(first), .. }) = given.insert(key.clone(), value) {
                self.report(duplicate(&key, entry.span, first));
            }
        }
        for (key, text) in &options.overrides {
            let key = short_key(key, &self.stack.project);
            // What stands in for a secret is one too.
            let secret = given.get(&key).is_some_and(|replaced| replaced.secret);
            given.insert(key, Given { span: None, content: Content::Text(text.clone()), secret });
        }
        given
    }

    fn given(&mut self, yaml: &Yaml, keyring: &mut Keyring) -> Given {
        let content = match (&yaml.kind, self.data(yaml, keyring)) {
            (Kind::Plain(_), _) => Content::Plain(yaml.text().unwrap_or_default().to_owned()),
            (_, value) => match value.as_str() {
                Some(text) => Content::Text(text.to_owned()),
                None => Content::Value(value),
            },
        };
        let span = if matches!(content, Content::Value(_)) { yaml.span } else { yaml.head() };
        Given { span: Some(span), content, secret: ciphertext(yaml).is_some() }
    }

    /// YAML as plain data, with no references or builtins in it.
    fn data(&mut self, yaml: &Yaml, keyring: &mut Keyring) -> Value {
        if let Some(ciphertext) = ciphertext(yaml) {
            return self.decrypt(ciphertext, yaml.head(), keyring);
        }
        match &yaml.kind {
            Kind::Plain(text) => scalar::resolve(text).unwrap_or_else(|| Value::from(&**text)),
            Kind::Quoted(text) => Value::from(&**text),
            Kind::List(items) => {
                Value::List(items.iter().map(|item| self.data(item, keyring)).collect())
            }
            Kind::Map(entries) => {
                let member =
                    |entry: &Entry| (entry.key.to_string(), self.data(&entry.value, keyring));
                Value::Object(entries.iter().map(member).collect())
            }
        }
    }

    /// A later section wins over an earlier one.
    fn declarations<'y>(&mut self, project: &'y Project) -> BTreeMap<String, Declared<'y>> {
        let mut sections = vec![(&project.program, "configuration", true)];
        if project.program.span != project.manifest.span {
            sections.push((&project.program, "config", true));
        }
        sections.push((&project.manifest, "config", false));
        let mut declared = BTreeMap::<_, Declared>::new();
        for (file, section, computed) in sections {
            for entry in self.section(file, section) {
                let key = short_key(&entry.key, &self.stack.project);
                let mut declaration = self.config_declaration(&key, &entry.value);
                declaration.secret |= declared.get(&key).is_some_and(|earlier| earlier.secret);
                if let Some(default) = declaration.default.filter(|_| declaration.secret) {
                    self.mask_yaml(default);
                }
                declared.insert(key, Declared { span: entry.span, computed, ..declaration });
            }
        }
        declared
    }

    fn config_declaration<'y>(&mut self, key: &str, yaml: &'y Yaml) -> Declared<'y> {
        let mut declared = Declared::default();
        let is_setting =
            key.contains(':') && FIELDS.iter().all(|field| yaml.entry(field).is_none());
        if yaml.entries().is_none() || is_setting || ciphertext(yaml).is_some() {
            declared.default = Some(yaml);
            return declared;
        }
        let hint = |key: &str| {
            let is_slip = crate::diagnostic::closest(key, FIELDS).is_some();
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

    fn typed(&mut self, key: &str, given: Given, declared: &Declared) -> Value {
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

    /// Hands the keys outside the project's namespace to whatever they configure.
    fn load_settings(&mut self, values: &BTreeMap<&str, (Option<NodeId>, Span, Value)>) {
        for (key, (_, span, value)) in values {
            let Some((namespace, name)) = key.split_once(':') else { continue };
            if *key == "pulumi:autonaming" {
                let config = |key: &str| {
                    let (.., value) = values.get(short_key(key, &self.stack.project).as_str())?;
                    scalar::text_of(value).map(String::from)
                };
                match Autonaming::parse(
                    &value.clone().settled(),
                    &self.stack,
                    self.packages,
                    &config,
                ) {
                    Ok(autonaming) => self.stack.autonaming = autonaming,
                    Err(message) => self.error(*span, format!("in `pulumi:autonaming`, {message}")),
                }
            }
            let inputs = self.packages.of(namespace).map(|package| package.settings().inputs);
            let property = inputs.ok().and_then(|mut inputs| inputs.properties.remove(name));
            let property = property.unwrap_or_default();
            let mut setting = check::fit(value.clone(), &property.shape, key)
                .unwrap_or_else(|_| value.clone().settled());
            if property.secret {
                self.mask([*span]);
                setting = Value::secret(setting);
            }
            self.stack
                .settings
                .entry(namespace.to_owned())
                .or_default()
                .insert(name.to_owned(), setting);
        }
    }
}

/// A scalar whose spelling would be lost is shown as its text.
fn as_written(value: &Value) -> Value {
    match value {
        Value::Secret(inner) => Value::secret(as_written(inner)),
        Value::Spelled(spelled) if scalar::text_of(&spelled.value).is_some() => {
            spelled.text.as_str().into()
        }
        other => other.clone().settled(),
    }
}

fn guessed(text: &str, guess: Option<Value>) -> Value {
    guess.map_or_else(|| config_string(text), |value| spelled(value, text))
}

fn is_expression(yaml: &Yaml) -> bool {
    yaml.text().is_none_or(|text| text.contains('$'))
}
