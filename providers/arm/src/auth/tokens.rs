//! One cached token for each scope, with one renewal under way at a time.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use super::{Context, Credential};
use crate::error::{Cause, Error, Result};
use crate::lock;

const RENEW_BEFORE: Duration = Duration::from_secs(300);
/// A token that is due is still used while it is renewed, if it has this long to live.
const LEAST_LIFE: Duration = Duration::from_secs(2);
/// A refusal is remembered, so that a thousand resources do not each ask again.
const REFUSAL_KEPT: Duration = Duration::from_secs(30);

/// A bearer token and how long it lasts.
pub(super) struct Token {
    pub(super) secret: String,
    pub(super) lifetime: Duration,
}

#[derive(Default)]
pub(crate) struct Tokens {
    /// By scope and auxiliary tenant.
    entries: Arc<Entries>,
    renewing: Arc<tokio::sync::Mutex<()>>,
}

type Key = (String, Option<String>);
type Entries = Mutex<HashMap<Key, Entry>>;

#[derive(Clone)]
struct Entry {
    outcome: Result<String>,
    renew_at: Instant,
    expires_at: Instant,
}

impl Tokens {
    pub(crate) async fn get(
        &self,
        credential: &Credential,
        context: Context<'_>,
    ) -> Result<String> {
        let key = (context.scope.to_owned(), context.tenant.map(str::to_owned));
        let known = lock(&self.entries).get(&key).cloned();
        if let Some(entry) = known.as_ref().filter(|entry| Instant::now() < entry.renew_at) {
            return entry.outcome.clone();
        }
        // The renewal is a task of its own, so that it outlives a request that cannot wait for it.
        let (credential, entries) = (credential.clone(), self.entries.clone());
        let (variables, transport) = (context.variables.clone(), context.transport.clone());
        let renewal = |turn: OwnedMutexGuard<()>| {
            tokio::spawn(async move {
                let _turn = turn;
                let (scope, tenant) = (key.0.as_str(), key.1.as_deref());
                renew(
                    &entries,
                    &key,
                    &credential,
                    Context { scope, tenant, variables: &variables, transport: &transport },
                )
                .await
            })
        };
        if let Some(entry) = known.filter(|entry| Instant::now() + LEAST_LIFE < entry.expires_at) {
            drop(self.renewing.clone().try_lock_owned().map(renewal));
            return entry.outcome;
        }
        let renewed = renewal(self.renewing.clone().lock_owned().await).await;
        renewed.map_err(|_| Error::unexpected("the sign-in was cut short"))?
    }

    /// The last token for a scope, even if it has lapsed.
    pub(crate) fn cached(&self, scope: &str) -> Option<String> {
        lock(&self.entries).get(&(scope.to_owned(), None))?.outcome.clone().ok()
    }

    /// Stops using a token that was refused. One that has been replaced since is left alone.
    pub(crate) fn discard(&self, token: &str) {
        for entry in lock(&self.entries).values_mut() {
            if entry.outcome.as_deref().is_ok_and(|cached| cached == token) {
                (entry.renew_at, entry.expires_at) = (Instant::now(), Instant::now());
            }
        }
    }
}

async fn renew(
    entries: &Entries,
    key: &Key,
    credential: &Credential,
    context: Context<'_>,
) -> Result<String> {
    let entry = || lock(entries).get(key).cloned();
    if let Some(entry) = entry().filter(|entry| Instant::now() < entry.renew_at) {
        return entry.outcome;
    }
    let fetched = credential.fetch(context).await;
    let now = Instant::now();
    let renewed = match (fetched, entry().filter(|old| now < old.expires_at)) {
        (Ok(Token { secret, lifetime }), _) => {
            let expires_at = now + lifetime;
            let renew_at = expires_at - RENEW_BEFORE.min(lifetime / 2);
            Entry { outcome: Ok(secret), renew_at, expires_at }
        }
        (Err(_), Some(old)) => Entry { renew_at: old.expires_at.min(now + REFUSAL_KEPT), ..old },
        (Err(error), None) if is_transient(&error) => return Err(error),
        (Err(error), None) => {
            Entry { outcome: Err(error), renew_at: now + REFUSAL_KEPT, expires_at: now }
        }
    };
    lock(entries).insert(key.clone(), renewed.clone());
    renewed.outcome
}

fn is_transient(error: &Error) -> bool {
    matches!(error.cause(), Cause::SignIn { transient: true, .. })
}
