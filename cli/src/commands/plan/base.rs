//! `cairn plan --base`: what the working tree changes, with no state, credentials or network.

use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::files::Files;
use cairn_engine::stack::Stack;
use std::path::PathBuf;
use std::sync::Arc;

use cairn_engine::deployment::{CheckedPlan, Source};
use cairn_engine::load::{LoadOptions, POLICY_KEY};
use cairn_engine::state::State;

use super::Args;
use crate::commands::planning::admit;
use crate::context::{Context, Reach, Workspace};
use crate::error::{Error, Result};
use crate::sources::{Checkout, EmptyStack, Revision, Trusting};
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
    let load = LoadOptions { passphrase: None, ..args.presentation.load_options(context)? };
    let folders = args.presentation.policy_folders.iter().map(PathBuf::from);
    let outside: Vec<_> = folders.filter(|it| checkout.inside(it).is_err()).collect();
    let head = context
        .workspace_from(&load, Source::Other(Arc::new(Trusting::new(checkout, &outside))))?;
    let base = at_revision(
        &head,
        &LoadOptions { is_base: true, ..load },
        Trusting::new(revision, &outside),
    );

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
fn is_new_instance(head: &Stack, base: &Stack, revision: &dyn Files) -> bool {
    let instance = &head.instance;

    let may_have_run = instance == "dev"
        || revision.read(format!(".cairn/{instance}.state.json").as_ref()).is_ok();
    head.has_config_file
        && !base.has_config_file
        && (!may_have_run || base.diagnostics.iter().any(Diagnostic::is_error))
}

/// A stack or an instance that the revision does not have yet is an empty one.
fn at_revision<'a>(
    head: &Workspace<'a>,
    load: &LoadOptions,
    revision: Trusting<Revision>,
) -> Workspace<'a> {
    let revision = Arc::new(revision);
    let base = head.reloaded(load, Source::Other(revision.clone()));
    let unused = &base.stack.unused_overrides;
    let exists =
        base.stack.program_file.is_some() && !is_new_instance(head.stack, base.stack, &*revision);
    if exists && !unused.is_empty() {
        // These keys are new in the working tree.
        let mut load = load.clone();
        load.overrides.retain(|(key, _)| !unused.contains(key));
        return head.reloaded(&load, Source::Other(revision));
    } else if exists {
        return base;
    }
    // The rules hold for a new instance too.
    let folders = load.overrides.iter().filter(|(key, _)| key == POLICY_KEY).cloned();
    let own = base.stack.settings.get("cairn").and_then(|it| it.get("policy"));
    let own =
        own.map(|it| it.as_str().map_or_else(|| it.to_masked_json().to_string(), str::to_owned));
    let overrides = own.map(|it| (POLICY_KEY.to_owned(), it)).into_iter().chain(folders).collect();
    let file = Some(PathBuf::from(EmptyStack::FILE));
    head.reloaded(
        &LoadOptions { file, overrides, ..load.clone() },
        Source::Other(Arc::new(EmptyStack(Some(revision)))),
    )
}
