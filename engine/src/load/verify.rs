//! Checks that need the whole stack.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashMapExt};

use super::loader::Loader;
use super::project::Project;
use crate::diagnostic::{Diagnostic, Span};
use crate::stack::{ExprKind, Node, NodeId, NodeKind};
use crate::value::Value;

const DISABLE_DEFAULTS: &str = "pulumi:disable-default-providers";

impl Loader<'_> {
    /// `also_named` are the nodes that declarations with no instance name.
    pub(super) fn verify(&mut self, project: &Project, also_named: &[NodeId]) {
        self.verify_accesses();
        self.verify_identities();
        self.verify_explicit_providers();
        let mut named = self.named_nodes();
        also_named.iter().for_each(|node| named[*node] = true);
        self.verify_config_keys(&named);
        self.verify_nesting(&project.program, &named);
        self.stack.unsent_texts = self.unsent_texts();
        let secrets = self.secret_spans();
        self.mask(secrets);
    }

    /// State finds a record by type and logical name, so no two resources may share both.
    fn verify_identities(&mut self) {
        let token_of = |node: NodeId| match &self.stack.nodes[node].kind {
            NodeKind::Resource(declaration) => Some(&declaration.resource_type.schema().token),
            _ => None,
        };
        let mut seen = HashMap::with_capacity(self.stack.nodes.len());
        let (mut faults, mut keys) = (Vec::new(), HashMap::new());
        for (id, node) in self.stack.nodes.iter().enumerate() {
            let is_recorded =
                matches!(node.kind, NodeKind::Resource(_) | NodeKind::Provider { .. })
                    && !self.groups.is_empty();
            if let Some(other) = is_recorded.then(|| keys.insert(&node.key, node.span)).flatten() {
                let error = Diagnostic::error(
                    node.span,
                    format!("two resources have the key `{}`", node.key),
                );
                faults.push(error.related(other, "the other").hint("rename one of them"));
                continue;
            }
            let NodeKind::Resource(declaration) = &node.kind else { continue };
            let name = &declaration.name;
            let identity = (token_of(id), declaration.options.parent.and_then(token_of), name);
            if let Some(other) = seen.insert(identity, node.span) {
                let message = format!("two resources of one type have the logical name `{name}`");
                let error = Diagnostic::error(node.span, message).related(other, "the other");
                let instance = node.is_expanded.then(|| node.key.clone());
                faults
                    .push(Diagnostic { instance, ..error.hint("give one of them another `name`") });
            }
        }
        self.stack.diagnostics.extend(faults);
    }

    /// Pulumi's `pulumi:disable-default-providers` lists the packages that need a `provider`.
    fn verify_explicit_providers(&mut self) {
        let listed = self.stack.config[DISABLE_DEFAULTS].as_list().unwrap_or_default();
        let is_listed = |package: &str| {
            package != "pulumi"
                && listed.iter().filter_map(Value::as_str).any(|it| it == "*" || it == package)
        };
        let has_none = |node: &&Node| match &node.kind {
            NodeKind::Resource(own) => own.options.provider.is_none(),
            NodeKind::Call(call) => call.provider.is_none(),
            _ => false,
        };
        let nodes = self
            .stack
            .nodes
            .iter()
            .filter(|it| !listed.is_empty() && it.package().is_some_and(is_listed));
        let fault = |node: &Node| {
            Diagnostic::error(
                node.span,
                format!("`{DISABLE_DEFAULTS}` forbids the default provider here"),
            )
            .hint("give it the option `provider`")
        };
        let faults: Vec<_> = nodes.filter(has_none).map(fault).collect();
        self.stack.diagnostics.extend(faults);
    }

    /// For each node, whether another names it.
    fn named_nodes(&self) -> Vec<bool> {
        let mut named = vec![false; self.stack.nodes.len()];
        self.stack
            .nodes
            .iter()
            .flat_map(|node| &node.references)
            .for_each(|(id, _)| named[*id] = true);
        named
    }

    /// See [`crate::stack::Stack::unsent_texts`].
    fn unsent_texts(&self) -> BTreeSet<Span> {
        let nodes = &self.stack.nodes;
        let has_inputs =
            |node: &Node| !matches!(node.kind, NodeKind::Value(_) | NodeKind::Output(_));
        let mut is_sent: Vec<_> = nodes.iter().map(has_inputs).collect();
        let mut open: Vec<_> = (0..nodes.len()).filter(|id| is_sent[*id]).collect();
        while let Some(id) = open.pop() {
            let named = nodes[id].references.iter().map(|(named, _)| *named);
            open.extend(named.filter(|named| !std::mem::replace(&mut is_sent[*named], true)));
        }
        let mut texts = BTreeSet::new();
        // Aliases share a place, so one that is sent takes it out again.
        for sent in [false, true] {
            let chosen = nodes.iter().zip(&is_sent).filter(|(_, is_sent)| **is_sent == sent);
            for expr in chosen.flat_map(|(node, _)| node.expressions()) {
                expr.visit(&mut |part| match part.kind {
                    ExprKind::Text(_) if sent => drop(texts.remove(&part.span)),
                    ExprKind::Text(_) => drop(texts.insert(part.span)),
                    _ => {}
                });
            }
            if texts.is_empty() {
                break;
            }
        }
        texts
    }
}
