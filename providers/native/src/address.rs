//! Between inputs and the URL: path templates and query parameters.

use cairn_arm::id::check_name;
use cairn_arm::{Method, Request};
use cairn_catalog::{Member, Object, Piece, Template};
use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{Identity, ProviderError, SUBSCRIPTION, Settings};
use cairn_engine::value::{Map, Value};

/// The input that names a resource's group.
pub(crate) const GROUP_NAME: &str = "resourceGroupName";

/// The path that some inputs give.
pub(crate) fn fill(
    path: &Template,
    settings: &Settings,
    inputs: &Map,
) -> Result<Identity, Problem> {
    let mut id = String::with_capacity(160);
    // How much of `id` is a resource whose name is known, while nothing unknown has been met.
    let mut certain = 0;
    let mut complete = true;
    for piece in path.pieces() {
        let input = match piece {
            Piece::Fixed(text) => {
                id.extend(["/", text]);
                continue;
            }
            Piece::Parameter(input) | Piece::Segments(input) => input,
        };
        let value = match inputs.get(input) {
            None if input.eq_ignore_ascii_case(SUBSCRIPTION) => Some(subscription(settings)?),
            value => value,
        };
        let Some(text) = value.and_then(Value::as_str) else {
            complete = false;
            continue;
        };
        append(&mut id, piece, text).map_err(|reason| {
            Problem::error(PropertyPath::of(input), format!("`{input}` {reason}"))
        })?;
        if complete {
            certain = id.len();
        }
    }
    if complete {
        return Ok(Identity::Known(id));
    }
    id.truncate(certain);
    Ok(if id.is_empty() { Identity::Unknown } else { Identity::Under(id) })
}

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

/// The ID of the group that some inputs name, if `path` lies in a group.
pub(crate) fn group(path: &Template, settings: &Settings, inputs: &Map) -> Option<String> {
    let own = inputs.get(SUBSCRIPTION).filter(|_| path.names(SUBSCRIPTION));
    let subscription = own.or(settings.get(SUBSCRIPTION))?.as_str()?;
    let group = inputs.get(GROUP_NAME).filter(|_| path.names(GROUP_NAME))?.as_str()?;
    Some(format!("/subscriptions/{subscription}/resourceGroups/{group}"))
}

fn subscription(settings: &Settings) -> Result<&Value, Problem> {
    settings.get(SUBSCRIPTION).ok_or_else(|| {
        Problem::error(PropertyPath::default(), "no subscription is set").hint(
            "set ARM_SUBSCRIPTION_ID or `azure-native:subscriptionId`, run `az login`, or try it \
             with --sandbox",
        )
    })
}

fn append(id: &mut String, piece: &Piece, text: &str) -> Result<(), &'static str> {
    if matches!(piece, Piece::Parameter(_)) {
        check_name(text)?;
        id.extend(["/", text]);
        return Ok(());
    }
    let is_scope = id.is_empty();
    // The tenant's scope is `/`. An empty one is more likely a value that went missing.
    if text.is_empty() && is_scope {
        return Err("cannot be empty");
    }
    for segment in text.split('/').filter(|segment| !segment.is_empty()) {
        check_name(segment).map_err(|why| if is_scope { "is not a resource ID" } else { why })?;
        id.extend(["/", segment]);
    }
    Ok(())
}

/// An ID with its fixed parts in the template's case, and the inputs that it holds.
pub(crate) struct Parsed {
    pub(crate) id: String,
    pub(crate) inputs: Map,
}

/// Takes an ID apart. A value in `declared` that means the same keeps its spelling.
pub(crate) fn parse(path: &Template, id: &str, declared: Option<&Map>) -> Option<Parsed> {
    let mut parsed = Parsed { id: String::with_capacity(id.len()), inputs: Map::new() };
    for (position, (piece, found)) in path.pieces().iter().zip(path.parse(id)?).enumerate() {
        let (input, found) = match piece {
            Piece::Fixed(text) => {
                parsed.id.extend(["/", text]);
                continue;
            }
            Piece::Segments(input) if position == 0 => (input, format!("/{found}")),
            Piece::Parameter(input) | Piece::Segments(input) => (input, found),
        };
        append(&mut parsed.id, piece, &found).ok()?;
        let means_the_same =
            |text: &&str| text.trim_matches('/').eq_ignore_ascii_case(found.trim_matches('/'));
        let spelled =
            declared.and_then(|inputs| inputs.get(input)?.as_str()).filter(means_the_same);
        parsed.inputs.insert(input.clone(), spelled.unwrap_or(&found).into());
    }
    Some(parsed)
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

/// The ID of the resource that a child lies directly under.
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
