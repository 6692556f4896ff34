//! `cairn import`: takes what exists into state and into the stack. It only reads Azure.

mod bulk;
mod filter;
mod gather;
mod ids;
mod program;
mod report;
mod source;
mod terraform;

use std::path::PathBuf;
use std::sync::Arc;

use cairn_engine::events::Controls;
use cairn_engine::import::Import;
use cairn_engine::plan::Evidence;
use cairn_engine::provider::Environment;
use cairn_engine::state::{Edit, Record, State};
use tokio_util::sync::CancellationToken;

use self::program::Program;
use self::source::Source;
use super::reading::Reading;
use crate::context::{Context, Locked, Reach, Workspace, Writing};
use crate::error::Result;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true))]
#[command(override_usage = "cairn import [OPTIONS] [TYPE NAME] ID
       cairn import [OPTIONS] --resource-group NAME
       cairn import [OPTIONS] --file|--from-pulumi|--from-terraform FILE")]
#[command(after_help = "Examples:
  cairn import azure:batch:Pool render /subscriptions/.../pools/render
  cairn import https://portal.azure.com/#@.../resource/subscriptions/.../overview
  cairn import --resource-group lab --exclude 'Microsoft.Authorization/*' --dry-run
  cairn import --from-pulumi export.json")]
pub(crate) struct Args {
    /// A resource's ID or its URL in the portal, with or without a type and a key before it
    #[arg(value_name = "[TYPE NAME] ID", group = "source")]
    resource: Vec<String>,

    /// Import this group, all that is in it, and their children; may be repeated
    #[arg(short = 'g', long, value_name = "NAME", group = "source")]
    resource_group: Vec<String>,

    /// Import what a file in the format of `pulumi import --file` lists
    #[arg(long, value_name = "FILE", group = "source")]
    file: Option<PathBuf>,

    /// Take over a stack from the output of `pulumi stack export`, with no call to Azure
    #[arg(long, value_name = "FILE", group = "source")]
    from_pulumi: Option<PathBuf>,

    /// Import the Azure resources of a Terraform or OpenTofu state
    #[arg(long, value_name = "FILE", group = "source")]
    from_terraform: Option<PathBuf>,

    /// With --from-terraform: keep Terraform's types, as `azure:*`, `azuread:*` and declared packages
    #[arg(long, requires = "from_terraform")]
    classic: bool,
    #[command(flatten)]
    filter: filter::Patterns,

    /// Add the declarations to this file instead of the stack file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Write declarations with the `import` option and leave state alone, for a pull request
    #[arg(long, conflicts_with = "from_pulumi")]
    declare_only: bool,

    /// Show the declarations and the plan that would follow, and change nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    writing: Writing,

    #[command(flatten)]
    reading: Reading,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<()> {
    let source = Source::of(&args, context)?;
    let (workspace, program) = Program::open(context, args.out.as_deref())?;
    let workspace = match workspace.stack.is_open() {
        true => workspace.expanded(&workspace.read_state().await?.state(), true).await?,
        false => workspace,
    };
    let job = Job { args: &args, source, workspace: &workspace, program };
    let import = if args.dry_run || args.declare_only {
        job.rehearse().await?
    } else {
        workspace
            .locked(args.writing.lock_timeout, async |locked| job.perform(locked).await)
            .await?
    };
    report::failures(&import, &context.console)
}

struct Job<'a> {
    args: &'a Args,
    source: Source,
    workspace: &'a Workspace<'a>,
    program: Program,
}

impl Job<'_> {
    /// An import that leaves state alone, and so takes no lock.
    async fn rehearse(mut self) -> Result<Import> {
        let console = &self.workspace.context.console;
        let state = self.workspace.read_state().await?.state();
        let environment = self.environment(&state).await?;
        let gather = async |controls: &Controls<'_>| {
            self.source.gather(self.workspace, &state, &environment, controls).await
        };
        let mut import =
            console.watched(self.args.reading.parallel, CancellationToken::new(), gather).await?;
        if self.args.declare_only {
            import.leave_to_apply();
        }
        self.review(&import, state, &environment).await?;
        if self.args.dry_run {
            console.note("this was a dry run: nothing was changed");
        } else if let Some(path) = self.program.save()? {
            let count = crate::text::counted(import.declarations.len(), "declaration");
            console.print(format!(
                "\nAdded {count} to {}. The next apply imports what they name.",
                path.display()
            ));
        }
        Ok(import)
    }

    async fn perform(mut self, locked: &Locked<'_>) -> Result<Import> {
        let environment = self.environment(&locked.ledger.state()).await?;
        locked.recover(&environment, self.args.reading.parallel).await?;
        self.workspace.deployment.guard_private_text(locked.ledger, &environment);
        let state = locked.ledger.state();
        let gather = async |controls: &Controls<'_>| {
            self.source.gather(self.workspace, &state, &environment, controls).await
        };
        let import =
            locked.unless_stopped(locked.watched(self.args.reading.parallel, gather)).await?;
        locked.unless_stopped(self.review(&import, state, &environment)).await?;
        if import.imported.is_empty() {
            return Ok(import);
        }
        locked.confirm("Import these?", self.args.writing.yes).await?;
        locked.ledger.require_key_for(&import.edits)?;
        // Declarations first: if the run dies here, the same command finds them and ends the job.
        let written = self.program.save()?;
        locked.ledger.append(import.edits.clone());
        locked.ledger.flush().await?;
        report::done(&import, written, &self.workspace.context.console);
        Ok(import)
    }

    /// Where nothing else names a subscription, it is that of what is imported, as it will be
    /// for every run that finds it in state.
    async fn environment(&self, state: &State) -> Result<Environment> {
        let subscription = self.source.subscription().map(str::to_owned);
        let coming = Record { instance: state.next_instance(), subscription, ..Record::default() };
        let mut foreseen = state.clone();
        foreseen.apply(Edit::Put(Arc::new(coming)));
        let reach = if self.source.is_offline() { Reach::Offline } else { Reach::Azure };
        let environment = self.workspace.environment(&foreseen, reach).await?;
        let console = &self.workspace.context.console;
        environment
            .admit(state)
            .map_err(|error| console.rejected(self.workspace.stack, &[error]))?;
        Ok(environment)
    }

    /// Shows what is imported, and the plan that the stack will have afterwards.
    async fn review(
        &mut self,
        import: &Import,
        mut state: State,
        environment: &Environment,
    ) -> Result<()> {
        let console = &self.workspace.context.console;
        report::resources(import, console);
        if self.args.dry_run {
            report::declarations(import, console);
        }
        import.imported.iter().for_each(|imported| report::caveats(imported, console));
        if import.imported.is_empty() {
            return Ok(());
        }
        let after = self.program.declare(import, self.workspace)?;
        import.edits.iter().for_each(|edit| state.apply(edit.clone()));
        if self.source.is_offline() && Reach::to_plan(after.stack) == Reach::Azure {
            console.note("planning this stack reads Azure, so it is left to `cairn plan`");
        } else {
            let evidence =
                if self.source.is_offline() { Evidence::StateOnly } else { Evidence::Touched };
            let after = after.expanded(&state, true).await?;
            report::plan(&after, &state, environment, import, evidence).await;
        }
        Ok(())
    }
}
