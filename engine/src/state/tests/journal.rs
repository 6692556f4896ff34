use std::sync::Mutex;

use async_trait::async_trait;
use fastrand::Rng;

use super::*;
use crate::state::format::journal::parse;
use crate::state::{Attempt, Holder};

fn random_edit(rng: &mut Rng) -> Edit {
    match rng.usize(..8) {
        0 => Edit::Remove(rng.u64(1..5)),
        1 => Edit::Seed(rng.u8(..).to_string()),
        2 => Edit::Outputs(map([("o", Value::secret(rng.i64(..)))])),
        3 => put(rng.u64(1..5), Value::secret(rng.i64(..))),
        4 => Edit::Generation("t n".to_owned(), rng.bool().then(|| rng.u32(..))),
        _ => put(rng.u64(1..5), rng.i64(..)),
    }
}

#[tokio::test]
async fn a_crash_at_any_write_leaves_a_whole_prefix_of_the_records() {
    let folder = tempfile::tempdir().unwrap();
    let keys = key_in(&folder);
    for seed in 0..15 {
        let (store, mut rng) = (MemoryStore::default(), Rng::with_seed(seed));
        store.limit_journal((seed % 2 == 1).then_some(3));
        let mut durable = vec![(0, State::default())];
        for _ in 0..3 {
            let ledger = open(&store, &keys, WRITE).await.unwrap();
            for _ in 0..rng.usize(..7) {
                ledger.append((0..rng.usize(1..4)).map(|_| random_edit(&mut rng)).collect());
                ledger.flush().await.unwrap();
                durable.push((store.writes(), ledger.state()));
            }
            ledger.close().await.unwrap();
        }
        for writes in 0..=store.writes() {
            let (_, expected) = durable.iter().rfind(|(at, _)| *at <= writes).unwrap();
            let crashed = store.as_of(writes);
            assert_eq!(read(&crashed, &keys).await.unwrap(), *expected, "seed {seed}");
            let next = run(&crashed, &keys, vec![put(9, "next")]).await;
            assert_eq!(read(&crashed, &keys).await.unwrap(), next, "seed {seed}");
            assert_eq!(text(&crashed, Part::Journal).await, "");
        }
    }
}

async fn journal_of(records: u64) -> Vec<u8> {
    let edits = (1..=records).map(|n| put(n, "a \"]}\n")).collect();
    let crashed = crash(&MemoryStore::default(), &KeySource::default(), edits).await;
    text(&crashed, Part::Journal).await.into_bytes()
}

#[tokio::test]
async fn a_journal_cut_anywhere_gives_its_whole_records() {
    let journal = journal_of(4).await;
    for cut in 0..journal.len() {
        // A record counts once all but its line end is there. The heading is no record.
        let whole = journal[..=cut].iter().filter(|byte| **byte == b'\n').count().saturating_sub(1);
        for padding in [&[][..], &[0; 40]] {
            let torn = [&journal[..cut], padding].concat();
            assert_eq!(parse(&torn).unwrap().edits.len(), whole, "cut at {cut}");
        }
    }
}

#[tokio::test]
async fn damage_before_the_last_record_is_never_passed_over() {
    let (journal, mut rng) = (journal_of(4).await, Rng::with_seed(3));
    let lines: Vec<_> = journal.split_inclusive(|byte| *byte == b'\n').collect();
    for at in 0..journal.len() - lines[4].len() {
        for _ in 0..4 {
            let mut damaged = journal.clone();
            damaged[at] ^= rng.u8(1..);
            assert!(parse(&damaged).is_err(), "byte {at} became {}", damaged[at]);
        }
    }
    for order in [[0, 2, 3, 4], [0, 1, 3, 2], [1, 2, 3, 4], [0, 1, 2, 4], [0, 1, 1, 2]] {
        assert!(parse(&order.map(|index| lines[index]).concat()).is_err(), "{order:?}");
    }
}

#[tokio::test]
async fn a_mangled_journal_gives_a_prefix_or_an_error() {
    let (journal, mut rng) = (journal_of(4).await, Rng::with_seed(4));
    let all = parse(&journal).unwrap().edits;
    for _ in 0..3000 {
        let mut mangled = journal.clone();
        let start = rng.usize(..journal.len());
        let noise: Vec<_> = (0..rng.usize(..20)).map(|_| rng.u8(..)).collect();
        mangled.splice(start..rng.usize(start..=journal.len()), noise);
        assert!(parse(&mangled).map_or(true, |journal| all.starts_with(&journal.edits)));
    }
}

#[tokio::test]
async fn a_journal_of_another_state_is_neither_applied_nor_lost() {
    let (store, keys) = (MemoryStore::default(), KeySource::default());
    run(&store, &keys, vec![put(1, "old")]).await;
    let old = text(&store, Part::State).await;
    run(&store, &keys, vec![put(1, "new")]).await;
    let new = text(&store, Part::State).await;
    let crashed = crash(&store, &keys, vec![put(2, "in flight")]).await;
    let expected = read(&crashed, &keys).await.unwrap();

    overwrite(&crashed, old).await;
    for access in [Access::Read, WRITE] {
        let error = open(&crashed, &keys, access).await.err().unwrap();
        assert!(error.message.contains("another version") && error.message.contains("/things/2"));
    }
    overwrite(&crashed, new).await;
    assert_eq!(read(&crashed, &keys).await.unwrap(), expected);
}

#[tokio::test]
async fn nothing_is_written_when_nothing_changes() {
    let (store, folder) = (MemoryStore::default(), tempfile::tempdir().unwrap());
    let edits = vec![put(1, Value::secret("s")), Edit::Cloud("c".into()), Edit::Remove(7)];
    run(&store, &key_in(&folder), edits.clone()).await;
    let writes = store.writes();
    run(&store, &key_in(&folder), edits).await;
    assert_eq!(store.writes(), writes);
}

#[tokio::test]
async fn a_full_journal_is_folded_and_another_begun() {
    let (store, keys) = (MemoryStore::default(), KeySource::default());
    store.limit_journal(Some(3));
    let ledger = open(&store, &keys, WRITE).await.unwrap();
    for instance in 1..10 {
        ledger.append(vec![put(instance, "v")]);
        ledger.flush().await.unwrap();
        assert!(text(&store, Part::Journal).await.lines().count() <= 3);
        assert_eq!(read(&store, &keys).await.unwrap(), ledger.state());
    }
}

#[tokio::test]
async fn a_failed_write_fails_for_good() {
    let (store, keys) = (MemoryStore::default(), KeySource::default());
    let ledger = open(&store, &keys, WRITE).await.unwrap();
    store.fail_after(Some(2));
    ledger.append(vec![put(1, "kept")]);
    ledger.flush().await.unwrap();
    ledger.append(vec![put(2, "lost")]);
    ledger.flush().await.unwrap_err();
    store.fail_after(None);
    ledger.append(vec![put(3, "after the gap")]);
    ledger.flush().await.unwrap_err();
    ledger.close().await.unwrap_err();
    assert_eq!(run(&store, &keys, vec![]).await.records.len(), 1);
}

/// Each read sees the store at the next of some moments.
#[derive(Clone)]
struct Moving(MemoryStore, Arc<Mutex<Vec<usize>>>);

#[async_trait]
impl Store for Moving {
    fn describe(&self, part: Part<'_>) -> String {
        self.0.describe(part)
    }

    async fn read(&self, part: Part<'_>) -> Result<Option<Vec<u8>>, EngineError> {
        let moment = self.1.lock().unwrap().pop().unwrap_or(usize::MAX);
        self.0.as_of(moment).read(part).await
    }

    async fn versions(&self) -> Result<Vec<String>, EngineError> {
        self.0.versions().await
    }

    async fn siblings(&self, _: &str) -> Result<Vec<String>, EngineError> {
        Ok(Vec::new())
    }

    async fn try_lock(&self, _: &Holder) -> Result<Attempt, EngineError> {
        panic!("a reader took the lock")
    }

    async fn break_lock(&self) -> Result<bool, EngineError> {
        panic!("a reader broke the lock")
    }
}

#[tokio::test]
async fn a_reader_that_races_a_writer_sees_a_state_of_its_own_time() {
    let (store, keys) = (MemoryStore::default(), KeySource::default());
    for round in 0..3 {
        run(&store, &keys, vec![put(1, round), put(2, round), put(1, round + 10)]).await;
    }
    let mut states = Vec::new();
    for writes in 0..=store.writes() {
        states.push(read(&store.as_of(writes), &keys).await.unwrap());
    }
    let mut rng = Rng::with_seed(5);
    for _ in 0..500 {
        let mut moments: Vec<_> = (0..6).map(|_| rng.usize(..states.len())).collect();
        moments.sort_by(|left, right| right.cmp(left));
        let seen = read(&Moving(store.clone(), Arc::new(moments.clone().into())), &keys).await;
        assert!(states[moments[5]..].contains(&seen.unwrap()), "{moments:?}");
    }
}
