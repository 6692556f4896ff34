//! Traces a value that is unknown or secret to where that comes from.

use std::collections::HashSet;

use super::access;
use crate::path::{PropertyPath, Segment};
use crate::stack::{ExprKind, NodeId, NodeKind, Stack};
use crate::value::Value;

/// The references behind `node` whose values meet `test`, and that lead to no others that do. Each
/// comes with the node that it names, and as it would be written.
pub(crate) fn culprits(
    node: NodeId,
    stack: &Stack,
    values: &[Value],
    test: fn(&Value) -> bool,
) -> Vec<(NodeId, String)> {
    let (mut found, mut seen, mut open) = (Vec::new(), HashSet::from([node]), vec![(node, None)]);
    while let Some((at, written)) = open.pop() {
        let Some(node) = stack.nodes.get(at) else { continue };
        let mut is_origin = true;
        for expr in node.expressions().filter(|_| !matches!(node.kind, NodeKind::Resource(_))) {
            expr.visit(&mut |part| {
                let ExprKind::Reference(reference) = &part.kind else { return };
                let Ok((value, secret)) = access::follow(reference, stack, values) else { return };
                if test(&super::secret_if(secret, value.into_owned())) {
                    is_origin = false;
                    let root =
                        stack.nodes.get(reference.node).map(|it| Segment::Key(it.key.clone()));
                    let path = PropertyPath(
                        root.into_iter().chain(reference.path.iter().cloned()).collect(),
                    );
                    open.extend(
                        seen.insert(reference.node)
                            .then(|| (reference.node, Some(path.to_string()))),
                    );
                }
            });
        }
        found.extend(written.filter(|_| is_origin).map(|written| (at, written)));
    }
    found
}
