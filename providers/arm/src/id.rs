//! Resource IDs: built from templates, matched against them and taken apart.
//!
//! An ID is always held as Azure prints it, with nothing escaped. Escaping happens once, when a
//! request is sent.
//!
//! In a template, `{name}` stands for one segment. A parameter that starts the template is a scope
//! and stands for any number of them.

use cairn_engine::provider::Identity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// All but what a path segment may hold as it is.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'$')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',')
    .remove(b':')
    .remove(b'=')
    .remove(b'@');

/// A value that cannot be part of an ID.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{parameter}` {reason}")]
pub struct BadName {
    /// The template's parameter that it was given for.
    pub parameter: String,
    /// What is wrong with it, worded to follow the parameter's name.
    pub reason: &'static str,
}

/// Checks that `name` is one segment, so that it cannot point a request at another resource.
pub fn check_name(name: &str) -> Result<(), &'static str> {
    match name {
        "" => Err("cannot be empty"),
        "." | ".." => Err("cannot be `.` or `..`"),
        _ if name.contains(['/', '\\']) => Err("cannot contain a slash"),
        _ if name.contains(char::is_control) => Err("cannot contain a control character"),
        _ => Ok(()),
    }
}

fn parameter(segment: &str) -> Option<&str> {
    segment.strip_prefix('{')?.strip_suffix('}')
}

fn segments(path: &str) -> std::str::Split<'_, char> {
    path.trim_matches('/').split('/')
}

/// Fills in a template. `value_of` gives `None` for a parameter that is not known yet.
pub fn fill<'a>(
    template: &str,
    mut value_of: impl FnMut(&str) -> Option<&'a str>,
) -> Result<Identity, BadName> {
    let mut id = String::with_capacity(template.len() + 64);
    let mut known_length = None;
    let mut parent_length = 0;
    for (index, segment) in segments(template).enumerate() {
        let Some(name) = parameter(segment) else {
            id.extend(["/", segment]);
            continue;
        };
        let Some(value) = value_of(name) else {
            known_length.get_or_insert(parent_length);
            continue;
        };
        let bad = |reason| BadName { parameter: name.to_owned(), reason };
        if index > 0 {
            check_name(value).map_err(bad)?;
            id.extend(["/", value]);
        } else if value != "/" {
            segments(value).try_for_each(check_name).map_err(|_| bad("is not a resource ID"))?;
            id.extend(["/", value.trim_matches('/')]);
        }
        parent_length = id.len();
    }
    Ok(match known_length {
        None => Identity::Known(id),
        Some(0) => Identity::Unknown,
        Some(length) => {
            id.truncate(length);
            Identity::Under(id)
        }
    })
}

/// The value of each of a template's parameters, if `id` fits it. Fixed parts ignore case.
pub fn capture<'t, 'i>(template: &'t str, id: &'i str) -> Option<Vec<(&'t str, &'i str)>> {
    let mut rest = id.trim_end_matches('/');
    let mut found = Vec::new();
    let expected: Vec<_> = segments(template).collect();
    for (index, segment) in expected.into_iter().enumerate().rev() {
        if let (0, Some(scope)) = (index, parameter(segment)) {
            let value = std::mem::take(&mut rest);
            let valid = value.starts_with('/') && segments(value).all(|s| check_name(s).is_ok());
            (valid || value.is_empty()).then_some(())?;
            found.push((scope, if valid { value } else { "/" }));
            continue;
        }
        let (before, actual) = rest.rsplit_once('/')?;
        rest = before;
        match parameter(segment) {
            Some(name) => found.push((name, check_name(actual).ok().map(|()| actual)?)),
            None => segment.eq_ignore_ascii_case(actual).then_some(())?,
        }
    }
    found.reverse();
    rest.is_empty().then_some(found)
}

/// What an ID says of its resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parts<'a> {
    /// `None` above all subscriptions, as at a management group.
    pub subscription: Option<&'a str>,
    /// The resource group that it is or lies in.
    pub group: Option<&'a str>,
    /// Such as `Microsoft.Batch/batchAccounts/pools`, in the ID's own case.
    pub resource_type: String,
    /// The last segment.
    pub name: &'a str,
}

/// Takes an ID apart. The type of an extension resource is read after the last `providers`.
pub fn parse(id: &str) -> Option<Parts<'_>> {
    let mut rest = id.strip_prefix('/')?.trim_end_matches('/').split('/');
    let mut parts =
        Parts { subscription: None, group: None, resource_type: String::new(), name: "" };
    let mut in_provider = false;
    while let Some(key) = rest.next() {
        let value = rest.next()?;
        check_name(key).and(check_name(value)).ok()?;
        parts.name = value;
        if key.eq_ignore_ascii_case("providers") {
            (in_provider, parts.name) = (true, "");
            value.clone_into(&mut parts.resource_type);
        } else if in_provider {
            parts.resource_type.extend(["/", key]);
        } else if key.eq_ignore_ascii_case("subscriptions") && parts.subscription.is_none() {
            parts.subscription = Some(value);
            parts.resource_type = "Microsoft.Resources/subscriptions".to_owned();
        } else if key.eq_ignore_ascii_case("resourceGroups") && parts.group.is_none() {
            parts.subscription?;
            parts.group = Some(value);
            parts.resource_type = "Microsoft.Resources/resourceGroups".to_owned();
        } else {
            return None;
        }
    }
    (!parts.name.is_empty()).then_some(parts)
}

/// The subscription that a path lies in.
pub(crate) fn subscription(path: &str) -> Option<&str> {
    let mut rest = segments(path);
    rest.next().filter(|root| root.eq_ignore_ascii_case("subscriptions")).and(rest.next())
}

/// The namespace of the resource provider that serves a path.
pub(crate) fn namespace(path: &str) -> Option<&str> {
    let pairs = segments(path).step_by(2).zip(segments(path).skip(1).step_by(2));
    pairs.filter(|(key, _)| key.eq_ignore_ascii_case("providers")).map(|(_, value)| value).last()
}

/// A path as a URL holds it. `None` if it has a segment that a URL would resolve away.
pub(crate) fn escape(path: &str) -> Option<String> {
    let mut escaped = String::with_capacity(path.len() + 8);
    for segment in path.strip_prefix('/').unwrap_or(path).split('/') {
        if matches!(segment, "." | "..") {
            return None;
        }
        escaped.push('/');
        escaped.extend(utf8_percent_encode(segment, ESCAPED));
    }
    Some(escaped)
}
