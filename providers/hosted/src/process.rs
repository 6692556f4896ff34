//! A provider's process, from its start to its last words.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStderr};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

/// How many lines of a panic are kept.
const LAST_WORDS: usize = 6;
/// How long a provider whose connection broke may take to end by itself.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping it ends the process.
pub(crate) struct Process {
    kill: CancellationToken,
    _kill_on_drop: DropGuard,
    /// Once it has ended: its panic, if it had one.
    ended: watch::Receiver<Option<Option<String>>>,
}

impl Process {
    /// Drains its standard error from now on: a full pipe would stall it.
    pub(crate) fn watch(mut child: Child) -> Self {
        let (kill, (end, ended)) = (CancellationToken::new(), watch::channel(None));
        let (killed, panic) = (kill.clone(), tokio::spawn(panic_in(child.stderr.take())));
        tokio::spawn(async move {
            if killed.run_until_cancelled(child.wait()).await.is_none() {
                // It fails only for a process that has ended already.
                let _ = child.kill().await;
            }
            // A process that the provider started may still hold the pipe.
            let panic = tokio::time::timeout(GRACE, panic).await;
            end.send_replace(Some(panic.ok().and_then(|it| it.ok()?)));
        });
        Self { _kill_on_drop: kill.clone().drop_guard(), kill, ended }
    }

    pub(crate) fn is_alive(&self) -> bool {
        !self.kill.is_cancelled() && self.ended.borrow().is_none()
    }

    /// Waits for the end of a provider that no longer answers, and gives its panic.
    pub(crate) async fn last_words(&self) -> Option<String> {
        let mut ended = self.ended.clone();
        drop(tokio::time::timeout(GRACE, ended.wait_for(Option::is_some)).await);
        self.end().await
    }

    /// Kills it, and waits until it is gone.
    pub(crate) async fn end(&self) -> Option<String> {
        self.kill.cancel();
        self.ended.clone().wait_for(Option::is_some).await.ok()?.clone()?
    }
}

/// All else on standard error is a log that may hold requests, with their passwords.
async fn panic_in(stderr: Option<ChildStderr>) -> Option<String> {
    let (mut lines, mut kept) = (BufReader::new(stderr?).split(b'\n'), Vec::new());
    while let Ok(Some(line)) = lines.next_segment().await {
        let is_wanted = match kept.len() {
            0 => line.starts_with(b"panic:") || line.starts_with(b"fatal error:"),
            count => {
                count < LAST_WORDS
                    && line.starts_with(b"\t")
                    && line.windows(4).any(|it| it == b".go:")
            }
        };
        kept.extend(is_wanted.then(|| String::from_utf8_lossy(&line).replace('\t', "  at ")));
    }
    (!kept.is_empty()).then(|| kept.join("\n"))
}
