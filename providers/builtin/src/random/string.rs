//! `RandomString` and `RandomPassword`.

use cairn_engine::provider::ProviderError;
use cairn_engine::schema::{Property, Shape};
use cairn_engine::value::{Map, Value};

use super::{MAX_BYTES, NO_ID, pick, public_string, random, up_to};
use crate::inputs::{count, text};
use crate::local::{Local, Made, Objection};
use crate::properties::{self, between, defaulted, required, secret_string};

pub(super) fn string() -> Local {
    let local = random("RandomString", inputs(), vec![("result", public_string())], |inputs| {
        let id = generate(inputs)?;
        Ok(Made { outputs: vec![("result", id.as_str().into())], id })
    });
    local.checked(check)
}

pub(super) fn password() -> Local {
    let outputs = vec![("result", secret_string())];
    let mut local = random("RandomPassword", inputs(), outputs, |inputs| {
        Ok(Made { id: NO_ID.to_owned(), outputs: vec![("result", generate(inputs)?.into())] })
    });
    let refused = &mut local.schema.signature.outputs.refused;
    refused.insert("bcryptHash".to_owned(), "cairn does not compute bcrypt hashes".to_owned());
    local.checked(check)
}

fn inputs() -> Vec<(&'static str, Property)> {
    let switch = |name| (name, defaulted(Property::new(Shape::Bool), true));
    let minimum = |name| (name, defaulted(between(0, MAX_BYTES), 0));
    let others =
        [("length", required(between(1, MAX_BYTES))), ("overrideSpecial", properties::string())];
    let switches = ["lower", "upper", "numeric", "number", "special"].map(switch);
    let minimums = ["minLower", "minUpper", "minNumeric", "minSpecial"].map(minimum);
    others.into_iter().chain(switches).chain(minimums).collect()
}

/// A kind of character: its alphabet, whether the string may hold any, and how many it must.
struct Class<'a> {
    alphabet: &'a str,
    allowed: bool,
    least: usize,
}

fn classes(inputs: &Map) -> [Class<'_>; 4] {
    let is_on = |name: &str| inputs.get(name).and_then(Value::as_bool) != Some(false);
    let class = |alphabet, allowed, least| Class { alphabet, allowed, least: count(inputs, least) };
    let special = text(inputs, "overrideSpecial").filter(|special| !special.is_empty());
    [
        class("abcdefghijklmnopqrstuvwxyz", is_on("lower"), "minLower"),
        class("ABCDEFGHIJKLMNOPQRSTUVWXYZ", is_on("upper"), "minUpper"),
        // `number` is the older name of `numeric`.
        class("0123456789", is_on("numeric") && is_on("number"), "minNumeric"),
        class(special.unwrap_or("!@#$%&*()-_=+[]{}<>:?"), is_on("special"), "minSpecial"),
    ]
}

fn check(inputs: &Map) -> Option<Objection> {
    let classes = classes(inputs);
    let demanded = classes.iter().fold(0_usize, |sum, class| sum.saturating_add(class.least));
    if inputs.contains_key("length") && demanded > count(inputs, "length") {
        return Some(("length", "is less than the minimums add up to"));
    }
    let is_empty = classes.iter().all(|class| !class.allowed);
    is_empty.then_some(("lower", "is off, as is every other kind of character"))
}

fn generate(inputs: &Map) -> Result<String, ProviderError> {
    let mut letters = Vec::new();
    let mut pool = Vec::new();
    for Class { alphabet, allowed, least } in classes(inputs) {
        let alphabet: Vec<char> = alphabet.chars().collect();
        for _ in 0..least {
            letters.push(pick(&alphabet)?);
        }
        pool.extend(alphabet.into_iter().filter(|_| allowed));
    }
    while letters.len() < count(inputs, "length") {
        letters.push(pick(&pool)?);
    }
    for last in 1..letters.len() {
        letters.swap(last, up_to(last as u64)? as usize);
    }
    Ok(letters.into_iter().collect())
}
