//! Resource IDs as the engine sees them: paths that ignore case, where one may lie under another.

/// The form in which IDs are compared and looked up.
pub fn fold(id: &str) -> String {
    let id = id.trim_end_matches('/');
    if id.is_ascii() { id.to_ascii_lowercase() } else { id.to_lowercase() }
}

/// Whether two IDs name one resource.
pub fn same(left: &str, right: &str) -> bool {
    left == right || fold(left) == fold(right)
}

/// Whether a string in a property is an ID.
pub fn looks_like_id(text: &str) -> bool {
    ["/subscriptions/", "/providers/"]
        .iter()
        .any(|root| text.get(..root.len()).is_some_and(|start| start.eq_ignore_ascii_case(root)))
}

/// The last segment of an ID.
pub fn name(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}

/// Every path that `id` lies under, nearest first.
pub fn ancestors(id: &str) -> impl Iterator<Item = &str> {
    id.rmatch_indices('/').filter(|(at, _)| *at > 0).map(|(at, _)| &id[..at])
}

/// `id` itself, then its [`ancestors`].
pub fn lineage(id: &str) -> impl Iterator<Item = &str> {
    std::iter::once(id).chain(ancestors(id))
}
