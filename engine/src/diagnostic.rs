//! Problems found in a stack. They are collected, so that the user sees them all at once.

use std::collections::HashMap;

use crate::path::PropertyPath;

/// A range of bytes in one of a stack's sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// An index into [`crate::stack::Stack::sources`].
    pub source: u32,
    /// The offset of its first byte.
    pub start: u32,
    /// The offset after its last byte.
    pub end: u32,
}

/// Whether a problem stops the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// It does.
    Error,
    /// It is shown, and the run goes on.
    Warning,
}

/// What is wrong, where, and what to try. Its texts never hold a secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Diagnostic {
    /// Where it is, unless it has no place in a file.
    pub span: Option<Span>,
    /// Whether it stops the run.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Other places that take part, each with its label.
    pub related: Vec<(Span, String)>,
    /// What to try.
    pub hint: Option<String>,
    /// The key of the loop's or the component's instance that it arose in.
    pub instance: Option<String>,
}

impl Diagnostic {
    /// An error, at a place if it has one.
    pub fn error(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        let (span, message) = (span.into(), message.into());
        Self {
            span,
            severity: Severity::Error,
            message,
            related: Vec::new(),
            hint: None,
            instance: None,
        }
    }

    /// A warning, at a place if it has one.
    pub fn warning(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    /// Adds what to try.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Adds another place that takes part.
    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    /// Whether it stops the run.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Each once, by place. Of the instances that share a place, only the first to meet it speaks.
pub(crate) fn in_file_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut first = HashMap::new();
    diagnostics.retain(|it| match &it.instance {
        Some(instance) => {
            first.entry((it.span, it.severity)).or_insert_with(|| instance.clone()) == instance
        }
        None => true,
    });
    diagnostics.sort();
    diagnostics.dedup();
    diagnostics
}

/// A fault in some inputs, placed by property path. The engine finds its line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Where in the inputs it is. An empty path is the declaration itself.
    pub path: PropertyPath,
    /// Whether it stops the run.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What to try.
    pub hint: Option<String>,
}

impl Problem {
    /// An error at `path`.
    pub fn error(path: PropertyPath, message: impl Into<String>) -> Self {
        Self { path, severity: Severity::Error, message: message.into(), hint: None }
    }

    /// A warning at `path`.
    pub fn warning(path: PropertyPath, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(path, message) }
    }

    /// Adds what to try.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn at(self, span: Span) -> Diagnostic {
        let Self { severity, message, hint, .. } = self;
        Diagnostic {
            span: Some(span),
            severity,
            message,
            related: Vec::new(),
            hint,
            instance: None,
        }
    }
}

/// The candidate that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let slips = (typed.len() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(typed.len()) <= slips)
        .map(|candidate| (strsim::osa_distance(&typed, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= slips)
        .min()
        .map(|(_, candidate)| candidate)
}

/// The first candidate that is one slip from `typed`. Stricter than [`closest`], because it
/// decides whether text is refused, and not just what to suggest.
pub fn near_miss<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    candidates.into_iter().find(|candidate| is_near_miss(typed, candidate))
}

/// Whether two names differ only in case, or by one letter that is added, dropped, changed or
/// swapped with the next. Numbered names, and very short ones, differ that little on purpose.
pub(crate) fn is_near_miss(typed: &str, meant: &str) -> bool {
    if typed == meant || typed.len().abs_diff(meant.len()) > 1 {
        return false;
    }
    let (one, other) = (typed.as_bytes(), meant.as_bytes());
    let is_same = |(a, b): &(&u8, &u8)| a.eq_ignore_ascii_case(b);
    let start = one.iter().zip(other).take_while(is_same).count();
    let (one, other) = (&one[start..], &other[start..]);
    let end = one.iter().rev().zip(other.iter().rev()).take_while(is_same).count();
    match (&one[..one.len() - end], &other[..other.len() - end]) {
        ([], []) => true,
        _ if typed.len().max(meant.len()) < 3 => false,
        ([letter], []) | ([], [letter]) => !letter.is_ascii_digit(),
        ([a], [b]) => !(a.is_ascii_digit() && b.is_ascii_digit()),
        ([a, b], [c, d]) => is_same(&(a, d)) && is_same(&(b, c)) && !a.is_ascii_digit(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::is_near_miss;

    #[test]
    fn a_near_miss_is_one_slip_in_a_name_that_is_not_numbered() {
        for typed in ["regoin", "regon", "regionn", "rejion", "REGION", "egion", "regi0n"] {
            assert!(is_near_miss(typed, "region"), "{typed}");
        }
        let distinct =
            [("zone", "zone"), ("zone1", "zone2"), ("zone", "zone2"), ("a", "b"), ("min", "max")];
        for (one, other) in distinct {
            assert!(!is_near_miss(one, other), "{one}");
        }
    }
}
