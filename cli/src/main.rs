//! The `cairn` command: arguments, prompts, progress and views. It holds no planning logic.

mod commands;
mod console;
mod context;
mod error;
mod sources;
mod text;
mod view;

use std::process::ExitCode;

use tokio::runtime::Builder;

use crate::commands::Cli;
use crate::console::Console;
use crate::context::Context;
use crate::error::Result;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cairn_hosted::become_provider_if_asked();
    let cli = match Cli::from_arguments() {
        Ok(cli) => cli,
        Err(usage) => {
            // clap would exit with 2, which here means "there are changes".
            let _ = usage.print();
            return if usage.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
    };
    let console = Console::new(cli.options.color, cli.options.verbose);
    cli.options.repeat_in_hints(cli.command.instance());
    let outcome = run(cli, &console).and_then(|code| console.finish().map(|()| code));
    outcome.unwrap_or_else(|error| {
        console.error(&error);
        ExitCode::FAILURE
    })
}

fn run(cli: Cli, console: &Console) -> Result<ExitCode> {
    // The command shares this thread with its connections, which spares each call two hand-offs.
    let foreground = Builder::new_current_thread().enable_all().build()?;
    // One worker may spend seconds on a large state while the other renews its lease.
    let background = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let context = Context::new(cli.options, console.clone(), background.handle().clone())?;
    let outcome = foreground.block_on(cli.command.run(&context));
    context.end_providers();
    // Neither an unanswered prompt nor a read that nobody needs may hold up the exit.
    foreground.shutdown_background();
    background.shutdown_background();
    outcome
}
