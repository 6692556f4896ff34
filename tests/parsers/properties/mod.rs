//! What must hold of each parser for any input. This folder is also the library of `fuzz/`.
//!
//! Each `check` panics if its property fails, and says whether the parser accepted the input.

#![allow(unreachable_pub, reason = "the fuzz targets call these from outside")]

pub mod edits;
pub mod expressions;
pub mod ids;
mod loading;
pub mod paths;
pub mod references;
pub mod stacks;
pub mod state;

/// Text in which an ASCII byte stands for itself, and any other for one of `pieces`. So random
/// bytes are mostly syntax, and a fuzzer needs neither a corpus nor a dictionary.
fn text(bytes: &[u8], pieces: &[&str]) -> String {
    let piece = |byte: &u8| match byte.checked_sub(128) {
        Some(number) => pieces[usize::from(number) % pieces.len()].to_owned(),
        None => char::from(*byte).to_string(),
    };
    bytes.iter().map(piece).collect()
}

/// The first byte, and the rest.
fn first(bytes: &[u8]) -> (usize, &[u8]) {
    bytes.split_first().map_or((0, bytes), |(first, rest)| (usize::from(*first), rest))
}

/// Two parts, of which the first byte gives the lengths.
fn halves(bytes: &[u8]) -> (&[u8], &[u8]) {
    let (at, rest) = first(bytes);
    rest.split_at(at % (rest.len() + 1))
}
