//! The keys that belong to builtins, and how data that has such a key is written.

use super::Builtin;
use crate::diagnostic::is_near_miss;

/// The builtins that become calls.
/// The function that every form of a stack reference calls.
pub(crate) const STACK_REFERENCE: &str = "pulumi:pulumi:getStackReference";
const CALLS: [&str; 2] = ["fn::invoke", "fn::stackReference"];

/// Stands before a reserved key that is meant as data.
const ESCAPE: char = '\\';

pub(crate) fn builtin_keys() -> impl Iterator<Item = &'static str> {
    Builtin::NAMED.iter().map(|(key, _)| *key).chain(CALLS)
}

/// What follows `fn::`, in any case.
pub(crate) fn builtin_name(key: &str) -> Option<&str> {
    let (prefix, name) = key.split_at_checked("fn::".len())?;
    prefix.eq_ignore_ascii_case("fn::").then_some(name)
}

/// Whether a key is a builtin's, or would be but for a slip in its `fn::`.
pub(crate) fn is_reserved(key: &str) -> bool {
    if !key.contains(':') || key.starts_with(ESCAPE) {
        return false;
    }
    let is_misspelt_call = |length| {
        key.split_at_checked(length).is_some_and(|(prefix, token)| {
            is_near_miss(prefix, "fn::") && prefix.ends_with(':') && token.contains(':')
        })
    };
    builtin_name(key).is_some()
        || builtin_keys().any(|builtin| is_near_miss(key, builtin))
        || (3..=5).any(is_misspelt_call)
}

/// Whether unquoted text is a builtin whose key has lost its colon, or the space after that.
pub(crate) fn is_run_together_builtin(text: &str) -> bool {
    let Some(name) = builtin_name(text) else { return false };
    let word = name.split([' ', ':']).next().unwrap_or(name);
    builtin_keys().filter_map(builtin_name).any(|known| known.eq_ignore_ascii_case(word))
        || name.split(' ').next().is_some_and(|token| token.contains(':'))
}

/// How to write a key so that it reads back as data.
pub(crate) fn escape_key(key: String) -> String {
    if is_reserved(key.trim_start_matches(ESCAPE)) { format!("{ESCAPE}{key}") } else { key }
}

/// Undoes [`escape_key`]. Before any other key, a backslash is itself.
pub(crate) fn unescape_key(key: &str) -> &str {
    let is_escaped = |_: &&str| is_reserved(key.trim_start_matches(ESCAPE));
    key.strip_prefix(ESCAPE).filter(is_escaped).unwrap_or(key)
}
