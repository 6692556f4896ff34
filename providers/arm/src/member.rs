//! Finding a member in an answer.

use serde_json::Value as Json;

/// What `json` has under these keys, unless that is null. Azure is not always true to the case of
/// its own keys, so one in another case counts where there is no exact one.
pub fn member_at(json: &Json, keys: impl IntoIterator<Item = impl AsRef<str>>) -> Option<&Json> {
    let found = keys.into_iter().try_fold(json, |json, key| {
        let (members, key) = (json.as_object()?, key.as_ref());
        let respelled = || members.iter().find(|(other, _)| other.eq_ignore_ascii_case(key));
        members.get(key).or_else(|| Some(respelled()?.1))
    });
    found.filter(|member| !member.is_null())
}
