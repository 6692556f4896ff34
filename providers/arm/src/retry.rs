//! Which failures pass by themselves, and how long each is worth waiting for.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;
use std::time::Duration;

use cairn_engine::id;
use reqwest::Method;
use tokio::time::Instant;

use crate::error::{Cause, Error};
use crate::fault::Fault;
use crate::fault::Reason;
use crate::http::Outgoing;
use crate::lock;
use crate::purpose::Purpose;
use crate::replies::{BUSY, BUSY_WORDS, IN_USE, NOT_READY, WORTH_RESTARTING};

const FIRST_DELAY: Duration = Duration::from_millis(40);
const LONGEST_DELAY: Duration = Duration::from_secs(15);
/// How long after a write its effects may still be on their way through Azure.
const PROPAGATION: Duration = Duration::from_secs(180);
const OUTAGE: Duration = Duration::from_secs(10);
/// An operation that is under way is not given up over a short outage.
const POLL_OUTAGE: Duration = Duration::from_secs(300);

/// How long a new role may take to count.
const ROLE_PROPAGATION: Duration = Duration::from_secs(600);

/// A failure that may pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Setback {
    /// Of the network or the server.
    Outage,
    Throttled,
    /// Another operation holds the resource or a neighbour. Only this request waits.
    Busy,
    /// Something that the request refers to cannot be seen yet, or never will be.
    NotReady,
    InUse,
    /// A parent of the request's resource was only just created.
    ParentUnseen,
    /// A management lock bars the write.
    Locked,
    NoDataRole,
    TokenLapsed,
}

impl Setback {
    pub(crate) fn of(error: &Error) -> Option<Self> {
        match error.cause() {
            Cause::Unreachable { .. } | Cause::Lost { .. } => Some(Self::Outage),
            Cause::SignIn { transient, .. } => transient.then_some(Self::Outage),
            Cause::Azure(fault) => Self::of_fault(fault),
            Cause::Invalid(_) | Cause::Unexpected(_) | Cause::Timeout(_) => None,
        }
    }

    fn of_fault(fault: &Fault) -> Option<Self> {
        Some(match fault.status? {
            401 if fault.has(&["ExpiredAuthenticationToken", "InvalidAuthenticationInfo"]) => {
                Self::TokenLapsed
            }
            409 | 412 | 429 if says_busy(fault) => Self::Busy,
            409 if fault.is(&["ScopeLocked"]) => Self::Locked,
            403 if fault.is(&["AuthorizationPermissionMismatch"]) => Self::NoDataRole,
            429 => Self::Throttled,
            408 | 500 | 502 | 503 | 504 => Self::Outage,
            400 | 409 if fault.has(NOT_READY) => Self::NotReady,
            400 | 409 if fault.has(IN_USE) => Self::InUse,
            404 if fault.is(&["ResourceGroupNotFound", "ParentResourceNotFound"]) => {
                Self::ParentUnseen
            }
            _ if fault.retry_after.is_some() => Self::Outage,
            _ => return None,
        })
    }

    /// Whether a request of this kind can get past it by waiting.
    fn passes_for(self, purpose: Purpose, method: &Method) -> bool {
        match (purpose, self) {
            (Purpose::Write, Self::ParentUnseen) => method != Method::DELETE,
            (Purpose::Write, _) | (Purpose::Read, Self::Busy | Self::NoDataRole) => true,
            _ => matches!(self, Self::Outage | Self::Throttled | Self::TokenLapsed),
        }
    }

    /// What the wait is for.
    pub(crate) fn awaits(self) -> &'static str {
        match self {
            Self::Outage => "Azure to answer",
            Self::Throttled => "Azure's request quota",
            Self::Busy => "another operation to end",
            Self::NotReady => "a dependency to become ready",
            Self::InUse => "its last user to be deleted",
            Self::ParentUnseen => "its new parent to appear",
            Self::Locked => "a deleted lock to lift",
            Self::NoDataRole => "a new role to take effect",
            Self::TokenLapsed => "a new token",
        }
    }
}

/// The setbacks that one request has met, and whether it is worth another attempt.
pub(crate) struct Retries<'a> {
    purpose: Purpose,
    outgoing: &'a Outgoing,
    writes: &'a RecentWrites,
    since: Instant,
    counts: BTreeMap<Setback, u32>,
}

impl<'a> Retries<'a> {
    pub(crate) fn new(purpose: Purpose, outgoing: &'a Outgoing, writes: &'a RecentWrites) -> Self {
        Self { purpose, outgoing, writes, since: Instant::now(), counts: BTreeMap::new() }
    }

    /// What to wait for after `error`, and for how long. `None` if waiting would not help.
    pub(crate) fn after(&mut self, error: &Error) -> Option<(Setback, Duration)> {
        let setback = Setback::of(error)?;
        if error.status() != Some(429) && !setback.passes_for(self.purpose, &self.outgoing.method) {
            return None;
        }
        let count = *self.counts.entry(setback).and_modify(|count| *count += 1).or_insert(1);
        let asked = error.fault().and_then(|fault| fault.retry_after);
        let delay = asked.filter(|wait| !wait.is_zero()).unwrap_or_else(|| backoff(count));
        self.has_patience(setback, count, error).then_some((setback, delay))
    }

    fn has_patience(&self, setback: Setback, count: u32, error: &Error) -> bool {
        let waited = self.since.elapsed();
        // A 500 from a poll may be the operation's own result.
        let is_under_way = self.purpose == Purpose::Poll && error.status() != Some(500);
        match setback {
            Setback::Throttled | Setback::Busy => true,
            Setback::TokenLapsed => count < 6,
            Setback::Outage if is_under_way => waited < POLL_OUTAGE,
            Setback::Outage => count < 6 || waited < OUTAGE,
            // A wrong reference fails in the same way for ever, so the long wait is only for what
            // this run's own writes can explain.
            Setback::NotReady => waited < PROPAGATION / 4 || self.writes.any(),
            Setback::InUse => waited < PROPAGATION || self.writes.any(),
            Setback::Locked => is_within(&self.writes.unlocked, PROPAGATION),
            Setback::NoDataRole => is_within(&self.writes.granted, ROLE_PROPAGATION),
            Setback::ParentUnseen => self.writes.any_above(&self.outgoing.path()),
        }
    }
}

/// An error with several causes passes only if each of them does.
fn says_busy(fault: &Fault) -> bool {
    let is_busy = |reason: &Reason| {
        let message = reason.message.as_deref().unwrap_or_default().to_ascii_lowercase();
        let code = reason.code.as_deref().unwrap_or_default();
        code.ends_with("InProgress")
            || BUSY.iter().any(|it| it.eq_ignore_ascii_case(code))
            || BUSY_WORDS.iter().any(|words| words.iter().all(|word| message.contains(word)))
    };
    let Some((own, details)) = fault.reasons.split_first() else { return false };
    let mut causes = details.chunk_by(|_, next| next.depth > 1);
    is_busy(own) || (!details.is_empty() && causes.all(|cause| cause.iter().any(is_busy)))
}

/// How many more times an operation is started that ended with `error`. With the waits between
/// them, one that met another operation is tried for about a quarter of an hour.
pub(crate) fn restarts_after(error: &Error) -> u32 {
    match error.fault() {
        Some(fault) if says_busy(fault) => 60,
        Some(fault) if fault.is(WORTH_RESTARTING) => 3,
        _ => 0,
    }
}

fn is_within(event: &Mutex<Option<Instant>>, time: Duration) -> bool {
    lock(event).is_some_and(|at| at.elapsed() < time)
}

/// The wait after the `count`th failure. Jitter keeps requests that failed together apart.
pub(crate) fn backoff(count: u32) -> Duration {
    let delay = FIRST_DELAY.mul_f64(1.5_f64.powf(count.clamp(1, 20).into()) / 1.5);
    delay.min(LONGEST_DELAY).mul_f64(0.8 + 0.4 * fastrand::f64())
}

/// When this run last wrote anything, and when it last put each resource.
#[derive(Default)]
pub(crate) struct RecentWrites {
    latest: Mutex<Option<Instant>>,
    /// When it last deleted a management lock, and when it last assigned a role.
    unlocked: Mutex<Option<Instant>>,
    granted: Mutex<Option<Instant>>,
    by_path: Mutex<HashMap<u64, Instant>>,
}

impl RecentWrites {
    pub(crate) fn note(&self, method: &Method, path: &str) {
        *lock(&self.latest) = Some(Instant::now());
        let is_in = |collection| {
            id::ancestors(path).next().is_some_and(|it| id::same(id::name(it), collection))
        };
        match *method {
            Method::DELETE if is_in("locks") => *lock(&self.unlocked) = Some(Instant::now()),
            Method::PUT if is_in("roleAssignments") => *lock(&self.granted) = Some(Instant::now()),
            _ => {}
        }
        let mut by_path = lock(&self.by_path);
        if method == Method::DELETE {
            by_path.remove(&key(path));
        } else {
            by_path.insert(key(path), Instant::now());
        }
    }

    fn any(&self) -> bool {
        is_within(&self.latest, PROPAGATION)
    }

    /// Whether the resource that `path` lies directly under was just written.
    fn any_above(&self, path: &str) -> bool {
        let by_path = lock(&self.by_path);
        let parent = id::ancestors(path).find(|id| crate::id::parse(id).is_some());
        parent.and_then(|id| by_path.get(&key(id))).is_some_and(|at| at.elapsed() < PROPAGATION / 3)
    }
}

fn key(path: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    id::fold(path).hash(&mut hasher);
    hasher.finish()
}
