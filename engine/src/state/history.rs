//! The last states that were saved or replaced, the present one included.

use jiff::Timestamp;

use super::Part;
use super::Run;
use super::{Content, Lock, Store};
use crate::error::EngineError;

const KEPT: usize = 20;
const RUN: &str = ".run";
const DIGEST_DIGITS: usize = 16;

/// One state in the history. Its name says all of this, so listing reads no state.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version {
    pub(super) number: u64,
    pub(super) kept_at: Timestamp,
    digest: String,
    pub(super) name: String,
}

impl Version {
    fn parse(name: String) -> Option<Self> {
        let (number, rest) = name.strip_suffix(".json")?.split_once('-')?;
        let (seconds, digest) = rest.split_once('-')?;
        let kept_at = Timestamp::from_second(seconds.parse().ok()?).ok()?;
        Some(Self { number: number.parse().ok()?, kept_at, digest: digest.to_owned(), name })
    }

    /// Its name once its content has this digest instead.
    pub(super) fn name_for(&self, digest: &str) -> String {
        name(self.number, self.kept_at, digest)
    }

    /// Whether it is the state file with this digest.
    pub(super) fn holds(&self, digest: &str) -> bool {
        digest.get(..DIGEST_DIGITS) == Some(&self.digest)
    }
}

fn name(number: u64, kept_at: Timestamp, digest: &str) -> String {
    format!("{number:06}-{}-{digest:.DIGEST_DIGITS$}.json", kept_at.as_second())
}

/// Oldest first.
pub(super) async fn list(store: &dyn Store) -> Result<Vec<Version>, EngineError> {
    let names = store.versions().await?;
    let mut versions: Vec<_> = names.into_iter().filter_map(Version::parse).collect();
    versions.sort();
    Ok(versions)
}

/// Adds a state file unless it is the newest there, and drops the oldest.
pub(super) async fn keep(
    store: &dyn Store,
    lock: &mut dyn Lock,
    (file, digest): (Content, &str),
    run: Option<&Run>,
) -> Result<(), EngineError> {
    let names = store.versions().await?;
    let mut versions: Vec<_> = names.iter().cloned().filter_map(Version::parse).collect();
    versions.sort();
    if versions.last().is_some_and(|newest| newest.holds(digest)) {
        return Ok(());
    }
    let number = versions.last().map_or(1, |newest| newest.number.saturating_add(1));
    lock.keep_version(&name(number, Timestamp::now(), digest), file).await?;
    if let Some(run) = run {
        keep_run(lock, Some(number), run).await;
    }
    let (dropped, kept) = versions.split_at(versions.len().saturating_sub(KEPT - 1));
    let oldest = kept.first().map_or(number, |it| it.number);
    let is_outlived = |name: &&String| {
        name.strip_suffix(RUN).and_then(|it| it.parse::<u64>().ok()).is_some_and(|it| it < oldest)
    };
    for name in dropped.iter().map(|it| &it.name).chain(names.iter().filter(is_outlived)) {
        lock.forget_version(name).await?;
    }
    Ok(())
}

/// With no number, it is the last run that started a journal.
fn run_name(number: Option<u64>) -> String {
    number.map_or_else(|| format!("last{RUN}"), |number| format!("{number:06}{RUN}"))
}

/// Notes who made a version. State is whole without that, so a failure stops nothing.
pub(super) async fn keep_run(lock: &mut dyn Lock, number: Option<u64>, run: &Run) {
    drop(
        lock.keep_version(&run_name(number), serde_json::to_vec(run).unwrap_or_default().into())
            .await,
    );
}

pub(super) async fn run_of(store: &dyn Store, number: Option<u64>) -> Option<Run> {
    serde_json::from_slice(&store.read(Part::Version(&run_name(number))).await.ok()??).ok()
}
