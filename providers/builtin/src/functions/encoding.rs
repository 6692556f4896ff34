//! Functions that read files, hash and encode.

use std::io::ErrorKind;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY as SHA1, SHA256, SHA512, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_engine::files::Hidden;
use cairn_engine::value::Value;
use globset::GlobBuilder;
use md5::{Digest, Md5};
use percent_encoding::percent_decode_str;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use uuid::Uuid;

use super::Parameter::Text;
use super::{Arguments, Definition, INPUT, Outcome, within_limit};

pub(super) const ALL: &[Definition] = &[
    ("base64decode", &[INPUT], base64_decode),
    ("base64encode", &[INPUT], |a| base64(a.input())),
    ("base64sha256", &[INPUT], |a| base64(digest(&SHA256, a.input().as_bytes()))),
    ("base64sha512", &[INPUT], |a| base64(digest(&SHA512, a.input().as_bytes()))),
    ("file", &[INPUT], |a| utf8(file(a)?)),
    ("filebase64", &[INPUT], |a| base64(file(a)?)),
    ("filebase64sha256", &[INPUT], |a| base64(digest(&SHA256, &file(a)?))),
    ("filebase64sha512", &[INPUT], |a| base64(digest(&SHA512, &file(a)?))),
    ("fileexists", &[INPUT], file_exists),
    ("filemd5", &[INPUT], |a| hex(Md5::digest(file(a)?))),
    ("fileset", &[Text("path"), Text("pattern")], file_set),
    ("filesha1", &[INPUT], |a| hex(digest(&SHA1, &file(a)?))),
    ("filesha256", &[INPUT], |a| hex(digest(&SHA256, &file(a)?))),
    ("filesha512", &[INPUT], |a| hex(digest(&SHA512, &file(a)?))),
    ("jsondecode", &[INPUT], json_decode),
    ("md5", &[INPUT], |a| hex(Md5::digest(a.input()))),
    ("sha1", &[INPUT], |a| hex(digest(&SHA1, a.input().as_bytes()))),
    ("sha256", &[INPUT], |a| hex(digest(&SHA256, a.input().as_bytes()))),
    ("sha512", &[INPUT], |a| hex(digest(&SHA512, a.input().as_bytes()))),
    ("urldecode", &[INPUT], |a| utf8(percent_decode_str(&a.input().replace('+', " ")).collect())),
    ("urlencode", &[INPUT], url_encode),
    ("uuidv5", &[Text("namespace"), Text("name")], uuid_v5),
];

fn file(arguments: &Arguments) -> Result<Vec<u8>, String> {
    arguments
        .files
        .read(&arguments.folder.join(arguments.input()))
        .map_err(|error| error.to_string())
}

fn file_exists(arguments: &Arguments) -> Outcome {
    match arguments.files.read(&arguments.folder.join(arguments.input())) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false.into()),
        Err(error) if error.kind() != ErrorKind::FileTooLarge => Err(error.to_string()),
        _ => Ok(true.into()),
    }
}

fn file_set(arguments: &Arguments) -> Outcome {
    let glob = GlobBuilder::new(arguments.text("pattern")).literal_separator(true).build();
    let glob = glob.map_err(|_| "`pattern` is not a valid pattern")?.compile_matcher();
    let all = arguments
        .files
        .walk(&arguments.folder.join(arguments.text("path")), Hidden::Included)
        .map_err(|error| error.to_string())?;
    let mut names: Vec<_> = all
        .iter()
        .filter(|it| glob.is_match(it))
        .map(|it| it.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
        .collect();
    names.sort();
    super::list(names.into_iter().map(Value::from))
}

fn uuid_v5(arguments: &Arguments) -> Outcome {
    let namespace = match arguments.text("namespace") {
        "dns" => Uuid::NAMESPACE_DNS,
        "oid" => Uuid::NAMESPACE_OID,
        "url" => Uuid::NAMESPACE_URL,
        "x500" => Uuid::NAMESPACE_X500,
        other => other.parse().map_err(|_| "`namespace` must be dns, oid, url, x500 or a UUID")?,
    };
    Ok(Uuid::new_v5(&namespace, arguments.text("name").as_bytes()).to_string().into())
}

fn base64(bytes: impl AsRef<[u8]>) -> Outcome {
    within_limit(bytes.as_ref().len().div_ceil(3), 4)?;
    Ok(BASE64_STANDARD.encode(bytes).into())
}

fn hex(bytes: impl AsRef<[u8]>) -> Outcome {
    Ok(hex::encode(bytes).into())
}

fn utf8(bytes: Vec<u8>) -> Outcome {
    within_limit(bytes.len(), 1)?;
    Ok(String::from_utf8(bytes).map_err(|_| "the bytes are not UTF-8 text")?.into())
}

fn base64_decode(arguments: &Arguments) -> Outcome {
    let bytes = BASE64_STANDARD.decode(arguments.input().replace(['\r', '\n'], ""));
    utf8(bytes.map_err(|_| "`input` is not Base64")?)
}

fn json_decode(arguments: &Arguments) -> Outcome {
    // A file that was read keeps its byte-order mark.
    let text = arguments.input().trim_start_matches('\u{feff}');
    within_limit(least_decoded_size(text), 1)?;
    let json = serde_json::from_str::<serde_json::Value>(text);
    json.map(Value::from).map_err(|error| format!("`input` is not JSON: {error}"))
}

/// The memory that the objects and items of some JSON take, which can be a hundred times its text.
fn least_decoded_size(json: &str) -> usize {
    const SMALLEST_OBJECT: usize = 512;
    let (mut bytes, mut is_in_string, mut size) = (json.bytes(), false, 0_usize);
    while let Some(byte) = bytes.next() {
        match (byte, is_in_string) {
            (b'"', _) => is_in_string = !is_in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'{', false) => size = size.saturating_add(SMALLEST_OBJECT),
            (b'[' | b',', false) => size = size.saturating_add(size_of::<Value>()),
            _ => {}
        }
    }
    size
}

/// As a query string has it, with `+` for a space.
fn url_encode(arguments: &Arguments) -> Outcome {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    Ok(utf8_percent_encode(arguments.input(), ESCAPED).to_string().replace(' ', "+").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(text: &str) -> Outcome {
        let values = [("input".to_owned(), text.into())].into();
        json_decode(&Arguments {
            is_terraforms: false,
            values,
            files: &cairn_engine::files::Disk,
            folder: ".".as_ref(),
        })
    }

    #[test]
    fn json_may_start_with_a_byte_order_mark() {
        assert_eq!(decode("\u{feff}[1]"), Ok(vec![Value::from(1)].into()));
    }

    #[test]
    fn json_too_large_to_hold_is_refused_unbuilt_and_braces_in_text_do_not_count() {
        let objects = format!("[{}1]", "{},".repeat(40_000));
        assert!(decode(&objects).unwrap_err().contains("limit of 16 MiB"));
        assert_eq!(decode(&format!(r#""\"{objects}""#)), Ok(format!("\"{objects}").into()));
    }
}
