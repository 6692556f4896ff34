//! Repeats the pass until its order and its matching agree with the IDs that it finds.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::dag::Dag;
use super::decision::Decision;
use super::facts::Facts;
use super::inputs::Inputs;
use super::matching::{self, Claims};
use super::pass::{Constraints, Outcome, Pass};
use super::renames;
use crate::diagnostic::Diagnostic;
use crate::graph::{Edge, Graph};
use crate::id::ResourceId;
use crate::stack::{Node, NodeId, NodeKind, Stack};
use crate::state::{Instance, Record};

/// One pass is usual and three are rare. More means that IDs and matches chase each other.
const MOST_PASSES: usize = 32;

/// Solves, and makes the reads that are lacking, until none is or the findings are `hopeless`.
pub(super) async fn with_reads(
    inputs: &Inputs<'_>,
    hopeless: impl Fn(&Outcome) -> bool,
) -> (Outcome, Dag) {
    let mut facts = Facts::default();
    loop {
        let (mut found, dag) = solve(inputs, &facts);
        if found.wanted.is_empty() || hopeless(&found) {
            return (found, dag);
        }
        facts.gather(std::mem::take(&mut found.wanted)).await;
    }
}

pub(super) fn solve(inputs: &Inputs<'_>, facts: &Facts) -> (Outcome, Dag) {
    let stack = inputs.stack;
    let (mut dag, _) = Dag::new(stack, &[]);
    let mut constraints = Constraints {
        needed: needed_by_targets(inputs, &dag.graph, &[]),
        ..Constraints::default()
    };
    for _ in 0..MOST_PASSES {
        let mut found = Pass::run(inputs, facts, &dag, &constraints);
        let (next, loops) = Dag::new(stack, &implied_edges(&found));
        let mut learned = Constraints {
            claims: constraints.claims.clone(),
            evicted: constraints.evicted.clone(),
            needed: needed_by_targets(inputs, &next.graph, &found.decisions),
        };
        // A contest over a record that is claimed already is two declarations with one ID.
        if is_contested(&found)
            && found.claims.keys().any(|it| !constraints.claims.contains_key(it))
        {
            let renewed: HashSet<_> = found.claims.values().collect();
            learned.claims.retain(|_, node| !renewed.contains(node));
            learned.claims.extend(&found.claims);
        } else {
            learned.evicted.extend(in_the_way(inputs, &found));
            // Only a settled order shows which records are really left over.
            if dag.respects(&next.graph) && found.wanted.is_empty() {
                learned.claims.extend(renames::certain(inputs, &found.decisions));
            }
        }
        // A loop may come only of a record that was taken for another declaration's.
        if !loops.is_empty() && learned.claims != constraints.claims {
            constraints = learned;
            continue;
        }
        if !loops.is_empty() || (dag.respects(&next.graph) && learned == constraints) {
            found.diagnostics.extend(loops.iter().map(|nodes| cycle(stack, nodes)));
            return (found, Dag { graph: next.graph, order: dag.order });
        }
        (dag, constraints) = (next, learned);
    }
    let error = Diagnostic::error(None, "cannot tell which record belongs to which declaration")
        .hint("apply the renames first and the other changes afterwards");
    (Outcome { diagnostics: vec![error], ..Outcome::default() }, dag)
}

/// One pass over `roots` and all that they need, with no read. Every other node's value is unknown.
pub(super) fn pass_over(inputs: &Inputs<'_>, roots: impl Iterator<Item = NodeId>) -> Outcome {
    let (Dag { graph, .. }, _) = Dag::new(inputs.stack, &[]);
    let dag = Dag { order: graph.closure(roots), graph };
    Pass::run(inputs, &Facts::default(), &dag, &Constraints::default())
}

/// The old halves that would go last, though a new resource needs what they or their
/// parents hold.
fn in_the_way(inputs: &Inputs<'_>, found: &Outcome) -> Vec<Instance> {
    let decisions = || found.decisions.iter().flatten();
    let goes_last =
        decisions().filter(|it| it.replacement().is_some_and(|step| !step.delete_first));
    let goes_last: Vec<_> = goes_last.filter_map(|it| it.record.as_ref()).collect();
    if goes_last.is_empty() {
        return Vec::new();
    }
    let wanted: HashSet<_> =
        decisions().filter(|it| it.creates()).filter_map(|it| it.desired.claim.as_ref()).collect();
    let staying = decisions().filter(|it| it.replacement().is_none());
    let staying: HashSet<_> = staying.filter_map(|it| Some(it.record.as_ref()?.instance)).collect();
    let is_in_the_way = |record: &Record| {
        let claim = || inputs.describe(&*inputs.type_of(record).ok()?, record).claim;
        !staying.contains(&record.instance) && claim().is_some_and(|claim| wanted.contains(&claim))
    };
    let must_go_first = |record: &&Arc<Record>| {
        let id = inputs.environment.id_of(record);
        is_in_the_way(record)
            || id
                .iter()
                .flat_map(ResourceId::ancestors)
                .filter_map(|id| inputs.records_by_id.get(id))
                .any(|it| is_in_the_way(it))
    };
    goes_last.into_iter().filter(must_go_first).map(|record| record.instance).collect()
}

/// All that a destroy takes from the stack, as far as it is free of errors: the settings of its
/// explicit providers, and which records are declared with `protect` or `retainOnDelete`.
pub(super) fn for_destroy(inputs: &Inputs<'_>) -> Outcome {
    let nodes = &inputs.stack.nodes;
    let is_guarded = |node: &Node| match &node.kind {
        NodeKind::Resource(it) => it.options.protect == Some(true) || it.options.retain_on_delete,
        _ => false,
    };
    if !nodes.iter().any(|it| is_guarded(it) || matches!(it.kind, NodeKind::Provider { .. })) {
        return Outcome::default();
    }
    let (found, _) = solve(inputs, &Facts::default());
    let named = matching::by_name(inputs.stack, inputs.state, &Claims::default());
    let declared = named.into_iter().enumerate().filter(|(node, _)| is_guarded(&nodes[*node]));
    let declared_as = declared.filter_map(|(node, named)| {
        let decided = found.decisions.get(node).and_then(|it| it.as_ref()?.record.as_ref());
        Some((decided.or(named)?.instance, node))
    });
    let mut declared_as: foldhash::HashMap<_, _> = declared_as.collect();
    let by_key: HashMap<_, _> = declared_as
        .iter()
        .filter_map(|(it, node)| Some((&inputs.state.records.get(it)?.key, *node)))
        .collect();
    let old_halves = inputs.state.records.values().filter(|record| record.retired);
    declared_as.extend(old_halves.filter_map(|it| Some((it.instance, *by_key.get(&it.key)?))));
    Outcome { declared_as, providers: found.providers, ..Outcome::default() }
}

/// Whether a record that one declaration found by ID was found by another by name.
fn is_contested(found: &Outcome) -> bool {
    let decisions = found.decisions.iter().enumerate();
    let mut holders =
        decisions.filter_map(|(node, it)| Some((node, it.as_ref()?.record.as_ref()?)));
    holders.any(|(node, record)| {
        found.claims.get(&record.instance).is_some_and(|owner| *owner != node)
    })
}

/// Each node that is a child of, or reads, a declared ID waits for the nearest such declaration.
fn implied_edges(found: &Outcome) -> Vec<(NodeId, NodeId, Edge)> {
    let edge = |(node, anchor): &(NodeId, ResourceId)| {
        let holder = anchor.and_ancestors().find_map(|id| found.declared.get(id))?;
        // A resource may read what it will itself change, so a read gives way in a loop.
        let is_read = found.decisions[*node].is_none();
        Some((*node, *holder, if is_read { Edge::Read } else { Edge::Required }))
    };
    let outlined: HashMap<_, _> =
        found.outlines.iter().map(|(node, id)| (id.as_str(), *node)).collect();
    // Two unknowns may look alike, so this gives way in a loop too.
    let likely = found.outlines.iter().filter_map(|(node, id)| {
        Some((*node, *id.ancestors().find_map(|above| outlined.get(above))?, Edge::Read))
    });
    found.anchors.iter().filter_map(edge).chain(likely).collect()
}

/// What the targets need, and what the steps that they bring about need.
fn needed_by_targets(
    inputs: &Inputs<'_>,
    graph: &Graph,
    decisions: &[Option<Box<Decision>>],
) -> Option<HashSet<NodeId>> {
    let targets = &inputs.targets;
    let is_target = |node: &NodeId| {
        let has_step =
            decisions.get(*node).and_then(Option::as_ref).is_some_and(|it| it.step.is_some());
        let node = &inputs.stack.nodes[*node];
        has_step
            || (matches!(node.kind, NodeKind::Resource(_)) && targets.contains(node.key.as_str()))
    };
    let roots = (0..inputs.stack.nodes.len()).filter(is_target);
    (!targets.is_empty()).then(|| graph.closure(roots).into_iter().collect())
}

fn cycle(stack: &Stack, nodes: &[NodeId]) -> Diagnostic {
    let mut keys: Vec<_> = nodes.iter().map(|node| stack.nodes[*node].key.as_str()).collect();
    keys.dedup();
    let start = keys.first().copied().unwrap_or_default();
    if keys.len() == 1 || keys.last() != Some(&start) {
        keys.push(start);
    }
    let links = nodes.iter().zip(nodes.iter().cycle().skip(1)).map(|(node, need)| {
        let (node, need_key) = (&stack.nodes[*node], &stack.nodes[*need].key);
        let references: HashMap<_, _> = node.references.iter().copied().collect();
        match references.get(need) {
            Some(span) => (*span, format!("`{}` needs `{need_key}`", node.key)),
            None => (node.span, format!("`{}` is a child of `{need_key}`", node.key)),
        }
    });
    let related: Vec<_> = links.take(MOST_LINKS_SHOWN).collect();
    let message = format!("circular dependency: {}", keys.join(" -> "));
    let error = Diagnostic::error(related.first().map(|(span, _)| *span), message);
    Diagnostic { related, ..error.hint("remove one of these references") }
}

/// The message names the whole loop. Excerpts are given for its start.
const MOST_LINKS_SHOWN: usize = 12;
