//! Several stacks as one: their order, what each hands to the next, and what their plans do to
//! each other's resources.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{Deployment, Peer};
use crate::graph::{Edge, Graph};
use crate::id::ResourceId;
use crate::plan::{
    self, Obstacle, Op, Operation, OperationKind, Plan, Planned, Reason, Removal, RemovalKind, Step,
};
use crate::privacy::{self, PrivateReads};
use crate::provider::{Environment, Writes};
use crate::resource::inline_children;
use crate::stack::{Node, NodeKind};
use crate::value::{Map, Symbol, Value};

/// Which of some stacks, numbered from 0, wait for which.
pub struct Order(Graph);

impl Order {
    /// From what each stack refers to. The error is a cycle, in which each refers to the next.
    pub fn new(needs: &[BTreeSet<usize>]) -> Result<Self, Vec<usize>> {
        let mut graph = Graph::with_nodes(needs.len());
        for (stack, needs) in needs.iter().enumerate() {
            needs.iter().for_each(|need| graph.add_edge(stack, *need, Edge::Required));
        }
        graph.break_cycles().into_iter().next().map_or(Ok(Self(graph)), Err)
    }

    /// Every stack, each after those that it needs.
    pub fn sequence(&self) -> Vec<usize> {
        self.0.order()
    }

    /// The stacks that one waits for.
    pub fn needs(&self, stack: usize) -> impl Iterator<Item = usize> {
        self.0.needs(stack)
    }

    /// Those, and all that they wait for in turn.
    pub fn before(&self, stack: usize) -> Vec<usize> {
        self.0.closure(self.needs(stack))
    }

    /// The stacks that wait for one.
    pub fn dependents(&self, stack: usize) -> impl Iterator<Item = usize> {
        self.0.dependents(stack)
    }
}

impl Deployment {
    /// The names of the stacks that it refers to, as far as its own files decide them.
    pub fn references(&self, environment: &Environment) -> BTreeSet<String> {
        plan::references(&self.stack, environment)
    }

    /// What follows from its files being taken away: every resource stays, and is left unmanaged.
    pub fn abandoned(&self) -> Plan {
        let step = |node: &Node| {
            let NodeKind::Resource(declaration) = &node.kind else { return None };
            let token = &declaration.resource_type.schema().token;
            declaration.get.is_none().then(|| Step {
                key: node.key.clone(),
                token: token.clone(),
                op: Op::Forget,
                reason: Some(Reason::Abandoned),
                retained: true,
                ..Step::default()
            })
        };
        Plan { steps: self.stack.nodes.iter().filter_map(step).collect(), ..Plan::default() }
    }

    /// The names of the outputs that hold the text of a private file, before or after a plan.
    pub fn private_outputs(&self, planned: &Planned) -> Vec<String> {
        let places = privacy::places(&PrivateReads::of(&self.stack));
        places.and(&planned.work.state.private_places).output_names()
    }

    /// The outputs of a comparison's base and of its head, as another stack's comparison may see
    /// them. `name` sets their symbols apart from that stack's own.
    pub fn compared_outputs(&self, planned: &Planned, name: &str) -> [Map; 2] {
        let (work, private) = (&planned.work, self.private_outputs(planned));
        [&work.state.outputs, &work.outputs].map(|outputs| {
            let passed_on = |(key, output): (&String, &Value)| {
                let symbol = |value: &Value| Value::Unknown(Symbol::derive(name, [value]));
                let is_hidden = private.contains(key);
                (
                    key.clone(),
                    output.map_leaves(&|leaf| {
                        if is_hidden || leaf.has_unknown() { symbol(leaf) } else { leaf.clone() }
                    }),
                )
            };
            outputs.iter().map(passed_on).collect()
        })
    }
}

impl Planned {
    /// The outputs that a stack which refers to this one plans with. A destroy takes them away
    /// only after that stack's own.
    pub fn outputs(&self) -> &Map {
        if self.work.options.destroy { &self.work.state.outputs } else { &self.work.outputs }
    }

    /// What it writes, which a later stack must not read before then.
    pub fn writes(&self) -> Arc<Writes> {
        let of_kind = |kind| {
            self.operations
                .iter()
                .filter(|it| it.kind == kind)
                .filter_map(|it| it.writes.clone())
                .collect()
        };
        Arc::new(Writes {
            created: of_kind(OperationKind::Create),
            updated: of_kind(OperationKind::Update),
        })
    }
}

/// A resource of one of the stacks.
struct Holding {
    stack: usize,
    key: String,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Created,
    Deleted,
    Forgotten,
}

type Holdings = HashMap<ResourceId, Vec<Holding>>;

/// Adds to each plan's operations what they do to the resources of the other stacks, so that the
/// checker sees it. A stack with a resource inside another's new or deleted one comes to wait
/// for that stack, unless that would close a cycle.
pub fn hold_against_each_other(peers: &mut [Peer<'_>], order: &mut Order, is_comparison: bool) {
    if peers.iter().all(|peer| peer.planned.operations.is_empty()) {
        return;
    }
    super::passing::mark(peers, is_comparison);
    let mut holdings = Holdings::new();
    for peer in peers.iter() {
        for (id, key, fate) in holdings_of(peer) {
            holdings.entry(id).or_default().push(Holding {
                stack: peer.number,
                key: format!("{}:{key}", peer.name),
                fate,
            });
        }
    }
    let (mut inside, mut waits) = (HashMap::<&str, Vec<_>>::new(), BTreeSet::new());
    for (id, own) in holdings.iter().flat_map(|(id, all)| all.iter().map(move |own| (id, own))) {
        for (above, outer) in id.ancestors().filter_map(|above| holdings.get_key_value(above)) {
            for outer in outer.iter().filter(|it| {
                it.stack != own.stack && matches!(it.fate, Fate::Created | Fate::Deleted)
            }) {
                waits.insert((own.stack, outer.stack));
                inside
                    .entry(above.as_str())
                    .or_default()
                    .extend((outer.fate == Fate::Deleted).then_some((id, own)));
            }
        }
    }
    for (stack, need) in waits {
        if !order.before(need).contains(&stack) {
            order.0.add_edge(stack, need, Edge::Required);
        }
    }
    for Peer { number, planned, .. } in peers {
        let Planned { plan, operations, .. } = &mut **planned;
        for operation in operations.iter_mut() {
            let step = &plan.steps[operation.step];
            let is_remade = step.op == Op::Replace && step.old_id.is_none();
            let own = operation.recorded_id().filter(|_| {
                operation.kind == OperationKind::Delete
                    && operation.resource_type.schema().is_container()
            });
            let taken = own.and_then(|id| inside.get(id.as_str())).into_iter().flatten();
            let taken = taken
                .filter(|(_, it)| it.stack != *number && !(is_remade && it.fate == Fate::Created));
            operation.removes.extend(taken.map(|(id, it)| Removal {
                id: (*id).clone(),
                name: None,
                kind: it.removal(),
            }));
            mark_shared(operation, step.op, *number, &holdings);
        }
        plan::summarize(operations, &mut plan.steps);
    }
}

impl Holding {
    fn removal(&self) -> RemovalKind {
        if self.fate == Fate::Deleted {
            RemovalKind::Managed(self.key.clone())
        } else {
            RemovalKind::Kept(self.key.clone())
        }
    }
}

/// Marks what an operation removes or takes on that another stack has too.
fn mark_shared(operation: &mut Operation, op: Op, stack: usize, holdings: &Holdings) {
    let others = |id: &ResourceId| {
        holdings.get(id).into_iter().flatten().filter(move |it| it.stack != stack)
    };
    for removal in &mut operation.removes {
        if let (RemovalKind::Unmanaged | RemovalKind::Child, Some(other)) =
            (&removal.kind, others(&removal.id).next())
        {
            removal.kind = other.removal();
        }
    }
    let id = match operation.kind {
        OperationKind::Create => operation.writes.clone(),
        OperationKind::Delete => operation.recorded_id(),
        _ => operation.recorded_id().filter(|_| op == Op::Import),
    };
    let holder = id
        .as_ref()
        .and_then(|id| others(id).find(|it| matches!(it.fate, Fate::Kept | Fate::Created)));
    operation.obstacles.extend(holder.map(|it| Obstacle::HeldByStack(it.key.clone())));
}

fn holdings_of<'a>(peer: &'a Peer<'_>) -> Vec<(ResourceId, &'a str, Fate)> {
    let Planned { plan, operations, work } = &*peer.planned;
    let mut found = Vec::new();
    for operation in operations.iter().filter(|it| it.resource_type.schema().has_own_id()) {
        let (id, fate) = match operation.kind {
            _ if matches!(plan.steps[operation.step].reason, Some(Reason::MovesTo(_))) => continue,
            OperationKind::Create => (operation.writes.clone(), Fate::Created),
            OperationKind::Delete => (operation.recorded_id(), Fate::Deleted),
            OperationKind::Forget => (operation.recorded_id(), Fate::Forgotten),
            OperationKind::Update | OperationKind::Record => (operation.recorded_id(), Fate::Kept),
        };
        found.extend(id.map(|id| (id, operation.key.as_str(), fate)));
    }
    let touched: HashSet<_> =
        operations.iter().filter_map(|it| Some(it.record.as_ref()?.instance)).collect();
    for record in work.state.records.values().filter(|it| !touched.contains(&it.instance)) {
        let Some(found_type) =
            peer.environment.type_of(record).ok().filter(|it| it.schema().has_own_id())
        else {
            continue;
        };
        let schema = found_type.schema();
        let mut listed = inline_children(schema, &record.id, &record.inputs).known;
        record.unmanaged_children.iter().for_each(|it| drop(listed.remove(it.as_str())));
        found.extend(
            schema
                .id(&record.id)
                .into_iter()
                .chain(listed.into_keys())
                .map(|id| (id, record.key.as_str(), Fate::Kept)),
        );
    }
    found
}
