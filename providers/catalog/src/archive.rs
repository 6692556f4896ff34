//! The embedded file: named sections, each a zstd frame of JSON lines.
//!
//! It starts with a directory, one `name length` line for each section in name order, and an
//! empty line. A section's first line is its index, and its other lines are decoded one by one,
//! so naming a type costs little more than decompressing its module.

use std::any::Any;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use serde::de::DeserializeOwned;

const ARCHIVE: &[u8] = include_bytes!("../catalog.bin");

/// An object's number is its section's position times this, plus its line.
const LINES_PER_SECTION: u32 = 100_000;

static SECTIONS: LazyLock<Vec<Section>> = LazyLock::new(|| directory().unwrap_or_default());

pub(crate) struct Section {
    name: &'static str,
    frame: &'static [u8],
    content: OnceLock<Option<Content>>,
}

struct Content {
    text: String,
    lines: Vec<Line>,
}

struct Line {
    span: Range<usize>,
    decoded: OnceLock<Option<Box<dyn Any + Send + Sync>>>,
}

fn directory() -> Option<Vec<Section>> {
    let end = ARCHIVE.windows(2).position(|pair| pair == b"\n\n")?;
    let mut frames = ARCHIVE.get(end + 2..)?;
    let sections = str::from_utf8(ARCHIVE.get(..end)?).ok()?.lines().map(|line| {
        let (name, length) = line.split_once(' ')?;
        let frame = frames.split_off(..length.parse().ok()?)?;
        Some(Section { name, frame, content: OnceLock::new() })
    });
    sections.collect()
}

/// The section with this name, which is in lower case.
pub(crate) fn section(name: &str) -> Option<&'static Section> {
    SECTIONS.get(SECTIONS.binary_search_by_key(&name, |section| section.name).ok()?)
}

/// The line with this number, in whichever section.
pub(crate) fn numbered<T>(number: u32) -> Option<&'static T>
where
    T: DeserializeOwned + Send + Sync + 'static,
{
    SECTIONS.get((number / LINES_PER_SECTION) as usize)?.line(number % LINES_PER_SECTION)
}

impl Section {
    /// A line, decoded once. Each line is always asked for as the same type.
    pub(crate) fn line<T>(&'static self, number: u32) -> Option<&'static T>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        let content = self.content.get_or_init(|| Content::decompress(self.frame)).as_ref()?;
        let line = content.lines.get(number as usize)?;
        let decoded = line.decoded.get_or_init(|| {
            let value: T = serde_json::from_str(content.text.get(line.span.clone())?).ok()?;
            Some(Box::new(value))
        });
        decoded.as_ref()?.downcast_ref()
    }
}

impl Content {
    fn decompress(frame: &[u8]) -> Option<Self> {
        let size = zstd::zstd_safe::get_frame_content_size(frame).ok()??;
        let bytes = zstd::bulk::decompress(frame, size.try_into().ok()?).ok()?;
        let text = String::from_utf8(bytes).ok()?;
        let mut start = 0;
        let lines = text.split_inclusive('\n').map(|line| {
            let span = start..start + line.len();
            start = span.end;
            Line { span, decoded: OnceLock::new() }
        });
        let lines = lines.collect();
        Some(Self { text, lines })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Object;

    #[test]
    fn every_object_decodes() {
        let mut count = 0;
        for section in SECTIONS.iter().filter(|section| section.name.starts_with("module/")) {
            let text = Content::decompress(section.frame).unwrap().text;
            // An entry has a token, and the first line is the index.
            let is_object = |line: &&str| !line.contains(r#""token":""#);
            for line in text.lines().skip(1).filter(is_object) {
                serde_json::from_str::<Object>(line).unwrap();
                count += 1;
            }
        }
        assert!(count > 20_000, "{count}");
    }
}
