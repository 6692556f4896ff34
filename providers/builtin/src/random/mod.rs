//! The `random` package. Every value comes from the system's generator.

mod pet;
mod string;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use cairn_engine::provider::ProviderError;
use cairn_engine::schema::{Property, Shape};
use cairn_engine::value::Map;

use crate::inputs::{count, integer, text};
use crate::local::{Local, Made};
use crate::package::Resources;
use crate::properties::{between, required, secret_string, string};

const MAX_BYTES: u32 = 4096;

/// What Pulumi records as the ID of a secret value.
const NO_ID: &str = "none";

pub(crate) fn all() -> Resources {
    [string::string(), string::password(), pet::pet(), id(), bytes(), uuid(), whole_number()]
        .map(Local::shared)
        .into()
}

/// A type of this package: it has `keepers`, whose change draws a new value.
fn random(
    name: &str,
    mut inputs: Vec<(&str, Property)>,
    outputs: Vec<(&str, Property)>,
    make: fn(&Map) -> Result<Made, ProviderError>,
) -> Local {
    inputs.push(("keepers", Property::new(Shape::Map(Box::new(Shape::String)))));
    Local::new(&format!("random:index:{name}"), inputs, outputs, make)
}

/// Text that is also in the resource's ID.
fn public_string() -> Property {
    Property { in_id: true, ..string() }
}

fn id() -> Local {
    let inputs = vec![("byteLength", required(between(1, MAX_BYTES))), ("prefix", public_string())];
    let outputs = ["b64Std", "b64Url", "dec", "hex"].map(|name| (name, public_string()));
    random("RandomId", inputs, outputs.into(), |inputs| {
        let bytes = draw(count(inputs, "byteLength"))?;
        let id = BASE64_URL_SAFE_NO_PAD.encode(&bytes);
        let forms = [
            ("b64Std", BASE64_STANDARD.encode(&bytes)),
            ("b64Url", id.clone()),
            ("dec", decimal(&bytes)),
            ("hex", hex::encode(&bytes)),
        ];
        let prefix = text(inputs, "prefix").unwrap_or_default();
        let outputs = forms.map(|(name, form)| (name, format!("{prefix}{form}").into()));
        Ok(Made { id, outputs: outputs.into() })
    })
}

fn bytes() -> Local {
    let outputs = vec![("base64", secret_string()), ("hex", secret_string())];
    random("RandomBytes", vec![("length", required(between(1, MAX_BYTES)))], outputs, |inputs| {
        let bytes = draw(count(inputs, "length"))?;
        let (base64, hex) = (BASE64_STANDARD.encode(&bytes), hex::encode(&bytes));
        Ok(Made {
            id: NO_ID.to_owned(),
            outputs: vec![("base64", base64.into()), ("hex", hex.into())],
        })
    })
}

fn uuid() -> Local {
    random("RandomUuid", Vec::new(), vec![("result", public_string())], |_| {
        let id = uuid::Uuid::new_v4().to_string();
        Ok(Made { outputs: vec![("result", id.as_str().into())], id })
    })
}

fn whole_number() -> Local {
    let bound = || required(Property::new(Shape::Integer));
    let outputs = vec![("result", Property { in_id: true, ..Property::new(Shape::Integer) })];
    let mut local =
        random("RandomInteger", vec![("min", bound()), ("max", bound())], outputs, |inputs| {
            let (min, max) =
                (integer(inputs, "min").unwrap_or(0), integer(inputs, "max").unwrap_or(0));
            let result = min.wrapping_add_unsigned(up_to(max.abs_diff(min))?);
            Ok(Made { id: result.to_string(), outputs: vec![("result", result.into())] })
        });
    let reason = "it would not give the number that Pulumi gives; write that number in its place";
    local.schema.signature.inputs.refused.insert("seed".to_owned(), reason.to_owned());
    local.checked(|inputs| {
        (integer(inputs, "max")? < integer(inputs, "min")?).then_some(("max", "is less than `min`"))
    })
}

fn draw(length: usize) -> Result<Vec<u8>, ProviderError> {
    let mut bytes = vec![0; length];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| ProviderError::refused("the system gave no random bytes"))?;
    Ok(bytes)
}

/// A number from zero to `most`. Drawing twice the bits that are kept leaves no bias to speak of.
fn up_to(most: u64) -> Result<u64, ProviderError> {
    let wide = draw(16)?.into_iter().fold(0, |wide, byte| wide << 8 | u128::from(byte));
    Ok((wide % (u128::from(most) + 1)) as u64)
}

fn pick<T: Copy + Default>(choices: &[T]) -> Result<T, ProviderError> {
    let index = up_to(choices.len().saturating_sub(1) as u64)?;
    Ok(choices.get(index as usize).copied().unwrap_or_default())
}

/// A big-endian number in base ten.
fn decimal(bytes: &[u8]) -> String {
    let mut digits = vec![0];
    for byte in bytes {
        let mut carry = u32::from(*byte);
        for digit in &mut digits {
            carry += *digit * 256;
            (*digit, carry) = (carry % 10, carry / 10);
        }
        while carry > 0 {
            digits.push(carry % 10);
            carry /= 10;
        }
    }
    digits.into_iter().rev().filter_map(|digit| char::from_digit(digit, 10)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn bytes_are_written_in_base_ten() {
        assert_eq!(super::decimal(&[0, 0]), "0");
        assert_eq!(super::decimal(&[0, 1, 0]), "256");
        assert_eq!(super::decimal(&u128::MAX.to_be_bytes()), u128::MAX.to_string());
    }
}
