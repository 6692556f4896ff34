//! What the steps of loading share.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::LoadOptions;
use super::config_key::ConfigKey;
use super::library::{Components, Library};
use super::pending::Pending;
use super::scope::Scope;
use super::template::Parsed;
use crate::diagnostic::{Diagnostic, Span, closest};
use crate::error::{EngineError, ErrorKind};
use crate::files::Files;
use crate::provider::Function;
use crate::provider::{Packages, ResourceType};
use crate::schema::Property;
use crate::stack::Expansion;
use crate::stack::{Expr, ExprKind, Node, NodeId, NodeKind, Reference, Stack};
use crate::value::{Map, Value};
use crate::yaml::{Entry, Yaml, duplicate};

/// The project's name when the stack gives none.
pub(crate) const UNNAMED_PROJECT: &str = "project";

pub(super) struct Loader<'a> {
    pub(super) stack: Stack,
    pub(super) packages: &'a Packages,
    /// The settings that each package takes.
    pub(super) settings: BTreeMap<&'a str, BTreeMap<String, Property>>,
    /// Config values, variables and resources.
    pub(super) names: foldhash::HashMap<Rc<str>, NodeId>,
    /// The node that is being compiled, and what it has named so far.
    pub(super) current: NodeId,
    pub(super) references: Vec<(NodeId, Span)>,
    pub(super) in_output: bool,
    /// Every reference that has a path, to be checked once all types are known.
    pub(super) accesses: Vec<(Reference, Span)>,
    /// The `options` of resources and calls, to be read once all nodes exist.
    pub(super) pending_options: Vec<(NodeId, Yaml, Scope)>,
    /// The provider marked `defaultProvider`, by package.
    pub(super) default_providers: BTreeMap<String, NodeId>,
    /// Stack references, which are calls that options may name as resources.
    pub(super) stack_references: HashSet<NodeId>,
    /// Every config key, to be checked once it is known which the program names.
    pub(super) config_keys: Vec<ConfigKey>,
    pub(super) config_nodes: HashSet<NodeId>,
    /// The nodes that a `protect` names.
    pub(super) protecting: HashSet<NodeId>,
    /// The anchored nodes that an alias names.
    pub(super) anchors: BTreeSet<Span>,
    /// What each token, as written, resolves to. Failing to find one is slow.
    pub(super) types: foldhash::HashMap<String, Result<Arc<dyn ResourceType>, EngineError>>,
    /// The packages, in lower case, of which it has been said why they cannot be used.
    pub(super) unusable: HashSet<String>,
    pub(super) constants: Constants,
    pub(super) scope: Scope,
    pub(super) parsed: Parsed,
    /// The functions that expressions have called so far.
    pub(super) functions: HashMap<String, Arc<dyn Function>>,
    pub(super) components: Components,
    /// Each listed package, or why it cannot be used.
    pub(super) libraries: HashMap<String, Result<Rc<Library>, String>>,
    /// By node.
    pub(super) pending: Vec<Option<Box<(Scope, Pending)>>>,
    /// How many nodes are being completed, each for the one before.
    pub(super) nesting: usize,
    /// The instances of each loop, and the outputs of each component's instance.
    pub(super) groups: HashMap<NodeId, HashMap<String, NodeId>>,
    /// The members of a mapping that was [split](Loader::split).
    pub(super) parts: HashMap<NodeId, HashMap<String, NodeId>>,
    /// For a group, the node that has its keys alone.
    pub(super) keys_of_groups: HashMap<NodeId, NodeId>,
    /// For the node that has an instance's options: its logical name, and its earlier ones.
    pub(super) gates: HashMap<NodeId, (String, Vec<String>)>,
    /// Nodes, each with the one whose options it inherits.
    pub(super) enclosing: Vec<(NodeId, NodeId)>,
    /// The declarations that have no instance, each once.
    pub(super) unused: BTreeMap<Span, (Scope, Entry)>,
    /// See [`LoadOptions::answers`].
    pub(super) answers: Map,
    pub(super) resources: usize,
    pub(super) expanded_size: usize,
    /// Expansion has been refused.
    pub(super) is_too_large: bool,
}

/// The values of the nodes that have been needed so far.
#[derive(Default)]
pub(super) struct Constants {
    pub(super) values: Vec<Value>,
    pub(super) reached: Vec<bool>,
}

impl<'a> Loader<'a> {
    pub(super) fn new(
        options: &LoadOptions,
        files: Arc<dyn Files>,
        packages: &'a Packages,
    ) -> Self {
        let stack = Stack {
            project: UNNAMED_PROJECT.to_owned(),
            instance: options.instance.clone(),
            sources: Vec::new(),
            diagnostics: Vec::new(),
            settings: BTreeMap::new(),
            config: Default::default(),
            secret_keys: Default::default(),
            is_read: false,
            is_foreign: false,
            is_blank: false,
            always_refresh: false,
            unused_overrides: Vec::new(),
            program_file: None,
            config_file: PathBuf::from(format!("cairn.{}.yaml", options.instance)),
            has_config_file: false,
            nodes: Vec::new(),
            expansion: Expansion::default(),
            default_tags: Map::new(),
            removed: BTreeMap::new(),
            query: None,
            autonaming: Default::default(),
            files,
            folder: PathBuf::new(),
            assets: Default::default(),
            budget: Default::default(),
            outlines: Default::default(),
            rulebook: Default::default(),
            file_reads: Default::default(),
            faulty_paths: Default::default(),
            unsent_texts: Default::default(),
        };
        Self {
            stack,
            packages,
            settings: packages
                .iter()
                .map(|(name, it)| (name, it.settings().inputs.properties))
                .collect(),
            names: Default::default(),
            unusable: HashSet::new(),
            current: 0,
            references: Vec::new(),
            in_output: false,
            accesses: Vec::new(),
            pending_options: Vec::new(),
            default_providers: BTreeMap::new(),
            stack_references: HashSet::new(),
            config_keys: Vec::new(),
            config_nodes: HashSet::new(),
            protecting: HashSet::new(),
            anchors: BTreeSet::new(),
            types: Default::default(),
            constants: Constants::default(),
            scope: Scope::default(),
            parsed: Parsed::new(),
            functions: HashMap::new(),
            components: Components::new(),
            libraries: HashMap::new(),
            pending: Vec::new(),
            nesting: 0,
            groups: HashMap::new(),
            keys_of_groups: HashMap::new(),
            parts: HashMap::new(),
            gates: HashMap::new(),
            enclosing: Vec::new(),
            unused: BTreeMap::new(),
            answers: options.answers.clone(),
            resources: 0,
            expanded_size: 0,
            is_too_large: false,
        }
    }

    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        self.stack.diagnostics.push(diagnostic);
    }

    pub(super) fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::error(span, message));
    }

    pub(super) fn token_error(&mut self, (token, span): (&str, Span), error: EngineError) {
        let package = crate::provider::package_name(token).to_ascii_lowercase();
        if !self.unusable.contains(&package) {
            self.unusable.extend((error.kind == ErrorKind::Package).then_some(package));
            self.report(Diagnostic { hint: error.hint, ..Diagnostic::error(span, error.message) });
        }
    }

    /// Keeps text out of every excerpt.
    pub(super) fn mask(&mut self, spans: impl IntoIterator<Item = Span>) {
        for span in spans {
            if let Some(source) = self.stack.sources.get_mut(span.source as usize) {
                source.secrets.push(span);
            }
        }
    }

    /// A hint that names the candidate which `typed` is a slip for. The search takes time in
    /// proportion to the stack, so only the first faults get one.
    pub(super) fn suggest<'c>(
        &self,
        typed: &str,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Option<String> {
        let searched = self.stack.diagnostics.len().saturating_mul(self.names.len().max(2000));
        let worthwhile = searched < 200_000 && typed.len() < 200;
        let found = worthwhile.then(|| closest(typed, candidates))??;
        Some(format!("did you mean `{found}`?"))
    }

    /// The entries of something that must be a mapping.
    pub(super) fn mapping<'y>(&mut self, yaml: &'y Yaml, what: &str) -> &'y [Entry] {
        yaml.entries().unwrap_or_else(|| {
            let error = Diagnostic::error(yaml.head(), format!("{what} must be a mapping"));
            self.report(error.hint("write `name: value` lines, indented under it"));
            &[]
        })
    }

    /// The entries of a mapping whose keys are words of the language, each with its word.
    /// `misplaced` may give a better hint for any other key.
    pub(super) fn fields<'y>(
        &mut self,
        yaml: &'y Yaml,
        what: &str,
        words: &[&'static str],
        misplaced: &dyn Fn(&str) -> Option<String>,
    ) -> Vec<(&'static str, &'y Entry)> {
        let mut fields: Vec<(&str, &Entry)> = Vec::new();
        for entry in self.mapping(yaml, what) {
            let key = &*entry.key;
            let Some(word) = words.iter().find(|word| word.eq_ignore_ascii_case(key)) else {
                let hint = misplaced(key)
                    .or_else(|| self.suggest(key, words.iter().copied()))
                    .unwrap_or_else(|| format!("the keys are {}", words.join(", ")));
                let message = format!("unknown key `{key}` in {what}");
                self.report(Diagnostic::error(entry.span, message).hint(hint));
                self.mask_suspects(entry);
                continue;
            };
            match fields.iter().find(|(earlier, _)| earlier == word) {
                Some((_, first)) => self.report(duplicate(word, entry.span, first.span)),
                None => fields.push((word, entry)),
            }
        }
        fields.retain(|(_, entry)| !entry.value.is_null());
        fields
    }

    pub(super) fn mask_suspects(&mut self, entry: &Entry) {
        let mut spans = Vec::new();
        entry.suspects(&mut spans);
        self.mask(spans);
    }

    pub(super) fn mask_yaml(&mut self, yaml: &Yaml) {
        let mut spans = Vec::new();
        yaml.scalars(&mut spans);
        self.mask(spans);
    }

    /// The text of something that cannot be an expression.
    pub(super) fn literal<'y>(&mut self, yaml: &'y Yaml, what: &str) -> Option<&'y str> {
        let text = yaml.text().filter(|text| !text.contains("${"));
        if text.is_none() {
            self.error(yaml.head(), format!("{what} must be a string with no references in it"));
        }
        text
    }

    /// Adds a node that is invalid until it is defined.
    pub(super) fn add_node(&mut self, key: &str, span: Span) -> NodeId {
        let (kind, is_expanded) = (NodeKind::Invalid, self.scope.is_expanded());
        let node = Node { key: key.to_owned(), span, kind, is_expanded, references: vec![] };
        self.stack.nodes.push(node);
        self.stack.nodes.len() - 1
    }

    /// Adds a node that references can name, unless its name is taken.
    pub(super) fn declare(&mut self, name: &Rc<str>, span: Span) -> Option<NodeId> {
        let Some(&taken) = self.names.get(name) else {
            let node = self.add_node(name, span);
            self.names.insert(Rc::clone(name), node);
            return Some(node);
        };
        self.report_taken(name, span, taken);
        None
    }

    pub(super) fn report_taken(&mut self, name: &str, span: Span, taken: NodeId) {
        let error = match name {
            "pulumi" => Diagnostic::error(span, "the name `pulumi` is reserved"),
            _ => Diagnostic::error(span, format!("the name `{name}` is declared twice"))
                .related(self.stack.nodes[taken].span, "also declared here")
                .hint("config values, variables and resources share one set of names"),
        };
        self.report(error);
    }

    /// Runs `compile`, and adds whatever it names to the references of `node`.
    pub(super) fn within<T>(&mut self, node: NodeId, compile: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = std::mem::take(&mut self.stack.nodes[node].references);
        let outer_references = std::mem::replace(&mut self.references, earlier);
        let outer = std::mem::replace(&mut self.current, node);
        let reported = self.stack.diagnostics.len();
        let result = compile(self);
        let mut diagnostics = self.stack.diagnostics.split_off(reported);
        self.stack.attribute(node, &mut diagnostics);
        self.stack.diagnostics.extend(diagnostics);
        self.current = outer;
        let mut references = std::mem::replace(&mut self.references, outer_references);
        references.sort_by_key(|(named, _)| *named);
        references.dedup_by_key(|(named, _)| *named);
        self.stack.nodes[node].references = references;
        result
    }

    pub(super) fn define(&mut self, node: NodeId, compile: impl FnOnce(&mut Self) -> NodeKind) {
        self.stack.nodes[node].kind = self.within(node, compile);
    }

    pub(super) fn section<'y>(&mut self, program: &'y Yaml, name: &str) -> &'y [Entry] {
        program.get(name).map_or(&[], |section| self.mapping(section, &format!("`{name}`")))
    }

    pub(super) fn declare_pulumi(&mut self, root: &std::path::Path) {
        let absolute = |folder: &std::path::Path| {
            let folder = self.stack.files.root().join(folder);
            let path = std::path::absolute(folder.join(".")).unwrap_or(folder);
            path.components().collect::<PathBuf>().to_string_lossy().into_owned()
        };
        let members = [
            ("project", self.stack.project.clone()),
            ("stack", self.stack.instance.clone()),
            ("organization", "organization".to_owned()),
            ("cwd", absolute(&self.stack.folder)),
            ("rootDirectory", absolute(root)),
        ];
        let span = Span::default();
        let members =
            members.map(|(key, text)| (Expr::literal(span, key), Expr::literal(span, text)));
        if let Some(node) = self.declare(&"pulumi".into(), span) {
            self.define(node, |_| {
                NodeKind::Value(Expr::new(span, ExprKind::Object(members.into())))
            });
        }
    }
}
