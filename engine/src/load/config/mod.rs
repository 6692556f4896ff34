//! Config: declarations from the project and the program, values from the instance's file and the
//! command line.

mod declared;
mod given;
mod secrets;
mod strays;
mod unused;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use self::declared::Declared;
use self::given::Given;
use super::LoadOptions;
use super::loader::Loader;
use super::project::Project;
use super::secure::Keyring;
use crate::check;
use crate::diagnostic::{Diagnostic, Span};
use crate::naming::{Autonaming, StackName};
use crate::schema::{Property, Shape};
use crate::stack::short_key;
use crate::stack::{Builtin, Expr, NodeId, NodeKind, Stack};
use crate::value::Value;
use crate::value::scalar;
use crate::yaml::Yaml;

/// The keys that configure cairn itself.
const OWN_KEYS: [&str; 5] =
    ["cairn:defaultTags", super::POLICY_KEY, "cairn:stacks", "cairn:state", "pulumi:autonaming"];

/// A key's value, with its type applied.
struct Settled {
    /// `None` if something else has the key's name.
    node: Option<NodeId>,
    span: Span,
    value: Value,
}

impl Loader<'_> {
    pub(super) fn load_config(&mut self, project: &Project, options: &LoadOptions) {
        let mut keyring = Keyring::new(options.passphrase.as_deref(), project.instance.as_ref());
        let mut given = self.given_values(project, options, &mut keyring);
        let declared = self.declarations(project);
        self.classify_given(&mut given, &declared);
        project.instance.iter().for_each(|file| self.check_instance_file(file, &declared));
        self.note_config_keys(&given, &declared, options);
        let mut values = BTreeMap::new();
        let (mut computed, mut config) = (Vec::new(), Vec::new());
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
                    config.push((key.clone(), unset));
                    self.report_missing(reads.as_ref().unwrap_or(key), declaration, &given);
                    continue;
                }
            };
            let span = found.span.unwrap_or(declaration.span);
            let value = self.typed(key, found, declaration);
            values.insert(key.clone(), Settled { node: Some(node), span, value });
        }
        for (key, found) in given.into_iter().filter(|(key, _)| !declared.contains_key(key)) {
            let span = found.span.unwrap_or_default();
            // A variable or a resource keeps its name.
            let is_free = !self.names.contains_key(key.as_str());
            let node = is_free.then(|| self.declare_config(&key, span)).flatten();
            let value = self.typed(&key, found, &Declared::default());
            values.insert(key, Settled { node, span, value });
        }
        self.load_settings(&values);
        for (key, Settled { node, span, value }) in values {
            config.push((key, as_written(&value)));
            if let Some(node) = node {
                self.define(node, |_| NodeKind::Value(Expr::literal(span, value)));
            }
        }
        self.stack.config = config.into_iter().collect();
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
        self.config_nodes.insert(node);
        if !key.contains(':') {
            self.names.entry(format!("{}:{key}", self.stack.project).into()).or_insert(node);
        }
        Some(node)
    }

    /// Hands the keys outside the project's namespace to whatever they configure.
    fn load_settings(&mut self, values: &BTreeMap<String, Settled>) {
        for (key, Settled { span, value, .. }) in values {
            let Some((namespace, name)) = key.split_once(':') else { continue };
            if key == "pulumi:autonaming" {
                self.load_autonaming(value, *span, values);
            }
            if key == "cairn:defaultTags" {
                self.load_default_tags(value, *span);
            }
            let shape = self.setting_of(key).map_or(&Shape::Any, |property| &property.shape);
            let fitted = check::fit(value.clone(), shape, key);
            // A provider reads text as a flag or a list itself, but would pass over anything else.
            if let (Err(problem), Value::List(_) | Value::Object(_), Shape::String | Shape::Bool) =
                (&fitted, value.exposed(), shape)
            {
                self.error(*span, format!("the config value {}", problem.message));
            }
            let setting = fitted.unwrap_or_else(|_| value.clone().settled());
            self.stack
                .settings
                .entry(namespace.to_owned())
                .or_default()
                .insert(name.to_owned(), setting);
        }
    }

    fn load_default_tags(&mut self, tags: &Value, span: Span) {
        let Stack { project, instance, .. } = &self.stack;
        let filled_in = |tag: &Value| match tag {
            Value::String(text) => text
                .replace("${pulumi.project}", project)
                .replace("${pulumi.stack}", instance)
                .into(),
            other => other.clone(),
        };
        let fitted =
            check::fit(tags.clone(), &Shape::Map(Box::new(Shape::String)), "cairn:defaultTags");
        match fitted.map(|it| it.map_leaves(&filled_in)) {
            Ok(tags) if tags.has_secret() => {
                self.error(span, "`cairn:defaultTags` cannot be secret")
            }
            Ok(tags) if tags.any(&mut |it| it.as_str().is_some_and(|it| it.contains("${"))) => {
                let error = Diagnostic::error(
                    span,
                    "`cairn:defaultTags` has a reference that it cannot have",
                );
                self.report(error.hint("only ${pulumi.project} and ${pulumi.stack} are filled in"));
            }
            Ok(tags) => self.stack.default_tags = tags.as_object().cloned().unwrap_or_default(),
            Err(problem) => self.error(span, format!("the config value {}", problem.message)),
        }
    }

    /// The setting of a provider that a key names.
    fn setting_of(&self, key: &str) -> Option<&Property> {
        let (namespace, name) = key.split_once(':')?;
        self.settings.get(namespace)?.get(name)
    }

    fn load_autonaming(&mut self, rules: &Value, span: Span, values: &BTreeMap<String, Settled>) {
        let read = RefCell::new(BTreeSet::new());
        let config = |key: &str| {
            let (key, Settled { value, .. }) =
                values.get_key_value(&short_key(key, &self.stack.project))?;
            read.borrow_mut().insert(key);
            scalar::text_of(value).map(String::from)
        };
        let name = StackName { project: &self.stack.project, instance: &self.stack.instance };
        match Autonaming::parse(&rules.clone().settled(), name, self.packages, &config) {
            Ok(autonaming) => self.stack.autonaming = autonaming,
            Err(message) => self.error(span, format!("in `pulumi:autonaming`, {message}")),
        }
        let read = read.into_inner();
        self.config_keys.iter_mut().for_each(|it| it.is_read |= read.contains(&it.key));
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

fn is_expression(yaml: &Yaml) -> bool {
    yaml.text().is_none_or(|text| text.contains('$'))
}
