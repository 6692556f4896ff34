//! Long-running operations, in each of the forms that Resource Manager gives them.

use cairn_engine::provider::Effect;
use reqwest::Method;
use serde_json::Value as Json;
use url::Url;

use super::Session;
use super::schedule::Schedule;
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::http::Outgoing;
use crate::purpose::Purpose;
use crate::reply::Reply;
use crate::request::Request;
use crate::retry::backoff;

/// How the journal spells the two kinds of URL. Journals outlive versions, so these stay.
const STATUS_PREFIX: &str = "status ";
const LOCATION_PREFIX: &str = "location ";

/// The states, besides `Succeeded`, at which a few types come to rest.
const AT_REST: [&str; 3] = ["Ready", "Complete", "Completed"];
/// A new operation's URL may answer 404 at first.
const EARLY_MISSES: u32 = 5;
/// A write that landed just before a crash may not show in the first reads.
const SETTLE_READS: u32 = 8;
/// A resource may still be read for a moment after its delete.
const LINGERING_READS: u32 = 14;

/// The last body of an operation that succeeded.
pub(crate) enum Outcome {
    /// The write's own reply, or the result that it pointed to.
    Reply(Json),
    /// A GET of the resource, made after it was done.
    Read(Json),
    /// The operation's status.
    Status(Json),
}

impl Outcome {
    pub(crate) fn into_body(self) -> Json {
        let (Self::Reply(body) | Self::Read(body) | Self::Status(body)) = self;
        body
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Running,
    Succeeded,
    Failed,
}

impl Stage {
    fn of(word: &str) -> Self {
        match word.to_ascii_lowercase().as_str() {
            "succeeded" => Self::Succeeded,
            "failed" | "canceled" | "cancelled" => Self::Failed,
            _ => Self::Running,
        }
    }

    pub(crate) fn of_resource(body: &Json) -> Self {
        match provisioning_state(body) {
            Some(word) if !AT_REST.iter().any(|it| word.eq_ignore_ascii_case(it)) => Self::of(word),
            _ => Self::Succeeded,
        }
    }
}

fn provisioning_state(body: &Json) -> Option<&str> {
    body.pointer("/properties/provisioningState")?.as_str().filter(|word| !word.is_empty())
}

fn failure(reply: &Reply, body: &Json, word: Option<&str>) -> Error {
    Error::from(Fault::of_operation(reply, body))
        .context(format!("the operation ended as {}", word.unwrap_or("Failed")))
        .with_effect(Effect::Failed)
}

/// A URL that tells how an operation stands.
pub(crate) enum Monitor {
    /// By the `status` in its body.
    Status(Url),
    /// By answering 202 until the end.
    Location(Url),
}

impl Monitor {
    fn to_journal(&self) -> String {
        match self {
            Self::Status(url) => format!("{STATUS_PREFIX}{url}"),
            Self::Location(url) => format!("{LOCATION_PREFIX}{url}"),
        }
    }

    fn from_journal(text: &str) -> Option<Self> {
        match text.strip_prefix(STATUS_PREFIX) {
            Some(url) => url.parse().ok().map(Self::Status),
            None => text.strip_prefix(LOCATION_PREFIX)?.parse().ok().map(Self::Location),
        }
    }

    /// What [`Session::settle`] takes for the operation that a reply has started, if any.
    pub(crate) fn journalled(reply: &Reply) -> Option<String> {
        let link = |name| reply.header(name)?.parse().ok();
        let location = || link("location").filter(|_| reply.status == 202).map(Self::Location);
        link("azure-asyncoperation").map(Self::Status).or_else(location).map(|it| it.to_journal())
    }

    fn url(&self) -> &Url {
        let (Self::Status(url) | Self::Location(url)) = self;
        url
    }
}

impl Session<'_> {
    /// Follows whatever `reply` started to its end.
    pub(crate) async fn follow(
        &self,
        outgoing: &Outgoing,
        request: &Request,
        reply: Reply,
        purpose: Purpose,
    ) -> Result<Outcome> {
        let link = |name| {
            let link = reply.header(name).filter(|link| !link.is_empty())?;
            self.own_url(&outgoing.url, link, &request.api_version)
        };
        // On a 200 or a 201, `Location` may just name the new resource.
        let is_operation = |url: &Url| {
            reply.status == 202 || !url.path().eq_ignore_ascii_case(outgoing.url.path())
        };
        let location = link("location").filter(is_operation);
        let monitor = link("azure-asyncoperation").map(Monitor::Status);
        let monitor = monitor.or_else(|| location.clone().map(Monitor::Location));
        let schedule = || Schedule::new(&outgoing.method, &request.path, reply.retry_after());
        let Some(monitor) = monitor else {
            return self.follow_resource(outgoing, request, &reply, schedule).await;
        };
        if purpose == Purpose::Write {
            self.progress.accepted(&monitor.to_journal());
        }
        let mut schedule = schedule();
        let outcome = match (self.watch(monitor, &mut schedule).await?, location) {
            (Some(Outcome::Status(_)), Some(result)) if outgoing.method == Method::POST => {
                let result = Outgoing::new(Method::GET, result);
                Outcome::Reply(self.call(Purpose::Read, &result).await?.json()?)
            }
            (Some(outcome), _) => outcome,
            (None, _) => self.watch_resource(&outgoing.method, request, &mut schedule).await?,
        };
        schedule.finish(self);
        Ok(outcome)
    }

    /// Follows a write that gave no URL that can be polled.
    async fn follow_resource<'a>(
        &self,
        outgoing: &Outgoing,
        request: &Request,
        reply: &Reply,
        schedule: impl FnOnce() -> Schedule<'a>,
    ) -> Result<Outcome> {
        // An action that is accepted with no URL at all has nothing to wait for.
        let has_result = outgoing.method != Method::POST || reply.header("location").is_some();
        let accepted =
            reply.header("azure-asyncoperation").is_some() || reply.status == 202 && has_result;
        let body = if accepted { Json::Null } else { reply.json()? };
        let sent = request.body.as_ref().and_then(provisioning_state);
        let is_resource = matches!(outgoing.method, Method::PUT | Method::PATCH);
        let stage = match accepted {
            true => Stage::Running,
            false if is_resource && provisioning_state(&body) != sent => Stage::of_resource(&body),
            false => Stage::Succeeded,
        };
        match stage {
            Stage::Succeeded => Ok(Outcome::Reply(body)),
            Stage::Failed => Err(failure(reply, &body, provisioning_state(&body))),
            Stage::Running => {
                let mut schedule = schedule();
                let outcome = self.watch_resource(&outgoing.method, request, &mut schedule).await?;
                schedule.finish(self);
                Ok(outcome)
            }
        }
    }

    /// Polls an operation's URL. `None` means that it cannot be read, and says nothing of the
    /// operation.
    async fn watch(
        &self,
        mut monitor: Monitor,
        schedule: &mut Schedule<'_>,
    ) -> Result<Option<Outcome>> {
        let mut misses = 0;
        loop {
            schedule.wait(self).await?;
            let poll = Outgoing::new(Method::GET, monitor.url().clone());
            let reply = match (self.call(Purpose::Poll, &poll).await, &monitor) {
                (Ok(reply), _) => reply,
                (Err(error), _) if error.status() == Some(404) && misses < EARLY_MISSES => {
                    (misses, schedule.asked) = (misses + 1, None);
                    continue;
                }
                (Err(error), Monitor::Location(_)) if carries_failure(&error) => {
                    return Err(error.context("the operation failed").with_effect(Effect::Failed));
                }
                (Err(error), _) if matches!(error.status(), Some(400..500)) => return Ok(None),
                (Err(error), _) => return Err(error.context("cannot tell how it ended")),
            };
            schedule.asked = reply.retry_after();
            if let (Monitor::Location(url), 202) = (&mut monitor, reply.status) {
                let moved = reply.header("location").and_then(|link| url.join(link).ok());
                *url = moved.filter(|url| self.is_own(url)).unwrap_or_else(|| url.clone());
                continue;
            }
            let body = reply.json()?;
            let word = body["status"].as_str();
            match (&monitor, word.map(Stage::of)) {
                (_, Some(Stage::Failed)) => return Err(failure(&reply, &body, word)),
                (Monitor::Location(_), _) => {
                    return match Stage::of_resource(&body) {
                        Stage::Failed => Err(failure(&reply, &body, provisioning_state(&body))),
                        _ => Ok(Some(Outcome::Reply(body))),
                    };
                }
                (_, Some(Stage::Succeeded)) => return Ok(Some(Outcome::Status(body))),
                (_, None) if reply.status != 202 => return Ok(None),
                _ => {}
            }
        }
    }

    /// Polls the resource itself, until it is at rest or, after a delete, gone.
    async fn watch_resource(
        &self,
        method: &Method,
        request: &Request,
        schedule: &mut Schedule<'_>,
    ) -> Result<Outcome> {
        if method == Method::POST {
            return Err(Error::unexpected("the action has no status that cairn can read"));
        }
        let poll = request.bare().outgoing(Method::GET, self.endpoint())?;
        let is_delete = method == Method::DELETE;
        let (mut seen, mut lingering) = (false, 0);
        loop {
            schedule.wait(self).await?;
            let reply = match self.call(Purpose::Poll, &poll).await {
                Err(error) if error.is_not_found() && is_delete => {
                    return Ok(Outcome::Reply(Json::Null));
                }
                Err(error) if error.is_not_found() && seen && lingering >= LINGERING_READS => {
                    return Err(error.context("it vanished").with_effect(Effect::Failed));
                }
                Err(error) if error.is_not_found() => {
                    lingering += u32::from(seen);
                    continue;
                }
                reply => reply.map_err(|error| error.context("cannot tell how it ended"))?,
            };
            (seen, schedule.asked) = (true, reply.retry_after());
            let body = reply.json()?;
            match (is_delete, Stage::of_resource(&body)) {
                (true, _) if body.is_null() => return Ok(Outcome::Reply(body)),
                (_, Stage::Running) => {}
                (false, _) if body.is_null() || reply.status == 202 => {}
                (false, Stage::Succeeded) => return Ok(Outcome::Read(body)),
                (false, Stage::Failed) => {
                    return Err(failure(&reply, &body, provisioning_state(&body)));
                }
                (true, _) if provisioning_state(&body).is_none() => {}
                (true, _) if lingering < LINGERING_READS => {
                    lingering += 1;
                    schedule.asked = Some(backoff(lingering));
                }
                (true, _) => return Err(Error::unexpected("it is still there after its delete")),
            }
        }
    }

    /// Waits until whatever a dead run started on a resource is over, well or badly. `operation`
    /// is what that run gave to [`cairn_engine::provider::Progress::accepted`].
    pub async fn settle(&self, request: &Request, operation: Option<&str>) -> Result<()> {
        let mut schedule = Schedule::new(&Method::GET, &request.path, None);
        let monitor = operation.and_then(Monitor::from_journal);
        if let Some(monitor) = monitor.filter(|monitor| self.is_own(monitor.url())) {
            match self.watch(monitor, &mut schedule).await {
                Ok(None) => {}
                Err(error) if error.effect() != Effect::Failed => return Err(error),
                _ => return Ok(()),
            }
        }
        let mut misses = 0;
        loop {
            match self.get(request).await {
                Ok(Some(body)) if Stage::of_resource(&body) == Stage::Running => {
                    misses = SETTLE_READS;
                    schedule.wait(self).await?;
                }
                Ok(None) if misses + 1 < SETTLE_READS => {
                    misses += 1;
                    self.wait("an interrupted write to show", backoff(misses)).await?;
                }
                // A type with no GET has no state to wait for.
                Err(error) if error.status() != Some(405) => return Err(error),
                _ => return Ok(()),
            }
        }
    }
}

/// Whether an error from a `Location` URL is the operation's result, and not a failure to ask.
fn carries_failure(error: &Error) -> bool {
    let codes = ["AuthorizationFailed", "ExpiredAuthenticationToken"];
    let about_asking = error.is_not_found() || error.fault().is_some_and(|fault| fault.is(&codes));
    let explained = error.code().is_some() && !about_asking;
    explained && matches!(error.status(), Some(400 | 402..=407 | 409..=428 | 500))
}
