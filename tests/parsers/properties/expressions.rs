//! The evaluator of expressions.

use cairn_engine::value::Value;
use serde_json::json;

use super::loading::{load, outputs};

/// Each wraps what has been built so far, which stands at the `_`.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "[_, a]", "{k = _}", "(_)[0]", "(_).k", "(_)[*]", "try(_, a)", "can(_)", "(_ == a)", "(_ ? a : 1)", "-(_)", "(_ + 1)", "\"<${_}>\"",
    "[for k, v in [_] : v if v != null]", "{for v in [_] : v => 1...}", "flatten([_])", "merge({a = a}, _)", "length(_)", "upper(_)",
    "jsonencode(_)", "toset([_])", "format(\"%v\", _)", "concat([_], [a])", "lookup({a = _}, \"a\")", "keys(_)", "split(\"\", _)",
];

fn value_of(expression: &str, a: &serde_json::Value) -> Option<Value> {
    let program = json!({"variables": {"a": a}, "outputs": {"it": format!("${{[{expression}]}}")}});
    outputs(&load(program.to_string(), "")).ok()?.remove("it")
}

/// Nothing panics, and a secret changes no result but by making it secret wherever it counts.
pub fn check(bytes: &[u8]) -> bool {
    let wrap = |so_far: String, byte: &u8| match byte.checked_sub(128) {
        Some(number) => FORMS[usize::from(number) % FORMS.len()].replace('_', &so_far),
        None => format!("{so_far}{}", char::from(*byte)),
    };
    let expression = bytes.iter().take(12).fold("a".to_owned(), wrap);
    let [plain, other, hidden] = [json!("hush"), json!("loud"), json!({"fn::secret": "hush"})]
        .map(|a| value_of(&expression, &a));
    assert_eq!(
        hidden.as_ref().map(Value::revealed),
        plain.as_ref().map(Value::revealed),
        "{expression}"
    );
    if let Some(hidden) = &hidden {
        assert!(
            !hidden.to_masked_json().to_string().to_lowercase().contains("hush"),
            "{expression}"
        );
        assert!(hidden.has_secret() || other.is_none() || other == plain, "{expression}");
    }
    plain.is_some()
}
