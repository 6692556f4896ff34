//! A marked line of a change.

use crate::text::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Mark {
    Added,
    Removed,
    Changed,
    /// Names what the lines under it change.
    Heading,
    Unchanged,
    /// Stands for lines that are left out.
    Folded,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Line {
    pub(super) mark: Mark,
    pub(super) depth: usize,
    pub(super) text: String,
    /// Said after the text, such as "forces replacement".
    pub(super) remark: Option<&'static str>,
    /// For `label: old → new`, the same as a removed and an added line.
    pub(super) sides: Option<Box<[String; 2]>>,
}

impl Line {
    pub(super) fn new(mark: Mark, depth: usize, text: String) -> Self {
        Self { mark, depth, text, remark: None, sides: None }
    }

    /// A line of the user's own text. The bar keeps it from passing for one of cairn's, or for
    /// a command to a CI runner that reads the log.
    pub(super) fn quoted(mark: Mark, depth: usize, text: &str) -> Self {
        Self::new(mark, depth, if text.is_empty() { "|".to_owned() } else { format!("| {text}") })
    }

    pub(super) fn folded(depth: usize, count: usize, noun: &str) -> Self {
        Self::new(Mark::Folded, depth, format!("… {}", counted(count, noun)))
    }
}
