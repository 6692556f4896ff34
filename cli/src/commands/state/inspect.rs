//! `cairn state list` and `cairn state show`.

use cairn_engine::state::State;
use cairn_engine::state::{Origin, Record, Status};
use cairn_engine::value::{Map, Value};
use serde::Serialize;

use super::{find, read_sealed};
use crate::commands::print_values::PrintOptions;
use crate::context::Workspace;
use crate::error::Result;
use crate::text::{BOLD, DIM, PLAIN, YELLOW};
use crate::view;

#[derive(clap::Args)]
pub(super) struct ListArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(super) struct ShowArgs {
    /// The resource's key or ID
    #[arg(value_name = "KEY")]
    name: String,

    #[command(flatten)]
    printing: PrintOptions,
}

#[derive(Serialize)]
struct Listed<'a> {
    key: &'a str,
    #[serde(rename = "type")]
    token: &'a str,
    id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<&'static str>,
}

/// One word for a record that the next apply has something to do about.
fn status(record: &Record) -> Option<&'static str> {
    match record.status {
        Status::Creating(_) => Some("creating"),
        Status::Updating(_) => Some("updating"),
        Status::Deleting(_) => Some("deleting"),
        _ if record.retired => Some("retired"),
        Status::Failed => Some("failed"),
        Status::Ready => None,
    }
}

pub(super) async fn list(args: &ListArgs, workspace: &Workspace<'_>) -> Result<()> {
    let console = &workspace.context.console;
    let state = read_sealed(workspace.store()?).await?;
    let mut rows: Vec<_> = (state.records.values())
        .map(|it| Listed { key: &it.key, token: &it.token, id: &it.id, status: status(it) })
        .collect();
    rows.sort_by_key(|row| row.key);
    if args.json {
        console.print_json(&rows);
        return Ok(());
    }
    if rows.is_empty() {
        console.note("state holds no resources");
    }
    // One very long key must not widen every line.
    let widest =
        |column: fn(&Listed<'_>) -> usize| rows.iter().map(column).max().unwrap_or(0).min(80);
    let (keys, tokens) = (widest(|row| row.key.chars().count()), widest(|row| row.token.len()));
    let mut text = console.result_text();
    for Listed { key, token, id, status } in &rows {
        text.add(BOLD, format!("{key:keys$}")).add(PLAIN, format!("  {token:tokens$}  "));
        text.add(DIM, id);
        if let Some(status) = status {
            text.add(YELLOW, format!("  ({status})"));
        }
        text.end();
    }
    console.show(&text);
    Ok(())
}

pub(super) async fn show(args: &ShowArgs, workspace: &Workspace<'_>) -> Result<()> {
    let console = &workspace.context.console;
    let PrintOptions { json, show_secrets } = args.printing;
    let state = match show_secrets {
        true => opened(&args.name, workspace).await?,
        false => read_sealed(workspace.store()?).await?,
    };
    let record = find(&state, &args.name)?.clone();
    let record =
        Record { dependencies: state.keys_in(&record.dependencies), ..Record::clone(&record) };
    let shown = |value: Value| if show_secrets { value.revealed() } else { value };
    let fields = fields(&record).map(|(name, value)| (name, shown(value)));
    if json {
        let members: Map = fields.map(|(name, value)| (name.to_owned(), value)).collect();
        console.print_json(&Value::from(members).to_masked_json());
        return Ok(());
    }
    let mut text = console.result_text();
    for (name, value) in fields {
        text.add(BOLD, name).add(PLAIN, ":");
        match &value {
            Value::Object(members) => members.iter().fold(text.end(), |text, (key, member)| {
                text.add(PLAIN, format!("  {key}: {}", view::inline(member))).end()
            }),
            Value::String(plain) => text.add(PLAIN, format!(" {plain}")).end(),
            other => text.add(PLAIN, format!(" {}", view::inline(other))).end(),
        };
    }
    console.show(&text);
    Ok(())
}

/// State with its secrets open. It takes the key only if this record has any.
async fn opened(name: &str, workspace: &Workspace<'_>) -> Result<State> {
    let ledger = workspace.read_state().await?;
    let record = find(&ledger.state(), name)?.clone();
    let mut is_locked = |value: &Value| matches!(value, Value::Sealed(text) if !text.is_empty());
    if record.inputs.values().chain(record.outputs.values()).any(|it| it.any(&mut is_locked)) {
        ledger.require_key()?;
    }
    Ok(ledger.state())
}

/// What a user may want to know of a record, less what is not set.
fn fields(record: &Record) -> impl Iterator<Item = (&'static str, Value)> {
    let text = |text: &str| Some(Value::from(text));
    let flag = |is_set: bool| is_set.then_some(Value::Bool(true));
    let list = |items: Vec<Value>| (!items.is_empty()).then_some(Value::List(items));
    let fields = [
        ("key", text(&record.key)),
        ("type", text(&record.token)),
        ("id", text(&record.id)),
        ("name", text(&record.name)),
        ("status", status(record).and_then(text)),
        ("apiVersion", record.version.as_deref().and_then(text)),
        ("provider", record.provider.as_deref().and_then(text)),
        ("imported", flag(record.origin == Origin::Imported)),
        ("protect", flag(record.protect)),
        ("retainOnDelete", flag(record.retain_on_delete)),
        ("deletedWith", record.deleted_with.as_deref().and_then(text)),
        ("dependencies", list(record.dependencies.iter().map(|key| key.clone().into()).collect())),
        ("unreadable", list(record.unreadable.iter().map(|it| it.to_string().into()).collect())),
        ("inputs", Some(record.inputs.clone().into())),
        ("outputs", Some(record.outputs.clone().into())),
    ];
    fields.into_iter().filter_map(|(name, value)| Some((name, value?)))
}
