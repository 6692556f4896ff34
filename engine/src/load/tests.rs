//! Seeded properties of the parsers and of the editor. `PROPTEST_CASES` makes a fuzzer of them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::LoadOptions;
use super::template::{self, Piece};
use crate::diagnostic::Diagnostic;
use crate::edit::{Document, Fragment, escape};
use crate::eval::evaluate;
use crate::files::Files;
use crate::files::Hidden;
use crate::path::{PropertyPath, Segment};
use crate::provider::Packages;
use crate::stack::NodeKind;
use crate::value::scalar;
use crate::value::{Map, Value};

struct OneFile(Vec<u8>);

impl Files for OneFile {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path == "cairn.yaml" { Ok(self.0.clone()) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn walk(&self, _: &Path, _: Hidden) -> io::Result<Vec<PathBuf>> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// Loads a stack, and evaluates its nodes in the order written. Gives its outputs and its errors.
fn run(text: impl Into<Vec<u8>>) -> (Map, Vec<Diagnostic>) {
    let files = Arc::new(OneFile(text.into()));
    let stack = super::load(&LoadOptions::default(), files, &Packages::default());
    let (mut values, mut outputs) = (vec![Value::UNKNOWN; stack.nodes.len()], Map::new());
    let mut diagnostics = stack.diagnostics.clone();
    for (id, node) in stack.nodes.iter().enumerate() {
        if let NodeKind::Value(expr) | NodeKind::Output(expr) = &node.kind {
            values[id] = evaluate(expr, &stack, &values, &mut diagnostics);
        }
        if let NodeKind::Output(_) = node.kind {
            outputs.insert(node.key.clone(), values[id].clone().settled());
        }
    }
    diagnostics.retain(Diagnostic::is_error);
    (outputs, diagnostics)
}

/// Text made of these pieces, and now and then of any character.
fn soup(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        12 => select(pieces).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    vec(piece, 0..most).prop_map(|pieces| pieces.concat())
}

fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "$",
        "${",
        "$<",
        "}",
        ">",
        "[",
        "]",
        "\"",
        "\\",
        ".",
        "*",
        "a",
        "pulumi",
        "0",
        "1",
        "é",
        " ",
        "\n",
        "\n",
        "\r",
        "\t",
        ": ",
        " #",
        "-",
        "'",
        "true",
        "~",
        "null",
        "e",
        "<<",
        "---",
        "\u{85}",
        "fn::",
        "fn::secret",
        "Fn:join",
        "fn::std:upper",
        "secure",
        "?",
    ];
    soup(PIECES, 10)
}

fn data() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        1 => Just(Value::Null),
        1 => any::<bool>().prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
        6 => awkward_text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::List),
            btree_map(awkward_text(), inner, 0..4).prop_map(|it| Map::from_iter(it).into()),
        ]
    })
}

fn path() -> impl Strategy<Value = PropertyPath> {
    // The syntax has no way to end a quoted key with a backslash.
    let key = || awkward_text().prop_map(|key| Segment::Key(key.trim_end_matches('\\').to_owned()));
    let segment = prop_oneof![key(), (0..500_usize).prop_map(Segment::Index)];
    (key(), vec(segment, 0..4)).prop_map(|(root, rest)| PropertyPath([vec![root], rest].concat()))
}

const CONFIG_FILES: &[&str] = &[
    "",
    "# note",
    "config:\n",
    "config:",
    "config: {} # note\nother: 1\n",
    "config: ~\r\nother: 1\r\n",
    "{}",
    "{\"config\": {}}",
    "{\n  \"config\": {\n    \"a\": \"1\",\n    \"z\": [2]\n  }\n}",
    "config: {z: 1, a: 2,}\n",
    "config: {a: [1, # one\n  2], z: 1}\n",
    "{\"config\": { # none yet\n}}",
    "{ # none yet\n}\n",
    "---\nconfig:\n    a: 1 # one\n    z: |\n      # text\n\n# note\nother: 1\n...\n",
    "config:\r\n  z:\r\n  - 1\r\n  a:\r\n    secure: x",
    "base: &base {y: 1}\nconfig:\n  z: &z 1\n  a: *z\n  <<: *base\n",
    "config:\n  a: # why\n    # how\n    secure: x # when\n",
    "config:\n  z: |+\n    text\n\n\nother: 1\n",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn escaped_text_stays_text_beside_a_reference(text in awkward_text()) {
        let written = format!("{}${{a}}", escape(&text));
        let mut pieces = template::parse(&written, &|_| true, &mut Default::default()).unwrap();
        let reference = Piece::Reference { written: "${a}", root: "a".into(), path: Vec::new() };
        prop_assert_eq!(pieces.pop(), Some(reference));
        prop_assert_eq!(pieces.pop(), Some(text).filter(|text| !text.is_empty()).map(Piece::Text));
    }

    #[test]
    fn a_path_reads_back_alone_and_as_a_reference(path in path()) {
        prop_assert_eq!(&path.to_string().parse::<PropertyPath>().unwrap(), &path);
        let written = format!("${{{path}}}");
        let (Segment::Key(root), rest) = path.0.split_first().unwrap() else { unreachable!() };
        let expected = Piece::Reference { written: &written, root: root.clone(), path: rest.to_vec() };
        prop_assert_eq!(template::parse(&written, &|_| true, &mut Default::default()).unwrap(), [expected]);
    }

    #[test]
    fn references_are_found_in_the_order_written(text in awkward_text(), more in awkward_text()) {
        let text = text + &more;
        let mut rest = text.as_str();
        for piece in template::parse(&text, &|name| name == "a", &mut Default::default()).unwrap_or_default() {
            if let Piece::Reference { written, root, .. } = piece {
                prop_assert!(written.starts_with("${") || root == "a", "{}", written);
                rest = rest.split_once(written).unwrap().1;
            }
        }
        if let Ok(path) = text.parse::<PropertyPath>() && !text.contains('\\') {
            prop_assert_eq!(path.to_string().parse(), Ok(path));
        }
    }

    #[test]
    fn written_data_reads_back(value in data(), crlf in any::<bool>()) {
        let outputs = Fragment::Map(vec![("it".into(), Fragment::Data(value.clone()))]);
        let text = outputs.block_entry("outputs", 0).replace('\n', if crlf { "\r\n" } else { "\n" });
        let (outputs, errors) = run(text.clone());
        prop_assert_eq!(errors, [], "{}", text);
        prop_assert_eq!(outputs.get("it"), Some(&value), "{}", text);
    }

    #[test]
    fn a_config_edit_changes_one_key(
        file in select(CONFIG_FILES),
        key in select(&["a", "new", "ns:key"][..]),
        text in awkward_text(),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cairn.dev.yaml");
        fs_err::write(&path, file).unwrap();
        let edit = |change: &dyn Fn(&mut Document)| {
            let mut document = Document::open(&path).unwrap();
            change(&mut document);
            document.save().unwrap();
            let saved = fs_err::read_to_string(&path).unwrap();
            let root = crate::yaml::parse(&saved, 0).root.unwrap();
            let value = root.get("config").and_then(|config| config.get(key));
            (value.and_then(|value| value.text()).map(String::from), saved)
        };
        let (value, saved) = edit(&|document| document.set_config("p", key, &text).unwrap());
        prop_assert_eq!(value, Some(text.clone()), "{}", saved);
        prop_assert!(saved.matches("# ").count() >= file.matches("# ").count(), "{}", saved);
        if file.contains('\r') {
            prop_assert_eq!(saved.matches('\n').count(), saved.matches("\r\n").count());
        }
        let (value, _) = edit(&|document| assert!(document.remove_config("p", key).unwrap()));
        prop_assert_eq!(value, None);
    }
}

#[test]
fn plain_scalars_resolve_as_in_pulumi() {
    let number = |text| scalar::resolve(text).map(Value::settled)?.as_number().map(|n| n.as_f64());
    let numbers = [
        ("0x1F", 31.0),
        ("0o17", 15.0),
        ("017", 15.0),
        ("089", 89.0),
        ("-0b11", -3.0),
        ("1_000", 1000.0),
        (".5", 0.5),
        ("1.30", 1.3),
        ("5e-324", 5e-324),
    ];
    for (text, expected) in numbers {
        assert_eq!(number(text), Some(expected), "{text}");
    }
    for text in
        ["yes", "off", "tRue", "~2", "10:10:09", "1.26.3", "2024-05-02", "0x", "-inf", "1e999"]
    {
        assert_eq!(scalar::resolve(text), None, "{text}");
    }
}
