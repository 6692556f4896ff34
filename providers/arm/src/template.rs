//! Between a resource's inputs and its ID, by way of its type's path template.

use cairn_catalog::{Piece, Template};
use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{Identity, SUBSCRIPTION, Settings};
use cairn_engine::value::{Map, Value};

use crate::id::check_name;

/// The input that names a resource's group.
pub const GROUP_NAME: &str = "resourceGroupName";

/// The path that some inputs give.
pub fn fill(path: &Template, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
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

/// The ID of the group that some inputs name, if `path` is in a group.
pub fn group(path: &Template, settings: &Settings, inputs: &Map) -> Option<String> {
    let own = inputs.get(SUBSCRIPTION).filter(|_| path.names(SUBSCRIPTION));
    let subscription = own.or(settings.get(SUBSCRIPTION))?.as_str()?;
    let group = inputs.get(GROUP_NAME).filter(|_| path.names(GROUP_NAME))?.as_str()?;
    Some(["/subscriptions/", subscription, "/resourceGroups/", group].concat())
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
pub struct Parsed {
    /// The ID.
    pub id: String,
    /// The value of each hole in the template.
    pub inputs: Map,
}

/// Takes an ID apart. A value in `declared` that means the same keeps its spelling.
pub fn parse(path: &Template, id: &str, declared: Option<&Map>) -> Option<Parsed> {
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
