//! Commands in hints. They have to act on the stack and the instance in hand.

use std::sync::OnceLock;

use crate::context::Options;

/// The commands that depend on which stack it is.
const COMMANDS: [&str; 8] =
    ["apply", "config", "destroy", "import", "output", "plan", "refresh", "state"];

/// Messages are the process's, so these are too.
static OPTIONS: OnceLock<String> = OnceLock::new();

/// Notes the options that choose the stack.
pub(crate) fn follow(options: &Options) {
    let paths = [("-C", &options.directory), ("-f", &options.stack_file)];
    let paths = paths.map(|(flag, path)| (flag, path.as_ref().map(|it| it.display().to_string())));
    let given = paths
        .into_iter()
        .chain([("-s", options.stack.clone()), ("--state", options.state_place.clone())]);
    let words = given
        .filter_map(|(flag, value)| Some(format!("{flag} {} ", shlex::try_quote(&value?).ok()?)));
    let _ = OPTIONS.set(words.chain(options.sandbox.then(|| "--sandbox ".to_owned())).collect());
}

/// `message`, with those options in each command that it suggests.
pub(crate) fn qualified(message: &str) -> String {
    let Some(options) = OPTIONS.get().filter(|it| !it.is_empty()) else {
        return message.to_owned();
    };
    let places = COMMANDS.iter().flat_map(|command| ["`", ": "].map(|lead| (lead, command)));
    places.fold(message.to_owned(), |message, (lead, command)| {
        message
            .replace(&format!("{lead}cairn {command}"), &format!("{lead}cairn {options}{command}"))
    })
}
