//! The editor of config files.

use cairn_engine::edit::Document;
use cairn_engine::value::Map;

use super::loading::load;

/// Each comment is a line's end, and no value holds its word.
const COMMENT: &str = " # NOTE\n";
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n  a: 1", "\n  a:", "\n  b: two", "\n  c:", "\nother: 1", "\n    secure: x", "\n    - 1", "\n  - 1",
    " |\n    text", " |+\n    text\n", " {}", " [1,\n   2]", " \"x\n   y\"", " ~", " &x", " *x", " !!str",
    "\n  <<: {a: 2}", "\n", "\n  ", "\n...", COMMENT, COMMENT, "\"a\": 1", "\"b\": [2]", ", ", "}",
];
const STARTS: &[&str] = &["config:", "config:", "config: {", "{\"config\": {", "---\n", ""];
const VALUES: &[&str] = &["new", "two\nlines\n", "", " # : é", "secure:v1:x"];
const LINE_ENDS: [&str; 3] = ["\n", "\r\n", "\r"];

pub fn check(bytes: &[u8]) -> bool {
    let (choice, rest) = super::first(bytes);
    let (value, line_end) =
        (VALUES[choice % VALUES.len()], LINE_ENDS[choice / 2 % LINE_ENDS.len()]);
    let (start, rest) = super::first(rest);
    let file = STARTS[start % STARTS.len()].to_owned() + &super::text(rest, PIECES);
    let file = file.replace('\r', "").replace('\n', line_end);
    let Some(mut expected) = config_of(&file) else { return false };

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cairn.dev.yaml");
    fs_err::write(&path, &file).unwrap();
    let mut document = Document::open(&path).unwrap();
    if document.set_config("project", "a", value).is_err() {
        assert_eq!(document.text(), file);
        return false;
    }
    let was_text =
        expected.get("a").is_some_and(|old| format!("{:?}", old.revealed()).contains("NOTE"));
    let edited = document.text().to_owned();
    expected.insert("a".to_owned(), value.into());
    assert_eq!(config_of(&edited).as_ref(), Some(&expected), "{file:?} became {edited:?}");
    let notes = |text: &str| text.matches("# NOTE").count();
    assert!(was_text || notes(&edited) == notes(&file), "{file:?} became {edited:?}");
    if file.contains(line_end) {
        assert!(!edited.replace(line_end, "").contains(['\r', '\n']), "{file:?} became {edited:?}");
    }

    if document.remove_config("project", "a").is_ok() {
        expected.remove("a");
        assert_eq!(config_of(document.text()), Some(expected), "{edited:?}");
    }
    true
}

/// The values of a config file that has no fault.
fn config_of(file: &str) -> Option<Map> {
    let stack = load("{}", file).stack;
    stack.diagnostics.iter().all(|it| !it.is_error()).then_some(stack.config)
}
