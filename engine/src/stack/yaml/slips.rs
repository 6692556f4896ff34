//! Names the cause when text is not the YAML that its writer took it for.

use serde_saphyr::granit_parser::{ErrorKind, ScanError};

use crate::diagnostic::{Diagnostic, Span};
use crate::stack::limits;

pub(super) fn syntax_error(text: &str, source: u32, error: &ScanError) -> Diagnostic {
    let marker = error.marker();
    let by_chars = || text.char_indices().nth(marker.index()).map(|(offset, _)| offset);
    let start = marker.byte_offset().or_else(by_chars).unwrap_or(text.len());
    let (before, after) = text.split_at_checked(start).unwrap_or((text, ""));
    let end = before.len() + after.chars().next().map_or(0, char::len_utf8);
    let span = Span { source, start: before.len() as u32, end: end as u32 };
    let line = text.split_at(before.rfind('\n').map_or(0, |newline| newline + 1)).1;
    let line = line.lines().next().unwrap_or_default();
    let mut indent = line.chars().take_while(|c| c.is_whitespace());
    let invalid = Diagnostic::error(span, format!("invalid YAML: {}", error.info()));
    match (error.kind(), indent.find(|c| *c != ' ')) {
        (ErrorKind::RecursionLimitExceeded, _) => too_deep(span),
        (_, Some('\t')) => Diagnostic::error(span, "this line is indented with a tab")
            .hint("YAML allows only spaces for indentation"),
        (_, Some(space)) => invalid.hint(format!("the indentation holds {space:?}: use spaces")),
        _ if text.lines().any(|line| line.starts_with("<<<<<<< ")) => {
            invalid.hint("the file holds an unresolved merge conflict")
        }
        _ if text.contains(":\u{a0}") => {
            invalid.hint("a `:` in this file is followed by a no-break space: use a plain one")
        }
        _ if line.starts_with("```") => invalid.hint("remove the Markdown fence around the text"),
        _ if line.contains("${") && line.contains(['[', ',']) || line.contains(" {") => {
            invalid.hint("inside `[...]` or `{...}`, put a reference in quotes: \"${name}\"")
        }
        (ErrorKind::MappingValueNotAllowed, _) => {
            invalid.hint("check the indentation, and quote any value that holds `: `")
        }
        _ => invalid,
    }
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("nesting is deeper than the limit of {}", limits::DEPTH))
}
