//! `cairn plan --base`: what the working tree changes, with no state, credentials or network.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_engine::deployment::{CheckedPlan, Source};
use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::files::Files;
use cairn_engine::files::Folder;
use cairn_engine::load::{LoadOptions, POLICY_KEY};
use cairn_engine::provider::{Environment, Writes};
use cairn_engine::stack::Stack;
use cairn_engine::state::State;

use super::Args;
use crate::commands::drafting::Drafted;
use crate::commands::planning::Scope;
use crate::commands::planning::admit;
use crate::context::{Context, Reach, Revisions, Workspace};
use crate::error::{Error, Result};
use crate::sources::{Checkout, EmptyStack, Moved, Revision, Trusting};
use crate::view::Review;

/// The working tree, and a revision with the name that the user gave it.
pub(super) struct Sides<'a> {
    reference: &'a str,
    pub(super) revisions: Revisions,
}

impl<'a> Sides<'a> {
    pub(super) fn open(reference: &'a str, args: &Args) -> Result<Self> {
        let checkout = Checkout::around_here()
            .map_err(|error| Error::new(format!("--base needs a git repository; {error}")))?;
        let revision = Revision::open(checkout.clone(), reference)?.ok_or_else(|| {
            Error::new(format!("this repository has no commit `{reference}`"))
                .hint("fetch it first; a CI checkout often holds a single commit")
        })?;
        let folders = args.presentation.policy_folders.iter().map(PathBuf::from);
        let outside: Vec<_> = folders.filter(|it| checkout.inside(it).is_err()).collect();
        let revisions = Revisions {
            commit: revision.commit.clone(),
            head: Arc::new(Trusting::new(checkout, &outside)),
            base: Arc::new(Trusting::new(revision, &outside)),
        };
        Ok(Self { reference, revisions })
    }

    /// The context that runs no provider on the working tree's word.
    pub(super) fn guarding(&self, context: &Context) -> Context {
        let mut guarded = context.clone();
        guarded.base = Some(self.revisions.base.clone());
        guarded
    }

    /// The stack as the revision has it, in `folder`.
    pub(super) fn base_of<'w>(
        &self,
        head: &Workspace<'w>,
        folder: &Path,
        load: &LoadOptions,
    ) -> Result<Workspace<'w>> {
        let [old, new] =
            [folder, &head.context.folder].map(|it| Folder::new(it, self.revisions.base.clone()));
        let policy = load.overrides.iter().filter(|(key, _)| key == POLICY_KEY);
        let given =
            policy.flat_map(|(_, it)| serde_json::from_str::<Vec<PathBuf>>(it).unwrap_or_default());
        let files = Moved { old, new, given: given.collect() };
        let load = LoadOptions { is_base: true, ..load.clone() };
        Ok(at_revision(&head.apart(&load)?, &load, Arc::new(files)))
    }

    /// The draft from `base` to `head`, and `base` with its loops expanded.
    pub(super) async fn draft(
        &self,
        [base, head]: [&Workspace<'static>; 2],
        scope: &Scope,
        earlier_writes: Vec<Arc<Writes>>,
    ) -> Result<(Drafted<()>, Workspace<'static>)> {
        let state = State::default();
        let (base, head) =
            (base.expanded(&state, false).await?, head.expanded(&state, false).await?);
        let before = base.environment(&state, Reach::Offline).await?;
        let environment =
            Environment { earlier_writes, ..head.environment(&state, Reach::Offline).await? };
        let draft =
            head.deployment.compare(&environment, (base.deployment, &before), &scope.to_engine());
        let draft = draft.map_err(|(stack, diagnostics)| {
            let error = head.context.console.rejected(stack, &diagnostics);
            match std::ptr::eq(stack, base.stack) {
                true => Error::new(format!(
                    "the stack at `{}` has errors, so there is nothing to compare with",
                    self.reference
                )),
                false => error,
            }
        })?;
        Ok((Drafted { workspace: head, environment, draft }, base))
    }
}

/// Secrets stay sealed, so that the stack has no way of putting one into a comment.
pub(super) fn load_options(args: &Args, context: &Context) -> Result<LoadOptions> {
    Ok(LoadOptions { passphrase: None, ..args.presentation.load_options(context)? })
}

/// Shows the plan from the stack at `reference` to the one on disk.
pub(super) async fn compare(
    reference: &str,
    args: &Args,
    context: &Context,
) -> Result<CheckedPlan> {
    let (sides, load) = (Sides::open(reference, args)?, load_options(args, context)?);
    let context = &*Box::leak(Box::new(sides.guarding(context)));
    let head = context.workspace_from(&load, Source::Other(sides.revisions.head.clone()))?;
    let folders = sides.revisions.former_folders(context, &[&head])?;
    let base = sides.base_of(&head, &folders[0], &load)?;
    let (Drafted { workspace: head, draft, .. }, base) =
        sides.draft([&base, &head], &args.scope, Vec::new()).await?;
    let checked =
        head.deployment.check_draft(draft, Some(base.deployment), &args.presentation.policy());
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
    revision: Arc<dyn Files>,
) -> Workspace<'a> {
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
