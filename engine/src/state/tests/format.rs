use fastrand::Rng;

use super::*;
use crate::asset::Asset;
use crate::path::{PropertyPath, Segment};
use crate::state::{Origin, Pending, Status};

const AWKWARD: &[&str] = &[
    "$sealed",
    "$$sealed",
    "$$$secret",
    "$secret",
    "$asset",
    "$unknown",
    "$number",
    "$schema",
    "$",
    "sealed",
    "",
    "a\"b\\",
    "\r\n\u{0}",
    "<<<<<<< x",
    "é😀",
];

fn random_value(rng: &mut Rng, depth: usize) -> Value {
    let word = |rng: &mut Rng| AWKWARD[rng.usize(..AWKWARD.len())].to_owned();
    match rng.usize(..if depth == 0 { 7 } else { 11 }) {
        0 => Value::Null,
        1 => rng.bool().into(),
        2 => rng.i64(..).into(),
        3 => Some(f64::from_bits(rng.u64(..))).filter(|x| !x.is_nan()).unwrap_or(0.1).into(),
        4 => word(rng).into(),
        5 => Value::Asset(Asset::from_sha256(word(rng)).into()),
        6 => [Value::UNKNOWN, f64::NEG_INFINITY.into(), Value::Sealed("".into())][rng.usize(..3)]
            .clone(),
        7 => Value::secret(random_value(rng, depth - 1)),
        8 => Value::List((0..rng.usize(..4)).map(|_| random_value(rng, depth - 1)).collect()),
        _ => Value::Object(
            (0..rng.usize(..4)).map(|_| (word(rng), random_value(rng, depth - 1))).collect(),
        ),
    }
}

#[tokio::test]
async fn any_value_comes_back_from_the_journal_and_from_the_file() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(1));
    let (store, keys) = (MemoryStore::default(), key_in(&folder));
    let mut edits: Vec<_> = (1..1500).map(|n| put(n, random_value(&mut rng, 4))).collect();
    let marked: Map = AWKWARD.iter().map(|key| (key.to_string(), Value::secret(*key))).collect();
    edits.push(Edit::Providers([("$sealed".to_owned(), marked.clone())].into()));
    edits.push(Edit::Outputs(marked));
    let crashed = crash(&store, &keys, edits.clone()).await;
    let written = run(&store, &keys, edits).await;
    assert_eq!(read(&store, &keys).await.unwrap(), written);
    assert_eq!(read(&crashed, &keys).await.unwrap(), written);
}

#[tokio::test]
async fn every_field_comes_back_and_keys_are_sorted() {
    let since = "2026-01-02T03:04:05.5Z".parse().unwrap();
    let full = Record {
        version: Some("2024-01-01".into()),
        subscription: Some("s".into()),
        provider: Some("p".into()),
        status: Status::Updating(Pending { since, operation: Some("https://poll".into()) }),
        retired: true,
        origin: Origin::Imported,
        live: map([("a", 1.into())]),
        outputs: map([("b", 1.5.into())]),
        private: "x".into(),
        unreadable: vec![PropertyPath(vec![
            Segment::Key("a\\".into()),
            Segment::Index(2),
            Segment::Any,
        ])],
        dependencies: vec!["d".into()],
        generation: 3,
        trigger: true.into(),
        protect: true,
        retain_on_delete: true,
        deleted_with: Some("d".into()),
        delete_timeout: Some(Duration::from_millis(90_500)),
        ..record(1, "v")
    };
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    let edits = vec![
        Edit::Put(full.into()),
        Edit::Cloud("c".into()),
        Edit::Seed("s".into()),
        Edit::Generation("t n".into(), Some(2)),
        Edit::Outputs(map([("o", Value::secret("x"))])),
        Edit::Providers([("p".to_owned(), Map::new())].into()),
    ];
    let written = run(&store, &key_in(&folder), edits).await;
    assert_eq!(read(&store, &key_in(&folder)).await.unwrap(), written);
    let file = text(&store, Part::State).await;
    let sorted: serde_json::Value = serde_json::from_str(&file).unwrap();
    assert_eq!(file, format!("{sorted:#}\n"));
}

#[tokio::test]
async fn defaults_are_left_out() {
    let store = MemoryStore::default();
    run(&store, &KeySource::default(), vec![put(1, map([("$schema", "x".into())]))]).await;
    let file: String = text(&store, Part::State).await.split_whitespace().collect();
    let expected = r#"{"formatVersion":1,"resources":[{"id":"/things/1","inputs":{"value":{"$schema":"x"}},"instance":1,"key":"r1","name":"r1","type":"test:index:Thing"}]}"#;
    assert_eq!(file, expected);
}

fn nested(levels: usize) -> Value {
    (0..levels).fold(Value::from(1), |inner, level| match level % 2 {
        0 => vec![inner].into(),
        _ => map([("k", inner)]).into(),
    })
}

#[tokio::test]
async fn whatever_nesting_is_stored_loads_again() {
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    let keys = key_in(&folder);
    let edits = vec![put(1, nested(399)), put(2, Value::secret(nested(400)))];
    let crashed = crash(&store, &keys, edits.clone()).await;
    let written = run(&store, &keys, edits).await;
    assert!(read(&crashed, &keys).await.unwrap() == written);

    let ledger = open(&store, &keys, WRITE).await.unwrap();
    ledger.append(vec![put(3, nested(400))]);
    assert!(ledger.flush().await.unwrap_err().message.contains("more than 400 levels"));
    ledger.close().await.unwrap_err();
    assert!(read(&store, &keys).await.unwrap() == written);
}

#[tokio::test]
async fn bad_files_are_refused_with_their_cause_and_left_alone() {
    let (store, keys) = (MemoryStore::default(), KeySource::default());
    run(&store, &keys, vec![put(1, "v")]).await;
    let good = text(&store, Part::State).await;
    let utf16: Vec<u8> =
        [0xfeff].into_iter().chain(good.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let with = |from: &str, to: &str| good.replace(from, to).into_bytes();
    let cases = [
        (Vec::new(), "it is empty"),
        (good[..60].into(), "cut short at line 5"),
        (utf16, "not UTF-8"),
        (b"[]".into(), "expected a cairn state"),
        (b"{}".into(), "missing field `formatVersion`"),
        (with("  \"resources", "<<<<<<< HEAD\n  \"resources"), "conflict markers at line 3"),
        (with("Version\": 1", "Version\": 3"), "format version 3, from a newer cairn"),
        (br#"{"all":"new","formatVersion":7}"#.into(), "format version 7, from a newer cairn"),
        (with("\"key\"", "\"kye\""), "unknown field `kye`"),
        (with("\"v\"", r#"{"$secret":"v"}"#), "a secret is not encrypted"),
        (with("\"v\"", r#"{"$sealed":"AAAA"}"#), "secrets but no `encryption`"),
        (with("\"v\"", r#"{"a":1,"$sealed":""}"#), "is not alone"),
        (with("\"v\"", r#"1,"value":2"#), "same key twice"),
        (with("\"v\"", &("[".repeat(100_000) + &"]".repeat(100_000))), "more than 400 levels"),
    ];
    for (file, cause) in cases {
        overwrite(&store, file).await;
        let writes = store.writes();
        let error = open(&store, &keys, WRITE).await.err().unwrap();
        assert!(error.message.contains(cause), "{error} lacks {cause}");
        assert!(error.hint.is_some());
        assert_eq!(store.writes(), writes);
    }
}

#[tokio::test]
async fn a_checkout_on_windows_changes_nothing() {
    let (store, keys) = (MemoryStore::default(), KeySource::default());
    run(&store, &keys, vec![put(1, "a\r\nb")]).await;
    let crashed = crash(&store, &keys, vec![put(2, "v")]).await;
    let before = open(&crashed, &keys, Access::Read).await.unwrap();
    let file = text(&crashed, Part::State).await;
    overwrite(&crashed, format!("\u{feff}{}", file.replace('\n', "\r\n"))).await;
    let after = open(&crashed, &keys, Access::Read).await.unwrap();
    assert_eq!(after.state(), before.state());
    assert_eq!(after.digest().unwrap(), before.digest().unwrap());
}

#[tokio::test]
async fn a_clean_merge_of_two_additions_keeps_both() {
    let (store, keys) = (MemoryStore::default(), KeySource::default());
    run(&store, &keys, vec![put(1, "a"), put(2, "b")]).await;
    let merged = text(&store, Part::State).await.replace("\"instance\": 2", "\"instance\": 1");
    overwrite(&store, merged.clone()).await;
    assert_eq!(read(&store, &keys).await.unwrap().records.len(), 2);
    overwrite(&store, merged.replace("r2", "r1")).await;
    assert!(read(&store, &keys).await.unwrap_err().message.contains("records \"r1\" twice"));
}

#[tokio::test]
async fn a_mangled_file_never_panics_and_what_is_accepted_can_be_saved() {
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    let mut rng = Rng::with_seed(2);
    let edits = (1..6).map(|n| put(n, random_value(&mut rng, 4))).collect();
    run(&store, &key_in(&folder), edits).await;
    let good = store.read(Part::State).await.unwrap().unwrap();
    let mut accepted = 0;
    for _ in 0..2000 {
        let (mut file, at) = (good.clone(), rng.usize(..good.len() - 4));
        let noise = (0..rng.usize(..3)).map(|_| good[rng.usize(..good.len())]).collect::<Vec<_>>();
        file.splice(at..at + rng.usize(..4), noise);
        if let Ok(stored) = crate::state::format::parse(&file) {
            let saved = crate::state::format::render(&stored).unwrap().content.to_bytes().unwrap();
            assert_eq!(crate::state::format::parse(&saved).unwrap().state, stored.state);
            accepted += 1;
        }
    }
    assert!((100..1900).contains(&accepted), "{accepted}");
}
