//! A stack, loaded: its nodes, with names and tokens resolved and nothing yet evaluated.

mod budget;
mod expansion;
mod expr;
mod file_reads;
mod form;
mod place;
pub(crate) mod reserved;
pub(crate) mod rulebook;
pub(crate) mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use budget::{Budget, Metered, VALUE_OVERHEAD, size_in_memory, within_limit};
pub(crate) use expansion::{Basis, Choice, Expansion, outline};
pub(crate) use expr::{Builtin, Expr, ExprKind, Reference};
pub(crate) use file_reads::Encrypted;
pub(crate) use form::{Form, Input, Makes, Over};
pub(crate) use place::Place;
pub use source::Source;

use crate::asset::Assets;
use crate::diagnostic::{Diagnostic, Span};
use crate::files::Files;
use crate::naming::Autonaming;
use crate::path::PropertyPath;
use crate::provider::Timeouts;
use crate::provider::{Function, ResourceType, Settings, package_name};
use crate::value::{Map, Value};

/// An index into [`Stack::nodes`].
pub(crate) type NodeId = usize;

/// A loaded stack. Loading goes on past errors, so that all of them are found in one run.
pub struct Stack {
    /// The `name` in the project file.
    pub project: String,
    /// The stack instance, such as `dev`.
    pub instance: String,
    /// The YAML files that were read, which spans point into.
    pub sources: Vec<Source>,
    /// What loading found. With an error among them the stack can be checked but not planned.
    pub diagnostics: Vec<Diagnostic>,
    /// Config keys outside the project's namespace, by namespace: a package's name, or `cairn`.
    pub settings: BTreeMap<String, Settings>,
    /// Every config value, by its key without the project's namespace. One that is declared and
    /// not set is null, and one that its program computes is absent.
    pub config: Map,
    /// The config keys that are declared secret, or are secret settings of a provider.
    pub(crate) secret_keys: BTreeSet<String>,
    /// Whether its files could be read. If not, `settings` lacks whatever they say.
    pub is_read: bool,
    /// The project is in another language than YAML.
    pub is_foreign: bool,
    /// Whether the program's file holds nothing at all, as a failed write leaves it.
    pub is_blank: bool,
    /// The project file has Pulumi's `options: {refresh: always}`.
    pub always_refresh: bool,
    /// The keys from the command line that nothing uses, as they were given. Each is an error.
    pub unused_overrides: Vec<String>,
    /// The file that holds the declarations. `None` if no stack file was found.
    pub program_file: Option<PathBuf>,
    /// The instance's config file, which need not exist.
    pub config_file: PathBuf,
    /// Whether it does.
    pub has_config_file: bool,
    pub(crate) nodes: Vec<Node>,
    pub(crate) expansion: Expansion,
    /// The keys under `cairn.removed`.
    pub(crate) removed: BTreeMap<String, Span>,
    /// The tags that every resource has unless it says otherwise.
    pub(crate) default_tags: Map,
    /// The expression from the command line.
    pub(crate) query: Option<NodeId>,
    pub(crate) autonaming: Autonaming,
    pub(crate) files: Arc<dyn Files>,
    /// Where relative paths in the program start.
    pub(crate) folder: PathBuf,
    pub(crate) assets: Assets,
    pub(crate) file_reads: file_reads::FileReads,
    pub(crate) budget: Arc<Budget>,
    /// The known parts of the unknown texts that have been evaluated.
    pub(crate) outlines: crate::value::Outlines,
    /// What its plans are held against.
    pub(crate) rulebook: rulebook::Rulebook,
    /// The references whose paths were reported as wrong. They evaluate to unknown.
    pub(crate) faulty_paths: BTreeSet<Span>,
    /// The strings with references in them that reach nothing but the stack's outputs.
    pub(crate) unsent_texts: BTreeSet<Span>,
}

impl Stack {
    /// The config value for a key in any of its spellings.
    pub fn config_value(&self, key: &str) -> Option<&Value> {
        self.config.get(&short_key(key, &self.project))
    }

    /// Whether a config key holds a secret, or would if it were set.
    pub fn is_secret_key(&self, key: &str) -> bool {
        self.secret_keys.contains(&short_key(key, &self.project))
            || self.config_value(key).is_some_and(Value::has_secret)
    }

    /// Whether `cairn.removed` lists a key, or a loop or an instance that it is under.
    pub(crate) fn lets_go_of(&self, key: &str) -> bool {
        !self.removed.is_empty()
            && crate::id::key_and_groups(key).any(|it| self.removed.contains_key(it))
    }

    /// Whether `key` is that of a resource, or of a loop or a component's instance that has one.
    pub fn declares(&self, key: &str) -> bool {
        let mut resources = self.nodes.iter().filter(|it| matches!(it.kind, NodeKind::Resource(_)));
        resources.any(|it| it.key == key || crate::id::is_key_under(&it.key, key))
    }

    /// Whether it has a resource, a function or a provider of `package`.
    pub fn uses(&self, package: &str) -> bool {
        self.nodes.iter().any(|node| node.package() == Some(package))
    }

    /// The name of a span's file, and the line that it starts on. Takes logarithmic time.
    pub fn locate(&self, span: Span) -> (&str, usize) {
        let source = self.sources.get(span.source as usize);
        source.map_or(("", 0), |source| (&source.name, source.line_of(span.start)))
    }

    /// Whether planning reads through `package`: for a function, a `get` or an `import`.
    pub fn reads_from(&self, package: &str) -> bool {
        let mut own = self.nodes.iter().filter(|node| node.package() == Some(package));
        own.any(|node| match &node.kind {
            NodeKind::Resource(own) => own.get.is_some() || own.options.import.is_some(),
            kind => matches!(kind, NodeKind::Call(_)),
        })
    }
}

/// A key without the project's namespace, and without the old `:config:` in the middle.
pub(crate) fn short_key(key: &str, project: &str) -> String {
    match key.split_once(':') {
        None => key.to_owned(),
        Some((namespace, name)) => {
            let name = name.strip_prefix("config:").unwrap_or(name);
            if namespace == project { name.to_owned() } else { format!("{namespace}:{name}") }
        }
    }
}

/// Anything that has a value.
pub(crate) struct Node {
    /// Its name in the stack. A call has the key of the node that it stands in.
    pub(crate) key: String,
    pub(crate) span: Span,
    pub(crate) kind: NodeKind,
    /// It comes of a loop or a component, so no reference can name it by its key.
    pub(crate) is_expanded: bool,
    /// The nodes that it names anywhere, options included, each once with the first place.
    pub(crate) references: Vec<(NodeId, Span)>,
}

impl Node {
    /// The expressions that are evaluated for it.
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let expressions = match &self.kind {
            NodeKind::Value(expr) | NodeKind::Output(expr) => [Some(expr), None, None],
            NodeKind::Call(invoke) => [Some(&invoke.arguments), None, None],
            NodeKind::Provider { properties, .. } => [Some(properties), None, None],
            NodeKind::Resource(own) => {
                [Some(&own.properties), own.get.as_ref(), own.options.replacement_trigger.as_ref()]
            }
            NodeKind::Invalid => [None; 3],
        };
        expressions.into_iter().flatten()
    }

    pub(crate) fn package(&self) -> Option<&str> {
        match &self.kind {
            NodeKind::Provider { package, .. } => Some(package),
            NodeKind::Call(invoke) => Some(package_name(&invoke.function.schema().token)),
            NodeKind::Resource(own) => Some(package_name(&own.resource_type.schema().token)),
            _ => None,
        }
    }
}

pub(crate) enum NodeKind {
    /// A config value or a variable.
    Value(Expr),
    Output(Expr),
    /// An invoke, lifted out of the expression that held it.
    Call(Box<Invoke>),
    /// An explicit provider.
    Provider {
        package: String,
        properties: Expr,
    },
    Resource(Box<Declaration>),
    /// A declaration that could not be loaded. Its value is unknown, and its record is kept.
    Invalid,
}

pub(crate) struct Invoke {
    pub(crate) function: Arc<dyn Function>,
    pub(crate) arguments: Expr,
    /// The explicit provider, named or marked `defaultProvider`.
    pub(crate) provider: Option<NodeId>,
}

pub(crate) struct Declaration {
    /// As written. `resource_type` is what it resolves to when state holds no version.
    pub(crate) token: String,
    pub(crate) resource_type: Arc<dyn ResourceType>,
    /// The logical name.
    pub(crate) name: String,
    /// Yields an object.
    pub(crate) properties: Expr,
    /// The ID of a resource that is only read.
    pub(crate) get: Option<Expr>,
    pub(crate) options: Options,
}

/// Resource options, with what is inherited from `parent` filled in. `dependsOn`
/// needs nothing more than its place in [`Node::references`].
#[derive(Default)]
pub(crate) struct Options {
    pub(crate) parent: Option<NodeId>,
    /// `Some(false)` is also consent to replace what holds data.
    pub(crate) protect: Option<bool>,
    pub(crate) retain_on_delete: bool,
    pub(crate) delete_before_replace: Option<bool>,
    pub(crate) ignore_changes: Vec<PropertyPath>,
    pub(crate) replace_on_changes: Vec<PropertyPath>,
    pub(crate) hide_diffs: Vec<PropertyPath>,
    pub(crate) additional_secret_outputs: Vec<String>,
    pub(crate) deleted_with: Option<NodeId>,
    pub(crate) replace_with: Vec<NodeId>,
    pub(crate) replacement_trigger: Option<Expr>,
    pub(crate) provider: Option<NodeId>,
    pub(crate) aliases: Vec<Alias>,
    pub(crate) import: Option<String>,
    pub(crate) timeouts: Timeouts,
}

/// An earlier identity, with the parts that the stack leaves out filled in.
pub(crate) struct Alias {
    /// Canonical where the token still resolves.
    pub(crate) token: String,
    pub(crate) name: String,
}
