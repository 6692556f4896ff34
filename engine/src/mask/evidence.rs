//! The one rule for secrets that neither a schema nor the stack marks. It holds for inputs, and
//! for whatever the cloud answers. A value is secret if:
//!
//! - its key is a credential's name, or it is the `value` under or beside such a name;
//! - it is the value of a parameter whose type is a secure one;
//! - its text holds a credential, as a connection string, a signed URL or a private key does.

use std::collections::HashSet;

use crate::id;
use crate::schema::Signature;
use crate::value::{Map, Value};

/// How the names of credentials end. The catalog's generator goes by the same endings.
#[rustfmt::skip]
const ENDINGS: [&str; 21] = [
    "password", "passphrase", "secret", "connectionstring", "securevalue", "sastoken",
    "accesstoken", "refreshtoken", "authtoken", "bearertoken", "apitoken", "accesskey",
    "accountkey", "apikey", "masterkey", "primarykey", "privatekey", "secondarykey", "secretkey",
    "sharedkey", "workspacekey",
];
/// The same, where they are a word of their own, as in `DB_PASS`.
const LAST_WORDS: [&str; 5] = ["pass", "passwd", "pwd", "token", "credentials"];
/// Names of credentials that the catalog does not go by.
const FREE_FORM_ENDINGS: [&str; 3] = ["encryptionkey", "secretkeybase", "signingkey"];
/// Members that the cloud encrypts whole.
const PROTECTED: [&str; 2] = ["protectedParameters", "protectedSettings"];
/// Flags that make the `value` beside them secret.
const SECRET_FLAGS: [&str; 4] = ["isEncrypted", "isSecret", "isSecure", "secret"];
/// A shorter word under a name such as `PARTITION_KEY` is hardly a credential.
const SHORTEST_KEY: usize = 20;
/// The parts of a connection string or of a query that hold a credential.
const FIELDS: [&str; 9] = [
    "secret",
    "password",
    "pwd",
    "accountkey",
    "accesskey",
    "sharedaccesskey",
    "sharedaccesssignature",
    "sig",
    "client_secret",
];
const SECURE_TYPES: [&str; 2] = ["securestring", "secureobject"];
/// The members that declare the `parameters` beside them.
const TEMPLATES: [&str; 2] = ["template", "definition"];
/// They identify a resource, and are public whatever they hold.
const PUBLIC: [&str; 3] = ["id", "name", "type"];

/// Marks the evident secrets among a resource's inputs or outputs, or in a function's result.
pub(crate) fn mark(signature: &Signature, members: &mut Map) {
    let is_public = |name: &str| {
        PUBLIC.contains(&name) || signature.inputs.properties.get(name).is_some_and(|it| it.in_id)
    };
    // The schema has judged the names at the top.
    let marked = marked_members(members, false).into_iter();
    members.extend(marked.filter(|(name, _)| !signature.is_derived && !is_public(name)));
}

/// Whether a file of settings has a line that gives a credential.
pub(crate) fn has_credential_line(text: &str) -> bool {
    let bare = |it: &str| it.trim_matches([' ', '\t', '"', '\'', ',', '{', '}']).to_owned();
    text.lines().any(|line| {
        let setting = line.split_once(['=', ':']);
        holds_credential(line)
            || setting.is_some_and(|(name, value)| is_credential(&bare(name), &bare(value).into()))
    })
}

/// A stack's output, with its evident secrets marked.
pub(crate) fn marked_output(name: &str, value: Value) -> Value {
    // Authors name outputs freely, and `secret` in such a name is as often the subject as the content.
    let by_name = !name.to_lowercase().ends_with("secret") && is_credential(name, &value);
    let by_text = |leaf: &Value| {
        if leaf.as_str().is_some_and(holds_credential) {
            Value::secret(leaf.clone())
        } else {
            leaf.clone()
        }
    };
    if by_name { Value::secret(value) } else { value.map_leaves(&by_text) }
}

/// The value with its secrets marked. Most have none, and stay shared: that is `None`.
fn marked(value: &Value, by_name: bool) -> Option<Value> {
    match value {
        Value::String(text) => holds_credential(text).then(|| Value::secret(value.clone())),
        Value::List(items) => {
            let mut marked_items: Option<Vec<Value>> = None;
            for (at, item) in
                items.iter().enumerate().filter_map(|(at, it)| Some((at, marked(it, true)?)))
            {
                marked_items.get_or_insert_with(|| items.clone())[at] = item;
            }
            marked_items.map(Value::List)
        }
        Value::Object(members) => with(members, marked_members(members, by_name)),
        _ => None,
    }
}

fn with(members: &Map, changed: Vec<(String, Value)>) -> Option<Value> {
    (!changed.is_empty())
        .then(|| members.clone().into_iter().chain(changed).collect::<Map>().into())
}

/// The members that change.
fn marked_members(members: &Map, by_name: bool) -> Vec<(String, Value)> {
    let member = |(name, value): (&String, &Value)| {
        let is_secret = match name.as_str() {
            "value" | "defaultValue" if is_secure(members) || is_flagged(members) => {
                !value.is_blank() && !is_reference(value)
            }
            "value" => members["name"].as_str().is_some_and(|name| is_credential(name, value)),
            _ if PROTECTED.contains(&name.as_str()) => !value.is_blank() && !is_reference(value),
            _ => by_name && is_credential(name, value),
        };
        let marked = match value {
            Value::Secret(_) | Value::Sealed(_) => None,
            _ if is_secret => Some(Value::secret(value.clone())),
            Value::Object(inner) if by_name && is_credential(name, &inner["value"]) => {
                with_secret_value(value)
            }
            Value::Object(_) if name == "properties" && is_vault_secret(members) => {
                with_secret_value(value)
            }
            Value::Object(given) if name == "parameters" => marked_parameters(given, members),
            // A tag's name says what a resource is for, and tags are public by nature.
            _ => marked(value, name != "tags"),
        };
        Some((name.clone(), marked?))
    };
    members.iter().filter_map(member).collect()
}

fn with_secret_value(holder: &Value) -> Option<Value> {
    let value = holder.get("value").filter(|it| !it.has_secret() && !is_reference(it))?;
    with(holder.as_object()?, vec![("value".to_owned(), Value::secret(value.clone()))])
}

/// `parameters`, of which a template among their `siblings` may call some secure.
fn marked_parameters(parameters: &Map, siblings: &Map) -> Option<Value> {
    let templates = TEMPLATES.iter().filter_map(|name| siblings.get(name));
    let secure = templates.flat_map(|template| {
        let declared = template.get("parameters").and_then(Value::as_object).into_iter().flatten();
        declared.filter(|(_, it)| has_secure_part(it, template))
    });
    let secure: HashSet<_> = secure.map(|(name, _)| name.to_lowercase()).collect();
    let given = parameters.iter().filter(|(name, _)| secure.contains(&name.to_lowercase()));
    let by_type = given.filter_map(|(name, it)| Some((name.clone(), with_secret_value(it)?)));
    with(parameters, marked_members(parameters, true).into_iter().chain(by_type).collect())
}

/// Whether a template's type, or any that it is made of, is a secure one.
fn has_secure_part(declared: &Value, template: &Value) -> bool {
    let (mut open, mut seen) = (vec![declared], HashSet::new());
    while let Some(part) = open.pop() {
        let members = part.as_object();
        if members.is_some_and(is_secure) {
            return true;
        }
        let name = part
            .get("$ref")
            .and_then(Value::as_str)
            .and_then(|it| it.strip_prefix("#/definitions/"));
        open.extend(
            name.filter(|it| seen.insert(*it)).and_then(|it| template.get("definitions")?.get(it)),
        );
        open.extend(
            members.into_iter().flat_map(Map::values).chain(part.as_list().unwrap_or_default()),
        );
    }
    false
}

fn is_flagged(members: &Map) -> bool {
    SECRET_FLAGS.iter().any(|flag| members[*flag].as_bool() == Some(true))
}

/// A vault's secret with no schema: an untyped resource, or one in a template.
fn is_vault_secret(resource: &Map) -> bool {
    let mut types = ["type", "resourceType"].into_iter().filter_map(|name| resource[name].as_str());
    types.any(|it| id::same(id::name(it), "secrets"))
}

fn is_secure(parameter: &Map) -> bool {
    parameter["type"]
        .as_str()
        .is_some_and(|it| SECURE_TYPES.iter().any(|secure| it.eq_ignore_ascii_case(secure)))
}

/// Whether a value only says where to find one: a template's or a workflow's expression, a
/// reference to a vault, or a named value.
fn is_reference(value: &Value) -> bool {
    value.as_str().is_some_and(is_reference_text)
}

fn is_reference_text(text: &str) -> bool {
    let is_between = |start, end| text.starts_with(start) && text.ends_with(end);
    let is_call = text.contains('(')
        && (is_between("[", "]") || is_between("@", ")") || is_between("@{", "}"));
    is_call || is_between("{{", "}}")
}

fn is_credential(name: &str, value: &Value) -> bool {
    let Value::String(text) = value else { return false };
    let name = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let backwards =
        || name.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|it| it.to_ascii_lowercase());
    let ends_in = |ending: &&str| backwards().take(ending.len()).eq(ending.bytes().rev());
    let last_word = name.rsplit(['_', '-', '.', ':']).next().unwrap_or_default();
    let is_mixed = || {
        text.len() >= 8
            && [u8::is_ascii_digit, u8::is_ascii_uppercase, u8::is_ascii_lowercase]
                .iter()
                .all(|is| text.as_bytes().iter().any(is))
    };
    let is_key = last_word.len() < name.len()
        && last_word.eq_ignore_ascii_case("key")
        && (text.len() >= SHORTEST_KEY || is_mixed())
        && !ends_in(&"publickey");
    let is_small_number = || text.len() <= 6 && text.bytes().all(|it| it.is_ascii_digit());
    let is_named = is_key
        || ENDINGS.iter().chain(&FREE_FORM_ENDINGS).any(ends_in)
        || (LAST_WORDS.iter().any(|word| last_word.eq_ignore_ascii_case(word))
            && !is_small_number())
        || name == "Authorization"
        || name
            .split_once(['_', ':'])
            .is_some_and(|(first, _)| first.eq_ignore_ascii_case("ConnectionStrings"));
    let is_flag = || {
        ["", "true", "false", "yes", "no", "on", "off"]
            .iter()
            .any(|it| text.eq_ignore_ascii_case(it))
    };
    let is_address =
        || text.starts_with(['/', 'h']) && (text.contains("/secrets/") || text.contains("/keys/"));
    is_named && !name.contains("::") && !is_flag() && !is_address() && !is_reference_text(text)
}

fn holds_credential(text: &str) -> bool {
    // A script's variable or a placeholder is no credential.
    let is_literal =
        |value: &str| value.chars().next().is_some_and(|first| !"$%{<'\"`(*".contains(first));
    let is_field = |name: &str| FIELDS.iter().any(|it| name.eq_ignore_ascii_case(it));
    let has_field = || {
        let spaced = text
            .split(';')
            .filter(|_| !text.contains('\n'))
            .filter_map(|part| part.split_once(" = "));
        let parts = text.split([';', '&', '?', ',', ' ']).filter_map(|part| part.split_once('='));
        parts.chain(spaced).any(|(name, value)| {
            let is_function_key = name == "code" && value.len() >= 2 * SHORTEST_KEY;
            is_literal(value) && (is_field(name.trim_start()) || is_function_key)
        })
    };
    let has_member = || {
        let json = text.parse::<serde_json::Value>().ok();
        json.is_some_and(|json| marked(&json.into(), true).is_some())
    };
    let has_login = || {
        let authority =
            text.split_once("://").and_then(|(_, rest)| rest.split(['/', ' ', '\n']).next());
        authority
            .and_then(|it| it.rsplit_once('@')?.0.split_once(':'))
            .is_some_and(|(_, it)| is_literal(it))
    };
    let is_evident = (text.contains('=') && has_field())
        || (text.contains('@') && has_login())
        || text.contains("PRIVATE KEY-----")
        || (text.starts_with('{') && has_member());
    is_evident && !is_reference_text(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The texts that are still in the clear.
    fn shown(inputs: serde_json::Value) -> String {
        let mut members = Value::from(inputs).as_object().cloned().unwrap();
        mark(&Signature::default(), &mut members);
        format!("{:?}", Value::from(members))
    }

    #[test]
    fn each_kind_of_evidence_makes_a_secret() {
        for inputs in [
            json!({"properties": {"nested": [{"adminPassword": "HUSH"}]}}),
            json!({"appSettings": [{"name": "DB_PASS", "value": "HUSH"}]}),
            json!({"properties": {"GITHUB_TOKEN": "HUSH", "MAPS_KEY": "HUSH-that-is-long-enough"}}),
            json!({"parameters": {"sqlPassword": {"value": "HUSH"}}}),
            json!({"template": {"parameters": {"Login": {"type": "secureString"}}}, "parameters": {"login": {"value": "HUSH"}}}),
            json!({"template": {"parameters": {"all": {"type": "secureObject", "defaultValue": {"a": "HUSH"}}}}}),
            json!({"template": {"definitions": {"t": {"type": "securestring"}}, "parameters": {"p": {"$ref": "#/definitions/t"}}}, "parameters": {"p": {"value": "HUSH"}}}),
            json!({"secret": true, "value": "HUSH", "protectedSettings": {"command": "HUSH"}}),
            json!({"resourceType": "secrets", "properties": {"value": "HUSH"}}),
            json!({"env": {"ConnectionStrings__Main": "HUSH", "password2": "HUSH", "DB": "host=x password=HUSH"}}),
            json!({"env": {"A": "Server=x; Password = HUSH", "B": "{\"apiKey\": \"HUSH\"}"}}),
            json!({"tags": {"db": "Server=x;User ID=sa;Password=HUSH"}}),
            json!({"package": "https://acme.blob.core.windows.net/a/b.zip?sv=2024&sig=HUSH"}),
            json!({"env": [{"name": "DATABASE", "value": "postgres://app:HUSH@db/shop"}]}),
        ] {
            assert!(!shown(inputs.clone()).contains("HUSH"), "{inputs}");
        }
    }

    #[test]
    fn what_only_points_to_a_secret_stays_readable() {
        let inputs = json!({
            "tags": {"secret": "no"},
            "appSettings": [
                {"name": "DB_PASSWORD", "value": "@Microsoft.KeyVault(SecretUri=https://v/secrets/db)"},
                {"name": "PARTITION_KEY", "value": "customer"},
                {"name": "USE_TOKEN", "value": "true"},
            ],
            "template": {"resources": [{"adminPassword": "[parameters('login')]", "a": "[concat('x;Password=', variables('y'))]"}]},
            "script": "connect 'Server=x;Password=$PASSWORD' https://user@host:22/",
        });
        assert!(!shown(inputs).contains("$secret"));
    }
}
