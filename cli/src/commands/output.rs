//! `cairn output`: the stack's outputs, as the last apply left them.

use cairn_engine::diagnostic::closest;
use cairn_engine::value::{Map, Value};

use crate::console::text::{BOLD, PLAIN};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::view;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn output
  cairn output connectionString --show-secrets
  cairn output --json")]
pub(crate) struct Args {
    /// Print this output alone; a string is printed as it is
    name: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Print secrets in the clear
    #[arg(long)]
    show_secrets: bool,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<()> {
    let console = &context.console;
    let outputs = context.workspace()?.read_state().await?.state().outputs;
    let chosen = match &args.name {
        Some(name) => find(&outputs, name)?.clone(),
        None => Value::Object(outputs),
    };
    let shown = if args.show_secrets { reveal(&chosen)? } else { chosen };
    match (&shown, &args.name) {
        _ if args.json => console.print_json(&shown.to_masked_json()),
        (Value::Object(outputs), None) => list(outputs, context),
        (Value::String(text), _) => console.print_value(text),
        (Value::Secret(_) | Value::Sealed(_), _) => {
            console.print(view::inline(&shown));
            console.note("pass --show-secrets to see it");
        }
        _ => console.print_json(&shown.to_masked_json()),
    }
    Ok(())
}

fn find<'a>(outputs: &'a Map, name: &str) -> Result<&'a Value> {
    outputs.get(name).ok_or_else(|| {
        let hint = match closest(name, outputs.keys().map(String::as_str)) {
            Some(likely) => format!("did you mean `{likely}`?"),
            None => "`cairn output` lists those that the last apply recorded".to_owned(),
        };
        Error::new(format!("there is no output `{name}`")).hint(hint)
    })
}

fn reveal(value: &Value) -> Result<Value> {
    if value.has_sealed() {
        return Err(Error::new("the secrets cannot be shown without their key")
            .hint("set CAIRN_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE"));
    }
    Ok(value.revealed())
}

fn list(outputs: &Map, context: &Context) {
    if outputs.is_empty() {
        return context.console.note("state holds no outputs");
    }
    let mut text = context.console.result_text();
    for (name, value) in outputs {
        text.add(BOLD, name).add(PLAIN, ": ").add(PLAIN, view::inline(value)).end();
    }
    context.console.show(&text);
}
