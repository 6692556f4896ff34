//! How a run ended.

use std::collections::HashSet;

use cairn_engine::deployment::Report;
use cairn_engine::findings::bulleted;
use cairn_engine::plan::Op;
use cairn_engine::value::Map;

use crate::console::Console;
use crate::error::Error;
use crate::text::{BOLD, GREEN, PLAIN, RED, grouped};
use crate::view;

/// Says what was done, and what the outputs now are.
pub(super) fn complete(report: &Report, took: &str, outputs: &Map, console: &Console) {
    let mut text = console.result_text();
    text.end().add(GREEN.bold(), format!("Applied in {took}: ")).add(PLAIN, tally(report)).end();
    for (name, value) in outputs {
        text.add(PLAIN, "  · ")
            .add(BOLD, name)
            .add(PLAIN, ": ")
            .add(PLAIN, view::inline(value))
            .end();
    }
    console.show(&text);
}

/// Says what failed, what was skipped for it, and what to do.
pub(super) fn incomplete(report: &Report, took: &str, console: &Console) -> Error {
    console.tell(console.message_text().end());
    console.failures(&report.failed);
    let skipped = report.skipped.iter().map(|(key, cause)| match cause {
        Some(cause) => format!("{key}, which needs {cause}"),
        None => format!("{key}, as the run was stopped"),
    });
    let skipped: Vec<_> = skipped.collect();
    let mut text = console.message_text();
    if !skipped.is_empty() {
        text.end().add(BOLD, "Skipped:").paragraph(2, &format!("\n{}", bulleted(&skipped)));
    }
    let (failed, skipped) = (grouped(report.failed.len()), grouped(skipped.len()));
    text.end().add(RED.bold(), format!("Incomplete after {took}: "));
    text.add(PLAIN, format!("{}; {failed} failed, {skipped} skipped", tally(report))).end();
    let first = if report.failed.is_empty() { "Run" } else { "Fix what failed, then run" };
    text.add(
        PLAIN,
        format!("State holds what was done. {first} cairn again: it plans only what is left."),
    )
    .end();
    console.tell(&text);
    Error::Reported
}

/// Gives each step of a JSON plan its `result`. With no report, nothing was tried.
pub(super) fn add_results(document: &mut serde_json::Value, report: Option<&Report>) {
    let failed: std::collections::HashMap<_, _> = report
        .iter()
        .flat_map(|it| &it.failed)
        .map(|it| (it.key.as_str(), it.message.as_str()))
        .collect();
    let skipped: HashSet<_> =
        report.iter().flat_map(|it| &it.skipped).map(|(key, _)| key.as_str()).collect();
    for step in document.get_mut("steps").and_then(|it| it.as_array_mut()).into_iter().flatten() {
        let error = step["key"].as_str().and_then(|key| failed.get(key));
        let result = match step["key"].as_str().unwrap_or_default() {
            _ if error.is_some() => "failed",
            key if skipped.contains(key) || report.is_none() => "skipped",
            _ => "done",
        };
        step["result"] = result.into();
        error.into_iter().for_each(|error| step["error"] = (*error).into());
    }
}

fn tally(report: &Report) -> String {
    let kinds = [
        (Op::Delete, "deleted"),
        (Op::Replace, "replaced"),
        (Op::Update, "updated"),
        (Op::Create, "created"),
        (Op::Import, "imported"),
        (Op::Move, "moved"),
        (Op::Forget, "forgotten"),
    ];
    let count = |op| report.done.iter().filter(|(_, done)| *done == op).count();
    let done =
        kinds.into_iter().map(|(op, verb)| (count(op), verb)).filter(|(count, _)| *count > 0);
    let done: Vec<_> = done.map(|(count, verb)| format!("{} {verb}", grouped(count))).collect();
    if done.is_empty() { "no resource changed".to_owned() } else { done.join(", ") }
}
