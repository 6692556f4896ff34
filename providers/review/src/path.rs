//! Resource IDs that may have gaps.

use cairn_engine::review::Side;
use cairn_engine::value::{Symbol, has_gap};

/// Whether a segment of an ID is unknown. An offline plan may have `{subscription}` for one.
pub(crate) fn is_open(segment: &str) -> bool {
    has_gap(segment) || segment.starts_with('{')
}

pub(crate) fn segments(id: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    id.split('/').filter(|it| !it.is_empty())
}

/// The name after a collection at the start of an ID, such as `resourceGroups`.
pub(crate) fn name_in<'a>(id: &'a str, collection: &str) -> Option<&'a str> {
    let own: Vec<_> = segments(id).take(4).collect();
    own.as_chunks()
        .0
        .iter()
        .find(|[it, _]| it.eq_ignore_ascii_case(collection))
        .map(|[_, name]| *name)
}

/// The ID of a resource. One whose start is unknown is taken to be in its provider's subscription.
pub(crate) fn id_of(side: &Side) -> String {
    let id = segments(&side.id).fold(String::new(), |id, segment| id + "/" + segment);
    if segments(&id).next().is_some_and(|first| !has_gap(first)) {
        return id;
    }
    format!(
        "/subscriptions/{}{id}",
        side.subscription.clone().unwrap_or_else(|| Symbol::OPAQUE.gap())
    )
}

/// What an extension resource, such as a lock, is on.
pub(crate) fn scope_of(id: &str) -> &str {
    id.to_ascii_lowercase().rfind("/providers/").and_then(|at| id.get(..at)).unwrap_or(id)
}

/// Whether `id` is at or under `scope`, if that can be told.
pub(crate) fn is_under(id: &str, scope: &str) -> Option<bool> {
    let (mut own, mut is_sure) = (segments(id), true);
    for (position, wanted) in segments(scope).enumerate() {
        match own.next() {
            Some(segment) if segment.eq_ignore_ascii_case(wanted) => {}
            // In place of a collection, a gap may stand for any number of segments.
            Some(segment) if is_open(segment) && position % 2 == 0 => return None,
            Some(segment) if is_open(segment) => is_sure = false,
            None if !is_sure => return None,
            _ => return Some(false),
        }
    }
    is_sure.then_some(true)
}
