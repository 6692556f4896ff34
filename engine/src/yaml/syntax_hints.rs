//! Names the cause when text is not the YAML that its writer took it for.

use serde_saphyr::granit_parser::{ErrorKind, ScanError};

use crate::diagnostic::{Diagnostic, Span};
use crate::limits;

const NO_BREAK_SPACE: char = '\u{a0}';

/// A space that YAML takes for a letter, or a mark with no width. Copied text brings them.
pub(crate) fn is_invisible(letter: char) -> bool {
    (letter.is_whitespace() && !letter.is_ascii())
        || matches!(
            letter,
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'
                ..='\u{202e}' | '\u{2060}' | '\u{feff}'
        )
}

/// Such a letter at either end makes an unquoted key another key, and hides its indentation.
pub(super) fn in_key(key: &str, span: Span) -> Option<Diagnostic> {
    let mut ends = key.chars().take(1).chain(key.chars().next_back());
    let letter = ends.find(|letter| is_invisible(*letter))?;
    Some(pasted(span, format!("this key has {} beside it", describe(letter))))
}

/// With such a letter after its `:`, a line of `key: value` is one string.
pub(super) fn in_value(text: &str, value: &str, span: Span) -> Option<Diagnostic> {
    let letter = after_key(value, ':').filter(|letter| is_invisible(*letter))?;
    let before = text.get(..span.start as usize)?.trim_end_matches([' ', '-']);
    let starts_line = before.is_empty() || before.ends_with('\n');
    starts_line.then(|| pasted(span, format!("this `:` is followed by {}", describe(letter))))
}

/// The letter after `colon`, in a text that starts like a key.
fn after_key(text: &str, colon: char) -> Option<char> {
    let rest =
        text.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "_-.:".contains(it));
    let key = text.strip_suffix(rest).filter(|key| !key.is_empty())?;
    let rest = if key.ends_with(colon) { rest } else { rest.strip_prefix(colon)? };
    Some(rest.chars().next().unwrap_or('\n'))
}

fn describe(letter: char) -> String {
    match letter {
        NO_BREAK_SPACE => "a no-break space".to_owned(),
        _ => format!("the invisible character U+{:04X}", u32::from(letter)),
    }
}

fn pasted(span: Span, message: String) -> Diagnostic {
    let hint = "copied text often has these: retype it with plain spaces, or quote it to keep it";
    Diagnostic::error(span, message).hint(hint)
}

/// The parser's complaint, with the likeliest cause.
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
        (_, Some(space)) => invalid.hint(format!("the indentation holds {}", describe(space))),
        _ if text.lines().any(|line| line.starts_with("<<<<<<< ")) => {
            invalid.hint("the file holds an unresolved merge conflict")
        }
        _ if text.contains(":\u{a0}") => {
            invalid.hint("a `:` in this file is followed by a no-break space: use a plain one")
        }
        _ if text.lines().any(|line| after_key(line.trim_start(), '：').is_some()) => {
            invalid.hint("a key in this file ends with a full-width `：`: use `: `")
        }
        _ if line.contains("${") && line.contains(" : ") => invalid.hint("put the whole value in quotes, since it has `: ` in it: '${a ? b : c}'"),
_ if line.starts_with("```") => invalid.hint("remove the Markdown fence around the text"),
        _ if line.contains("${") && line.contains(['[', ',']) || line.contains(" {") => {
            invalid.hint("inside `[...]` or `{...}`, put a reference in quotes: \"${name}\"")
        }
        (ErrorKind::MappingValueNotAllowed, _) => {
            invalid.hint("check the indentation, put a space after each key's `:`, and quote any value that holds `: `")
        }
        _ => invalid,
    }
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("nesting is deeper than the limit of {}", limits::DEPTH))
}
