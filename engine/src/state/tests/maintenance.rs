use super::*;
use crate::state::maintenance::{self, LockOptions};

const PATIENCE: LockOptions<'_> =
    LockOptions { lock_timeout: Duration::ZERO, notice: &|_| {}, run: None };

fn shared(store: &MemoryStore) -> Arc<dyn Store> {
    Arc::new(store.clone())
}

async fn roll_back(store: &MemoryStore, number: u64) -> Result<(), EngineError> {
    maintenance::rollback(shared(store), number, PATIENCE, async |_, _| Ok(())).await
}

#[tokio::test]
async fn history_is_bounded_and_any_version_can_be_restored() {
    let (store, keys) = (MemoryStore::default(), KeySource::default());
    for count in 1..=25 {
        run(&store, &keys, vec![put(count, "v")]).await;
    }
    let versions = maintenance::history(&store).await.unwrap();
    let listed: Vec<_> = versions.iter().map(|v| (v.number, v.resources, v.is_current)).collect();
    assert_eq!(listed, (6..=25).map(|n| (n, Some(n as usize), n == 25)).collect::<Vec<_>>());
    assert!(roll_back(&store, 5).await.unwrap_err().message.contains("not in the history"));
    roll_back(&store, 6).await.unwrap();
    assert_eq!(read(&store, &keys).await.unwrap().records.len(), 6);
    roll_back(&store, 25).await.unwrap();
    assert_eq!(read(&store, &keys).await.unwrap().records.len(), 25);
}

#[tokio::test]
async fn rollback_keeps_a_damaged_file_and_leaves_a_newer_one() {
    let (store, keys) = (MemoryStore::default(), KeySource::default());
    let good = run(&store, &keys, vec![put(1, "v")]).await;
    overwrite(&store, "garbage").await;
    roll_back(&store, 1).await.unwrap();
    assert_eq!(read(&store, &keys).await.unwrap(), good);
    assert_eq!(text(&store, Part::Version(&store.versions().await.unwrap()[1])).await, "garbage");

    overwrite(&store, r#"{"formatVersion":3}"#).await;
    assert!(roll_back(&store, 1).await.unwrap_err().message.contains("newer cairn"));
}

#[tokio::test]
async fn a_rotation_cut_short_anywhere_leaves_state_readable() {
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    let (keys, path) = (key_in(&folder), folder.path().join("dev.key"));
    let state = run(&store, &keys, vec![put(1, Value::secret("s"))]).await;
    let old_key = passphrase(&std::fs::read_to_string(&path).unwrap());

    store.fail_after(Some(store.writes()));
    maintenance::rekey(shared(&store), keys.clone(), None, PATIENCE).await.unwrap_err();
    assert_eq!(read(&store, &keys).await.unwrap(), state);

    store.fail_after(None);
    assert!(maintenance::rekey(shared(&store), keys.clone(), None, PATIENCE).await.unwrap());
    assert_eq!(read(&store, &keys).await.unwrap(), state);
    read(&store, &old_key).await.unwrap_err();
    assert_eq!(std::fs::read_to_string(&path).unwrap().lines().count(), 1);
    assert_eq!(store.versions().await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_move_takes_the_journal_along_and_overwrites_nothing() {
    let (keys, folder) = (KeySource::default(), tempfile::tempdir().unwrap());
    let from = crash(&MemoryStore::default(), &keys, vec![put(1, "v")]).await;
    let state = read(&from, &keys).await.unwrap();
    let file = |name| crate::state::FileStore::new(folder.path().join(name));
    let transfer = |to| maintenance::transfer(shared(&from), Arc::new(to), false, PATIENCE);

    run(&file("taken"), &keys, vec![put(2, "theirs")]).await;
    assert!(transfer(file("taken")).await.unwrap_err().message.contains("holds another state"));
    from.fail_after(Some(from.writes()));
    transfer(file("free")).await.unwrap_err();
    from.fail_after(None);
    assert_eq!(transfer(file("free")).await.unwrap(), 1);
    assert_eq!(read(&file("free"), &keys).await.unwrap(), state);
    assert!(read(&from, &keys).await.unwrap_err().message.contains("was moved to"));

    maintenance::transfer(Arc::new(file("free")), shared(&from), true, PATIENCE).await.unwrap();
    assert_eq!(read(&from, &keys).await.unwrap(), state);
}
