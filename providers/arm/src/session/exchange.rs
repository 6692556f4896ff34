//! One request, repeated until it has an answer that waiting would not change.

use std::fmt;
use std::time::Duration;

use cairn_engine::provider::{Effect, Progress};
use tokio::time::{Instant, sleep, timeout_at};

use super::Session;
use crate::error::{Cause, Error, Result};
use crate::fault::Fault;
use crate::http::Outgoing;
use crate::lock;
use crate::purpose::Purpose;
use crate::reply::Reply;
use crate::retry::{Retries, Setback};
use crate::shared_key::SharedKey;

const REMINDER: Duration = Duration::from_secs(30);
const LOCK_POLL: Duration = Duration::from_millis(200);

/// Who a request goes to, and how it proves who sends it.
#[derive(Clone, Copy)]
pub(crate) enum Service<'a> {
    ResourceManager,
    /// Another service, with a token for this scope.
    Scope(&'a str),
    SharedKey(&'a SharedKey),
    /// Nothing but a signature that the URL may hold.
    Anonymous,
    /// Whatever its headers hold. A signature may cover them, so none is added.
    AsItIs,
}

impl Session<'_> {
    /// Sends a request until it succeeds. Any other status is an error.
    pub(crate) async fn exchange(
        &self,
        service: Service<'_>,
        purpose: Purpose,
        outgoing: &Outgoing,
    ) -> Result<Reply> {
        let mut retries = Retries::new(purpose, outgoing, &self.connections.recent_writes);
        let mut effect = Effect::Refused;
        loop {
            let error = match self.attempt(service, purpose, outgoing).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error.after(effect),
            };
            effect = error.effect();
            let Some((setback, delay)) = retries.after(&error) else {
                return Err(locate(error, outgoing));
            };
            if Instant::now() + delay >= self.deadline {
                let context = format!("timed out waiting for {}", setback.awaits());
                return Err(locate(error, outgoing).context(context));
            }
            if let (Setback::Throttled, Service::ResourceManager) = (setback, service) {
                self.slow_down(outgoing, &error, delay);
            }
            let awaited = match error.code() {
                Some(code) => format!("{} ({code})", setback.awaits()),
                None => setback.awaits().to_owned(),
            };
            self.wait(&awaited, delay).await.map_err(|_| locate(error, outgoing))?;
        }
    }

    pub(crate) fn slow_down(&self, outgoing: &Outgoing, error: &Error, delay: Duration) {
        let codes = ["SubscriptionRequestsThrottled", "TenantRequestsThrottled"];
        let everywhere = error.fault().is_some_and(|fault| fault.is(&codes));
        let path = outgoing.url.path();
        let lane = self.connections.pacer.lane(&outgoing.method, path);
        lane.pause((!everywhere).then_some(path), delay);
    }

    async fn attempt(
        &self,
        service: Service<'_>,
        purpose: Purpose,
        outgoing: &Outgoing,
    ) -> Result<Reply> {
        match self.send_once(service, purpose, outgoing).await? {
            (reply, None) => Ok(reply),
            (_, Some(error)) => Err(error),
        }
    }

    /// Any reply, with the error that it amounts to unless it is a success.
    pub(crate) async fn send_once(
        &self,
        service: Service<'_>,
        purpose: Purpose,
        outgoing: &Outgoing,
    ) -> Result<(Reply, Option<Error>)> {
        let path = outgoing.url.path();
        let lane = matches!(service, Service::ResourceManager)
            .then(|| self.connections.pacer.lane(&outgoing.method, path));
        let mut ticket = None;
        if let Some(lane) = &lane {
            let quota = Setback::Throttled.awaits();
            let admitted = lane.admit(path, purpose, || self.progress.waiting(quota));
            ticket = Some(self.in_time(quota, admitted).await?);
        }
        let mut signed = outgoing.clone();
        let token = self.in_time("sign-in", self.sign(service, &mut signed)).await??;
        // The process may have been paused since the journal last proved that it holds the lock.
        while purpose == Purpose::Write && !self.progress.may_write() {
            self.wait("the lock on state to be renewed", LOCK_POLL).await?;
        }
        let sent = Instant::now();
        let sending = self.in_time(ReplyTo(outgoing), self.connections.transport.send(signed));
        let reply = sending.await.and_then(|reply| reply);
        trace(outgoing, &reply, sent.elapsed(), self.progress);
        let reply = reply.map_err(|error| doubt(error, purpose))?;
        if let Some(ticket) = ticket {
            ticket.answered(&reply);
            reply.date().into_iter().for_each(|date| self.connections.clock.set(date));
        }
        if reply.is_success() {
            return Ok((reply, None));
        }
        let error = Fault::of_reply(&reply, path).into();
        if let (Some(Setback::TokenLapsed), Some(token)) = (Setback::of(&error), token) {
            self.client.tokens.discard(&token);
        }
        Ok((reply, Some(doubt(error, purpose))))
    }

    /// Adds the credentials, and gives the bearer token if there is one.
    async fn sign(&self, service: Service<'_>, outgoing: &mut Outgoing) -> Result<Option<String>> {
        if !matches!(service, Service::AsItIs) {
            outgoing.set_header("x-ms-client-request-id", &uuid::Uuid::new_v4().to_string())?;
        }
        let token = match service {
            Service::Anonymous | Service::AsItIs => return Ok(None),
            Service::SharedKey(key) => return key.sign(outgoing).map(|()| None),
            Service::Scope(scope) => self.token_for(scope, None).await?,
            Service::ResourceManager => {
                // Some services answer in XML unless they are asked for JSON.
                if !outgoing.headers.contains_key("accept") {
                    outgoing.set_header("accept", "application/json")?;
                }
                if let Some(tokens) = self.auxiliary_tokens().await? {
                    outgoing.set_header("x-ms-authorization-auxiliary", &tokens)?;
                }
                self.own_token().await?
            }
        };
        outgoing.set_header("authorization", &format!("Bearer {token}"))?;
        Ok(Some(token))
    }

    /// Waits for `work` until the deadline, and says what for once the call has taken long.
    pub(crate) async fn in_time<T>(
        &self,
        awaited: impl fmt::Display,
        work: impl Future<Output = T>,
    ) -> Result<T> {
        let mut work = std::pin::pin!(work);
        loop {
            let reminder = *lock(&self.next_reminder);
            match timeout_at(self.deadline.min(reminder), &mut work).await {
                Ok(outcome) => return Ok(outcome),
                Err(_) if self.deadline <= reminder => {
                    return Err(Cause::Timeout(awaited.to_string()).into());
                }
                Err(_) => self.remind(&awaited.to_string()),
            }
        }
    }

    fn remind(&self, awaited: &str) {
        *lock(&self.next_reminder) = Instant::now() + REMINDER;
        match self.connections.on_long_wait.as_ref().filter(|_| !self.progress.is_watched()) {
            Some(listener) => listener(&self.progress.redact(awaited)),
            None => self.progress.waiting(awaited),
        }
    }

    /// Sleeps, saying what for, unless the deadline comes first.
    pub async fn wait(&self, awaited: &str, delay: Duration) -> Result<()> {
        self.progress.waiting(awaited);
        self.in_time(awaited, sleep(delay)).await
    }
}

struct ReplyTo<'a>(&'a Outgoing);

impl fmt::Display for ReplyTo<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a reply to {}", self.0.describe())
    }
}

/// Marks a write that may have landed although it did not succeed.
fn doubt(error: Error, purpose: Purpose) -> Error {
    let may_have_landed = match error.cause() {
        Cause::Azure(fault) => fault.status.is_some_and(|status| status == 408 || status >= 500),
        Cause::Lost { .. } | Cause::Unexpected(_) | Cause::Timeout(_) => true,
        Cause::Invalid(_) | Cause::SignIn { .. } | Cause::Unreachable { .. } => false,
    };
    if purpose == Purpose::Write && may_have_landed {
        error.with_effect(Effect::Uncertain)
    } else {
        error
    }
}

/// Names the request, where it has a bearing on the error.
fn locate(error: Error, outgoing: &Outgoing) -> Error {
    match error.cause() {
        Cause::Invalid(_) | Cause::SignIn { .. } => error,
        _ => error.context(outgoing.describe()),
    }
}

/// The macros evaluate their arguments only if the log is on.
fn trace(outgoing: &Outgoing, reply: &Result<Reply>, elapsed: Duration, progress: &dyn Progress) {
    let (ms, request) = (elapsed.as_millis(), || progress.redact(&outgoing.describe()));
    match reply {
        Ok(reply) => {
            let request_id = reply.header("x-ms-request-id");
            tracing::debug!(status = reply.status, ms, request_id, "{}", request());
        }
        Err(error) => {
            tracing::debug!(error = %progress.redact(&error.to_string()), ms, "{}", request());
        }
    }
}
