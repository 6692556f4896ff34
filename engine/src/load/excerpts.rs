//! Keeps secrets out of diagnostics where no schema points them out: in a config file, in a file
//! that is damaged, and in the words of a message.

use std::collections::HashMap;

use super::loader::Loader;
use crate::diagnostic::Span;
use crate::yaml::{self, Entry, Yaml};

/// A file may be one long line, and each entry must not scan all of it.
const LONGEST_TAIL: usize = 256;

impl Loader<'_> {
    /// Of a file that does not parse, only the keys are shown.
    pub(super) fn hide_unparsed(&mut self, index: u32, is_config: bool) {
        let Some(source) = self.stack.sources.get_mut(index as usize) else { return };
        if is_config || yaml::may_hold_secrets(&source.text) {
            source.public = Some(yaml::leading_keys(&source.text, index));
        }
    }

    /// A slip can part a secret from the key that marks it, so an instance's config file shows
    /// its keys, and only the values that [`Self::show_value`] has cleared.
    pub(super) fn hide_values(&mut self, file: &Yaml) {
        let Some(source) = self.stack.sources.get_mut(file.span.source as usize) else { return };
        let top = file.entries().unwrap_or_default().iter();
        let inside = file.get("config").and_then(Yaml::entries).unwrap_or_default();
        let with_colon = |entry: &Entry| {
            let has_colon = source.text.get(entry.span.end as usize..)?.starts_with(':');
            has_colon.then_some(Span { end: entry.span.end + 1, ..entry.span })
        };
        source.public = Some(top.chain(inside).filter_map(with_colon).collect());
    }

    /// Lets excerpts show a config value that is known to be no secret.
    pub(super) fn show_value(&mut self, span: Span) {
        let source = self.stack.sources.get_mut(span.source as usize);
        source.and_then(|source| source.public.as_mut()).into_iter().for_each(|it| it.push(span));
    }

    /// Hides an entry from its colon to the end of its last line. YAML may have read part of an
    /// unquoted secret as an anchor, a key or a comment.
    pub(super) fn mask_entry(&mut self, Entry { span, value, .. }: &Entry) {
        self.mask_yaml(value);
        let Some(source) = self.stack.sources.get_mut(span.source as usize) else { return };
        let end = value.span.end.max(span.end + 1);
        let rest = source.text.get(end as usize..).unwrap_or_default();
        let tail = rest.bytes().take(LONGEST_TAIL).take_while(|byte| *byte != b'\n').count();
        let end = source.text.ceil_char_boundary(end as usize + tail) as u32;
        let start = source.text.ceil_char_boundary(span.end as usize + 1) as u32;
        source.secrets.push(Span { start, end, ..*span });
    }

    /// For a file whose declarations will not be read, so that no schema will say what is secret.
    pub(super) fn mask_all_suspects(&mut self, file: &Yaml) {
        file.entries().unwrap_or_default().iter().for_each(|entry| self.mask_suspects(entry));
    }

    /// Stars out the words that a message quotes from the hidden part of its own place.
    pub(super) fn censor_messages(&mut self) {
        let mut quotable = HashMap::new();
        for diagnostic in &mut self.stack.diagnostics {
            let Some(span) = diagnostic.span else { continue };
            let Some(source) = self.stack.sources.get(span.source as usize) else { continue };
            let shown = quotable.entry(span.source).or_insert_with(|| source.quotable());
            let range = span.start as usize..span.end as usize;
            let Some((written, shown)) = source.text.get(range.clone()).zip(shown.get(range))
            else {
                continue;
            };
            let censor = |(at, piece)| {
                let is_quoted = at % 2 == 1 && str::contains(piece, char::is_alphanumeric);
                if is_quoted && written.contains(piece) && !shown.contains(piece) {
                    "***"
                } else {
                    piece
                }
            };
            let pieces: Vec<&str> = diagnostic.message.split('`').enumerate().map(censor).collect();
            diagnostic.message = pieces.join("`");
        }
    }
}
