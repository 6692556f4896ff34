//! References in strings.

use cairn_engine::edit::{Fragment, escape};
use cairn_engine::path::PropertyPath;
use cairn_engine::value::Value;

use super::loading::{load, outputs};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "$", "$$", "${", "$<", "}", ">", "[", "]", "[\"", "\"]", "\\", ".", "*", "a", "b", "0", "é", " ",
    "\n", "${a}", "$<a>", "$<b[0]>", "${b[0]}",
];

/// What `expression` comes to where `a` and `b[0]` are `A`, and the variable `name` is `N`.
fn value_of(expression: &str, name: &str) -> Option<Value> {
    let text = |text: &str| Fragment::Expression(text.to_owned());
    let variables = [("a", text("A")), ("b", Fragment::List(vec![text("A")])), (name, text("N"))];
    let variables = Fragment::Map(variables.map(|(key, value)| (key.to_owned(), value)).into());
    let program = variables.block_entry("variables", 0)
        + "outputs:\n"
        + &text(expression).block_entry("it", 2);
    outputs(&load(program, "")).ok()?.remove("it")
}

pub fn check(bytes: &[u8]) -> bool {
    let text = super::text(bytes, PIECES);
    let escaped = escape(&text);
    let around = value_of(&format!("{escaped}${{a}}{escaped}$<a>"), "n");
    assert_eq!(around, Some(format!("{text}A{text}A").into()), "{text:?}");

    // A path cannot spell a key that ends in a backslash.
    let name = format!("n{text}n");
    let reference = format!("${{{}}}", PropertyPath::of(&name));
    assert_eq!(value_of(&reference, &name), Some("N".into()), "{reference:?}");

    let value = value_of(&text, "n");
    if !text.contains('$') {
        assert_eq!(value, Some(text.into()));
    }
    value.is_some()
}
