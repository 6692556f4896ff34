//! What an import tells the user.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use cairn_engine::edit::Fragment;
use cairn_engine::import::{Import, Imported};
use cairn_engine::path::PropertyPath;
use cairn_engine::plan::Op;
use cairn_engine::plan::{Evidence, Plan, PlanOptions};
use cairn_engine::provider::Environment;
use cairn_engine::state::State;

use crate::console::Console;
use crate::context::Workspace;
use crate::error::{Error, Result};
use crate::text::{BOLD, CYAN, DIM, GREEN, PLAIN, counted};
use crate::view::{self, Review};

/// Lists what is imported and what is left out.
pub(super) fn resources(import: &Import, console: &Console) {
    let mut text = console.result_text();
    match import.imported.len() {
        0 => text.add(BOLD, "Nothing to import.").end(),
        count => text.add(BOLD, format!("{} to import:", counted(count, "resource"))).end(),
    };
    for Imported { key, token, id, is_declared, .. } in &import.imported {
        let remark = if *is_declared { "  (declared already)" } else { "" };
        text.add(CYAN.bold(), "< ").add(BOLD, key).add(PLAIN, format!("  {token}{remark}")).end();
        text.add(DIM, format!("    {id}")).end();
    }
    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (what, reason) in &import.left_out {
        by_reason.entry(reason).or_default().push(what);
    }
    for (reason, all) in by_reason {
        text.end().add(BOLD, "Left out: ").add(PLAIN, reason).end();
        for what in all {
            text.add(DIM, format!("    {what}")).end();
        }
    }
    console.show(&text);
}

/// Prints the declarations as they would be added.
pub(super) fn declarations(import: &Import, console: &Console) {
    if !import.declarations.is_empty() {
        let yaml = Fragment::Map(import.declarations.clone()).block_entry("resources", 0);
        console.print(format!("\n{yaml}"));
    }
}

/// Warns of what could not be carried over.
pub(super) fn caveats(imported: &Imported, console: &Console) {
    let key = &imported.key;
    let listed = |paths: &[PropertyPath]| {
        let names: Vec<_> = paths.iter().map(|path| format!("`{path}`")).collect();
        (!names.is_empty()).then(|| names.join(", "))
    };
    if let Some(names) = listed(&imported.unreadable) {
        console.warn(format!(
            "{key}: unreadable, so not in the stack: {names}; declare it before a write that \
             needs it"
        ));
    }
    if let Some(names) = listed(&imported.unwritten) {
        console.warn(format!(
            "{key}: secret or file content, so not in the stack: {names}; declare it before a \
             write that needs it"
        ));
    }
    if let Some(names) = listed(&imported.assumed) {
        console.note(format!("{key}: unreadable, and taken to be as declared: {names}"));
    }
    if imported.is_broken {
        console.warn(format!("{key}: Azure says that its last operation failed"));
    }
}

/// Shows the plan that the stack has once the import is made.
pub(super) async fn plan(
    after: &Workspace<'_>,
    state: &State,
    environment: &Environment,
    import: &Import,
    evidence: Evidence,
) {
    let context = after.context;
    let console = &context.console;
    let plan =
        match after.deployment.plan_against(state, environment, &PlanOptions::default()).await {
            Ok(plan) => Plan { evidence, ..plan },
            Err(diagnostics) => {
                console.diagnostics(after.stack, &diagnostics);
                return console
                    .warn("the stack cannot be planned until these errors are put right");
            }
        };
    let mut text = console.result_text();
    let review = Review::new(&plan, after.stack, context.options.sandbox);
    view::terminal::render(&review, text.end());
    console.show(&text);
    let imported: HashSet<_> = import.imported.iter().map(|it| &it.key).collect();
    let differing = plan
        .steps
        .iter()
        .filter(|step| imported.contains(&step.key) && (step.sends() || step.op != Op::Import))
        .count();
    if differing > 0 {
        let count = counted(differing, "imported resource");
        console.warn(format!(
            "an apply would change {count}; if that is not meant, edit the stack first"
        ));
    }
}

pub(super) fn done(import: &Import, written: Option<&Path>, console: &Console) {
    let mut text = console.result_text();
    text.end()
        .add(GREEN.bold(), format!("Imported {}", counted(import.imported.len(), "resource")));
    if let Some(path) = written {
        let count = counted(import.declarations.len(), "declaration");
        text.add(PLAIN, format!(", and added {count} to {}", path.display()));
    }
    console.show(text.add(PLAIN, ". Nothing in Azure was changed.").end());
}

/// Fails if anything that was asked for is missing.
pub(super) fn failures(import: &Import, console: &Console) -> Result<()> {
    console.failures(&import.failed);
    match import.failed.len() {
        0 => Ok(()),
        _ if import.imported.is_empty() => Err(Error::Reported),
        _ => Err(Error::new("the import is incomplete")
            .hint("remove the causes above and run it again: it adds only what is missing")),
    }
}
