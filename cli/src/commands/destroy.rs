//! `cairn destroy`: an apply of the plan that deletes everything.

use super::apply::{self, Execution};
use super::planning::Scope;
use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn destroy
  cairn destroy --yes --target pool")]
pub(crate) struct Args {
    /// Read Azure first, and take in what changed outside cairn
    #[arg(long)]
    refresh: bool,

    /// Keep to this resource; may be repeated
    #[arg(long = "target", value_name = "KEY")]
    targets: Vec<String>,

    /// Work on every project under this directory that has the instance
    #[arg(long, conflicts_with = "targets")]
    all: bool,
    #[command(flatten)]
    execution: Execution,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<()> {
    let Args { refresh, targets, all, execution } = args;
    let scope = Scope { refresh, destroy: true, targets, replace: Vec::new(), all };
    apply::plan_and_apply(&scope, &execution, context).await
}
