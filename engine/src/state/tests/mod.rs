//! Tests of state through its public interface, and what they share.

mod file;
mod format;
mod journal;
mod maintenance;
mod secrets;

use std::sync::Arc;
use std::time::Duration;

use super::{Access, Edit, Ledger, MemoryStore, Part, Record, State, Store, stores};
use crate::error::EngineError;
use crate::secrets::KeySource;
use crate::value::{Map, Value};

const WRITE: Access = Access::Write { lock_timeout: Duration::ZERO };

fn map<const N: usize>(members: [(&str, Value); N]) -> Map {
    members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn record(instance: u64, value: impl Into<Value>) -> Record {
    Record {
        instance,
        key: format!("r{instance}"),
        name: format!("r{instance}"),
        token: "test:index:Thing".to_owned(),
        id: format!("/things/{instance}"),
        inputs: map([("value", value.into())]),
        ..Record::default()
    }
}

fn put(instance: u64, value: impl Into<Value>) -> Edit {
    Edit::Put(record(instance, value).into())
}

/// A generated key file, which unlike a passphrase costs nothing to derive.
fn key_in(folder: &tempfile::TempDir) -> KeySource {
    let key_file = Some(folder.path().join("dev.key"));
    KeySource { passphrase: None, key_file, may_generate: true }
}

fn passphrase(text: &str) -> KeySource {
    KeySource { passphrase: Some(text.to_owned()), ..KeySource::default() }
}

async fn open<S: Store + Clone + 'static>(
    store: &S,
    keys: &KeySource,
    access: Access,
) -> Result<Ledger, EngineError> {
    Ledger::open(Arc::new(store.clone()), keys.clone(), access).await
}

async fn read<S: Store + Clone + 'static>(
    store: &S,
    keys: &KeySource,
) -> Result<State, EngineError> {
    Ok(open(store, keys, Access::Read).await?.state())
}

/// A whole run, with one journal record for each edit.
async fn run<S: Store + Clone + 'static>(store: &S, keys: &KeySource, edits: Vec<Edit>) -> State {
    let ledger = open(store, keys, WRITE).await.unwrap();
    edits.into_iter().for_each(|edit| ledger.append(vec![edit]));
    let state = ledger.state();
    ledger.close().await.unwrap();
    state
}

/// What a run that dies after these edits leaves.
async fn crash(store: &MemoryStore, keys: &KeySource, edits: Vec<Edit>) -> MemoryStore {
    let store = store.as_of(usize::MAX);
    let ledger = open(&store, keys, WRITE).await.unwrap();
    edits.into_iter().for_each(|edit| ledger.append(vec![edit]));
    ledger.flush().await.unwrap();
    store.as_of(usize::MAX)
}

async fn text(store: &dyn Store, part: Part<'_>) -> String {
    String::from_utf8(store.read(part).await.unwrap().unwrap_or_default()).unwrap()
}

/// Writes the state file behind cairn's back.
async fn overwrite(store: &dyn Store, file: impl Into<Vec<u8>>) {
    let mut lock = stores::acquire(store, Duration::ZERO, &|_| {}).await.unwrap();
    lock.save(file.into().into()).await.unwrap();
}
