//! How `config`, `output` and `state show` print values, and when they reveal secrets.

use cairn_engine::value::Value;

use crate::console::Console;
use crate::error::{Error, Result, SET_PASSPHRASE};
use crate::view;

#[derive(clap::Args)]
pub(super) struct PrintOptions {
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,

    /// Print secrets in the clear
    #[arg(long)]
    pub(super) show_secrets: bool,
}

impl PrintOptions {
    /// The value with its secrets revealed, if that was asked for.
    pub(super) fn shown(&self, value: Value) -> Result<Value> {
        if !self.show_secrets {
            return Ok(value);
        }
        if value.has_sealed() {
            let error = Error::new("the secrets cannot be shown without their key");
            return Err(error.hint(SET_PASSPHRASE));
        }
        Ok(value.revealed())
    }

    /// Prints one value that has been through [`Self::shown`]. A string is printed as it is.
    pub(super) fn print(&self, value: &Value, console: &Console) {
        match value {
            Value::String(text) if !self.json => console.print_value(text),
            Value::Secret(_) | Value::Sealed(_) if !self.json => {
                console.print(view::inline(value));
                console.note("pass --show-secrets to see it");
            }
            _ => console.print_json(&value.to_masked_json()),
        }
    }
}
