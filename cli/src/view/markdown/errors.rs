//! The comment for a stack that has errors, and so no plan.

use std::fmt::Write;

use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::stack::Stack;

use super::draw::Detail;
use super::escape::prose;
use crate::text::counted;
use crate::view::place;

const MOST_ERRORS: usize = 30;

pub(crate) fn errors(stack: &Stack, diagnostics: &[Diagnostic]) -> String {
    let errors: Vec<_> = diagnostics.iter().filter(|it| it.is_error()).collect();
    let (detail, count) = (Detail::Named, counted(errors.len(), "error"));
    let name = detail.code(&format!("{}/{}", stack.project, stack.instance));
    let mut out = format!(
        "### Plan for {name}\n\n> [!CAUTION]\n> There is no plan: the stack has {count}.\n"
    );
    for error in errors.iter().take(MOST_ERRORS) {
        let source = error
            .span
            .map(|span| stack.locate(span))
            .map(|(file, line)| detail.code(&place(file, line)));
        let hint = error
            .hint
            .as_ref()
            .map(|it| format!("; {}", prose(&detail.fit(it))))
            .unwrap_or_default();
        let _ = writeln!(
            out,
            "> - In {}: {}{hint}",
            source.as_deref().unwrap_or("the stack"),
            prose(&detail.fit(&error.message))
        );
    }
    out
}

/// The same, for any other cause.
pub(crate) fn no_plan(stack: &Stack, cause: &str) -> String {
    let name = Detail::Named.code(&format!("{}/{}", stack.project, stack.instance));
    format!(
        "### Plan for {name}\n\n> [!CAUTION]\n> There is no plan: {}\n",
        prose(&Detail::Named.fit(cause))
    )
}
