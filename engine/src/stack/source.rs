//! The text of a stack or config file: made from its bytes, and kept for diagnostics.

use std::sync::OnceLock;

use crate::diagnostic::{Diagnostic, Span};
use crate::files;
use crate::limits;

/// Lines are counted once for each block of this many bytes, and within a block on demand.
const BLOCK: usize = 256;

/// A file that diagnostics point into.
pub struct Source {
    /// Its path, as messages show it.
    pub name: String,
    /// The file as it is, secrets included. Quote [`Source::quotable`] instead.
    pub text: String,
    pub(crate) secrets: Vec<Span>,
    /// If set, an excerpt shows only these parts, since nothing says that the rest is not secret.
    pub(crate) public: Option<Vec<Span>>,
    /// The line on which each block starts.
    block_lines: OnceLock<Vec<usize>>,
}

impl Source {
    pub(crate) fn new(name: String, text: String) -> Self {
        Self { name, text, secrets: Vec::new(), public: None, block_lines: OnceLock::new() }
    }

    /// The text with each secret that is written in it starred out. Spans hold for it too.
    pub fn masked(&self) -> String {
        starred(&self.text, sorted(&self.secrets))
    }

    /// [`Self::masked`], with whatever else may be secret starred out as well.
    pub fn quotable(&self) -> String {
        let Some(public) = &self.public else { return self.masked() };
        let (mut gaps, mut shown_to) = (Vec::new(), 0);
        for (start, end) in sorted(public).into_iter().chain([(self.text.len(), 0)]) {
            gaps.extend((start > shown_to).then_some((shown_to, start)));
            shown_to = shown_to.max(end);
        }
        starred(&self.masked(), gaps)
    }

    pub(crate) fn line_of(&self, offset: u32) -> usize {
        let ends_in = |bytes: &[u8]| bytes.iter().filter(|byte| **byte == b'\n').count();
        let bytes = self.text.as_bytes();
        let block_lines = self.block_lines.get_or_init(|| {
            let after_each = bytes.chunks(BLOCK).scan(1, |line, block| {
                *line += ends_in(block);
                Some(*line)
            });
            [1].into_iter().chain(after_each).collect()
        });
        let offset = bytes.len().min(offset as usize);
        let in_block = bytes.get(offset - offset % BLOCK..offset).map_or(0, ends_in);
        block_lines.get(offset / BLOCK).map_or(0, |line| line + in_block)
    }
}

fn sorted(spans: &[Span]) -> Vec<(usize, usize)> {
    let mut ranges: Vec<_> = spans.iter().map(|it| (it.start as usize, it.end as usize)).collect();
    ranges.sort_unstable();
    ranges
}

/// `text` with a star for each byte in these sorted ranges that is not white space.
fn starred(text: &str, ranges: Vec<(usize, usize)>) -> String {
    let mut starred = String::with_capacity(text.len());
    for (start, end) in ranges {
        starred.push_str(text.get(starred.len()..start).unwrap_or_default());
        let secret = text.get(starred.len()..end).unwrap_or_default();
        let star = |byte: u8| if byte.is_ascii_whitespace() { char::from(byte) } else { '*' };
        starred.extend(secret.bytes().map(star));
    }
    starred.push_str(text.get(starred.len()..).unwrap_or_default());
    starred
}

/// The text of a stack or config file.
pub(crate) fn text_of(name: &str, bytes: &[u8]) -> Result<String, Diagnostic> {
    if bytes.len() > limits::FILE_BYTES {
        let limit = limits::FILE_BYTES >> 20;
        return Err(Diagnostic::error(None, format!("{name} exceeds the limit of {limit} MiB")));
    }
    files::decode(bytes).ok_or_else(|| {
        let message = format!("{name} is neither UTF-8 nor UTF-16 with a byte-order mark");
        Diagnostic::error(None, message).hint("save it with the encoding UTF-8")
    })
}

/// YAML takes a lone carriage return for a line end. Here each becomes a line feed, so that
/// nothing else need know, and every offset holds.
pub(crate) fn with_line_feeds(text: String) -> String {
    let is_lone = |at: usize| text.as_bytes().get(at + 1) != Some(&b'\n');
    if !text.match_indices('\r').any(|(at, _)| is_lone(at)) {
        return text;
    }
    let fed = |(at, letter)| if letter == '\r' && is_lone(at) { '\n' } else { letter };
    text.char_indices().map(fed).collect()
}
