//! `cairn plan --base`: what the working tree changes, with no state, credentials or network.

use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::files::Files;
use cairn_engine::stack::Stack;
use std::path::PathBuf;
use std::sync::Arc;

use cairn_engine::deployment::{CheckedPlan, Source};
use cairn_engine::load::LoadOptions;
use cairn_engine::state::State;

use super::Args;
use crate::commands::planning::admit;
use crate::context::{Context, Reach, Workspace};
use crate::error::{Error, Result};
use crate::sources::{Checkout, EmptyStack, Revision};
use crate::view::Review;

/// Shows the plan from the stack at `reference` to the one on disk.
pub(super) async fn compare(
    reference: &str,
    args: &Args,
    context: &Context,
) -> Result<CheckedPlan> {
    let checkout = Checkout::around_here()
        .map_err(|error| Error::new(format!("--base needs a git repository; {error}")))?;
    let revision = Revision::open(checkout.clone(), reference)?.ok_or_else(|| {
        Error::new(format!("this repository has no commit `{reference}`"))
            .hint("fetch it first; a CI checkout often holds a single commit")
    })?;
    // Secrets stay sealed, so that the stack has no way of putting one into a comment.
    let load = LoadOptions { passphrase: None, ..context.load_options()? };
    let head = context.workspace_from(&load, Source::Other(Arc::new(checkout)))?;
    let base = at_revision(&head, &load, revision);

    let state = State::default();
    let (base, head) = (base.expanded(&state, false).await?, head.expanded(&state, false).await?);
    let before = base.environment(&state, Reach::Offline).await?;
    let after = head.environment(&state, Reach::Offline).await?;
    let (scope, policy) = (args.scope.to_engine(), args.presentation.policy());
    let checked = head.deployment.compare(&after, (base.deployment, &before), &scope, &policy);
    let checked = checked.map_err(|(stack, diagnostics)| {
        let error = context.console.rejected(stack, &diagnostics);
        match std::ptr::eq(stack, base.stack) {
            true => Error::new(format!(
                "the stack at `{reference}` has errors, so there is nothing to compare with"
            )),
            false => error,
        }
    })?;
    admit(&checked, &head)?;
    let review = Review::new(&checked.planned.plan, head.stack, false);
    args.presentation.show(&Review { base: Some(reference), ..review }, &context.console);
    Ok(checked)
}

/// Whether the working tree starts this instance, by adding its config file. The default instance
/// and one with committed state may have run with no file, if the stack lets them.
fn is_new_instance(head: &Stack, base: &Stack, revision: &Revision) -> bool {
    let instance = &head.instance;

    let may_have_run = instance == "dev"
        || revision.read(format!(".cairn/{instance}.state.json").as_ref()).is_ok();
    head.has_config_file
        && !base.has_config_file
        && (!may_have_run || base.diagnostics.iter().any(Diagnostic::is_error))
}

/// A stack or an instance that the revision does not have yet is an empty one.
fn at_revision<'a>(head: &Workspace<'a>, load: &LoadOptions, revision: Revision) -> Workspace<'a> {
    let revision = Arc::new(revision);
    let base = head.reloaded(load, Source::Other(revision.clone()));
    let unused = &base.stack.unused_overrides;
    let exists =
        base.stack.program_file.is_some() && !is_new_instance(head.stack, base.stack, &revision);
    if exists && !unused.is_empty() {
        // These keys are new in the working tree.
        let mut load = load.clone();
        load.overrides.retain(|(key, _)| !unused.contains(key));
        return head.reloaded(&load, Source::Other(revision));
    } else if exists {
        return base;
    }
    let file = Some(PathBuf::from(EmptyStack::FILE));
    head.reloaded(
        &LoadOptions { file, overrides: Vec::new(), ..load.clone() },
        Source::Other(Arc::new(EmptyStack)),
    )
}
