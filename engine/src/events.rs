//! How a caller steers and watches work that takes time: a run, a refresh or an import.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

/// How to run.
#[derive(Clone)]
pub struct Controls<'a> {
    /// How many steps may run at once.
    pub parallel: usize,
    /// Once cancelled, nothing new starts.
    pub stop: CancellationToken,
    /// Told of each event as it happens. The run waits for it.
    pub observer: &'a (dyn Fn(Event<'_>) + Send + Sync),
}

/// Something that happened during a run. No text in it holds a secret.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Work on a resource has begun.
    Started {
        /// The resource.
        key: &'a str,
        /// The work.
        activity: Activity,
    },
    /// A call is held up.
    Waiting {
        /// The resource.
        key: &'a str,
        /// What it waits for.
        reason: &'a str,
    },
    /// Work on a resource has ended well.
    Finished {
        /// The resource.
        key: &'a str,
        /// The work.
        activity: Activity,
        /// The time since it began.
        took: Duration,
    },
    /// Work on a resource has failed. The report says why.
    Failed {
        /// The resource.
        key: &'a str,
        /// The work.
        activity: Activity,
    },
    /// A refresh or an import has read this many of its resources.
    Read {
        /// How many are read.
        done: usize,
        /// How many are to be read in all.
        total: usize,
    },
    /// Worth a line of its own, such as what recovery found.
    Notice {
        /// The resource.
        key: &'a str,
        /// What there is to say.
        text: &'a str,
    },
}

/// What is being done to a resource. A replacement is a delete and a create.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    /// Making it.
    Create,
    /// Changing it in place.
    Update,
    /// Deleting it.
    Delete,
    /// Finding out what became of a dead run's write.
    Recover,
}

/// A step that failed.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Its resource's key.
    pub key: String,
    /// What went wrong.
    pub message: String,
    /// What to try.
    pub hint: Option<String>,
}
