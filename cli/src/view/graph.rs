//! The resources and what each needs, as a diagram that is coloured by the plan.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use cairn_engine::id::is_key_under;
use cairn_engine::plan::{Op, Plan};

use crate::text::one_line;

/// Nodes are numbered, so that a key appears only inside a quoted label.
pub(crate) struct Graph<'a> {
    nodes: Vec<(&'a str, Option<Op>)>,
    /// From what is needed to what needs it: the order of creation.
    edges: Vec<(usize, usize)>,
}

impl<'a> Graph<'a> {
    /// `dependencies` holds each resource's key, with the keys that it needs.
    pub(crate) fn new(plan: &'a Plan, dependencies: &'a [(String, Vec<String>)]) -> Self {
        let mut graph = Self { nodes: Vec::new(), edges: Vec::new() };
        let mut numbers = HashMap::new();
        let declared = dependencies.iter().map(|(key, _)| (key, None));
        for (key, op) in declared.chain(plan.steps.iter().map(|step| (&step.key, Some(step.op)))) {
            let number = *numbers.entry(key).or_insert(graph.nodes.len());
            match graph.nodes.get_mut(number) {
                Some((_, known)) => *known = known.or(op),
                None => graph.nodes.push((key, op)),
            }
        }
        for (key, needs) in dependencies {
            let edge = |needed| Some((*numbers.get(needed)?, *numbers.get(key)?));
            graph.edges.extend(needs.iter().filter_map(edge));
        }
        graph
    }

    /// Only the targets, what they need and what needs them; with none, all. The error is a target
    /// that names nothing, with the keys that there are.
    pub(crate) fn around(self, targets: &[String]) -> Result<Self, (&str, Vec<&'a str>)> {
        let mut start = Vec::new();
        for target in targets {
            let (before, keys) = (start.len(), self.nodes.iter().map(|(key, _)| *key));
            start.extend(
                keys.clone()
                    .enumerate()
                    .filter(|(_, key)| key == target || is_key_under(key, target))
                    .map(|(at, _)| at),
            );
            if start.len() == before {
                return Err((target, keys.collect()));
            }
        }
        if start.is_empty() {
            return Ok(self);
        }
        let mut kept = self.reached(&start, |edge| edge);
        kept.extend(self.reached(&start, |(from, to)| (to, from)));
        let numbers: HashMap<_, _> =
            kept.iter().enumerate().map(|(new, old)| (*old, new)).collect();
        Ok(Self {
            nodes: kept.iter().filter_map(|at| self.nodes.get(*at).copied()).collect(),
            edges: self
                .edges
                .iter()
                .filter_map(|(from, to)| Some((*numbers.get(from)?, *numbers.get(to)?)))
                .collect(),
        })
    }

    fn reached(
        &self,
        start: &[usize],
        turn: fn((usize, usize)) -> (usize, usize),
    ) -> BTreeSet<usize> {
        let mut next = HashMap::<_, Vec<_>>::new();
        self.edges
            .iter()
            .map(|edge| turn(*edge))
            .for_each(|(from, to)| next.entry(from).or_default().push(to));
        let (mut reached, mut work) = (BTreeSet::new(), start.to_vec());
        while let Some(node) = work.pop() {
            reached.insert(node);
            work.extend(next.remove(&node).unwrap_or_default());
        }
        reached
    }

    pub(crate) fn mermaid(&self) -> String {
        let mut out = "flowchart LR\n".to_owned();
        for (number, (key, op)) in self.nodes.iter().enumerate() {
            let entity = |character: char| match character {
                _ if character.is_alphanumeric() || "-_. ".contains(character) => {
                    character.to_string()
                }
                _ => format!("#{};", u32::from(character)),
            };
            let key: String = one_line(key).chars().map(entity).collect();
            let _ = match op.map(Op::name) {
                Some(op) => writeln!(out, "  n{number}[\"{key}<br>({op})\"]:::{op}"),
                None => writeln!(out, "  n{number}[\"{key}\"]:::same"),
            };
        }
        out.extend(self.edges.iter().map(|(from, to)| format!("  n{from} --> n{to}\n")));
        let used: BTreeSet<_> = self.nodes.iter().map(|(_, op)| *op).collect();
        for op in used {
            let (class, fill) = (op.map_or("same", Op::name), fill(op));
            let _ = writeln!(out, "  classDef {class} fill:{fill},stroke:#57606a,color:#1f2328");
        }
        out
    }

    pub(crate) fn dot(&self) -> String {
        let mut out =
            "digraph {\n  rankdir=LR\n  node [shape=box, style=\"rounded,filled\"]\n".to_owned();
        for (number, (key, op)) in self.nodes.iter().enumerate() {
            let key =
                one_line(key).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            let action = op.map(|op| format!("\\n({})", op.name())).unwrap_or_default();
            let _ =
                writeln!(out, "  n{number} [label=\"{key}{action}\", fillcolor=\"{}\"]", fill(*op));
        }
        out.extend(self.edges.iter().map(|(from, to)| format!("  n{from} -> n{to}\n")));
        out + "}\n"
    }
}

fn fill(op: Option<Op>) -> &'static str {
    match op {
        Some(Op::Create) => "#b7f0c1",
        Some(Op::Update) => "#fff0b3",
        Some(Op::Replace) => "#ecc8ff",
        Some(Op::Delete) => "#ffc1bd",
        Some(Op::Import | Op::Move | Op::Forget) => "#bfe3ff",
        None => "#f6f8fa",
    }
}
