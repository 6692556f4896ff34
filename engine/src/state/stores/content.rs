//! What is written to a store.

use std::io::{self, Write};
use std::sync::Arc;

use crate::error::EngineError;

type Render = dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync;

/// The bytes of a file. They are made as they are written, so that a large state need never be
/// whole in memory.
#[derive(Clone)]
pub struct Content(Arc<Render>);

impl Content {
    pub(in crate::state) fn new(
        render: impl Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(render))
    }

    /// Writes all of it.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        (self.0)(out)
    }

    /// All of it at once.
    pub fn to_bytes(&self) -> Result<Vec<u8>, EngineError> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).map(|()| bytes).map_err(unstorable)
    }
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        Self::new(move |out| out.write_all(&bytes))
    }
}

pub(in crate::state) fn unstorable(error: impl std::fmt::Display) -> EngineError {
    EngineError::state(format!("cannot be stored in state: {error}"))
}
