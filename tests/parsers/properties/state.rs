//! The state file and the journal, as `docs/state-format.md` describes them.

use std::sync::Arc;
use std::time::Duration;

use cairn_engine::secrets::KeySource;
use cairn_engine::state::{Access, Attempt, Edit, Holder, Ledger, MemoryStore, State, Store};
use sha2::{Digest, Sha256};

use super::loading::run;

/// Members of a record, and pieces of their values.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    r#","private":"#, r#","inputs":{"a":"#, r#","trigger":1.5e300"#, r#","protect":true"#,
    r#","status":"failed""#, r#","status":{"creating":{"since":"2026-01-01T00:00:00Z"}}"#,
    r#","unreadable":[["a",0,null]]"#, r#","dependencies":["k"]"#, r#","deleteTimeout":"#,
    r#","live":{"$$sealed":"é]}\n"}"#, r#","outputs":{"a":{"$number":"NaN"}}"#, r#"{"$asset":"#,
    r#"{"$sealed":"#, r#"{"$unknown":"#, r#"{"$number":"#, r#"{"$secret":"#, r#"{"a":"#, "}", "[",
    "]", ",", "\"\"", "\"1s\"", "18446744073709551615", "-0.0", "null", NEXT, NEXT, NEXT, NEXT,
];
/// Ends one record and starts another.
const NEXT: &str = "\n";

pub fn check(bytes: &[u8]) -> bool {
    let (cut, rest) = super::first(bytes);
    let record = |(number, members): (usize, &str)| {
        let instance = [1, 2, 1, u64::MAX][number % 4];
        format!(
            r#"{{"id":"/i","instance":{instance},"key":"k{number}","name":"n","type":"t"{members}}}"#
        )
    };
    let records: Vec<_> = super::text(rest, PIECES).split(NEXT).enumerate().map(record).collect();
    run(async {
        let is_state = saves_what_it_read(&records).await;
        a_torn_journal_gives_a_prefix(&records, cut).await || is_state
    })
}

async fn saves_what_it_read(records: &[String]) -> bool {
    let file = format!(r#"{{"formatVersion":1,"resources":[{}]}}"#, records.join(","));
    let store = holding(Some(&file), b"").await;
    let Some(ledger) = open(&store, Access::Write { lock_timeout: Duration::ZERO }).await else {
        return false;
    };
    ledger.append(vec![Edit::Seed("changed".to_owned())]);
    let expected = ledger.state();
    ledger.close().await.unwrap();
    assert_eq!(read(&store).await.as_ref().map(spelled), Some(spelled(&expected)), "{file}");
    true
}

/// Cuts the journal `cut` bytes before its end.
async fn a_torn_journal_gives_a_prefix(records: &[String], cut: usize) -> bool {
    let heading = r#"{"follows":null,"formatVersion":1}"#.to_owned();
    let (mut journal, mut checksum) = (Vec::new(), String::new());
    for json in [heading].into_iter().chain(records.iter().map(|it| format!(r#"[{{"put":{it}}}]"#)))
    {
        checksum = hex::encode(&Sha256::digest(checksum + &json)[..8]);
        journal.extend(format!("{checksum} {json}\n").bytes());
    }
    let replayed =
        async |bytes: &[u8]| read(&holding(None, bytes).await).await.as_ref().map(spelled);
    if replayed(&journal).await.is_none() {
        return false;
    }
    let kept = journal.len() - 1 - cut % journal.len();
    // A record counts once all but its line end is there.
    let whole = journal[..=kept].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
    let (torn, prefix) = (replayed(&journal[..kept]).await, replayed(&journal[..whole]).await);
    assert_eq!(torn, prefix, "{}", String::from_utf8_lossy(&journal[..kept]));
    true
}

/// NaN is not equal to itself, so states are compared by their text.
fn spelled(state: &State) -> String {
    format!("{state:?}")
}

async fn holding(file: Option<&str>, journal: &[u8]) -> MemoryStore {
    let store = MemoryStore::default();
    let Ok(Attempt::Taken(mut lock)) = store.try_lock(&Holder::this_process()).await else {
        panic!("a new store is not locked");
    };
    if let Some(file) = file {
        lock.save(Vec::from(file).into()).await.unwrap();
    }
    lock.append(journal.to_vec()).await.unwrap();
    store
}

async fn open(store: &MemoryStore, access: Access) -> Option<Ledger> {
    Ledger::open(Arc::new(store.clone()), KeySource::default(), access).await.ok()
}

async fn read(store: &MemoryStore) -> Option<State> {
    Some(open(store, Access::Read).await?.state())
}
