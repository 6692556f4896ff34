//! Commands in hints. They have to act on the stack and the instance in hand.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The commands that depend on which stack it is.
const COMMANDS: [&str; 8] =
    ["apply", "config", "destroy", "import", "output", "plan", "refresh", "state"];

/// The directory, and the other options. Messages are the process's, so these are too.
static OPTIONS: OnceLock<(PathBuf, String)> = OnceLock::new();

/// Notes the options that choose the stack. `given` has each flag that takes a value.
pub(crate) fn follow(directory: PathBuf, given: [(&str, Option<String>); 3], sandbox: bool) {
    let words = given.into_iter().filter_map(|(flag, value)| option(flag, &value?));
    let words = words.chain(sandbox.then(|| "--sandbox ".to_owned())).collect();
    let _ = OPTIONS.set((directory, words));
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
