//! The text of a file, kept for diagnostics.

use std::sync::OnceLock;

use crate::diagnostic::Span;

/// A file that diagnostics point into.
pub struct Source {
    /// Its path, as messages show it.
    pub name: String,
    /// The file as it is, secrets included. Show [`Source::masked`] instead.
    pub text: String,
    pub(super) secrets: Vec<Span>,
    line_ends: OnceLock<Vec<usize>>,
}

impl Source {
    pub(super) fn new(name: String, text: String) -> Self {
        Self { name, text, secrets: Vec::new(), line_ends: OnceLock::new() }
    }

    /// The text with each secret that is written in it starred out. Spans hold for it too.
    pub fn masked(&self) -> String {
        let mut ranges: Vec<_> =
            self.secrets.iter().map(|span| (span.start as usize, span.end as usize)).collect();
        ranges.sort_unstable();
        let mut masked = String::with_capacity(self.text.len());
        for (start, end) in ranges {
            masked.push_str(self.text.get(masked.len()..start).unwrap_or_default());
            let secret = self.text.get(masked.len()..end).unwrap_or_default();
            let star = |byte: u8| if byte.is_ascii_whitespace() { char::from(byte) } else { '*' };
            masked.extend(secret.bytes().map(star));
        }
        masked.push_str(self.text.get(masked.len()..).unwrap_or_default());
        masked
    }

    pub(super) fn line_of(&self, offset: u32) -> usize {
        let find = || self.text.match_indices('\n').map(|(end, _)| end).collect();
        self.line_ends.get_or_init(find).partition_point(|end| *end < offset as usize) + 1
    }
}
