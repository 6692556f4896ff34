//! Why the sandbox itself cannot run. What it answers to a bad request is in `http`.

use std::io;
use std::path::PathBuf;

/// A failure to start the sandbox or to reach its data.
#[derive(Debug, thiserror::Error)]

pub enum Error {
    /// The port is taken or forbidden.
    #[error("the sandbox cannot listen on port {port}: {cause}")]
    Listen {
        /// The port asked for.
        port: u16,
        /// What the system said.
        cause: io::Error,
    },
    /// A file could not be read or written; the message names it.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The data file holds something that the sandbox did not write.
    #[error("the sandbox's data in {} is damaged; delete it, and the sandbox's state, to start afresh", .0.display())]
    Damaged(PathBuf),
    /// The file of existing resources is not a map of IDs to bodies.
    #[error("{}: {problem}; it must be a JSON object that maps resource IDs to their bodies", path.display())]
    Existing {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        problem: String,
    },
    /// No certificate could be made.
    #[error("the sandbox cannot set up TLS: {0}")]
    Tls(String),
    /// The text is not a resource ID.
    #[error("{0:?} is not a resource ID")]
    Id(String),
}
