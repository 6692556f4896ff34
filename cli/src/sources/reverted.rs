//! What git knows of a committed state file that was taken back.

use cairn_engine::state::LaterState;

use super::checkout::{git, output_of};

/// How many of the file's commits are searched for an earlier copy of its present content.
const COMMITS: &str = "--max-count=100";

/// One commit's change to the file.
struct Edit<'a> {
    commit: &'a str,
    subject: &'a str,
    old_blob: &'a str,
    new_blob: &'a str,
}

/// The state that the file's last commit replaced, if that commit was a revert. `None` too if the
/// file is in no repository.
pub(crate) fn reverted_state(path: &str) -> Option<LaterState> {
    let format = ["--format=%x00%h %s", "--raw", "--no-abbrev", "--no-renames", "--first-parent"];
    let log = output_of(git().args(["log", COMMITS]).args(format).args(["--", path])).ok()?;
    let log = String::from_utf8_lossy(&log);
    let mut edits = log.split('\0').filter_map(Edit::parse);
    let last = edits.next()?;
    if !last.subject.starts_with("Revert") && !edits.any(|it| it.new_blob == last.new_blob) {
        return None;
    }
    let file = output_of(git().args(["cat-file", "blob", last.old_blob])).ok()?;
    let path = shlex::try_quote(path).ok()?;
    LaterState::parse(&file, format!("git checkout {:.12}~1 -- {path}", last.commit))
}

impl<'a> Edit<'a> {
    /// From a heading, and a line such as `:100644 100644 OLD NEW M`.
    fn parse(entry: &'a str) -> Option<Self> {
        let (commit, subject) = entry.lines().next()?.split_once(' ')?;
        let mut blobs = entry.lines().find(|line| line.starts_with(':'))?.split(' ').skip(2);
        Some(Self { commit, subject, old_blob: blobs.next()?, new_blob: blobs.next()? })
    }
}
