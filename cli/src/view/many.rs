//! The plans of several stacks, in each view.

use std::path::PathBuf;

use cairn_engine::plan::Op;
use serde_json::{Value as Json, json};

use super::part::{Part, is_quiet};
use super::{OPS, Review, facts, json, markdown, sarif, terminal};
use crate::text::{BOLD, DIM, PLAIN, Text, counted, grouped};

fn reviews<'p, 'a>(parts: &'p [Part<'a>]) -> impl Iterator<Item = &'p Review<'a>> + Clone {
    parts.iter().filter_map(|it| it.plan.as_ref().ok())
}

pub(crate) fn text(parts: &[Part<'_>], text: &mut Text) {
    for review in reviews(parts) {
        terminal::body(review, text);
        if !is_quiet(review) {
            text.end();
        }
    }
    let total = |op: Op| {
        let count: usize = reviews(parts).map(|it| it.plan.count(op)).sum();
        (count > 0).then(|| format!("{} to {}", grouped(count), op.name()))
    };
    let changed = reviews(parts).filter(|it| it.plan.has_changes()).count();
    let lacking = parts.len() - reviews(parts).count();
    let totals = [format!("{} with changes", grouped(changed))]
        .into_iter()
        .chain((lacking > 0).then(|| format!("{} with no plan", grouped(lacking))));
    let totals: Vec<_> = totals.chain(OPS.into_iter().filter_map(total)).collect();
    text.add(BOLD, counted(parts.len(), "stack"))
        .add(PLAIN, format!(": {}", totals.join(", ")))
        .end();
    if let Some(unread) = reviews(parts).find_map(facts::unread) {
        text.end().add(DIM, unread).end();
    }
}

pub(crate) fn comment(parts: &[Part<'_>]) -> String {
    markdown::render_all(parts)
}

#[derive(serde::Serialize)]
pub(crate) struct Document<'a> {
    stacks: Vec<json::Document<'a>>,
}

pub(crate) fn document<'a>(parts: &[Part<'a>]) -> Document<'a> {
    Document { stacks: reviews(parts).map(json::document).collect() }
}

/// One log, with a run for each stack.
pub(crate) fn sarif(parts: &[Part<'_>], from_root: &dyn Fn(&str) -> Option<PathBuf>) -> Json {
    let logs: Vec<_> = reviews(parts).map(|it| sarif::document(it, from_root)).collect();
    let mut whole = logs.first().cloned().unwrap_or_default();
    whole["runs"] = json!(logs.iter().map(|log| &log["runs"][0]).collect::<Vec<_>>());
    whole
}
