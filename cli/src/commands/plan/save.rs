//! `cairn plan --out`: the plan, with all that it rests on, in a file.

use std::path::Path;
use std::sync::Arc;

use cairn_engine::plan::Planned;
use cairn_engine::provider::Environment;
use cairn_engine::stack::Stack;
use cairn_engine::state::{Edit, State};
use cairn_engine::value::{Map, Value};

use super::Args;
use crate::commands::planning::{Planner, Proposal, Scope, unmanaged};
use crate::context::{Context, Reach};
use crate::error::{Error, Result, SET_PASSPHRASE};
use crate::saved_plan::{Basis, Fingerprints, Inputs, SavedPlan};
use crate::sources::Recorder;
use crate::view::{self, Review};

pub(super) async fn plan_and_save(args: &Args, file: &Path, context: &Context) -> Result<Planned> {
    let (load, recorder) = (context.load_options()?, Arc::new(Recorder::default()));
    let (workspace, ledger) = context.workspace_and_state(&load, recorder.clone()).await?;
    let stack = workspace.stack;
    // A plan with a placeholder in its IDs could never be applied.
    let environment = workspace.environment(&ledger.state(), Reach::Azure).await?;
    let planner = Planner {
        workspace: &workspace,
        ledger: &ledger,
        environment: &environment,
        parallel: args.parallel,
    };
    let Proposal { planned, refreshed } = planner.preview(&args.scope).await?;
    let review = Review::new(&planned.plan, stack, context.options.sandbox);
    if args.presentation.gate(&planned.plan).is_err() {
        // What is denied is shown and not saved.
        return args.presentation.show(&review, &context.console).map(|()| planned);
    }
    if !planned.plan.uncompared.is_empty() {
        return Err(Error::new(
            "the plan cannot be saved, because some secrets could not be compared",
        )
        .hint(SET_PASSPHRASE));
    }

    let Scope { refresh, destroy, targets, replace } = args.scope.clone();
    let inputs = Inputs {
        stack_file: load.file,
        overrides: load.overrides,
        refreshed: edited_keys(&refreshed.edits, &ledger.state()),
        destroy,
        targets,
        replace,
        snapshot: recorder.snapshot(),
        steps: Fingerprints::of_steps(&planned.plan),
        drift: Fingerprints::of_drift(&planned.plan.drift),
        unmanaged: refresh.then(|| unmanaged(&planned.plan)),
    };
    let has_secrets = involves_secrets(&planned, stack, &ledger.state(), &environment);
    let basis =
        Basis { stack: &stack.instance, cloud: &environment.cloud, ledger: &ledger, has_secrets };
    let saved = SavedPlan::new(&view::json::document(&review), inputs, &basis)?;
    saved.write(file)?;
    args.presentation.show(&Review { digest: Some(&saved.digest), ..review }, &context.console)?;
    Ok(planned)
}

fn edited_keys(edits: &[Edit], state: &State) -> Vec<String> {
    let key = |edit: &Edit| match edit {
        Edit::Put(record) => Some(record.key.clone()),
        Edit::Remove(instance) => state.records.get(instance).map(|record| record.key.clone()),
        _ => None,
    };
    edits.iter().filter_map(key).collect()
}

/// Whether a file, an override or a fingerprint that goes into a saved plan may hold a secret.
fn involves_secrets(
    planned: &Planned,
    stack: &Stack,
    state: &State,
    environment: &Environment,
) -> bool {
    let holds = |members: &Map| members.values().any(Value::has_secret);
    let is_credential = |(name, settings): (&String, &Map)| {
        let signature = environment.packages.of(name).map(|package| package.settings());
        let properties = signature.unwrap_or_default().inputs.properties;
        settings.keys().any(|key| properties.get(key).is_some_and(|property| property.secret))
    };
    planned.has_secrets()
        || stack.sources.iter().any(|source| source.masked() != source.text)
        || stack.settings.iter().any(|namespace| holds(namespace.1) || is_credential(namespace))
        || state.records.values().any(|record| holds(&record.inputs) || holds(&record.live))
}
