//! The only ways in which a user's text gets into Markdown.

use crate::text::one_line;

/// A code span. In one, GitHub makes no links and notifies nobody.
pub(super) fn code(text: &str) -> String {
    let text = one_line(text);
    let fence = "`".repeat(longest_run(&text) + 1);
    let touches_fence = text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let padding = if touches_fence || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// A fenced block of lines that have no line break in them.
pub(super) fn block(language: &str, lines: &str) -> String {
    let fence = "`".repeat(longest_run(lines).max(2) + 1);
    format!("{fence}{language}\n{lines}{fence}\n\n")
}

/// A message that may quote a user. What it has between backticks becomes a code span.
/// It must not start a line, or touch another code span.
pub(super) fn prose(message: &str) -> String {
    let pieces: Vec<_> = message.split('`').collect();
    let is_quoting = pieces.len() % 2 == 1 && !message.contains("``");
    if !is_quoting {
        return words(message);
    }
    let piece = |(position, text)| if position % 2 == 1 { code(text) } else { words(text) };
    pieces.into_iter().enumerate().map(piece).collect()
}

fn words(text: &str) -> String {
    let text = one_line(text);
    let mut escaped = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if "\\`*_[]<>&~|$#".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
        // GitHub finds mentions, issue numbers, emoji and addresses after it has undone escapes.
        let joins_on =
            characters.peek().is_some_and(|next| next.is_alphanumeric() || "/+-_".contains(*next));
        if joins_on && ("@#:".contains(character) || escaped.ends_with("www.")) {
            escaped.push_str("&#8288;");
        }
    }
    escaped
}

fn longest_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}
