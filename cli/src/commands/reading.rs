//! The option of the commands that read many resources.

use crate::context::DEFAULT_PARALLEL;

#[derive(clap::Args)]
pub(super) struct Reading {
    /// How many reads may run at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLEL)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub(super) parallel: u16,
}
