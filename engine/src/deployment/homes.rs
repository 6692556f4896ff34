//! Stops a run whose providers would look for its resources somewhere else than they are.

use std::borrow::Cow;

use crate::error::EngineError;
use crate::findings::blocked;
use crate::plan::{OperationKind, Planned};
use crate::privacy::PrivateReads;
use crate::provider::{Environment, package_name};
use crate::stack::Stack;

/// Before an apply, a provider that has something to write also signs in, to see where that leads.
pub(super) async fn check(
    Planned { operations, work, .. }: &Planned,
    (stack, environment): (&Stack, &Environment),
    is_to_apply: bool,
) -> Result<(), EngineError> {
    let hosted =
        || work.declared().map(|it| it.1).filter(|it| it.resource_type.schema().plans_itself);
    let mut writers = Vec::new();
    for decision in hosted().filter(|it| it.writes()) {
        let writer = (package_name(&decision.resource_type.schema().token), &*decision.settings);
        writers.extend(Some(writer).filter(|it| !writers.contains(it)));
    }
    let kept = hosted().filter(|it| !it.creates()).filter_map(|it| {
        let record = it.record.as_ref()?;
        let is_busy = writers.contains(&(package_name(&record.token), &*it.settings));
        Some((&it.resource_type, record, Cow::Borrowed(&*it.settings), is_busy))
    });
    let deletes = operations
        .iter()
        .filter(|it| it.kind == OperationKind::Delete && it.resource_type.schema().plans_itself);
    let deleted = deletes.filter_map(|it| {
        let record = it.record.as_ref()?;
        let settings = environment.settings_of(record, &work.state);
        Some((&it.resource_type, record, Cow::Owned(settings), true))
    });
    for (resource_type, record, settings, is_busy) in kept.chain(deleted) {
        let verdict = resource_type.admit(&settings, &record.private, is_to_apply && is_busy).await;
        if let Err(mut error) = verdict {
            PrivateReads::of(stack).redact(error.hint.iter_mut().chain([&mut error.message]));
            let message = format!("{}: {}", record.key, error.message);
            return Err(EngineError { hint: error.hint, ..blocked(message) });
        }
    }
    Ok(())
}
