//! Registers a resource provider in a subscription, when a write is refused for want of it.

use reqwest::Method;

use super::Session;
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::id;
use crate::purpose::Purpose;
use crate::replies::UNREGISTERED;
use crate::request::Request;
use crate::retry::backoff;

const API_VERSION: &str = "2016-02-01";
/// A write may need several namespaces, and a registration reaches the regions one by one.
pub(crate) const MAX_REFUSALS: u32 = 16;

pub(crate) fn is_unregistered(error: &Error) -> bool {
    error.fault().is_some_and(|fault| fault.is(UNREGISTERED))
}

fn named_namespace(fault: &Fault) -> Option<&str> {
    let is_namespace = |text: &&str| {
        text.contains('.') && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '.')
    };
    let quoted = fault.message().and_then(|message| message.rsplit('\'').nth(1));
    let targets = fault.reasons.iter().filter_map(|reason| reason.target.as_deref());
    quoted.into_iter().chain(targets).find(is_namespace)
}

impl Session<'_> {
    /// Whether `error` was for want of a registration that has now been made.
    pub(crate) async fn register_for(&self, error: &Error, path: &str) -> bool {
        if !is_unregistered(error) || !self.client.profile.registers_providers {
            return false;
        }
        let namespace = error.fault().and_then(named_namespace).or_else(|| id::namespace(path));
        let (Some(subscription), Some(namespace)) = (id::subscription(path), namespace) else {
            return false;
        };
        let provider = format!("/subscriptions/{subscription}/providers/{namespace}");
        let cell = self.connections.registrations.of(&provider);
        let awaited = format!("the registration of {namespace}");
        self.progress.waiting(&awaited);
        let registered = cell.get_or_try_init(|| async {
            match self.register(&provider, &awaited).await {
                Ok(()) => Ok(true),
                Err(error) if matches!(error.status(), Some(400..500)) => Ok(false),
                Err(error) => Err(error),
            }
        });
        matches!(self.in_time(&awaited, registered).await, Ok(Ok(true)))
    }

    async fn register(&self, provider: &str, awaited: &str) -> Result<()> {
        let start = Request::new(format!("{provider}/register"), API_VERSION);
        let start = start.outgoing(Method::POST, self.endpoint())?;
        let check = Request::new(provider, API_VERSION).outgoing(Method::GET, self.endpoint())?;
        let mut reply = self.call(Purpose::Write, &start).await?;
        let mut count = 0;
        while reply.json()?["registrationState"] != "Registered" {
            count += 1;
            self.wait(awaited, backoff(count)).await?;
            reply = self.call(Purpose::Poll, &check).await?;
        }
        Ok(())
    }
}
