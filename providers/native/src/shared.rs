//! What all the package's types have in common.

use std::sync::Arc;

use cairn_arm::Connections;
use tokio::sync::Semaphore;

use crate::parent_locks::ParentLocks;

const TRANSFERS_AT_ONCE: usize = 24;

pub(crate) struct Shared {
    pub(crate) connections: Arc<Connections>,
    pub(crate) parent_locks: ParentLocks,
    /// One for each request to a Blob service. Each holds a block, a file and a connection.
    pub(crate) transfers: Semaphore,
}

impl Shared {
    pub(crate) fn new(connections: Arc<Connections>) -> Arc<Self> {
        Arc::new(Self {
            connections,
            parent_locks: ParentLocks::default(),
            transfers: Semaphore::new(TRANSFERS_AT_ONCE),
        })
    }
}
