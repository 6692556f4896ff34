//! A store that acknowledges journal records and keeps none: the engine with no write-ahead step.

use async_trait::async_trait;
use cairn_engine::error::EngineError;
use cairn_engine::state::{Attempt, Content, Holder, Lock, MemoryStore, Part, Store};

pub(crate) struct Forgetful(pub(crate) MemoryStore);

#[async_trait]
impl Store for Forgetful {
    fn describe(&self, part: Part<'_>) -> String {
        self.0.describe(part)
    }

    async fn read(&self, part: Part<'_>) -> Result<Option<Vec<u8>>, EngineError> {
        self.0.read(part).await
    }

    async fn versions(&self) -> Result<Vec<String>, EngineError> {
        self.0.versions().await
    }

    async fn siblings(&self, _: &str) -> Result<Vec<String>, EngineError> {
        Ok(Vec::new())
    }

    async fn try_lock(&self, holder: &Holder) -> Result<Attempt, EngineError> {
        Ok(match self.0.try_lock(holder).await? {
            Attempt::Taken(lock) => Attempt::Taken(Box::new(ForgetfulLock(lock))),
            other => other,
        })
    }

    async fn break_lock(&self) -> Result<bool, EngineError> {
        self.0.break_lock().await
    }
}

struct ForgetfulLock(Box<dyn Lock>);

#[async_trait]
impl Lock for ForgetfulLock {
    async fn append(&mut self, _: Vec<u8>) -> Result<(), EngineError> {
        Ok(())
    }

    async fn save(&mut self, state: Content) -> Result<(), EngineError> {
        self.0.save(state).await
    }

    async fn clear_journal(&mut self) -> Result<(), EngineError> {
        self.0.clear_journal().await
    }

    async fn keep_version(&mut self, name: &str, state: Content) -> Result<(), EngineError> {
        self.0.keep_version(name, state).await
    }

    async fn forget_version(&mut self, name: &str) -> Result<(), EngineError> {
        self.0.forget_version(name).await
    }

    async fn remove(&mut self) -> Result<(), EngineError> {
        self.0.remove().await
    }

    async fn release(self: Box<Self>) -> Result<(), EngineError> {
        self.0.release().await
    }
}
