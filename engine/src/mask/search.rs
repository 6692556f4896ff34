//! Finds any of many texts, at a cost that does not grow with their number.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Needles {
    texts: HashSet<Vec<u8>>,
    lengths_by_start: HashMap<[u8; 3], BTreeSet<usize>>,
    /// A bit for each first byte, modulo 128, which spares most places a look-up.
    first_bytes: u128,
}

impl Needles {
    /// A text of less than three bytes is never found.
    pub(super) fn add(&mut self, text: Vec<u8>) {
        if let Some(start) = text.first_chunk() {
            self.first_bytes |= bit_of(start[0]);
            self.lengths_by_start.entry(*start).or_default().insert(text.len());
            self.texts.insert(text);
        }
    }

    /// The longest match at each place of `text` that has one.
    pub(super) fn matches(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let places = if self.texts.is_empty() { 0 } else { text.len() };
        (0..places).filter_map(move |at| Some(at..at + self.longest_at_start(text.get(at..)?)?))
    }

    fn longest_at_start(&self, text: &[u8]) -> Option<usize> {
        let start = text.first_chunk::<3>().filter(|it| self.first_bytes & bit_of(it[0]) != 0)?;
        let lengths = self.lengths_by_start.get(start)?;
        let is_needle =
            |length: &usize| text.get(..*length).is_some_and(|start| self.texts.contains(start));
        lengths.iter().rev().copied().find(is_needle)
    }
}

fn bit_of(byte: u8) -> u128 {
    1 << (byte % 128)
}

/// The ASCII letters and digits of `text` outside its escapes, in lower case and each with its
/// place. JSON, URL and HTML encoding leave these as they are, and so does trimming.
pub(super) fn skeleton(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let bytes = text.as_bytes();
    let mut escaped_until = 0;
    bytes.iter().enumerate().filter_map(move |(at, byte)| {
        escaped_until = escaped_until.max(at + escape_length(bytes.get(at..)?));
        (at >= escaped_until && byte.is_ascii_alphanumeric())
            .then(|| (at, byte.to_ascii_lowercase()))
    })
}

/// The length of the escape that `text` starts with, or zero.
fn escape_length(text: &[u8]) -> usize {
    const LONGEST_ENTITY: usize = 10;
    let is_hex = |at| text.get(at).is_some_and(|it: &[u8]| it.iter().all(u8::is_ascii_hexdigit));
    match text {
        [b'\\', b'u', ..] if is_hex(2..6) => 6,
        [b'\\', b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
        [b'%', ..] if is_hex(1..3) => 3,
        [b'&', name @ ..] => {
            let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'#';
            let length = name.iter().take(LONGEST_ENTITY).take_while(is_part).count();
            if name.get(length) == Some(&b';') { length + 2 } else { 0 }
        }
        _ => 0,
    }
}
