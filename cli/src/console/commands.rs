//! Commands in hints. They have to act on the stack and the instance in hand.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::context::Options;

/// The commands that depend on which stack it is.
const COMMANDS: [&str; 8] =
    ["apply", "config", "destroy", "import", "output", "plan", "refresh", "state"];

/// The directory, and the other options. Messages are the process's, so these are too.
static OPTIONS: OnceLock<(PathBuf, String)> = OnceLock::new();

/// Notes the options that choose the stack. `instance` is one that the command itself names.
pub(crate) fn follow(options: &Options, instance: Option<&str>) {
    let file = options.stack_file.as_ref().map(|it| it.display().to_string());
    let given = [
        ("-f", file),
        ("-s", instance.map(str::to_owned).or(options.stack.clone())),
        ("--state", options.state_place.clone()),
    ];
    let words = given.into_iter().filter_map(|(flag, value)| option(flag, &value?));
    let words = words.chain(options.sandbox.then(|| "--sandbox ".to_owned())).collect();
    let _ = OPTIONS.set((options.directory.clone().unwrap_or_default(), words));
}

fn option(flag: &str, value: &str) -> Option<String> {
    Some(format!("{flag} {} ", shlex::try_quote(value).ok().filter(|_| !value.is_empty())?))
}

/// `message`, with those options in each command that it suggests.
pub(crate) fn qualified(message: &str) -> String {
    qualified_in(Path::new(""), message)
}

/// The same, for the project in `folder`.
pub(crate) fn qualified_in(folder: &Path, message: &str) -> String {
    let Some((directory, others)) = OPTIONS.get().filter(|_| message.contains("cairn ")) else {
        return message.to_owned();
    };
    let directory: PathBuf = directory.iter().chain(folder).collect();
    let options = option("-C", &directory.to_string_lossy()).unwrap_or_default() + others;
    let places = COMMANDS.iter().flat_map(|command| ["`", ": "].map(|lead| (lead, command)));
    places.fold(message.to_owned(), |message, (lead, command)| {
        message
            .replace(&format!("{lead}cairn {command}"), &format!("{lead}cairn {options}{command}"))
    })
}
