//! The command line. Each command has a file of its own.

mod apply;
mod comment;
mod completions;
mod config;
mod destroy;
mod drafting;
mod eval;
mod explain;
mod graph;
mod import;
mod new;
mod output;
mod plan;
mod planning;
mod policy;
mod print_values;
mod reading;
#[cfg(test)]
mod reference;
mod refresh;
mod sandbox;
mod schema;
mod stack;
mod state;
mod validate;
mod word_order;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::context::{Context, Options, accept_overrides, overrides_in};
use crate::error::Result;

/// Runs Pulumi YAML stacks against Azure Resource Manager
#[derive(Parser)]
#[command(name = "cairn", bin_name = "cairn", version, max_term_width = 100)]
#[command(after_help = "Examples:
  cairn plan
  cairn apply --sandbox
  cairn -C infra -s prod plan --format markdown")]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,

    #[command(flatten)]
    pub(crate) options: Options,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show what apply would do
    #[command(visible_alias = "preview")]
    Plan(plan::Args),
    /// Make Azure match the stack
    #[command(visible_alias = "up")]
    Apply(apply::Args),
    /// Delete everything that is in state
    Destroy(destroy::Args),
    /// Take existing resources into state and into the stack
    Import(Box<import::Args>),
    /// Record in state what changed outside cairn
    Refresh(refresh::Args),
    /// Print the stack's outputs
    Output(output::Args),
    /// Print the value of an expression, as JSON
    Eval(eval::Args),
    /// Read and edit the config of a stack instance
    Config(config::Args),
    /// List and remove the instances of a stack
    Stack(stack::Args),
    /// Look at state and take care of it
    State(state::Args),
    /// Check the stack, with no credentials or network
    Validate(validate::Args),
    /// Save Azure Policy for plans to be held against
    Policy(policy::Args),
    /// Run a local stand-in for Azure Resource Manager
    Sandbox(sandbox::Args),
    /// Print the resources and what each needs, coloured by the plan
    Graph(graph::Args),
    /// Post a Markdown plan to the pull request of this CI job
    Comment(comment::Args),
    /// Start a stack from an example
    New(new::Args),
    /// Describe a type or a function, or search for one
    Explain(explain::Args),
    /// Print a JSON Schema of stack files, for completion and checking in editors
    Schema(schema::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Cli {
    /// The whole grammar, for parsing, help and completion.
    pub(crate) fn grammar() -> clap::Command {
        accept_overrides(Self::command())
    }

    /// Parses this process's arguments. A request for help or the version comes as an error.
    pub(crate) fn from_arguments() -> Result<Self, clap::Error> {
        let grammar = Self::grammar();
        let arguments = word_order::command_first(&grammar, std::env::args_os().collect());
        let matches = grammar.try_get_matches_from(arguments)?;
        let mut cli = Self::from_arg_matches(&matches)?;
        cli.options.overrides = overrides_in(&matches);
        let levels = std::iter::successors(matches.subcommand(), |(_, level)| level.subcommand());
        cli.options.command = levels.map(|(name, _)| name).collect::<Vec<_>>().join(" ");
        Ok(cli)
    }
}

impl Command {
    /// The instance that it names by itself, in place of `-s`.
    pub(crate) fn instance(&self) -> Option<&str> {
        if let Self::Stack(args) = self { args.instance() } else { None }
    }

    pub(crate) async fn run(self, context: &Context) -> Result<ExitCode> {
        // Huge pages make a plan faster, but only add to the memory of a run that waits for Azure.
        #[cfg(target_os = "linux")]
        if matches!(self, Self::Apply(_) | Self::Destroy(_)) {
            let _ = rustix::thread::disable_transparent_huge_pages(true);
        }
        match self {
            Self::Plan(args) => return plan::run(args, context).await,
            Self::Apply(args) => apply::run(args, context).await?,
            Self::Destroy(args) => destroy::run(args, context).await?,
            Self::Config(args) => config::run(args, context)?,
            Self::Import(args) => import::run(*args, context).await?,
            Self::Refresh(args) => refresh::run(args, context).await?,
            Self::Output(args) => output::run(args, context).await?,
            Self::Eval(args) => eval::run(args, context).await?,
            Self::Stack(args) => stack::run(args, context).await?,
            Self::State(args) => state::run(args, context).await?,
            Self::Policy(args) => policy::run(args, context).await?,
            Self::Graph(args) => graph::run(args, context).await?,
            Self::Comment(args) => comment::run(args, context).await?,
            Self::Validate(args) => validate::run(args, context).await?,
            Self::New(args) => new::run(&args, context)?,
            Self::Explain(args) => explain::run(&args, context)?,
            Self::Schema(args) => schema::run(&args, context)?,
            Self::Completions(args) => completions::run(&args, context),
            Self::Sandbox(args) => sandbox::run(args, context).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
