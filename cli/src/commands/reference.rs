//! Keeps `docs/cli.md` what the grammar says. `CAIRN_UPDATE_DOCS=1` rewrites it.

use std::fmt::Write;

use clap::{Arg, Command};

use super::Cli;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/cli.md");
const MARKER: &str =
    "<!-- Generated below this line: CAIRN_UPDATE_DOCS=1 cargo test -p cairn reference -->\n";

/// A command and all those under it, each with its whole name.
fn commands<'a>(command: &'a Command, name: &str) -> Vec<(String, &'a Command)> {
    let inner = command.get_subcommands().filter(|it| it.get_name() != "help");
    let inner = inner.flat_map(|it| commands(it, &format!("{name} {}", it.get_name())));
    std::iter::once((name.to_owned(), command)).chain(inner).collect()
}

/// The lines under the heading that ends a command's help.
fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let lines = help.lines().skip(1).take_while(|line| !line.is_empty());
    lines.map(|line| line.trim().to_owned()).collect()
}

fn row(argument: &Arg) -> String {
    let takes_value = argument.get_action().takes_values();
    let value = argument.get_value_names().and_then(<[_]>::first).filter(|_| takes_value);
    let short = argument.get_short().map(|short| format!("-{short}"));
    let flags: Vec<_> =
        short.into_iter().chain(argument.get_long().map(|long| format!("--{long}"))).collect();
    let name = format!("{} {}", flags.join(", "), value.map_or("", |value| value.as_str()));
    let mut meaning = argument.get_help().map(ToString::to_string).unwrap_or_default();
    let choices: Vec<_> =
        argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
    if takes_value && !choices.is_empty() {
        write!(meaning, ": {}", choices.join(", ")).unwrap();
    }
    if let (true, [default]) = (takes_value, argument.get_default_values()) {
        write!(meaning, " (default `{}`)", default.display()).unwrap();
    }
    let [name, meaning] = [name.trim(), &meaning].map(|cell| cell.replace('|', "\\|"));
    format!("| `{name}` | {meaning} |\n")
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let shown = arguments
        .filter(|it| !it.is_hide_set() && !["help", "version"].contains(&it.get_id().as_str()));
    let rows: String = shown.map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n| --- | --- |\n{rows}") }
}

fn reference(grammar: &Command) -> String {
    let mut page = format!("\n## Options of every command\n{}", table(grammar.get_arguments()));
    for (name, command) in commands(grammar, "cairn") {
        if command.has_subcommands() {
            continue;
        }
        let is_own =
            |argument: &&Arg| grammar.get_arguments().all(|it| it.get_id() != argument.get_id());
        let alias = command.get_visible_aliases().next().map(|alias| format!(" Also `{alias}`."));
        let examples = examples(command).join("\n");
        let (about, alias) = (command.get_about().unwrap(), alias.unwrap_or_default());
        let arguments = table(command.get_arguments().filter(is_own));
        write!(page, "\n## `{name}`\n\n{about}.{alias}\n{arguments}\n```sh\n{examples}\n```\n")
            .unwrap();
    }
    page
}

#[test]
fn the_reference_is_current() {
    let mut grammar = Cli::grammar();
    grammar.build();
    let page = fs_err::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let (introduction, _) = page.split_once(MARKER).unwrap();
    let current = format!("{introduction}{MARKER}{}", reference(&grammar));
    if std::env::var_os("CAIRN_UPDATE_DOCS").is_some() {
        fs_err::write(PAGE, current).unwrap();
    } else {
        assert!(page == current, "docs/cli.md is out of date; see its marker line");
    }
}

#[test]
fn each_help_has_examples_of_its_command_that_the_grammar_accepts() {
    for (name, command) in commands(&Cli::grammar(), "cairn") {
        let examples = examples(command);
        assert!(!examples.is_empty(), "`{name} --help` has no example");
        for example in examples {
            // What stands around the call is for the shell.
            let call = &example[example.find("cairn ").unwrap()..];
            let call = if call.ends_with('\'') {
                call
            } else {
                call.split(['<', '>', '|', ')']).next().unwrap()
            };
            let words = shlex::split(call).unwrap();
            assert!(
                name.split(' ').all(|word| words.iter().any(|it| it == word)),
                "{name}: {example}"
            );
            if let Err(error) = Cli::grammar().try_get_matches_from(words) {
                panic!("{example}\n{error}");
            }
        }
    }
}
