//! What a step tells the reviewer beyond its changes.

use super::decide::Decision;
use super::pass::Pass;
use super::subject::Subject;
use super::{Op, Step};
use crate::diagnostic::Diagnostic;
use crate::id;
use crate::path::PropertyPath;
use crate::schema::Existence;
use crate::stack::{Declaration, NodeId};
use crate::state::Record;
use crate::value::Map;

impl Pass<'_> {
    pub(super) fn annotate(&self, node: NodeId, subject: &Subject<'_>, decision: &mut Decision) {
        let stack = self.inputs.stack;
        let schema = subject.schema();
        let writes = decision.writes();
        let Some(step) = &mut decision.step else { return };
        step.key = stack.nodes[node].key.clone();
        step.token = schema.token.clone();
        if step.op != Op::Replace {
            let recorded = decision.record.as_ref().map(|record| record.id.as_str());
            let recorded =
                recorded.filter(|id| !id.is_empty() && schema.existence != Existence::Local);
            step.id = recorded.or(decision.desired.id()).map(str::to_owned);
        }
        let (file, line) = stack.locate(stack.nodes[node].span);
        step.source = Some((file.to_owned(), line));
        step.caused_by = decision.cause.map(|cause| stack.nodes[cause].key.clone());
        step.loses_data = step.op == Op::Replace && schema.holds_data && !step.retained;
        for change in &mut step.changes {
            let hides = |pattern: &PropertyPath| pattern.covers(&change.path);
            change.hidden = subject.declaration.options.hide_diffs.iter().any(hides);
        }
        if let Some(record) = decision.record.as_ref().filter(|_| writes) {
            step.blocked = obstacle(subject, record, step, &decision.desired.inputs);
        }
        step.notes = subject.resource_type.advise(step, &decision.desired.inputs);
    }

    /// Options change with no step, but a reviewer must see this one go.
    pub(super) fn warn_of_lifted_guard(
        &mut self,
        node: NodeId,
        declaration: &Declaration,
        decision: &Decision,
    ) {
        let was_protected = decision.record.as_ref().is_some_and(|record| record.protect);
        if was_protected && declaration.options.protect != Some(true) && !decision.held {
            let node = &self.inputs.stack.nodes[node];
            let message = format!("applying this lifts the protection of `{}`", node.key);
            self.found.diagnostics.push(Diagnostic::warning(node.span, message));
        }
    }
}

/// Why a write to an existing resource must not happen, with the way out.
fn obstacle(subject: &Subject<'_>, record: &Record, step: &Step, inputs: &Map) -> Option<String> {
    let options = &subject.declaration.options;
    let is_replaced = step.op == Op::Replace;
    if is_replaced && record.protect && options.protect == Some(true) {
        return Some("it is protected; set `protect: false` to let it be replaced".to_owned());
    }
    // Another type under its key is a removed block, and no word on its protection.
    if record.protect && record.token != subject.schema().token {
        return Some(format!(
            "the {} under this key is protected; apply it with `protect: false` first, or keep it \
             and forget it with `cairn state rm {}`",
            record.token, record.key
        ));
    }
    if is_replaced && options.import.as_deref().is_some_and(|id| id::same(id, &record.id)) {
        return Some(
            "a resource is not replaced while its `import` option stands; make the declaration \
             match it, or remove the option once it is imported"
                .to_owned(),
        );
    }
    if is_replaced
        && step.retained
        && step.old_id.is_none()
        && subject.schema().existence == Existence::Created
    {
        return Some(
            "`retainOnDelete` keeps the old resource, which holds the ID that the new one needs; \
             give the new one another name"
                .to_owned(),
        );
    }
    let is_erased = |path: &&PropertyPath| {
        let holder = PropertyPath(path.0.split_last().map_or(&[][..], |(_, rest)| rest).to_vec());
        path.matches(inputs).is_empty()
            && (holder.0.is_empty() || !holder.matches(inputs).is_empty())
            && !options.ignore_changes.iter().any(|ignored| ignored.covers(path))
            && !subject.resource_type.supersedes(inputs, path)
            && (is_replaced || subject.resource_type.update_erases(path, &step.changes))
    };
    let path = record.unreadable.iter().find(is_erased)?;
    Some(format!(
        "the write would erase `{path}`, which is set but could not be read at import; declare \
         it, or list it under `ignoreChanges` to write without it"
    ))
}
