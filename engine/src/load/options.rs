//! The `options` of resources and calls.

use std::collections::HashMap;
use std::time::Duration;

use super::loader::Loader;
use super::option_paths::mark_secret_inputs;
use crate::diagnostic::Diagnostic;
use crate::path::PropertyPath;
use crate::provider::Timeouts;
use crate::stack::{Alias, ExprKind, NodeId, NodeKind, Options};
use crate::value::scalar::{kind_of, reading_of, text_of};
use crate::value::{Map, Value};
use crate::yaml::Yaml;

/// The name of each resource option.
pub const RESOURCE_OPTIONS: [&str; 20] = [
    "additionalSecretOutputs",
    "aliases",
    "customTimeouts",
    "deleteBeforeReplace",
    "deletedWith",
    "dependsOn",
    "envVarMappings",
    "hideDiffs",
    "ignoreChanges",
    "import",
    "parent",
    "pluginDownloadURL",
    "protect",
    "provider",
    "providers",
    "replaceOnChanges",
    "replaceWith",
    "replacementTrigger",
    "retainOnDelete",
    "version",
];
const CALL_OPTIONS: [&str; 5] = ["dependsOn", "parent", "pluginDownloadURL", "provider", "version"];

/// Those of a component's instance, which hold for its children.
const INSTANCE_OPTIONS: [&str; 10] = [
    "aliases",
    "deletedWith",
    "dependsOn",
    "parent",
    "pluginDownloadURL",
    "protect",
    "provider",
    "providers",
    "retainOnDelete",
    "version",
];

/// The options that a child takes from its parent unless it sets them.
#[derive(Clone, Default)]
struct Inheritable {
    protect: Option<bool>,
    retain_on_delete: Option<bool>,
    deleted_with: Option<NodeId>,
    /// The first of a package holds.
    providers: Vec<NodeId>,
}

#[derive(Default)]
struct Written {
    options: Options,
    inheritable: Inheritable,
}

impl Loader<'_> {
    pub(super) fn load_options(&mut self) {
        let mut inheritable = HashMap::new();
        let mut parents = HashMap::new();
        while let Some((node, yaml, scope)) = self.pending_options.pop() {
            let mut written =
                self.in_scope(scope, |it| it.within(node, |loader| loader.read_options(&yaml)));
            if let Some((_, earlier)) = self.gates.get_mut(&node) {
                earlier.extend(written.options.aliases.drain(..).map(|alias| alias.name));
            }
            parents.extend(written.options.parent.map(|parent| (node, parent)));
            inheritable.insert(node, written.inheritable);
            if let NodeKind::Resource(declaration) = &mut self.stack.nodes[node].kind {
                declaration.options = written.options;
                mark_secret_inputs(declaration);
            }
        }
        for (node, gate) in &self.enclosing {
            parents.entry(*node).or_insert(*gate);
        }
        self.pass_aliases_down();
        for node in 0..self.stack.nodes.len() {
            self.inherit(node, &mut parents, &mut inheritable);
            self.settle_options(node, inheritable.get(&node).unwrap_or(&Inheritable::default()));
        }
    }

    /// Completes `node` and its ancestors. Each link is taken once, which also ends a cycle.
    fn inherit(
        &self,
        node: NodeId,
        parents: &mut HashMap<NodeId, NodeId>,
        inheritable: &mut HashMap<NodeId, Inheritable>,
    ) {
        let mut links = Vec::new();
        let mut child = node;
        while let Some(parent) = parents.remove(&child) {
            links.push((child, parent));
            child = parent;
        }
        for (child, parent) in links.into_iter().rev() {
            let above = inheritable.get(&parent).cloned().unwrap_or_default();
            let own = inheritable.entry(child).or_default();
            // `protect: false` is consent to lose data, which only the resource itself can give.
            own.protect = own.protect.or(above.protect.filter(|protect| *protect));
            own.retain_on_delete = own.retain_on_delete.or(above.retain_on_delete);
            own.deleted_with = own.deleted_with.or(above.deleted_with);
            own.providers.extend(above.providers);
            own.providers.sort_by_key(|provider| self.package_of(*provider));
            own.providers.dedup_by_key(|provider| self.package_of(*provider));
        }
    }

    fn settle_options(&mut self, node: NodeId, inherited: &Inheritable) {
        let Some(package) = self.package_of(node) else { return };
        let named = inherited.providers.iter().find(|p| self.package_of(**p) == Some(package));
        let default = self.default_providers.get(package).filter(|_| self.takes_default(node));
        let provider = named.or(default).copied();
        let node = &mut self.stack.nodes[node];
        match &mut node.kind {
            NodeKind::Call(invoke) => invoke.provider = provider,
            NodeKind::Resource(declaration) => {
                let options = &mut declaration.options;
                options.provider = provider;
                options.protect = inherited.protect;
                options.retain_on_delete = inherited.retain_on_delete.unwrap_or(false);
                options.deleted_with = inherited.deleted_with;
            }
            _ => return,
        }
        for needed in provider.into_iter().chain(inherited.deleted_with) {
            if node.references.iter().all(|(named, _)| *named != needed) {
                node.references.push((needed, node.span));
            }
        }
    }

    /// As in Pulumi, a call takes the default provider only if it is a variable's whole value.
    fn takes_default(&self, id: NodeId) -> bool {
        let node = &self.stack.nodes[id];
        let owner = self.names.get(node.key.as_str()).map(|owner| &self.stack.nodes[*owner].kind);
        match (&node.kind, owner) {
            (NodeKind::Call(_), Some(NodeKind::Value(expr))) => {
                matches!(&expr.kind, ExprKind::Reference(reference) if reference.node == id)
            }
            (kind, _) => matches!(kind, NodeKind::Resource(_)) || node.is_expanded,
        }
    }

    fn package_of(&self, node: NodeId) -> Option<&str> {
        self.stack.nodes[node].package()
    }

    fn read_options(&mut self, yaml: &Yaml) -> Written {
        let is_call = matches!(self.stack.nodes[self.current].kind, NodeKind::Call(_))
            && !self.stack_references.contains(&self.current);
        let words: &[&str] = if is_call {
            &CALL_OPTIONS
        } else if self.gates.contains_key(&self.current) {
            &INSTANCE_OPTIONS
        } else {
            &RESOURCE_OPTIONS
        };
        let mut written = Written::default();
        for (word, entry) in self.fields(yaml, "`options`", words, &|_| None) {
            if word == "replacementTrigger" {
                written.options.replacement_trigger = Some(self.compile(&entry.value));
            } else if let Some(value) =
                self.option_value(word, &entry.value).filter(|v| *v != Value::Null)
                && let Err(fault) = self.read_option(word, &value, &mut written)
            {
                let message = format!("the option `{word}` {}", fault.message);
                self.report(Diagnostic { span: Some(entry.span), message, ..*fault });
            } else {
                self.check_named_properties(word, &written.options, entry.span);
            }
        }
        written
    }

    /// A whole loop under `dependsOn` is not evaluated, since each of many may name it.
    fn option_value(&mut self, word: &str, yaml: &Yaml) -> Option<Value> {
        let mut expr = self.compile(yaml);
        if word == "protect" {
            self.protecting.extend(expr.references_at(&PropertyPath::default()));
        }
        if let ("dependsOn", ExprKind::List(items)) = (word, &mut expr.kind) {
            items.retain(|item| !matches!(&item.kind, ExprKind::Reference(it) if it.path.is_empty() && self.groups.contains_key(&it.node)));
        }
        self.checked_constant(&expr)
    }

    fn read_option(&self, word: &str, value: &Value, into: &mut Written) -> Read<()> {
        let Written { options, inheritable } = into;
        match word {
            "additionalSecretOutputs" => options.additional_secret_outputs = list(value, text)?,
            "aliases" => options.aliases = list(value, |alias| self.alias(alias))?,
            "customTimeouts" => options.timeouts = timeouts(value)?,
            "deleteBeforeReplace" => options.delete_before_replace = Some(flag(value)?),
            "deletedWith" => inheritable.deleted_with = Some(resource(value)?),
            "dependsOn" if value.as_object().is_some() => drop(resources(value)?),
            "dependsOn" => drop(list(value, resources)?),
            "envVarMappings" => {
                return Err(fault("is not supported", "set the provider's `properties` instead"));
            }
            "hideDiffs" => options.hide_diffs = list(value, path)?,
            "ignoreChanges" => options.ignore_changes = list(value, path)?,
            "import" => options.import = Some(text(value)?).filter(|id| !id.is_empty()),
            "parent" => options.parent = Some(resource(value)?),
            "protect" => inheritable.protect = Some(flag(value)?),
            "provider" => inheritable.providers.insert(0, self.own_provider(value)?),
            "providers" => inheritable.providers.extend(list(value, |item| self.provider(item))?),
            "replaceOnChanges" => options.replace_on_changes = list(value, path)?,
            "replaceWith" => options.replace_with = list(value, resources)?.concat(),
            "retainOnDelete" => inheritable.retain_on_delete = Some(flag(value)?),
            // `version` and `pluginDownloadURL` choose a plug-in, and cairn has none.
            _ => {}
        }
        Ok(())
    }

    fn provider(&self, value: &Value) -> Read<NodeId> {
        let node = resource(value)?;
        match self.stack.nodes[node].kind {
            NodeKind::Provider { .. } => Ok(node),
            _ => Err(fault("needs a provider", "its type starts with `pulumi:providers:`")),
        }
    }

    fn own_provider(&self, value: &Value) -> Read<NodeId> {
        let provider = self.provider(value)?;
        match (self.package_of(self.current), self.package_of(provider)) {
            (Some(wanted), Some(given)) if wanted != given => Err(fault(
                format!("needs a provider of `{wanted}`, but this is one of `{given}`"),
                format!("declare one with the type `pulumi:providers:{wanted}`"),
            )),
            _ => Ok(provider),
        }
    }

    /// A record is matched by type and name, so an alias's parent, project and stack say nothing.
    fn alias(&self, value: &Value) -> Read<Alias> {
        let (token, name) = match &self.stack.nodes[self.current].kind {
            NodeKind::Resource(own) => (own.token.clone(), own.name.clone()),
            _ => Default::default(),
        };
        let (token, name) = match value.as_object() {
            None => split_urn(&text(value)?)?,
            Some(members) => {
                only(members, &["name", "type", "urn", "parent", "noParent", "project", "stack"])?;
                let member = |key| members.get(key).map(text).transpose();
                match member("urn")? {
                    Some(urn) => split_urn(&urn)?,
                    None => (member("type")?.unwrap_or(token), member("name")?.unwrap_or(name)),
                }
            }
        };
        let resolved = self.packages.resource(&token, None);
        Ok(Alias { token: resolved.map_or(token, |found| found.schema().token.clone()), name })
    }
}

/// An option's value, or what is wrong with it in words that follow the option's name.
type Read<T> = Result<T, Box<Diagnostic>>;

fn fault(message: impl Into<String>, hint: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(None, message).hint(hint))
}

fn mismatch(wanted: &str, value: &Value, hint: &str) -> Box<Diagnostic> {
    match value {
        Value::Secret(_) | Value::Sealed(_) => fault("cannot be secret", "use `fn::unsecret`"),
        Value::Unknown(_) if !wanted.contains("resource") => fault(
            "cannot come from a resource or from the cloud",
            "it must be known before planning: use a literal, config or a variable",
        ),
        Value::Unknown(_) => fault(format!("needs {wanted}, not one of its outputs"), hint),
        _ => fault(format!("needs {wanted}, but this is {}", kind_of(value)), hint),
    }
}

fn list<T>(value: &Value, item: impl Fn(&Value) -> Read<T>) -> Read<Vec<T>> {
    match &*reading_of(value) {
        Value::List(items) => items.iter().map(item).collect(),
        _ => Err(mismatch("a list", value, "put each item on a line that starts with `- `")),
    }
}

fn resource(value: &Value) -> Read<NodeId> {
    match value {
        Value::Resource(resource) => Ok(resource.node),
        _ => Err(mismatch("a resource", value, "name the resource alone, as in `${group}`")),
    }
}

/// A resource, the instances of a loop, or none for a resource whose `when` is false.
fn resources(value: &Value) -> Read<Vec<NodeId>> {
    let all = |items: &mut dyn Iterator<Item = &Value>| {
        Ok(items.map(resources).collect::<Read<Vec<_>>>()?.concat())
    };
    match value {
        Value::Null => Ok(Vec::new()),
        Value::List(items) => all(&mut items.iter()),
        Value::Object(members) => all(&mut members.values()),
        _ => resource(value).map(|node| vec![node]),
    }
}

fn flag(value: &Value) -> Read<bool> {
    match *reading_of(value) {
        Value::Bool(flag) => Ok(flag),
        _ => Err(mismatch("a boolean", value, "write true or false, without quotes")),
    }
}

fn text(value: &Value) -> Read<String> {
    text_of(value).map(Into::into).ok_or_else(|| mismatch("a string", value, "write it as text"))
}

fn path(value: &Value) -> Read<PropertyPath> {
    let text = text(value)?;
    text.parse().map_err(|error| {
        let hint = r#"paths look like `a.b`, `a[0].b`, `a["x.y"]` or `a[*].b`"#;
        fault(format!("has the invalid path `{text}`: {error}"), hint)
    })
}

fn only(members: &Map, keys: &[&str]) -> Read<()> {
    match members.keys().find(|key| !keys.contains(&key.as_str())) {
        Some(key) => {
            Err(fault(format!("has no key `{key}`"), format!("the keys are {}", keys.join(", "))))
        }
        None => Ok(()),
    }
}

fn timeouts(value: &Value) -> Read<Timeouts> {
    let hint = "write durations such as `create: 30m` or `delete: 1h30m`";
    let Value::Object(members) = value else { return Err(mismatch("an object", value, hint)) };
    let members = members.iter().filter(|(_, member)| **member != Value::Null);
    let members: Map = members.map(|(key, member)| (key.to_lowercase(), member.clone())).collect();
    only(&members, &["create", "update", "delete", "read"])?;
    let duration = |key: &str| -> Read<Option<Duration>> {
        let Some(text) = members.get(key).map(text).transpose()? else { return Ok(None) };
        let parsed = text.parse::<jiff::SignedDuration>().ok().and_then(|d| d.try_into().ok());
        let parsed: Duration =
            parsed.ok_or_else(|| fault(format!("has the invalid duration `{text}`"), hint))?;
        // Zero means the default, and a year is as good as for ever.
        Ok(Some(parsed.min(Duration::from_hours(365 * 24))).filter(|limit| !limit.is_zero()))
    };
    Ok(Timeouts {
        create: duration("create")?,
        update: duration("update")?,
        delete: duration("delete")?,
        read: duration("read")?,
    })
}

/// The type and the name in `urn:pulumi:STACK::PROJECT::PARENT$TYPE::NAME`.
fn split_urn(urn: &str) -> Read<(String, String)> {
    match urn.splitn(4, "::").collect::<Vec<_>>()[..] {
        [stack, _, types, name] if stack.starts_with("urn:pulumi:") => {
            Ok((types.rsplit('$').next().unwrap_or(types).to_owned(), name.to_owned()))
        }
        _ => Err(fault(format!("holds `{urn}`, which is not a URN"), "write `name: OLD_NAME`")),
    }
}
