//! Splits a string into text and references.

use std::collections::HashMap;
use std::rc::Rc;

use hcl_edit::expr::Expression;

use super::hcl;
use super::template_error::TemplateError;
use crate::path::{PathError, PropertyPath, Segment};

pub(super) const ESCAPE_HINT: &str = "to write `${` as text, double the dollar sign: `$${`";

#[derive(Debug, PartialEq)]
pub(super) enum Piece<'a> {
    Text(String),
    Reference {
        /// As it stands in the string, brackets included.
        written: &'a str,
        root: String,
        path: Vec<Segment>,
    },
    Expression {
        /// As it stands in the string, brackets included.
        written: &'a str,
        parsed: Rc<Expression>,
    },
}

/// The expressions that have been parsed. A loop meets each once for every instance.
pub(super) type Parsed = HashMap<Box<str>, Rc<Expression>>;

/// `${...}` is a path or an expression, and `$<path>` is a path where `is_declared` knows its root.
pub(super) fn parse<'a>(
    text: &'a str,
    is_declared: &dyn Fn(&str) -> bool,
    parsed: &mut Parsed,
) -> Result<Vec<Piece<'a>>, TemplateError> {
    let mut pieces = Vec::new();
    let mut literal = String::new();
    let mut rest = text;
    while let Some(dollar) = rest.find('$') {
        let (before, from_dollar) = rest.split_at(dollar);
        literal.push_str(before);
        let after = from_dollar.split_at(1).1;
        let found = match (after.strip_prefix('{'), after.strip_prefix('<')) {
            (Some(inside), _) => Some(read_braced(inside, is_declared, parsed)?),
            (_, Some(inside)) => read_angled(inside, is_declared)?,
            _ => None,
        };
        let Some((content, length)) = found else {
            literal.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        let written;
        (written, rest) = from_dollar.split_at("${".len() + length);
        if !literal.is_empty() {
            pieces.push(Piece::Text(std::mem::take(&mut literal)));
        }
        pieces.push(match content {
            Content::Path(root, path) => Piece::Reference { written, root, path },
            Content::Expression(parsed) => Piece::Expression { written, parsed },
        });
    }
    literal.push_str(rest);
    if !literal.is_empty() || pieces.is_empty() {
        pieces.push(Piece::Text(literal));
    }
    Ok(pieces)
}

/// What a string says, unless it holds a `${`.
pub(super) fn unescape(text: &str) -> Option<String> {
    match <[Piece; 1]>::try_from(parse(text, &|_| false, &mut Parsed::new()).ok()?) {
        Ok([Piece::Text(text)]) => Some(text),
        _ => None,
    }
}

enum Content {
    /// A root, and the path after it.
    Path(String, Vec<Segment>),
    Expression(Rc<Expression>),
}

/// What stands in brackets, and how many bytes it and the closing bracket take.
type Found = (Content, usize);

/// Pulumi's keys may hold nearly any text, so `${tags.cost center}` and `${sizes.dev + 1}` are both
/// paths to it. Such a one is an expression only if it is a valid one, whose names are declared.
fn read_braced(
    inside: &str,
    is_declared: &dyn Fn(&str) -> bool,
    parsed: &mut Parsed,
) -> Result<Found, TemplateError> {
    let path = read_path(inside, '}');
    let is_word = |key: &str| key.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
    let (has_root, is_plain) = match &path {
        Ok((Content::Path(root, path), length)) if is_declared(root) => {
            let is_plain = |step: &Segment| !matches!(step, Segment::Key(key) if !is_word(key));
            (
                true,
                path.iter().all(is_plain)
                    && !inside.get(..*length).is_some_and(|it| it.contains("[*]")),
            )
        }
        _ => (false, false),
    };
    if is_plain {
        return path;
    }
    let expression = hcl::end_of(inside).and_then(|end| {
        let source = inside.get(..end).unwrap_or_default();
        let known = match parsed.get(source) {
            Some(known) => Rc::clone(known),
            None => {
                Rc::clone(parsed.entry(source.into()).or_insert(Rc::new(hcl::expression(source)?)))
            }
        };
        Ok((known, end + 1))
    });
    let source = inside.split('}').next().unwrap_or_default();
    let has_operator =
        ["==", "!=", "&&", "||", " ? ", " + ", " * "].iter().any(|it| source.contains(it))
            || source.ends_with(['+', '?', '(']);
    match (expression, path) {
        (Ok((known, length)), Ok(path))
            if has_root
                && !has_operator
                && length == path.1
                && hcl::is_path_too(&known, is_declared) =>
        {
            Ok(path)
        }
        (Ok((known, length)), _) => Ok((Content::Expression(known), length)),
        (Err(_), Ok(path))
            if !has_operator && (has_root || !source.contains(['(', '[', '{', '"'])) =>
        {
            Ok(path)
        }
        (Err(_), Err(error @ (TemplateError::NoName | TemplateError::Unclosed))) => Err(error),
        (Err(error), _) => Err(error),
    }
}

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
        Some(Segment::Key(root)) => {
            Ok((Content::Path(root, segments.collect()), inside.len() - rest.len()))
        }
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
        Ok(found) => {
            Ok(matches!(&found.0, Content::Path(root, _) if is_declared(root)).then_some(found))
        }
        Err(error) if window.contains('>') && is_declared(bare_root) => Err(error),
        Err(_) => Ok(None),
    }
}
