//! Splits a string into text and references.

use crate::path::{PathError, PropertyPath, Segment};

#[derive(Debug, PartialEq)]
pub(super) enum Piece<'a> {
    Text(String),
    Reference {
        /// As it stands in the string, brackets included.
        written: &'a str,
        root: String,
        path: Vec<Segment>,
    },
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum TemplateError {
    #[error("a `${{` is never closed")]
    Unclosed,
    #[error("a reference must start with a name")]
    NoName,
    #[error("a `[` in a reference is never closed")]
    UnclosedBracket,
    #[error("in a reference, `[...]` holds a list index or a key in double quotes")]
    BadIndex,
}

/// `${path}` is always a reference, and `$<path>` is one where `is_declared` knows its root.
pub(super) fn parse<'a>(
    text: &'a str,
    is_declared: &dyn Fn(&str) -> bool,
) -> Result<Vec<Piece<'a>>, TemplateError> {
    let mut pieces = Vec::new();
    let mut literal = String::new();
    let mut rest = text;
    while let Some(dollar) = rest.find('$') {
        let (before, from_dollar) = rest.split_at(dollar);
        literal.push_str(before);
        let after = from_dollar.split_at(1).1;
        let found = match (after.strip_prefix('{'), after.strip_prefix('<')) {
            (Some(inside), _) => Some(read_path(inside, '}')?),
            (_, Some(inside)) => read_angled(inside, is_declared)?,
            _ => None,
        };
        let Some((root, path, length)) = found else {
            literal.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        let written;
        (written, rest) = from_dollar.split_at("${".len() + length);
        if !literal.is_empty() {
            pieces.push(Piece::Text(std::mem::take(&mut literal)));
        }
        pieces.push(Piece::Reference { written, root, path });
    }
    literal.push_str(rest);
    if !literal.is_empty() || pieces.is_empty() {
        pieces.push(Piece::Text(literal));
    }
    Ok(pieces)
}

/// What a string says, unless it holds a `${`.
pub(super) fn unescape(text: &str) -> Option<String> {
    match <[Piece; 1]>::try_from(parse(text, &|_| false).ok()?) {
        Ok([Piece::Text(text)]) => Some(text),
        _ => None,
    }
}

/// A root, the path after it, and how many bytes they and the closing bracket take.
type Found = (String, Vec<Segment>, usize);

fn read_path(inside: &str, close: char) -> Result<Found, TemplateError> {
    // The errors quote nothing, because the string may be a secret.
    let (PropertyPath(segments), rest) =
        PropertyPath::parse_until(inside, Some(close)).map_err(|error| match error {
            PathError::Empty if inside.contains(close) => TemplateError::NoName,
            PathError::Empty => TemplateError::Unclosed,
            PathError::Unclosed => TemplateError::UnclosedBracket,
            PathError::BadIndex(_) => TemplateError::BadIndex,
        })?;
    let rest = rest.strip_prefix(close).ok_or(TemplateError::Unclosed)?;
    let mut segments = segments.into_iter().map(|segment| match segment {
        Segment::Any => Segment::Key("*".to_owned()),
        other => other,
    });
    match segments.next() {
        Some(Segment::Key(root)) => Ok((root, segments.collect(), inside.len() - rest.len())),
        _ => Err(TemplateError::NoName),
    }
}

fn read_angled(
    inside: &str,
    is_declared: &dyn Fn(&str) -> bool,
) -> Result<Option<Found>, TemplateError> {
    // Looking no further than this keeps a script full of `$<` linear.
    let window = inside.split(['<', '\n']).next().unwrap_or_default();
    let bare_root = window.split(['.', '[', '>']).next().unwrap_or_default();
    match read_path(window, '>') {
        Ok(found) => Ok(is_declared(&found.0).then_some(found)),
        Err(error) if window.contains('>') && is_declared(bare_root) => Err(error),
        Err(_) => Ok(None),
    }
}
