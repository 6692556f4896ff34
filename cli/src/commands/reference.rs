//! Keeps `docs/cli.md` what the grammar says. `CAIRN_UPDATE_DOCS=1` rewrites it.

use std::fmt::Write;

use clap::{Arg, Command};

use super::Cli;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/cli.md");
const MARKER: &str =
    "<!-- Generated below this line: CAIRN_UPDATE_DOCS=1 cargo test -p cairn reference -->\n";

/// Each command that does something, with its whole name.
fn leaves<'a>(command: &'a Command, name: &str) -> Vec<(String, &'a Command)> {
    let subcommands = command.get_subcommands().filter(|it| it.get_name() != "help");
    let found: Vec<_> =
        subcommands.flat_map(|it| leaves(it, &format!("{name} {}", it.get_name()))).collect();
    if found.is_empty() { vec![(name.to_owned(), command)] } else { found }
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
    for (name, command) in leaves(grammar, "cairn") {
        let is_own =
            |argument: &&Arg| grammar.get_arguments().all(|it| it.get_id() != argument.get_id());
        let alias = command.get_visible_aliases().next().map(|alias| format!(" Also `{alias}`."));
        let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<_> =
            examples.lines().skip(1).take_while(|it| !it.is_empty()).map(str::trim).collect();
        assert!(
            examples.iter().any(|line| line.contains("cairn ")),
            "`{name} --help` has no example"
        );
        let (about, alias) = (command.get_about().unwrap(), alias.unwrap_or_default());
        let arguments = table(command.get_arguments().filter(is_own));
        write!(
            page,
            "\n## `{name}`\n\n{about}.{alias}\n{arguments}\n```sh\n{}\n```\n",
            examples.join("\n")
        )
        .unwrap();
    }
    page
}

#[test]
fn the_reference_is_current_and_each_command_has_an_example() {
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
