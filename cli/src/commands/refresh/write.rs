//! `cairn refresh --write`: keeps what changed outside cairn, by declaring it.

use std::collections::HashSet;

use cairn_engine::deployment::WriteBack;
use cairn_engine::edit::Document;
use cairn_engine::findings::bulleted;
use cairn_engine::provider::Environment;
use cairn_engine::refresh::Refreshed;
use cairn_engine::state::Edit;

use crate::context::{Locked, Workspace};
use crate::error::{Error, Result};
use crate::text::counted;
use crate::view;

/// With no lock, only the files are edited.
pub(super) async fn run(
    refreshed: &Refreshed,
    state: &cairn_engine::state::State,
    workspace: &Workspace<'_>,
    environment: &Environment,
    locked: Option<&Locked<'_>>,
    yes: bool,
) -> Result<()> {
    let console = &workspace.context.console;
    let written = workspace.deployment.write_back(state, refreshed, environment).await;
    let WriteBack { documents, written, left } =
        written.map_err(|errors| console.rejected(workspace.stack, &errors))?;
    let mut text = console.result_text();
    view::terminal::edits(&written, &refreshed.drift, &mut text);
    console.show(&text);

    // Drift that state has not taken in is still guarded: a plain apply refuses to undo it.
    let unsettled: HashSet<_> = left.iter().map(|it| it.key.as_str()).collect();
    let is_settled = |edit: &&Edit| match edit {
        Edit::Put(record) => !unsettled.contains(record.key.as_str()),
        Edit::Remove(instance) => {
            state.records.get(instance).is_none_or(|it| !unsettled.contains(it.key.as_str()))
        }
        _ => true,
    };
    let settled = Refreshed {
        edits: refreshed.edits.iter().filter(is_settled).cloned().collect(),
        ..Refreshed::default()
    };
    if locked.is_none() {
        console.confirm("Make these edits?", yes || documents.is_empty()).await?;
        documents.iter().try_for_each(Document::save)?;
        console.print(format!(
            "Edited {}. Neither state nor Azure was changed.",
            counted(documents.len(), "file")
        ));
    } else if let Some(locked) =
        locked.filter(|_| !documents.is_empty() || !settled.edits.is_empty())
    {
        let question = if documents.is_empty() {
            "Record what changed in state?"
        } else {
            "Make these edits, and record them in state?"
        };
        locked.confirm(question, yes).await?;
        locked.ledger.require_key_for(&settled.edits)?;
        documents.iter().try_for_each(Document::save)?;
        settled.record(locked.ledger)?;
        locked.ledger.flush().await?;
        let (files, records) =
            (counted(documents.len(), "file"), counted(settled.edits.len(), "resource"));
        console.print(format!(
            "Edited {files}, and refreshed {records} in state. Nothing in Azure was changed."
        ));
    }
    if left.is_empty() {
        return Ok(());
    }
    let lines: Vec<_> = left
        .iter()
        .map(|it| {
            format!(
                "{}{}: {}",
                it.key,
                it.path.as_ref().map(|it| format!(".{it}")).unwrap_or_default(),
                it.reason
            )
        })
        .collect();
    Err(Error::new(format!("not all drift could be written:\n{}", bulleted(&lines))).hint(
        "`cairn plan --refresh` shows the values; edit the stack by hand, or apply to undo them",
    ))
}
