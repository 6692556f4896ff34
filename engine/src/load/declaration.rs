//! One entry of `resources`.

use std::sync::Arc;

use super::loader::Loader;
use super::template;
use crate::diagnostic::{Diagnostic, Span};
use crate::error::EngineError;
use crate::load::RESOURCE_OPTIONS;
use crate::provider::ResourceType;
use crate::provider::without_local_package;
use crate::schema::{ObjectShape, Shape};
use crate::stack::{Builtin, Declaration, Expr, NodeKind, Options};
use crate::value::Value;
use crate::yaml::{Entry, Yaml};

pub(super) const FIELDS: [&str; 9] = [
    "type",
    "name",
    "properties",
    "options",
    "get",
    "defaultProvider",
    "metadata",
    "forEach",
    "when",
];

/// What a token declares.
enum Declared<'a> {
    Provider(&'a str),
    StackReference,
    Resource,
}

fn classify(token: &str) -> Declared<'_> {
    match token.split_at_checked("pulumi:providers:".len()) {
        Some((prefix, package)) if prefix.eq_ignore_ascii_case("pulumi:providers:") => {
            Declared::Provider(package)
        }
        _ if token.eq_ignore_ascii_case("pulumi:pulumi:StackReference") => Declared::StackReference,
        _ => Declared::Resource,
    }
}

impl Loader<'_> {
    pub(super) fn declaration(&mut self, entry: &Entry) -> NodeKind {
        let Entry { key, span, value: body } = entry;
        self.check_fields(body, &[]);
        self.join_instance();
        body.entry("properties").inspect(|inputs| self.refuse_inner_declarations(inputs));
        let properties = self.compile_inputs(body.get("properties"), *span);
        self.pending_options.extend(
            body.get("options").map(|options| (self.current, options.clone(), self.scope.clone())),
        );
        let Some(token_yaml) = body.get("type") else {
            if body.entries().is_some() {
                let error = Diagnostic::error(*span, format!("the resource `{key}` has no `type`"));
                self.report(error.hint("find one with `cairn explain WORD`"));
            }
            return NodeKind::Invalid;
        };
        let Some(token) = self.literal(token_yaml, "`type`") else { return NodeKind::Invalid };
        let token = &*without_local_package(token);
        if let Some(error) = self.missing_component(token, token_yaml.span) {
            self.report(error);
            return NodeKind::Invalid;
        }
        let name = &self.logical_name(entry);
        let declared = classify(token);
        if let Some(marker) = body.get("defaultProvider") {
            self.mark_default_provider(marker, &declared);
        }
        match declared {
            Declared::Provider(package) => match self.packages.of(package) {
                // With no schema, each of its properties would seem to be a slip.
                Ok(_) if self.unusable.contains(&package.to_ascii_lowercase()) => NodeKind::Invalid,
                Ok(_) => NodeKind::Provider { package: package.to_ascii_lowercase(), properties },
                Err(error) => {
                    self.token_error((package, token_yaml.span), error);
                    NodeKind::Invalid
                }
            },
            Declared::StackReference => self.stack_reference(properties, name, token_yaml.span),
            Declared::Resource => self.resource(body, (token, token_yaml.span), name, properties),
        }
    }

    /// The `name` or the key, with the names of the instances around it. Only in those may `name`
    /// have references, and then the loop's key is not added.
    pub(super) fn logical_name(&mut self, Entry { key, value: body, .. }: &Entry) -> String {
        let written = body.get("name");
        let plain =
            written.map_or(Some(key.to_string()), |it| it.text().and_then(template::unescape));
        let own = match (plain, &self.scope.each, written) {
            (Some(name), Some(each), _) => format!("{name}-{}", each.key),
            (Some(name), None, _) => name,
            (None, _, Some(yaml)) => self
                .computed_name(yaml)
                .unwrap_or_else(|| self.stack.nodes[self.current].key.clone()),
            (None, _, None) => key.to_string(),
        };
        self.scope.instance.as_ref().map_or_else(|| own.clone(), |it| format!("{}-{own}", it.name))
    }

    fn computed_name(&mut self, yaml: &Yaml) -> Option<String> {
        let (value, message) = match self.scope.is_expanded() {
            true => (
                self.constant(yaml)?,
                "`name` must be a string that is known before planning, and not secret",
            ),
            false => (Value::Null, "`name` must be a string with no references in it"),
        };
        let name = crate::value::scalar::text_of(&value).map(String::from);
        if name.is_none() {
            self.error(yaml.head(), message);
        }
        name
    }

    /// `inputs` are those of the component that it is an instance of, if it is one.
    pub(super) fn check_fields(&mut self, body: &Yaml, inputs: &[&str]) {
        let packages = self.packages;
        let is_input = |key: &str| {
            let token = body.get("type").and_then(Yaml::text).unwrap_or_default();
            let found = packages.resource(token, None);
            found.is_ok_and(|it| it.schema().signature.inputs.properties.contains_key(key))
        };
        let misplaced = |key: &str| {
            if RESOURCE_OPTIONS.iter().any(|option| option.eq_ignore_ascii_case(key)) {
                Some("it belongs under `options`".to_owned())
            } else if inputs.contains(&key) || is_input(key) {
                Some("it belongs under `properties`".to_owned())
            } else {
                let hint = "Pulumi ignores this; cairn's word for it is `when`";
                let is_loop = ["count", "for_each", "range"].contains(&key);
                is_loop
                    .then_some("write `forEach`")
                    .or(key.eq_ignore_ascii_case("condition").then_some(hint))
                    .map(str::to_owned)
            }
        };
        let fields = self.fields(body, "a resource", &FIELDS, &misplaced);
        let Some((word, entry)) = fields.iter().find(|(word, _)| *word == "metadata") else {
            return;
        };
        // Pulumi lets a resource carry notes here, but some types have an input of that name.
        let guard =
            ["protect", "retainOnDelete"].into_iter().find(|it| entry.value.entry(it).is_some());
        self.report(
            match misplaced(word).or(guard.map(|it| format!("`{it}` belongs under `options`"))) {
                Some(hint) => {
                    Diagnostic::error(entry.span, "`metadata` has no effect here").hint(hint)
                }
                None => Diagnostic::warning(entry.span, "`metadata` has no effect"),
            },
        );
    }

    fn mark_default_provider(&mut self, marker: &Yaml, declared: &Declared) {
        let value = marker.text().and_then(crate::value::scalar::resolve).map(Value::settled);
        match (value, declared) {
            (Some(Value::Bool(false)), _) => {}
            _ if self.scope.is_expanded() => {
                self.error(marker.span, "a provider in a loop or a component cannot be the default")
            }
            (Some(Value::Bool(true)), Declared::Provider(package)) => {
                let package = package.to_ascii_lowercase();
                if let Some(other) = self.default_providers.insert(package.clone(), self.current) {
                    let message = format!("`{package}` has two default providers");
                    let other = self.stack.nodes[other].span;
                    self.report(
                        Diagnostic::error(marker.span, message).related(other, "the other"),
                    );
                }
            }
            (Some(Value::Bool(true)), _) => {
                self.error(marker.span, "only a provider can be marked `defaultProvider`");
            }
            _ => self.error(marker.head(), "`defaultProvider` must be true or false"),
        }
    }

    fn resource(
        &mut self,
        body: &Yaml,
        (token, token_span): (&str, Span),
        name: &str,
        mut properties: Expr,
    ) -> NodeKind {
        let get = body.entry("get").filter(|get| !get.value.is_null());
        let get = get.map(|get| self.get_id(get, body));
        let resource_type = match self.resource_type(token) {
            Ok(resource_type) => resource_type,
            Err(error) => {
                self.token_error((token, token_span), error);
                return NodeKind::Invalid;
            }
        };
        accept_folders(&mut properties, &resource_type.schema().signature.inputs);
        let (token, name, options) = (token.to_owned(), name.to_owned(), Options::default());
        NodeKind::Resource(Box::new(Declaration {
            token,
            resource_type,
            name,
            properties,
            get,
            options,
        }))
    }

    fn resource_type(&mut self, token: &str) -> Result<Arc<dyn ResourceType>, EngineError> {
        if let Some(known) = self.types.get(token) {
            return known.clone();
        }
        let found = self.packages.resource(token, None);
        self.types.entry(token.to_owned()).or_insert(found).clone()
    }

    fn get_id(&mut self, get: &Entry, body: &Yaml) -> Expr {
        self.fields(&get.value, "`get`", &["id", "state"], &|_| None);
        if body.get("properties").and_then(Yaml::entries).is_some_and(|entries| !entries.is_empty())
        {
            let error = Diagnostic::error(get.span, "`get` and `properties` exclude each other");
            self.report(error.hint("to manage a resource that exists, use the option `import`"));
        }
        // The ID says all that a read needs, so `state` counts only for what it depends on.
        self.compile_inputs(get.value.get("state"), get.span);
        get.value.get("id").map(|id| self.compile(id)).unwrap_or_else(|| {
            self.error(get.span, "`get` needs an `id`");
            Expr::failed(get.span)
        })
    }
}

/// Lets each input that wants an asset be given the path of a folder.
fn accept_folders(properties: &mut Expr, inputs: &ObjectShape) {
    for (name, input) in inputs.properties.iter().filter(|(_, input)| input.shape == Shape::Asset) {
        let builtin = match input.hidden_files_if {
            Some(flag) if properties.is_member_off(flag) => Builtin::AssetOrVisibleFiles,
            _ => Builtin::AssetOrFolder,
        };
        properties.wrap_member(name, |it| it.under(builtin));
    }
}
