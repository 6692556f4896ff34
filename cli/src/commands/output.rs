//! `cairn output`: the stack's outputs, as the last apply left them.

use cairn_engine::value::{Map, Value};

use super::print_values::PrintOptions;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::text::{BOLD, PLAIN};
use crate::view;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn output
  cairn output connectionString --show-secrets
  cairn output --json")]
pub(crate) struct Args {
    /// Print this output alone; a string is printed as it is
    name: Option<String>,

    #[command(flatten)]
    printing: PrintOptions,
}

pub(crate) async fn run(Args { name, printing }: Args, context: &Context) -> Result<()> {
    let outputs = context.workspace()?.read_state().await?.state().outputs;
    let chosen = match &name {
        Some(name) => find(&outputs, name)?.clone(),
        None => Value::Object(outputs),
    };
    match printing.shown(chosen)? {
        Value::Object(outputs) if name.is_none() && !printing.json => list(&outputs, context),
        value => printing.print(&value, &context.console),
    }
    Ok(())
}

fn find<'a>(outputs: &'a Map, name: &str) -> Result<&'a Value> {
    outputs.get(name).ok_or_else(|| {
        Error::new(format!("there is no output `{name}`"))
            .hint("`cairn output` lists those that the last apply recorded")
            .or_meant(name, outputs.keys().map(String::as_str))
    })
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
