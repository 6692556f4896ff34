//! Between inputs and the URL: path templates and query parameters.

pub(crate) use cairn_arm::template::{GROUP_NAME, Parsed, fill, group, parse};
use cairn_arm::{Method, Request};
use cairn_catalog::{Member, Object, Template};
use cairn_engine::diagnostic::Problem;
use cairn_engine::provider::{Identity, ProviderError};
use cairn_engine::value::{Map, Value};

/// The path of a function's call, whose arguments are all known by then.
pub(crate) fn of_call(filled: Result<Identity, Problem>) -> Result<String, ProviderError> {
    match filled {
        Ok(Identity::Known(path)) => Ok(path),
        Ok(_) => Err(ProviderError::refused("an argument of the call's path has no value")),
        Err(Problem { message, hint, .. }) => {
            Err(ProviderError { hint, ..ProviderError::refused(message) })
        }
    }
}

/// The error for an ID that does not fit the type `token`.
pub(crate) fn misfit(token: &str, path: &Template, id: &str) -> ProviderError {
    let hint = match crate::token_of(id, None) {
        Some(other) => format!("it is an ID of {other}"),
        None => format!("its IDs look like {path}"),
    };
    ProviderError::refused(format!("`{id}` is not an ID of {token}")).hint(hint)
}

/// A path without its last segment.
pub(crate) fn collection_of(id: &str) -> &str {
    id.rsplit_once('/').map_or("", |(collection, _)| collection)
}

/// The ID of the resource that a child belongs to.
pub(crate) fn parent_of(id: &str) -> &str {
    collection_of(collection_of(id))
}

/// Adds the query parameters among `inputs` that `wanted` accepts.
pub(crate) fn with_query(
    request: Request,
    shape: &Object,
    inputs: &Map,
    wanted: impl Fn(&Member) -> bool,
) -> Request {
    let parameters = inputs.iter().filter_map(|(name, value)| {
        let member = shape.members.get(name).filter(|member| wanted(member))?;
        Some((member.query.as_deref()?, query_text(value)))
    });
    parameters.fold(request, |request, (name, text)| request.query(name, text))
}

fn query_text(value: &Value) -> String {
    match value.exposed() {
        Value::String(text) => text.clone(),
        Value::List(items) => items.iter().map(query_text).collect::<Vec<_>>().join(","),
        other => other.to_revealed_json().to_string(),
    }
}

pub(crate) fn method(method: cairn_catalog::Method) -> Method {
    match method {
        cairn_catalog::Method::Get => Method::GET,
        cairn_catalog::Method::Head => Method::HEAD,
        cairn_catalog::Method::Patch => Method::PATCH,
        cairn_catalog::Method::Post => Method::POST,
        cairn_catalog::Method::Put => Method::PUT,
    }
}
