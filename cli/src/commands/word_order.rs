//! Lets a command's own options stand before its name, which clap allows only for global ones.

use std::ffi::OsString;

use clap::Command;

/// The program's arguments with the names of its command first, and all else in its order.
pub(super) fn command_first(grammar: &Command, arguments: Vec<OsString>) -> Vec<OsString> {
    let mut words = arguments.into_iter();
    let mut names: Vec<_> = words.next().into_iter().collect();
    let mut options = Vec::new();
    let mut command = grammar;
    while let Some(word) = words.next() {
        if let Some(inner) = command.find_subcommand(&word) {
            command = inner;
            names.push(word);
            continue;
        }
        let option = word.to_str().filter(|text| text.starts_with('-') && *text != "--");
        let has_value = option.map(|option| takes_value(grammar, option));
        options.push(word);
        match has_value {
            Some(true) => options.extend(words.next()),
            Some(false) => {}
            None => break,
        }
    }
    names.into_iter().chain(options).chain(words).collect()
}

/// Whether the word after `option` is its value, in `command` or in any under it.
fn takes_value(command: &Command, option: &str) -> bool {
    let is_it = |argument: &&clap::Arg| {
        argument.get_long().is_some_and(|long| option.strip_prefix("--") == Some(long))
            || argument.get_short().is_some_and(|short| option == format!("-{short}"))
    };
    command.get_arguments().filter(is_it).any(|argument| argument.get_action().takes_values())
        || command.get_subcommands().any(|inner| takes_value(inner, option))
}
