//! The options that every command takes, before or after its name.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Args, ColorChoice, Command};

use crate::text::hints;

/// The name of the embedded sandbox as a cloud.
pub(crate) const SANDBOX: &str = "sandbox";

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Options {
    /// Change to this directory first
    #[arg(short = 'C', long, global = true, value_name = "DIR")]
    pub(crate) directory: Option<PathBuf>,

    /// The stack file; `.cairn` stays in the working directory [default: Pulumi.yaml or cairn.yaml]
    #[arg(short = 'f', long = "stack-file", global = true, value_name = "FILE")]
    pub(crate) stack_file: Option<PathBuf>,

    /// The stack instance [default: CAIRN_STACK, or dev]
    #[arg(short, long, global = true, value_name = "NAME", value_parser = instance_name)]
    pub(crate) stack: Option<String>,

    /// Each `-c`. See [`accept_overrides`].
    #[arg(skip)]
    pub(crate) overrides: Vec<String>,

    /// The command, such as `state mv`.
    #[arg(skip)]
    pub(crate) command: String,

    /// Where state is kept: a path, or azblob://CONTAINER/PATH?storage_account=NAME
    /// [default: CAIRN_STATE, the config key cairn:state, or .cairn/NAME.state.json]
    #[arg(long = "state", global = true, value_name = "PLACE")]
    pub(crate) state_place: Option<String>,

    /// Run against the embedded Resource Manager instead of Azure
    #[arg(long, global = true)]
    pub(crate) sandbox: bool,

    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub(crate) color: ColorChoice,

    /// Log each HTTP call, with secrets masked
    #[arg(short, long, global = true)]
    pub(crate) verbose: bool,
}

impl Options {
    /// Has the commands in hints act on the same stack. `instance` is one that the command names.
    pub(crate) fn repeat_in_hints(&self, instance: Option<&str>) {
        let given = [
            ("-f", self.stack_file.as_ref().map(|it| it.display().to_string())),
            ("-s", instance.map(str::to_owned).or(self.stack.clone())),
            ("--state", self.state_place.clone()),
        ];
        hints::follow(self.directory.clone().unwrap_or_default(), given, self.sandbox);
    }
}

/// The options of a command that writes state.
#[derive(Args, Clone, Copy)]
pub(crate) struct Writing {
    /// Go ahead without being asked
    #[arg(short, long)]
    pub(crate) yes: bool,

    /// Wait this long for another run's lock, such as 30s or 10m
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = duration)]
    pub(crate) lock_timeout: Duration,
}

/// Gives `-c` to a command and to each under it. As a global option it would lose the values
/// before the command's name whenever more came after it.
pub(crate) fn accept_overrides(command: Command) -> Command {
    let option = Arg::new("overrides")
        .short('c')
        .long("config")
        .value_name("KEY=VALUE")
        .action(ArgAction::Append)
        .help("Override one config key; may be repeated")
        .help_heading("Global options");
    command.arg(option).mut_subcommands(accept_overrides)
}

/// Each `-c`, from left to right.
pub(crate) fn overrides_in(matches: &ArgMatches) -> Vec<String> {
    let levels = std::iter::successors(Some(matches), |level| Some(level.subcommand()?.1));
    levels.filter_map(|level| level.get_many("overrides")).flatten().cloned().collect()
}

/// The name becomes part of file names.
pub(crate) fn instance_name(name: &str) -> Result<String, &'static str> {
    let fits = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    if name.is_empty() || name.starts_with('.') || !name.chars().all(fits) {
        return Err("use letters, digits, `-`, `_` and `.`, as in `prod` or `eu-test`");
    }
    Ok(name.to_owned())
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().map(Duration::from_secs);
    let spelled = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    seconds.or_else(spelled).ok_or("give a time such as 30s, 10m or 1h30m")
}
