//! The `fn::` builtins.

use std::borrow::Cow;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use unicode_segmentation::UnicodeSegmentation;

use super::{Fault, access, fault, fault_with_hint, files, mismatch, operate};
use crate::stack::{Builtin, Stack};
use crate::stack::{VALUE_OVERHEAD, within_limit};
use crate::value::Value;
use crate::value::scalar::{guess_without_loss, reading_of, text_of};

pub(super) fn apply(builtin: Builtin, argument: Value, stack: &Stack) -> Result<Value, Fault> {
    match (builtin, argument.exposed()) {
        (Builtin::Secret, _) => Ok(Value::secret(argument)),
        (Builtin::Unsecret, Value::Sealed(_)) => Ok(argument),
        (Builtin::Unsecret, _) => Ok(argument.revealed()),
        (Builtin::ResourceName, Value::Resource(own)) => {
            Ok(access::identity(own.node, stack).1.into())
        }
        (Builtin::ResourceType, Value::Resource(own)) => {
            Ok(access::identity(own.node, stack).0.into())
        }
        (Builtin::AssetOrFolder | Builtin::AssetOrVisibleFiles, given)
            if !matches!(given, Value::String(_)) =>
        {
            Ok(argument)
        }
        // A list's length does not wait for its items.
        (Builtin::Length, Value::List(items)) if !argument.has_secret() => {
            Ok((items.len() as i64).into())
        }
        (Builtin::Select, Value::List(pair)) if is_selectable(pair) && !argument.has_secret() => {
            select(&argument)
        }
        _ => {
            let secret = argument.has_secret();
            operate(builtin.name(), argument, |known| compute(builtin, &known, stack, secret))
        }
    }
}

fn is_selectable(pair: &[Value]) -> bool {
    !pair.iter().any(|operand| matches!(operand, Value::Unknown(_)))
}

fn compute(
    builtin: Builtin,
    argument: &Value,
    stack: &Stack,
    secret: bool,
) -> Result<Value, Fault> {
    let string = || text(builtin, "a string", argument);
    Ok(match builtin {
        Builtin::Join => join(argument)?,
        Builtin::Split => split(argument)?,
        Builtin::Select => select(argument)?,
        Builtin::ToJson => to_json(argument)?.into(),
        Builtin::ToBase64 => BASE64_STANDARD.encode(&*string()?).into(),
        Builtin::FromBase64 => from_base64(&string()?)?.into(),
        Builtin::Sha1 => {
            hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, string()?.as_bytes())).into()
        }
        Builtin::Length => (length(argument)? as i64).into(),
        Builtin::SingleOrNone => match &*list(builtin, "a list", argument)? {
            [] => Value::Null,
            [only] => only.clone(),
            _ => return Err(fault("`fn::singleOrNone` was given more than one item")),
        },
        Builtin::Secret | Builtin::Unsecret => argument.clone(),
        Builtin::ResourceName | Builtin::ResourceType => {
            return Err(mismatch(builtin, "a resource", argument));
        }
        Builtin::AssetArchive => files::archive(argument)?,
        _ => files::read(builtin, &string()?, stack).map_err(|cause| {
            let cause = if secret { "its secret path cannot be read".to_owned() } else { cause };
            match builtin {
                Builtin::AssetOrFolder | Builtin::AssetOrVisibleFiles => fault_with_hint(
                    format!("a string here names a folder, but {cause}"),
                    "for one file use `fn::fileAsset`, and for text `fn::stringAsset`",
                ),
                _ => fault(format!("`{}` failed: {cause}", builtin.name())),
            }
        })?,
    })
}

fn text<'a>(builtin: Builtin, wanted: &str, value: &'a Value) -> Result<Cow<'a, str>, Fault> {
    text_of(value).ok_or_else(|| mismatch(builtin, wanted, value))
}

fn list<'a>(builtin: Builtin, wanted: &str, value: &'a Value) -> Result<Cow<'a, [Value]>, Fault> {
    match reading_of(value) {
        Cow::Borrowed(Value::List(items)) => Ok(items.into()),
        Cow::Owned(Value::List(items)) => Ok(items.into()),
        _ => Err(mismatch(builtin, wanted, value)),
    }
}

fn pair<'a>(
    builtin: Builtin,
    form: &str,
    argument: &'a Value,
) -> Result<(&'a Value, &'a Value), Fault> {
    match argument.as_list() {
        Some([first, second]) => Ok((first, second)),
        _ => Err(fault(format!("`{}` takes a list of two: {form}", builtin.name()))),
    }
}

fn join(argument: &Value) -> Result<Value, Fault> {
    let (delimiter, items) = pair(Builtin::Join, "a delimiter and a list", argument)?;
    let delimiter = match delimiter {
        Value::Null => "".into(),
        _ => text(Builtin::Join, "a string as its delimiter", delimiter)?,
    };
    let items = list(Builtin::Join, "a list to join", items)?;
    within_limit(delimiter.len().saturating_mul(items.len().saturating_sub(1)))?;
    let pieces = items.iter().map(|item| text(Builtin::Join, "strings to join", item));
    Ok(pieces.collect::<Result<Vec<_>, _>>()?.join(&delimiter).into())
}

fn split(argument: &Value) -> Result<Value, Fault> {
    let (delimiter, whole) = pair(Builtin::Split, "a delimiter and a string", argument)?;
    let delimiter = text(Builtin::Split, "a string as its delimiter", delimiter)?;
    let whole = text(Builtin::Split, "a string to split", whole)?;
    // An empty delimiter also matches at both ends.
    let pieces =
        whole.split(&*delimiter).filter(|piece| !delimiter.is_empty() || !piece.is_empty());
    within_limit(pieces.clone().count().saturating_mul(VALUE_OVERHEAD))?;
    Ok(Value::List(pieces.map(Value::from).collect()))
}

fn select(argument: &Value) -> Result<Value, Fault> {
    let (index, items) = pair(Builtin::Select, "an index and a list", argument)?;
    let whole = reading_of(index).as_number().and_then(|number| number.as_i64());
    let whole = whole.ok_or_else(|| mismatch(Builtin::Select, "an integer as its index", index))?;
    let items = list(Builtin::Select, "a list to select from", items)?;
    let item = usize::try_from(whole).ok().and_then(|index| items.get(index));
    item.cloned().ok_or_else(|| {
        let message = format!("the index of `fn::select` is outside its list of {}", items.len());
        fault_with_hint(message, "the first item has the index 0")
    })
}

fn length(argument: &Value) -> Result<usize, Fault> {
    match argument {
        Value::List(items) => Ok(items.len()),
        Value::Object(members) => Ok(members.len()),
        Value::Spelled(spelled) if text_of(&spelled.value).is_none() => length(&spelled.value),
        _ => Ok(text(Builtin::Length, "a list, an object or a string", argument)?
            .graphemes(true)
            .count()),
    }
}

fn from_base64(encoded: &str) -> Result<String, Fault> {
    let bytes = BASE64_STANDARD.decode(encoded.replace(['\r', '\n'], ""));
    let bytes = bytes.map_err(|_| fault("`fn::fromBase64` was given text that is not Base64"))?;
    String::from_utf8(bytes).map_err(|_| fault("`fn::fromBase64` gives bytes that are not UTF-8"))
}

/// Byte for byte what Pulumi writes, so that a stack that moves to cairn shows no change.
fn to_json(value: &Value) -> Result<String, Fault> {
    let mut json = String::new();
    write_json(value, &mut json)?;
    Ok(json)
}

fn write_json(value: &Value, json: &mut String) -> Result<(), Fault> {
    match value {
        Value::String(text) => write_json_string(text, json),
        // Pulumi guesses at config text whatever its type, and programs rely on that here.
        Value::Spelled(spelled) => {
            let guess = spelled.value.as_str().and_then(guess_without_loss);
            write_json(guess.as_ref().unwrap_or(&spelled.value), json)?;
        }
        Value::Resource(resource) => write_json(&resource.id, json)?,
        Value::Asset(_) => return Err(fault("`fn::toJSON` cannot hold an asset")),
        Value::List(items) => {
            json.push('[');
            for (index, item) in items.iter().enumerate() {
                json.extend((index > 0).then_some(','));
                write_json(item, json)?;
            }
            json.push(']');
        }
        Value::Object(members) => {
            json.push('{');
            for (index, (key, member)) in members.iter().enumerate() {
                json.extend((index > 0).then_some(','));
                write_json_string(key, json);
                json.push(':');
                write_json(member, json)?;
            }
            json.push('}');
        }
        Value::Number(number) if (1e-6..1e21).contains(&number.as_f64().abs()) => {
            json.push_str(&number.to_string());
        }
        _ => json.push_str(&value.to_revealed_json().to_string()),
    }
    within_limit(json.len())
}

fn write_json_string(text: &str, json: &mut String) {
    for letter in serde_json::Value::from(text).to_string().chars() {
        match letter {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                json.push_str(&format!("\\u{:04x}", u32::from(letter)));
            }
            _ => json.push(letter),
        }
    }
}
