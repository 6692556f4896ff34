//! Resource IDs: paths, where a child's starts with its parent's, or opaque text.
//!
//! State and views hold an ID as its provider spells it. Everything that compares or looks up IDs
//! uses a [`ResourceId`], which the type's [`IdFormat`] makes of that text.

use std::borrow::Borrow;
use std::fmt::Write;

/// How the IDs of a type compare.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IdFormat {
    /// A path that ignores case.
    #[default]
    Path,
    /// A path of this many segments that ignore case, followed by one name that is compared
    /// exactly and may hold slashes.
    ExactNameAfter(usize),
    /// Text that is compared exactly, within its type, and says nothing of any other resource.
    Opaque,
}

/// An ID in canonical form: equal for every spelling of one resource's ID.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(String);

impl ResourceId {
    /// The ID `text` of a resource of the type `token`.
    pub fn new(format: IdFormat, token: &str, text: &str) -> Self {
        match format {
            IdFormat::Path => Self::path(text),
            IdFormat::Opaque => Self(format!("{} {}", one_segment(token), one_segment(text))),
            IdFormat::ExactNameAfter(segments) => match text.match_indices('/').nth(segments) {
                Some((at, _)) => Self::path(&text[..at]).exact_child(&text[at + 1..]),
                None => Self::path(text),
            },
        }
    }

    /// An ID of the format [`IdFormat::Path`].
    pub fn path(text: &str) -> Self {
        Self(fold(text))
    }

    /// The ID that is one case-sensitive name further.
    pub fn exact_child(&self, name: &str) -> Self {
        Self(format!("{}/{}", self.0, one_segment(name)))
    }

    /// The canonical text. Maps of IDs can be searched by it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The canonical text of each of its ancestors, nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = &str> {
        ancestors(&self.0)
    }

    /// Its own canonical text, then that of its [`Self::ancestors`].
    pub fn and_ancestors(&self) -> impl Iterator<Item = &str> {
        and_ancestors(&self.0)
    }
}

impl Borrow<str> for ResourceId {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Escapes the slashes, so that no part of `text` passes for a parent.
fn one_segment(text: &str) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut escaped, letter| {
        match letter {
            '/' | '%' => _ = write!(escaped, "%{:02x}", u32::from(letter)),
            _ => escaped.push(letter),
        }
        escaped
    })
}

/// A path in the form in which paths are compared.
pub fn fold(path: &str) -> String {
    let path = path.trim_end_matches('/');
    if path.is_ascii() { path.to_ascii_lowercase() } else { path.to_lowercase() }
}

/// Whether two paths are the same.
pub fn same(left: &str, right: &str) -> bool {
    left == right || fold(left) == fold(right)
}

/// The last segment of a path.
pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Every ancestor of `path`, nearest first.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    // Segments are short, so a plain scan beats a search.
    path.bytes()
        .enumerate()
        .skip(1)
        .rev()
        .filter(|(_, byte)| *byte == b'/')
        .filter_map(|(at, _)| path.get(..at))
}

/// `path` itself, then its [`ancestors`].
pub fn and_ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(ancestors(path))
}

/// A key, and those of the loops and components' instances that it is under.
pub(crate) fn key_and_groups(key: &str) -> impl Iterator<Item = &str> {
    key.match_indices(['[', '/']).filter_map(|(end, _)| key.get(..end)).chain([key])
}

/// Whether the key `key` is that of an instance or a child of `group`, at any depth.
pub fn is_key_under(key: &str, group: &str) -> bool {
    key.strip_prefix(group).is_some_and(|rest| rest.starts_with(['[', '/']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_name_keeps_its_case_and_is_no_parent() {
        let id = |text| ResourceId::new(IdFormat::ExactNameAfter(2), "t", text);
        assert_eq!(id("/Boxes/A/docs/Read"), id("/boxes/a/docs/Read"));
        assert_ne!(id("/boxes/a/docs/Read"), id("/boxes/a/docs/read"));
        assert_ne!(id("/boxes/a/x/y"), id("/boxes/a/x%2fy"));
        assert_eq!(
            id("/boxes/a/docs/read").ancestors().collect::<Vec<_>>(),
            ["/boxes/a", "/boxes"]
        );
    }

    #[test]
    fn an_opaque_id_is_exact_within_its_type_and_lies_under_nothing() {
        let id = |token, text| ResourceId::new(IdFormat::Opaque, token, text);
        assert_ne!(id("t", "/a/B"), id("t", "/a/b"));
        assert_ne!(id("t", "/a/b"), id("u", "/a/b"));
        assert_eq!(id("t", "/a/b").ancestors().count(), 0);
    }
}
