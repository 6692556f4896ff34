//! Checks that need the whole stack.

use std::collections::HashMap;

use super::loader::Loader;
use crate::diagnostic::Diagnostic;
use crate::stack::{NodeId, NodeKind};

impl Loader<'_> {
    pub(super) fn verify(&mut self) {
        self.verify_accesses();
        self.verify_identities();
        self.verify_overrides();
        let secrets = self.secret_spans();
        self.mask(secrets);
    }

    /// State finds a record by type and logical name, so no two resources may share both.
    fn verify_identities(&mut self) {
        let token_of = |node: NodeId| match &self.stack.nodes[node].kind {
            NodeKind::Resource(declaration) => Some(&declaration.resource_type.schema().token),
            _ => None,
        };
        let mut seen = HashMap::new();
        let mut faults = Vec::new();
        for (id, node) in self.stack.nodes.iter().enumerate() {
            let NodeKind::Resource(declaration) = &node.kind else { continue };
            let name = &declaration.name;
            let identity = (token_of(id), declaration.options.parent.and_then(token_of), name);
            if let Some(other) = seen.insert(identity, node.span) {
                let message = format!("two resources of one type have the logical name `{name}`");
                let error = Diagnostic::error(node.span, message).related(other, "the other");
                faults.push(error.hint("give one of them another `name`"));
            }
        }
        self.stack.diagnostics.extend(faults);
    }

    /// A misspelt `-c` would otherwise leave the value that it was meant to replace.
    fn verify_overrides(&mut self) {
        for id in std::mem::take(&mut self.overridden) {
            let nodes = &self.stack.nodes;
            if nodes.iter().flat_map(|node| &node.references).all(|(named, _)| *named != id) {
                let key = &nodes[id].key;
                let others = self.stack.config.keys().filter(|other| *other != key);
                let hint = self.suggest(key, others.map(String::as_str));
                let message = format!("the command line sets `{key}`, which the stack never uses");
                self.report(Diagnostic { hint, ..Diagnostic::warning(None, message) });
            }
        }
    }
}
