//! The API version that a type is used at.

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Version {
    pub(crate) name: String,
    /// The token names it.
    pub(crate) pinned: bool,
}

impl Version {
    pub(crate) fn choose(named: Option<String>, otherwise: &str) -> Self {
        Self { pinned: named.is_some(), name: named.unwrap_or_else(|| otherwise.to_owned()) }
    }
}
