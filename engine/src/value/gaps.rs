//! Text that is known but for some gaps, such as an ID whose start is not.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Symbol, Value};

/// Characters of private use, which no real name holds.
const OPEN: char = '\u{f8f0}';
const CLOSE: char = '\u{f8f1}';

/// No ID is longer, and texts that repeat each other would grow without bound.
const LONGEST: usize = 4096;

impl Symbol {
    /// The gap that stands for it in a text. Equal symbols have equal gaps.
    pub fn gap(self) -> String {
        format!("{OPEN}{}{CLOSE}", self.digits())
    }
}

/// Whether a part of `text` is unknown.
pub fn has_gap(text: &str) -> bool {
    !text.is_ascii() && text.contains(OPEN)
}

/// `text` as a user is shown it.
pub fn with_gaps_named(text: &str) -> String {
    replace_gaps(text, &mut |_, shown| shown.push_str("(known after apply)"))
}

fn replace_gaps(text: &str, write: &mut dyn FnMut(Symbol, &mut String)) -> String {
    let mut pieces = text.split(OPEN);
    let mut whole = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (digits, rest) = piece.split_once(CLOSE).unwrap_or(("", piece));
        write(Symbol::from_digits(digits), &mut whole);
        whole.push_str(rest);
    }
    whole
}

/// What is known of the text that a symbol stands for.
#[derive(Default)]
pub(crate) struct Outlines(Mutex<HashMap<Symbol, String>>);

impl Outlines {
    fn table(&self) -> MutexGuard<'_, HashMap<Symbol, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn note(&self, symbol: Symbol, text: String) {
        if symbol != Symbol::OPAQUE && text.len() <= LONGEST && text != symbol.gap() {
            self.table().insert(symbol, text);
        }
    }

    /// The symbol of a text with gaps: the same in whatever steps the text was put together.
    pub(crate) fn symbol_of(&self, outline: &str) -> Symbol {
        let whole = self.filled(outline);
        let symbol = Symbol::derive("outline", [&whole.as_str().into()]);
        self.note(symbol, whole);
        symbol
    }

    pub(crate) fn take_in(&self, other: &Self) {
        let theirs = other.table().clone();
        self.table().extend(theirs);
    }

    /// `text`, with all that is known of its gaps filled in.
    pub(crate) fn filled(&self, text: &str) -> String {
        let (table, mut text) = (self.table(), text.to_owned());
        for _ in 0..crate::limits::EXPRESSION_DEPTH {
            let next = replace_gaps(&text, &mut |symbol, whole| match table.get(&symbol) {
                Some(outline) => whole.push_str(outline),
                None => whole.push_str(&symbol.gap()),
            });
            if next == text || next.len() > LONGEST {
                break;
            }
            text = next;
        }
        text
    }

    /// An unknown as text with gaps, if some of it is known. Any other value stays as it is.
    pub(crate) fn outlined(&self, leaf: &Value) -> Value {
        match leaf {
            Value::Unknown(symbol) if self.table().contains_key(symbol) => {
                self.filled(&symbol.gap()).into()
            }
            other => other.clone(),
        }
    }
}
