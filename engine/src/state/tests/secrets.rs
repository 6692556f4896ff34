use std::collections::BTreeSet;

use super::*;

const TOKEN: &str = "planted-token";

fn ciphertexts(file: &str) -> BTreeSet<&str> {
    file.lines().filter_map(|line| line.trim().strip_prefix("\"$sealed\": ")).collect()
}

#[tokio::test]
async fn a_secret_is_sealed_wherever_it_is_and_equal_ones_look_different() {
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    let members = map([("a", Value::secret(TOKEN)), ("b", vec![Value::secret(TOKEN)].into())]);
    let everywhere = Record {
        live: members.clone(),
        outputs: members.clone(),
        private: Value::secret(TOKEN),
        trigger: Value::secret(TOKEN),
        ..record(1, members.clone())
    };
    let edits = vec![
        Edit::Put(everywhere.into()),
        put(2, members.clone()),
        Edit::Providers([("p".to_owned(), members.clone())].into()),
        Edit::Outputs(members),
    ];
    let crashed = crash(&store, &key_in(&folder), edits.clone()).await;
    run(&store, &key_in(&folder), edits).await;
    let (file, journal) = (text(&store, Part::State).await, text(&crashed, Part::Journal).await);
    assert!(!file.contains(TOKEN) && !journal.contains(TOKEN));
    assert_eq!((ciphertexts(&file).len(), journal.matches("$sealed").count()), (14, 14));
}

#[tokio::test]
async fn an_unchanged_secret_keeps_its_ciphertext() {
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    run(&store, &key_in(&folder), vec![put(1, vec![Value::secret("a")])]).await;
    let before = text(&store, Part::State).await;
    let moved = record(1, vec![Value::secret("b"), Value::secret("a")]);
    let moved = Record { key: "renamed".to_owned(), ..moved };
    run(&store, &key_in(&folder), vec![Edit::Put(moved.into())]).await;
    let after = text(&store, Part::State).await;
    assert_eq!(ciphertexts(&after).len(), 2);
    assert_eq!(ciphertexts(&after).intersection(&ciphertexts(&before)).count(), 1);
}

#[tokio::test]
async fn without_the_key_secrets_stay_sealed_and_no_new_key_is_made() {
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    let elsewhere = tempfile::tempdir().unwrap();
    run(&store, &key_in(&folder), vec![put(1, Value::secret(TOKEN))]).await;
    let with_key = open(&store, &key_in(&folder), Access::Read).await.unwrap();

    let ledger = open(&store, &key_in(&elsewhere), WRITE).await.unwrap();
    assert_eq!(ledger.digest().unwrap(), with_key.digest().unwrap());
    assert!(ledger.require_key().unwrap_err().message.contains("is missing"));
    let sealed = Record::clone(&ledger.state().records[&1]);
    assert!(sealed.inputs["value"].has_sealed());
    ledger.append(vec![Edit::Put(Record { protect: true, ..sealed }.into())]);
    ledger.append(vec![put(2, Value::secret("new"))]);
    ledger.close().await.unwrap();

    assert_eq!(elsewhere.path().read_dir().unwrap().count(), 0);
    let after = open(&store, &key_in(&folder), Access::Read).await.unwrap();
    assert_eq!(after.state().records[&1].inputs["value"], Value::secret(TOKEN));
    assert_eq!(after.state().records[&2].inputs["value"], Value::Sealed("".into()));
    assert_ne!(after.digest().unwrap(), with_key.digest().unwrap());
}

#[tokio::test]
async fn with_the_wrong_key_not_even_the_journal_is_folded() {
    let edits = vec![put(1, Value::secret(TOKEN))];
    let crashed = crash(&MemoryStore::default(), &passphrase("right"), edits).await;
    let writes = crashed.writes();
    let error = open(&crashed, &passphrase("wrong"), WRITE).await.err().unwrap();
    assert!(error.message.contains("wrong passphrase"), "{error}");
    assert_eq!(crashed.writes(), writes);
    let state = run(&crashed, &passphrase("right"), vec![]).await;
    assert_eq!(state.records[&1].inputs["value"], Value::secret(TOKEN));
}

#[tokio::test]
async fn the_key_file_is_made_for_the_first_secret_and_only_if_allowed() {
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    let (keys, path) = (key_in(&folder), folder.path().join("dev.key"));
    run(&store, &keys, vec![put(1, "plain")]).await;
    let forbidden = KeySource { may_generate: false, ..keys.clone() };
    open(&store, &forbidden, Access::Read).await.unwrap().require_key().unwrap_err();
    assert!(!path.exists());

    let written = run(&store, &keys, vec![put(1, Value::secret(TOKEN))]).await;
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    let key = std::fs::read_to_string(&path).unwrap();
    assert_eq!(read(&store, &passphrase(&key)).await.unwrap(), written);
    std::fs::write(&path, format!("\u{feff}{}\r\n", key.trim())).unwrap();
    assert_eq!(read(&store, &forbidden).await.unwrap(), written);
    std::fs::write(&path, "another").unwrap();
    assert!(read(&store, &keys).await.unwrap_err().message.contains("wrong key"));
}

#[tokio::test]
async fn an_altered_secret_is_damage() {
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    run(&store, &key_in(&folder), vec![put(1, Value::secret(TOKEN))]).await;
    let altered = text(&store, Part::State).await.replace("$sealed\": \"", "$sealed\": \"AAAA");
    overwrite(&store, altered).await;
    let error = read(&store, &key_in(&folder)).await.unwrap_err();
    assert!(error.message.contains("a secret of \"r1\" has been altered"), "{error}");
}

#[tokio::test]
async fn bytes_sealed_before_any_state_exists_open_in_a_later_run() {
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    for keys in [key_in(&folder), passphrase("p")] {
        let envelope = open(&store, &keys, Access::Read).await.unwrap().seal(b"plan").unwrap();
        let later = open(&store, &keys, Access::Read).await.unwrap();
        assert_eq!(later.unseal(&envelope).unwrap(), b"plan");
        let keyless = open(&store, &KeySource::default(), Access::Read).await.unwrap();
        assert!(keyless.unseal(&envelope).unwrap_err().message.contains("is missing"));
    }
    assert_eq!(store.writes(), 0);
}
