//! The literals in a stack's declarations that name what is now imported.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::context::{Candidate, Importer};
use super::references::{Targets, Writer};
use crate::edit::{Document, Fragment, InputEdit};
use crate::path::{PropertyPath, Segment};
use crate::stack::NodeId;

/// A reference that can take the place of a literal.
#[derive(Debug)]
pub struct Link {
    /// The file that declares the resource.
    pub file: PathBuf,
    /// The resource's key.
    pub key: String,
    /// The input.
    pub path: PropertyPath,
    /// What it becomes.
    pub expression: String,
}

impl Link {
    /// Makes the edit. False if the input is not written there as a plain literal of its own.
    pub fn write(&self, document: &mut Document) -> bool {
        document
            .edit_input(&self.key, &self.path.0, &InputEdit::Refer(self.expression.clone()))
            .is_ok()
    }
}

impl Importer<'_> {
    /// Each declaration, with each arriving resource that it names.
    pub(super) fn literal_needs(
        &self,
        candidates: &[Candidate],
        targets: &Targets,
    ) -> Vec<(NodeId, usize)> {
        let arriving = self.arriving(candidates);
        let needs = |(node, _)| {
            self.rewritten(node, targets, &|other| arriving.contains(&other))
                .1
                .into_iter()
                .map(move |need| (node, need))
        };
        self.declarations().flat_map(needs).collect()
    }

    pub(super) fn links(
        &self,
        candidates: &[Candidate],
        targets: &Targets,
        ranks: &[usize],
    ) -> Vec<Link> {
        let (arriving, mut links) = (self.arriving(candidates), Vec::new());
        for (node, _) in self.declarations() {
            let (properties, _) = self.rewritten(node, targets, &|other| {
                arriving.contains(&other) && ranks[other] < ranks[node]
            });
            let file = self.stack.locate(self.stack.nodes[node].span).0;
            expressions(&properties, &mut PropertyPath::default(), &mut |path, expression| {
                links.push(Link {
                    file: file.into(),
                    key: self.key_of(node),
                    path: path.clone(),
                    expression: expression.to_owned(),
                });
            });
        }
        links
    }

    fn arriving(&self, candidates: &[Candidate]) -> HashSet<usize> {
        let undeclared = candidates.iter().enumerate().filter(|(_, it)| it.declaration.is_none());
        undeclared.map(|(at, it)| self.node_of(at, it)).collect()
    }

    /// A declaration's inputs with references in them, and the nodes that those name.
    fn rewritten(
        &self,
        node: NodeId,
        targets: &Targets,
        may_name: &dyn Fn(usize) -> bool,
    ) -> (Fragment, Vec<usize>) {
        let Some(decision) = self.decision(node).filter(|_| !self.stack.nodes[node].is_expanded)
        else {
            return (Fragment::Map(Vec::new()), Vec::new());
        };
        let mut writer = Writer {
            resource_type: &*decision.resource_type,
            package: None,
            settings: &decision.settings,
            targets,
            may_name,
            named: BTreeSet::new(),
        };
        let properties = Fragment::Map(writer.properties(&decision.desired.inputs));
        (properties, writer.named.into_iter().map(|(node, _)| node).collect())
    }
}

fn expressions(
    fragment: &Fragment,
    path: &mut PropertyPath,
    found: &mut dyn FnMut(&PropertyPath, &str),
) {
    let parts: Vec<_> = match fragment {
        Fragment::Expression(text) => return found(path, text),
        Fragment::List(items) => {
            items.iter().enumerate().map(|(at, item)| (Segment::Index(at), item)).collect()
        }
        Fragment::Map(entries) => {
            entries.iter().map(|(key, member)| (Segment::Key(key.clone()), member)).collect()
        }
        Fragment::Data(_) | Fragment::Commented(..) => return,
    };
    for (segment, part) in parts {
        path.0.push(segment);
        expressions(part, path, found);
        path.0.pop();
    }
}
