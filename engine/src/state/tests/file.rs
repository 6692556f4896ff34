use super::*;
use crate::state::FileStore;

#[tokio::test]
async fn reading_creates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let store = FileStore::new(folder.path().join(".cairn/dev.state.json"));
    assert_eq!(read(&store, &key_in(&folder)).await.unwrap(), State::default());
    assert!(crate::state::maintenance::history(&store).await.unwrap().is_empty());
    assert!(!store.break_lock().await.unwrap());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_second_writer_is_told_who_holds_the_lock_and_may_wait() {
    let (folder, keys) = (tempfile::tempdir().unwrap(), KeySource::default());
    let store = FileStore::new(folder.path().join("state.json"));
    let first = open(&store, &keys, WRITE).await.unwrap();
    let error = open(&store, &keys, WRITE).await.err().unwrap();
    let holder = format!("(process {}) since 20", std::process::id());
    assert!(cfg!(windows) || error.message.contains(&holder), "{error}");
    store.break_lock().await.unwrap_err();

    first.append(vec![put(1, "v")]);
    let patient = open(&store, &keys, Access::Write { lock_timeout: Duration::from_secs(60) });
    let (second, closed) = tokio::join!(biased; patient, first.close());
    closed.unwrap();
    assert_eq!(second.unwrap().state().records.len(), 1);
}

#[tokio::test]
async fn a_file_swapped_during_a_run_is_not_overwritten() {
    let (folder, keys) = (tempfile::tempdir().unwrap(), KeySource::default());
    let path = folder.path().join("state.json");
    let store = FileStore::new(&path);
    let ledger = open(&store, &keys, WRITE).await.unwrap();
    ledger.append(vec![put(1, "v")]);
    std::fs::write(&path, "theirs").unwrap();
    assert!(ledger.close().await.unwrap_err().message.contains("was changed while"));
    assert_eq!(text(&store, Part::State).await, "theirs");
    std::fs::remove_file(&path).unwrap();
    assert_eq!(read(&store, &keys).await.unwrap().records.len(), 1);
}

#[cfg(unix)]
#[tokio::test]
async fn saving_keeps_a_link_and_the_file_s_permissions() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
    let (folder, keys) = (tempfile::tempdir().unwrap(), KeySource::default());
    let (real, link) = (folder.path().join("real.json"), folder.path().join("link.json"));
    symlink("real.json", &link).unwrap();
    run(&FileStore::new(&link), &keys, vec![put(1, "v")]).await;
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    let state = run(&FileStore::new(&link), &keys, vec![put(2, "v")]).await;
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o640);
    assert_eq!(read(&FileStore::new(&real), &keys).await.unwrap(), state);
}

#[cfg(unix)]
#[test]
fn the_ignore_file_can_be_read_by_whoever_can_read_other_files() {
    let folder = tempfile::tempdir().unwrap();
    crate::disk::create_folder(&folder.path().join(".cairn")).unwrap();
    std::fs::write(folder.path().join("other"), "").unwrap();
    let permissions = |name| folder.path().join(name).metadata().unwrap().permissions();
    assert_eq!(permissions(".cairn/.gitignore"), permissions("other"));
}
