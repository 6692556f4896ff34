//! `cairn plan --base`: what the working tree changes, with no state, credentials or network.

use std::path::PathBuf;
use std::sync::Arc;

use cairn_engine::load::LoadOptions;
use cairn_engine::plan::{self, Plan, PlanOptions};
use cairn_engine::stack::Stack;
use cairn_engine::state::State;

use crate::context::{Context, Reach, Workspace};
use crate::error::{Error, Result};
use crate::sources::{Checkout, EmptyStack, Revision};

/// The plan from the stack at `reference` to the one on disk, and the latter.
pub(super) async fn compare(
    reference: &str,
    options: &PlanOptions,
    context: &Context,
) -> Result<(Plan, &'static Stack)> {
    let checkout = Checkout::around_here()
        .map_err(|error| Error::new(format!("--base needs a git repository; {error}")))?;
    let revision = Revision::open(checkout.clone(), reference)?.ok_or_else(|| {
        Error::new(format!("this repository has no commit `{reference}`"))
            .hint("fetch it first; a CI checkout often holds a single commit")
    })?;
    // Secrets stay sealed, so that the stack has no way of putting one into a comment.
    let load = LoadOptions { passphrase: None, ..context.load_options()? };
    let head = context.workspace_from(&load, Arc::new(checkout))?;
    let base = at_revision(&head, &load, revision);

    let state = State::default();
    let before = base.environment(&state, Reach::Offline).await?;
    let after = head.environment(&state, Reach::Offline).await?;
    let plan = plan::compare((base.stack, &before), (head.stack, &after), options);
    let plan = plan.map_err(|(stack, diagnostics)| {
        let error = context.console.rejected(stack, &diagnostics);
        match std::ptr::eq(stack, base.stack) {
            true => Error::new(format!(
                "the stack at `{reference}` has errors, so there is nothing to compare with"
            )),
            false => error,
        }
    })?;
    context.console.diagnostics(head.stack, &plan.warnings);
    Ok((plan, head.stack))
}

/// A stack that the revision does not have yet is an empty one.
fn at_revision<'a>(head: &Workspace<'a>, load: &LoadOptions, revision: Revision) -> Workspace<'a> {
    let revision = Arc::new(revision);
    let base = head.reloaded(load, revision);
    if base.stack.program_file.is_some() {
        return base;
    }
    let file = Some(PathBuf::from(EmptyStack::FILE));
    head.reloaded(
        &LoadOptions { file, overrides: Vec::new(), ..load.clone() },
        Arc::new(EmptyStack),
    )
}
