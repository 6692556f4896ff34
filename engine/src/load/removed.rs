//! `cairn.removed`: the keys to stop managing.

use super::loader::Loader;
use crate::diagnostic::Diagnostic;
use crate::id::key_and_groups;
use crate::stack::NodeKind;
use crate::yaml::{Kind, Yaml};

impl Loader<'_> {
    pub(super) fn read_removed(&mut self, keys: &Yaml) {
        let keys =
            if let Kind::List(items) = &keys.kind { items } else { std::slice::from_ref(keys) };
        for key in keys {
            if let Some(text) = self.literal(key, "what `removed` lists") {
                self.stack.removed.insert(text.to_owned(), key.span);
            }
        }
    }

    pub(super) fn refuse_declared_removals(&mut self) {
        let managed = self
            .stack
            .nodes
            .iter()
            .filter(|it| matches!(&it.kind, NodeKind::Resource(own) if own.get.is_none()));
        let faults = managed.filter_map(|node| {
            let (key, span) =
                key_and_groups(&node.key).find_map(|it| self.stack.removed.get_key_value(it))?;
            let error = Diagnostic::error(
                *span,
                format!("`{key}` is to be let go of, but is still declared"),
            );
            Some(
                error
                    .related(node.span, "declared here")
                    .hint("remove its declaration, or take it off this list"),
            )
        });
        let mut faults: Vec<_> = faults.collect();
        faults.dedup_by_key(|it| it.span);
        self.stack.diagnostics.extend(faults);
    }
}
