//! Parses HCL's expressions and templates, within limits that keep a recursive parser safe.

use hcl_edit::expr::{Expression, ForExpr, TraversalOperator};
use hcl_edit::parser;
use hcl_edit::template::Template;
use hcl_edit::visit::{self, Visit};

use super::template_error::TemplateError;
use crate::limits;

/// What is open around a place in the text.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Bracket,
    Text,
}

/// Where the `}` is that closes an expression, given the text after its `${`.
pub(super) fn end_of(inside: &str) -> Result<usize, TemplateError> {
    let (mut open, mut operators) = (Vec::new(), 0);
    let mut bytes = inside.bytes().enumerate().peekable();
    while let Some((at, byte)) = bytes.next() {
        let mut takes = |wanted: u8| bytes.next_if(|(_, next)| *next == wanted).is_some();
        match (open.last(), byte) {
            (Some(Open::Text), b'\\') => _ = takes(b'"') || takes(b'\\'),
            (Some(Open::Text), b'$' | b'%') => {
                let opens = !takes(byte) && takes(b'{');
                operators += usize::from(opens && byte == b'%') * 4;
                open.extend(opens.then_some(Open::Bracket));
            }
            (Some(Open::Text), b'"') | (Some(Open::Bracket), b')' | b']' | b'}') => _ = open.pop(),
            (Some(Open::Text), _) => {}
            (None, b'}') => return Ok(at),
            (_, b'"') => open.push(Open::Text),
            (_, b'(' | b'[' | b'{') => open.push(Open::Bracket),
            (_, b'!' | b'%' | b'*' | b'+' | b'-' | b'/' | b'<' | b'>' | b'?') => operators += 1,
            (_, b'&' | b'|' | b'=') => operators += usize::from(takes(byte)),
            _ => {}
        }
        if open.len() > limits::EXPRESSION_DEPTH || operators > limits::OPERATORS {
            return Err(TemplateError::TooLarge);
        }
    }
    Err(if inside.contains('}') {
        TemplateError::Syntax("a bracket or a quote is never closed".to_owned())
    } else {
        TemplateError::Unclosed
    })
}

/// The parser's messages name what it expected, and quote nothing.
fn syntax(error: &parser::Error) -> TemplateError {
    TemplateError::Syntax(error.message().replace('`', "'"))
}

/// `source` must have passed [`end_of`]. In parentheses, it may have several lines.
pub(super) fn expression(source: &str) -> Result<Expression, TemplateError> {
    match parser::parse_expr(&format!("({source}\n)")).map_err(|error| syntax(&error))? {
        Expression::Parenthesis(whole) => Ok(whole.into_inner()),
        _ => Err(TemplateError::Syntax("a parenthesis is closed that was never opened".to_owned())),
    }
}

/// The text of a template file.
pub(super) fn template(text: &str) -> Result<Template, TemplateError> {
    let (mut rest, mut depth) = (text, 0_usize);
    while let Some((before, inside)) = rest.split_once('{') {
        rest = inside;
        if before.ends_with(['$', '%']) && !before.ends_with("$$") && !before.ends_with("%%") {
            let word = inside.trim_start_matches(['~', ' ']);
            if before.ends_with('%') {
                depth = (depth + usize::from(word.starts_with("if") || word.starts_with("for")))
                    .saturating_sub(usize::from(word.starts_with("end")));
            }
            rest = inside
                .get(end_of(inside)?..)
                .filter(|_| depth <= limits::EXPRESSION_DEPTH)
                .ok_or(TemplateError::TooLarge)?;
        }
    }
    parser::parse_template(text).map_err(|error| syntax(&error))
}

/// Whether text that Pulumi reads as a path means nothing better as this expression: it is just
/// such a path, or it has a name that is not declared.
pub(super) fn is_path_too(expression: &Expression, is_declared: &dyn Fn(&str) -> bool) -> bool {
    struct Names<'a>(&'a dyn Fn(&str) -> bool, bool);
    impl Visit for Names<'_> {
        fn visit_expr(&mut self, node: &Expression) {
            self.1 &= node.as_variable().is_none_or(|name| self.0(name.as_str()));
            visit::visit_expr(self, node);
        }
        fn visit_for_expr(&mut self, _: &ForExpr) {}
    }
    if let Expression::Traversal(traversal) = expression {
        let is_splat = |it: &TraversalOperator| {
            matches!(it, TraversalOperator::FullSplat(_) | TraversalOperator::AttrSplat(_))
        };
        let mut steps = traversal.operators.iter().map(|it| &**it);
        return !steps.clone().any(is_splat)
            || matches!(steps.next_back(), Some(TraversalOperator::AttrSplat(_)));
    }
    let mut names = Names(is_declared, true);
    names.visit_expr(expression);
    !names.1
}
