//! The parts of Resource Manager's IDs.
//!
//! An ID is always held as Azure prints it, with nothing escaped. Escaping happens once, when a
//! request is sent.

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

/// The type of a resource group.
pub const GROUP_TYPE: &str = "Microsoft.Resources/resourceGroups";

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

fn segments(path: &str) -> std::str::Split<'_, char> {
    path.trim_matches('/').split('/')
}

/// Whether a text starts as IDs do, whatever follows.
pub fn looks_like_id(text: &str) -> bool {
    ["/subscriptions/", "/providers/"]
        .iter()
        .any(|root| text.get(..root.len()).is_some_and(|start| start.eq_ignore_ascii_case(root)))
}

/// Whether a text is the ID of a resource, and not some other path that starts like one.
pub fn is_id(text: &str) -> bool {
    let is_rooted = || {
        subscription(text).is_some_and(|it| uuid::Uuid::try_parse(it).is_ok())
            || parse(text).is_some_and(|it| it.group.is_some() || has_namespace(text))
    };
    text.starts_with('/') && is_rooted()
}

fn has_namespace(path: &str) -> bool {
    namespace(path).is_some_and(|it| it.contains('.'))
}

/// What an ID says of its resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parts<'a> {
    /// `None` above all subscriptions, as at a management group.
    pub subscription: Option<&'a str>,
    /// The resource group that it is, or is in.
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
            GROUP_TYPE.clone_into(&mut parts.resource_type);
        } else {
            return None;
        }
    }
    (!parts.name.is_empty()).then_some(parts)
}

/// The subscription that a path is in.
pub fn subscription(path: &str) -> Option<&str> {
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
