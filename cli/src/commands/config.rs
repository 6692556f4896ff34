//! `cairn config`: reads and edits the config file of a stack instance.

use std::io::{IsTerminal, Read};
use std::sync::Arc;

use cairn_engine::edit::Document;
use cairn_engine::files::{self, Disk};
use cairn_engine::load::{self, LoadOptions};
use cairn_engine::stack::Stack;
use cairn_engine::value::{Map, Value};
use console::Term;

use super::print_values::PrintOptions;
use crate::context::Context;
use crate::error::{Error, Result, SET_PASSPHRASE};
use crate::text::{BOLD, PLAIN};
use crate::view;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn config set azure-native:location westeurope
  cairn -s prod config set --secret adminPassword < password.txt
  cairn config list")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print one value
    #[command(after_help = "Example:\n  cairn config get adminPassword --show-secrets")]
    Get {
        /// A key of the project, or NAMESPACE:NAME
        key: String,
        #[command(flatten)]
        printing: PrintOptions,
    },
    /// Set one value, keeping the rest of the file as it is
    #[command(after_help = "Example:\n  cairn config set nodeCount 3")]
    Set {
        /// A key of the project, or NAMESPACE:NAME
        key: String,
        /// The value [default: standard input, less its last line end]
        #[arg(allow_negative_numbers = true)]
        value: Option<String>,
        /// Encrypt it with CAIRN_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE
        #[arg(long)]
        secret: bool,
    },
    /// Remove one value
    #[command(after_help = "Example:\n  cairn config rm nodeCount")]
    Rm {
        /// A key of the project, or NAMESPACE:NAME
        key: String,
    },
    /// Print every value, defaults included
    #[command(after_help = "Example:\n  cairn config list --json")]
    List {
        #[command(flatten)]
        printing: PrintOptions,
    },
}

pub(crate) fn run(args: Args, context: &Context) -> Result<()> {
    let options = context.load_options()?;
    let needs_key = matches!(&args.action,
        Action::Get { printing, .. } | Action::List { printing } if printing.show_secrets);
    let passphrase = options.passphrase.clone();
    let options = LoadOptions { passphrase: options.passphrase.filter(|_| needs_key), ..options };
    let stack = load::load_config_with(&options, Arc::new(Disk), &context.packages()?);
    if !stack.is_read {
        return Err(context.console.rejected(&stack, &stack.diagnostics));
    }
    match args.action {
        Action::Get { key, printing } => get(&key, &printing, &stack, context),
        Action::List { printing } => list(&printing, &stack, context),
        Action::Set { key, value, secret } => {
            context.refuse_misspelt_instance(&stack)?;
            let no_key = || Error::new("a secret needs a passphrase").hint(SET_PASSPHRASE);
            let passphrase = secret.then(|| passphrase.ok_or_else(no_key)).transpose()?;
            set(&key, value, passphrase.as_deref(), &stack, context)
        }
        Action::Rm { key } => remove(&key, &stack),
    }
}

fn get(key: &str, printing: &PrintOptions, stack: &Stack, context: &Context) -> Result<()> {
    let value = stack.config_value(key).filter(|value| *value.exposed() != Value::Null);
    let value = value.ok_or_else(|| {
        Error::new(format!("the config value `{key}` is not set for `{}`", stack.instance))
            .or_meant(key, stack.config.keys().map(String::as_str))
    })?;
    printing.print(&shown(value, printing, stack, context)?, &context.console);
    Ok(())
}

fn list(printing: &PrintOptions, stack: &Stack, context: &Context) -> Result<()> {
    let is_set = |(_, value): &(&String, &Value)| *value.exposed() != Value::Null;
    let set = stack.config.iter().filter(is_set).map(|(key, value)| (key.clone(), value.clone()));
    let values = shown(&set.collect::<Map>().into(), printing, stack, context)?;
    if printing.json {
        context.console.print_json(&values.to_masked_json());
        return Ok(());
    }
    let mut text = context.console.result_text();
    for key in stack.config.keys() {
        let value = values.get(key).map_or_else(|| "(not set)".to_owned(), view::inline);
        text.add(BOLD, key).add(PLAIN, ": ").add(PLAIN, value).end();
    }
    context.console.show(&text);
    Ok(())
}

/// A value that loading found fault with is unknown.
fn shown(
    value: &Value,
    printing: &PrintOptions,
    stack: &Stack,
    context: &Context,
) -> Result<Value> {
    if value.has_unknown() {
        return Err(context.console.rejected(stack, &stack.diagnostics));
    }
    printing.shown(value.clone())
}

fn set(
    key: &str,
    value: Option<String>,
    passphrase: Option<&str>,
    stack: &Stack,
    context: &Context,
) -> Result<()> {
    if key.split(':').any(|part| part.trim().is_empty()) || key.contains('=') {
        return Err(Error::new("a config key is NAME or NAMESPACE:NAME")
            .hint("give the value after a space"));
    }
    if passphrase.is_none() && stack.is_secret_key(key) {
        return Err(Error::new(format!("`{key}` is secret, and would be stored in the clear"))
            .hint("pass --secret"));
    }
    let text = match value {
        Some(text) => text,
        None if passphrase.is_some() && std::io::stdin().is_terminal() => ask_secret(key, context)?,
        None => read_value(context)?,
    };
    Ok(Document::update(&stack.config_file, |document| match passphrase {
        Some(passphrase) => document.set_secret_config(&stack.project, key, &text, passphrase),
        None => document.set_config(&stack.project, key, &text),
    })?)
}

/// Reads one line from the terminal, without echo.
fn ask_secret(key: &str, context: &Context) -> Result<String> {
    let no_value =
        |why| Error::new(why).hint("type it at a terminal, or pipe it to standard input");
    let terminal = [Term::stderr(), Term::stdout()].into_iter().find(Term::is_term);
    let terminal =
        terminal.ok_or_else(|| no_value("there is no terminal to ask for the value on"))?;
    let Context { console, .. } = context;
    console.tell(console.message_text().add(BOLD, key).add(PLAIN, " (one line, hidden): "));
    let text = terminal.read_secure_line()?;
    if text.is_empty() { Err(no_value("no value was given")) } else { Ok(text) }
}

fn read_value(context: &Context) -> Result<String> {
    const MAX_BYTES: u64 = 16 << 20;
    let input = std::io::stdin();
    if input.is_terminal() {
        context.console.note("type the value, which is not hidden, and then the end-of-file key");
    }
    let mut bytes = Vec::new();
    if input.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(Error::new(format!("the value exceeds the limit of {} MiB", MAX_BYTES >> 20)));
    }
    let text = files::decode(&bytes).ok_or_else(|| Error::new("the value is not UTF-8 text"))?;
    if text.is_empty() {
        return Err(
            Error::new("no value was given").hint("pass it after the key, or on standard input")
        );
    }
    let line = text.strip_suffix('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
    Ok(line.unwrap_or(&text).to_owned())
}

fn remove(key: &str, stack: &Stack) -> Result<()> {
    if !Document::update(&stack.config_file, |document| {
        document.remove_config(&stack.project, key)
    })? {
        return Err(Error::new(format!("{} does not set `{key}`", stack.config_file.display())));
    }
    Ok(())
}
