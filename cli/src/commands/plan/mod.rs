//! `cairn plan`: what an apply would do. It takes no lock and changes nothing.

mod base;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use cairn_engine::files::Disk;
use cairn_engine::plan::{Plan, Planned};
use cairn_engine::provider::Environment;
use cairn_engine::stack::Stack;
use cairn_engine::state::{Edit, State};
use cairn_engine::value::{Map, Value};

use super::planning::{Planner, Presentation, Proposal, Scope, unmanaged};
use crate::context::{Context, DEFAULT_PARALLEL, Reach};
use crate::error::{Error, Result};
use crate::saved_plan::{Basis, Fingerprints, Inputs, SavedPlan};
use crate::sources::Recorder;
use crate::view::{self, Review};

/// The exit code that means "there are changes", and nothing else.
const CHANGES: u8 = 2;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn plan
  cairn plan --refresh --detailed-exitcode
  cairn plan --base origin/main --format markdown
  cairn plan --deny replace,delete --out release.plan")]
pub(crate) struct Args {
    #[command(flatten)]
    presentation: Presentation,

    #[command(flatten)]
    scope: Scope,

    /// Save the plan, for `cairn apply FILE` to do exactly this
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Compare with the stack at this git revision; needs no state, credentials or network
    #[arg(long, value_name = "GIT_REF", conflicts_with_all = ["out", "refresh"])]
    base: Option<String>,

    /// Exit with 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,

    /// How many reads of a refresh may run at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLEL)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    parallel: u16,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<ExitCode> {
    let plan = match (&args.base, &args.out) {
        (Some(reference), _) => {
            let (plan, stack) = base::compare(reference, &args.scope.options(), context).await?;
            let review = Review { base: Some(reference), ..Review::new(&plan, stack, false) };
            args.presentation.show(&review, &context.console)?;
            return Ok(args.exit_code(&plan));
        }
        (None, Some(file)) => plan_and_save(&args, file, context).await?,
        (None, None) => plan_only(&args, context).await?,
    };
    let code = args.exit_code(&plan.plan);
    // Freeing a large plan takes longer than leaving.
    std::mem::forget(plan);
    Ok(code)
}

impl Args {
    fn exit_code(&self, plan: &Plan) -> ExitCode {
        if self.detailed_exitcode && plan.has_changes() {
            CHANGES.into()
        } else {
            ExitCode::SUCCESS
        }
    }
}

async fn plan_only(args: &Args, context: &Context) -> Result<Planned> {
    let (workspace, ledger) =
        context.workspace_and_state(&context.load_options()?, Arc::new(Disk)).await?;
    let environment =
        workspace.environment(&ledger.state(), args.scope.reach(workspace.stack)).await?;
    let planner = Planner {
        workspace: &workspace,
        ledger: &ledger,
        environment: &environment,
        parallel: args.parallel,
    };
    let planned = planner.preview(&args.scope).await?.planned;
    let review = Review::new(&planned.plan, workspace.stack, context.options.sandbox);
    args.presentation.show(&review, &context.console)?;
    std::mem::forget(ledger);
    Ok(planned)
}

async fn plan_and_save(args: &Args, file: &Path, context: &Context) -> Result<Planned> {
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
        .hint("set CAIRN_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE"));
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
