//! The views of a plan. Each is a pure function of the same data, so the same plan always gives
//! the same bytes.

mod diff;
mod entry;
mod facts;
mod findings;
pub(crate) mod graph;
pub(crate) mod json;
mod line;
pub(crate) mod many;
pub(crate) mod markdown;
pub(crate) mod part;
pub(crate) mod sarif;
pub(crate) mod terminal;
#[cfg(test)]
mod tests;
mod value;

use std::path::Path;

use cairn_engine::plan::UncomparedKind;
use cairn_engine::plan::{Op, Plan};
use cairn_engine::stack::Stack;

pub(crate) use self::value::inline;
use crate::text::{counted, grouped};

/// Every kind of step, the gravest first.
const OPS: [Op; 7] =
    [Op::Delete, Op::Replace, Op::Forget, Op::Update, Op::Create, Op::Import, Op::Move];

/// A plan, with what it is a plan of.
pub(crate) struct Review<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) project: &'a str,
    pub(crate) instance: &'a str,
    pub(crate) sandbox: bool,
    /// The git revision that it compares with, in place of state.
    pub(crate) base: Option<&'a str>,
    /// The digest of the file that it was saved as.
    pub(crate) digest: Option<&'a str>,
    /// The project's folder, if it is one of several.
    pub(crate) directory: Option<&'a str>,
    /// Where a finding about an undeclared resource is placed.
    pub(crate) program_file: Option<&'a Path>,
    /// The plan's warnings, each with its file and line.
    pub(crate) warnings: Vec<(&'a str, Option<(&'a str, usize)>)>,
}

impl<'a> Review<'a> {
    pub(crate) fn new(plan: &'a Plan, stack: &'a Stack, sandbox: bool) -> Self {
        let warnings = plan.warnings.iter();
        Self {
            plan,
            project: &stack.project,
            instance: &stack.instance,
            sandbox,
            base: None,
            digest: None,
            directory: None,
            program_file: stack.program_file.as_deref(),
            warnings: warnings
                .map(|it| (it.message.as_str(), it.span.map(|span| stack.locate(span))))
                .collect(),
        }
    }

    /// Each total that is not zero, the gravest first, with the kind of step that it counts.
    fn totals(&self) -> Vec<(Option<Op>, String)> {
        let plan = self.plan;
        let steps = OPS
            .map(|op| (op, plan.count(op)))
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .map(|(op, count)| (Some(op), format!("{} to {}", grouped(count), op.name())));
        let are_secrets = plan.uncompared.iter().all(|it| it.kind == UncomparedKind::Secret);
        let uncompared =
            counted(plan.uncompared.len(), if are_secrets { "secret" } else { "input" });
        let others = [
            (!plan.has_changes() && plan.uncompared.is_empty()).then(|| "No changes".to_owned()),
            (!plan.uncompared.is_empty()).then(|| format!("{uncompared} not compared")),
            plan.strays.as_ref().map(|it| format!("{} unmanaged", counted(it.len(), "resource"))),
            (!plan.outputs.is_empty()).then(|| counted(plan.outputs.len(), "output change")),
            (plan.same > 0).then(|| format!("{} unchanged", counted(plan.same, "resource"))),
        ];
        steps.chain(others.into_iter().flatten().map(|text| (None, text))).collect()
    }
}

/// `file:line`.
fn place(file: &str, line: usize) -> String {
    format!("{file}:{line}")
}
