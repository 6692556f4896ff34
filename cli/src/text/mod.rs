//! Text for a terminal. Whatever is added to it stays text.

pub(crate) mod hints;

use std::borrow::Cow;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const MAGENTA: Style = AnsiColor::Magenta.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

/// Lines under construction. The only control codes in it are its own colours and line ends.
pub(crate) struct Text {
    buffer: String,
    color: bool,
}

impl Text {
    pub(crate) fn new(color: bool) -> Self {
        Self { buffer: String::new(), color }
    }

    /// Continues the line. A line break in `piece` is shown, not obeyed.
    pub(crate) fn add(&mut self, style: Style, piece: impl AsRef<str>) -> &mut Self {
        let piece = one_line(piece.as_ref());
        if self.color && style != PLAIN && !piece.is_empty() {
            let _ = write!(self.buffer, "{style}{piece}{style:#}");
        } else {
            self.buffer.push_str(&piece);
        }
        self
    }

    /// Ends the line.
    pub(crate) fn end(&mut self) -> &mut Self {
        self.buffer.push('\n');
        self
    }

    /// Finishes the line with a message, whose further lines are indented.
    pub(crate) fn paragraph(&mut self, indent: usize, message: &str) -> &mut Self {
        let mut lines = message.lines();
        self.add(PLAIN, lines.next().unwrap_or_default()).end();
        for line in lines {
            self.add(PLAIN, " ".repeat(indent)).add(PLAIN, line).end();
        }
        self
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.buffer
    }
}

/// Whether a character can move the cursor, reorder a line or hide in it.
pub(crate) fn is_hazard(character: char) -> bool {
    let invisible = matches!(
        character,
        '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}' | '\u{2066}'..='\u{2069}' | '\u{feff}'
    );
    invisible || (character.is_control() && character != '\t')
}

/// `text` with each hazard spelled as its JSON escape.
pub(crate) fn one_line(text: &str) -> Cow<'_, str> {
    escape(text, is_hazard)
}

/// Like [`one_line`], but line ends stay. JSON text keeps its meaning.
pub(crate) fn many_lines(text: &str) -> Cow<'_, str> {
    escape(text, |character| character != '\n' && is_hazard(character))
}

fn escape(text: &str, wanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&wanted) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        match character {
            _ if !wanted(character) => escaped.push(character),
            '\n' => escaped.push_str("\\n"),
            '\r' => escaped.push_str("\\r"),
            _ => escaped.push_str(&format!("\\u{:04x}", u32::from(character))),
        }
    }
    escaped.into()
}

/// `1 error`, `2 errors`, `1,000 errors`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A number with its thousands set apart.
pub(crate) fn grouped(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_are_shown_not_sent() {
        let mut text = Text::new(false);
        text.add(RED, "a\x1b[2J\r\n\u{9b}\u{202e}é\tb").end();
        assert_eq!(text.as_str(), "a\\u001b[2J\\r\\n\\u009b\\u202eé\tb\n");
    }

    #[test]
    fn escaped_json_means_the_same() {
        let value = serde_json::json!({ "k\u{7f}": "\u{9b}\u{2028}\n" });
        let escaped = many_lines(&format!("{value:#}")).into_owned();
        assert!(escaped.is_ascii());
        assert_eq!(serde_json::from_str::<serde_json::Value>(&escaped).unwrap(), value);
    }
}
