//! IDs and names as people type them.

use cairn_native::discover;

use super::terraform;
use crate::error::{Error, Result};

/// A few types have IDs of a form of their own, which only they can judge.
pub(super) fn parse_typed_id(token: &str, text: &str) -> Result<String> {
    check_filled(text)?;
    if terraform::is_hosted(token) && !text.starts_with("https://portal.") && !text.is_empty() {
        return Ok(text.to_owned());
    }
    let as_it_is = || text.trim_end_matches('/').to_owned();
    parse_id(text).or_else(|error| cairn_arm::id::looks_like_id(text).then(as_it_is).ok_or(error))
}

pub(super) fn parse_id(text: &str) -> Result<String> {
    check_filled(text)?;
    discover::resource_id(text).ok_or_else(|| {
        Error::new(format!("`{text}` is not the ID of a resource")).hint(
            "give /subscriptions/ID/resourceGroups/GROUP/providers/NAMESPACE/TYPE/NAME, or the \
             resource's URL in the portal",
        )
    })
}

/// `explain`, `sandbox.json` and a plan with no subscription show IDs with words in braces. A
/// real name in braces is a GUID.
fn check_filled(id: &str) -> Result<()> {
    let is_placeholder = |segment: &&str| {
        let word = segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        word.is_some_and(|word| word.chars().all(char::is_alphanumeric))
    };
    let Some(placeholder) = id.split('/').find(is_placeholder) else { return Ok(()) };
    Err(Error::new(format!("the ID still holds the placeholder `{placeholder}`"))
        .hint("put the real value in its place; `cairn state list` and the portal show whole IDs"))
}

/// A group's name as it is, or its ID.
pub(super) fn group_of(text: &str) -> Result<String> {
    check_filled(text)?;
    let is_group = |id: &String| cairn_arm::id::parse(id).is_some_and(|it| it.group.is_some());
    let id = discover::resource_id(text).filter(|id| is_group(id) && id.matches('/').count() == 4);
    let name = cairn_arm::id::check_name(text).ok().map(|()| text.to_owned());
    id.or(name).ok_or_else(|| Error::new(format!("`{text}` is not the name or the ID of a group")))
}
