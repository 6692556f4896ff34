//! Follows the text of private files through a stack's expressions.

use std::collections::BTreeMap;

use super::PrivateReads;
use crate::diagnostic::Diagnostic;
use crate::path::{PropertyPath, Segment};
use crate::schema::{FileUse, Shape};
use crate::stack::Encrypted;
use crate::stack::Stack;
use crate::stack::{Builtin, Expr, ExprKind, NodeId, NodeKind, Reference};
use crate::state::PrivatePlaces;

/// Outputs that are part of a resource's ID.
const IDENTITY: [&str; 2] = ["id", "name"];
/// The output under which a resource may return any of its inputs.
const BODY: &str = "properties";

/// The inputs and the outputs that hold such text.
pub(crate) fn places(reads: &PrivateReads<'_>) -> PrivatePlaces {
    let mut places = PrivatePlaces::default();
    for (node, paths) in reads.stack.nodes.iter().zip(trace(reads, Audience::Plan)) {
        match node.kind {
            NodeKind::Output(_) => {
                let under = |path: PropertyPath| {
                    PropertyPath([PropertyPath::of(&node.key).0, path.0].concat())
                };
                places.outputs.extend(paths.into_iter().map(under));
            }
            NodeKind::Resource(_) if !paths.is_empty() => {
                places.inputs.insert(node.key.clone(), paths);
            }
            _ => {}
        }
    }
    places.tidy()
}

/// By node: the places that a state which git may commit has to encrypt.
pub(crate) fn places_to_encrypt(stack: &Stack) -> BTreeMap<NodeId, Encrypted> {
    let reads = PrivateReads::to_encrypt(stack);
    let taint =
        Taint { reads: &reads, audience: Audience::State, paths: trace(&reads, Audience::State) };
    let of_node = |(node, paths): (NodeId, &Vec<PropertyPath>)| {
        let trigger =
            stack.declaration(node).and_then(|it| it.options.replacement_trigger.as_ref());
        let mut in_trigger = Vec::new();
        trigger.inspect(|it| taint.collect(it, PropertyPath::default(), &mut in_trigger));
        (node, Encrypted { paths: paths.clone(), trigger: !in_trigger.is_empty() })
    };
    let traced = taint.paths.iter().enumerate().map(of_node);
    let is_stored = |node: NodeId| {
        matches!(stack.nodes[node].kind, NodeKind::Resource(_) | NodeKind::Output(_))
    };
    traced.filter(|(node, it)| *it != Encrypted::default() && is_stored(*node)).collect()
}

/// An error for each loop whose keys may be such text, since every plan shows keys.
pub(crate) fn private_keys(stack: &Stack) -> Vec<Diagnostic> {
    let loops = || stack.expansion.choices.iter().filter(|it| it.word == "forEach");
    if loops().next().is_none() {
        return Vec::new();
    }
    let paths = trace(&PrivateReads::of(stack), Audience::Plan);
    let is_in_keys = |path: &PropertyPath| !matches!(path.0.first(), Some(Segment::Key(_)));
    let private =
        loops().find(|it| paths.get(it.node).is_some_and(|paths| paths.iter().any(is_in_keys)));
    let message = "the keys of this `forEach` come from a file that git ignores or that lies outside the repository";
    Vec::from_iter(private.map(|it| {
        Diagnostic::error(stack.nodes[it.node].span, message)
            .hint("plans show keys, so commit the file, or take the keys from config")
    }))
}

/// What the text is to be kept out of.
#[derive(Clone, Copy, PartialEq)]
enum Audience {
    Plan,
    /// It shows IDs in any case, and whatever `fn::unsecret` asks it to.
    State,
}

/// For each node, the paths in its value or its inputs that hold such text.
fn trace(reads: &PrivateReads<'_>, audience: Audience) -> Vec<Vec<PropertyPath>> {
    if reads.is_empty() && reads.passed_on.is_empty() {
        return Vec::new();
    }
    let nodes = &reads.stack.nodes;
    let mut taint = Taint { reads, audience, paths: vec![Vec::new(); nodes.len()] };
    // The node past the last gives every node an edge, and so a place in the graph.
    let edges = nodes.iter().zip(0..).flat_map(|(node, at)| {
        node.references.iter().map(move |(need, _)| (*need, at)).chain([(at, nodes.len())])
    });
    let graph = petgraph::graph::DiGraph::<(), (), NodeId>::from_edges(edges);
    // A stack with a cycle has no plan to show.
    for at in petgraph::algo::toposort(&graph, None).unwrap_or_default() {
        let at = at.index();
        let Some(node) = nodes.get(at) else { continue };
        let mut paths = Vec::new();
        match &node.kind {
            NodeKind::Value(expr) | NodeKind::Output(expr) => {
                taint.collect(expr, PropertyPath::default(), &mut paths)
            }
            NodeKind::Resource(own) => {
                taint.collect(&own.properties, PropertyPath::default(), &mut paths);
                if audience == Audience::State {
                    let signature = &own.resource_type.schema().signature;
                    paths.retain(|it| {
                        it.root().is_none_or(|name| !signature.locates_resource(name))
                    });
                }
            }
            _ => paths
                .extend(node.expressions().any(|it| taint.holds(it)).then(PropertyPath::default)),
        }
        let passed_on = reads.passed_on.get(&at).into_iter().flat_map(|it| it.keys());
        paths.extend(passed_on.map(|name| PropertyPath::of("outputs").key(name)));
        taint.paths[at] = paths;
    }
    taint.paths
}

struct Taint<'a> {
    reads: &'a PrivateReads<'a>,
    audience: Audience,
    /// By node: where in its value, or in its inputs.
    paths: Vec<Vec<PropertyPath>>,
}

impl Taint<'_> {
    /// Items may move between two plans, so a place in one item of a list stands for all.
    fn collect(&self, expr: &Expr, at: PropertyPath, found: &mut Vec<PropertyPath>) {
        match &expr.kind {
            ExprKind::List(items) => {
                let any = PropertyPath([at.0, vec![Segment::Any]].concat());
                items.iter().for_each(|item| self.collect(item, any.clone(), found));
            }
            ExprKind::Object(members) if expr.is_written_out() => {
                for (key, member) in members {
                    self.collect(member, at.key(key.as_str().unwrap_or_default()), found);
                }
            }
            // A plan shows only the hash of an asset.
            ExprKind::Builtin(Builtin::StringAsset, _) if self.reads.usage == FileUse::Text => {}
            ExprKind::Builtin(Builtin::Unsecret, _) if self.audience == Audience::State => {}
            _ => found.extend(self.holds(expr).then_some(at)),
        }
    }

    fn holds(&self, expr: &Expr) -> bool {
        let mut holds = false;
        expr.visit(&mut |part| {
            holds |= self.reads.sites.contains(&part.span)
                || matches!(&part.kind, ExprKind::Reference(it) if self.reaches(it));
        });
        holds
    }

    fn reaches(&self, reference: &Reference) -> bool {
        let (paths, named) = (&self.paths[reference.node], PropertyPath(reference.path.to_vec()));
        let Some(resource) = self.reads.stack.declaration(reference.node) else {
            return paths.iter().any(|path| path.overlaps(&named));
        };
        // What a resource gives back of a secret input is secret by itself.
        if self.audience == Audience::State {
            return false;
        }
        // An output of any shape, as a stash's is, may be any of the inputs.
        let outputs = &resource.resource_type.schema().signature.outputs.properties;
        let is_free_form =
            |name: &str| outputs.get(name).is_some_and(|it| matches!(it.shape, Shape::Any));
        match named.root() {
            Some(output) if IDENTITY.contains(&output) => {
                resource.resource_type.schema().signature.is_in_id(paths)
            }
            Some(output) if output == BODY || is_free_form(output) => !paths.is_empty(),
            _ => paths.iter().any(|path| path.to(path.0.len().min(1)).overlaps(&named)),
        }
    }
}
