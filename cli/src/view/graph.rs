//! The resources and what each needs, as a diagram that is coloured by the plan.

use std::collections::HashMap;
use std::fmt::Write;

use cairn_engine::plan::{Op, Plan};

use crate::console::text::one_line;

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
        let used: std::collections::BTreeSet<_> = self.nodes.iter().map(|(_, op)| *op).collect();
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
        Some(Op::Import | Op::Move) => "#bfe3ff",
        None => "#f6f8fa",
    }
}
