//! Which failures pass by themselves, and how long each is worth waiting for.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

use crate::connections::lock;
use crate::error::{Cause, Error};
use crate::fault::Fault;

const FIRST_DELAY: Duration = Duration::from_millis(40);
const LONGEST_DELAY: Duration = Duration::from_secs(15);
/// How long after a write its effects may still be on their way through Azure.
const PROPAGATION: Duration = Duration::from_secs(180);
const OUTAGE: Duration = Duration::from_secs(10);
/// An operation that is under way is not given up over a short outage.
const POLL_OUTAGE: Duration = Duration::from_secs(300);

const BUSY: &[&str] = &[
    "ReferencedResourceNotProvisioned",
    "RetryableError",
    "RetryableErrorDueToAnotherOperation",
    "StorageAccountIsNotProvisioned",
];
const NOT_READY: &[&str] = &[
    "FailedIdentityOperation",
    "InvalidResourceReference",
    "ManagedEnvironmentNotProvisioned",
    "PrincipalNotFound",
    "ReferencedResourceNotProvisioned",
];
const IN_USE: &[&str] = &[
    "CannotDeleteResource",
    "InUseNetworkSecurityGroupCannotBeDeleted",
    "InUseRouteTableCannotBeDeleted",
    "InUseSubnetCannotBeDeleted",
    "NicInUse",
    "NicReservedForAnotherVm",
    "PublicIPAddressCannotBeDeleted",
];
/// An operation that ends with one of these often passes when it is started again.
const WORTH_RESTARTING: &[&str] = &[
    "AnotherOperationInProgress",
    "Conflict",
    "ConflictingDatabaseOperation",
    "ConflictingServerOperation",
    "InternalServerError",
    "RetryableError",
    "ServerIsBusy",
];

/// A failure that may pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setback {
    /// Of the network or the server.
    Outage,
    Throttled,
    /// Another operation holds the resource or a neighbour. Only this request waits.
    Busy,
    /// Something that the request refers to cannot be seen yet, or never will be.
    NotReady,
    InUse,
    /// What the request lies under was only just created.
    ParentUnseen,
    TokenLapsed,
}

impl Setback {
    pub(crate) const COUNT: usize = 7;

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
            409 | 429 if fault.has(BUSY) || says_in_progress(fault) => Self::Busy,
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

    /// Whether it is about the resource, and not about getting a request through.
    pub(crate) fn concerns_resource(self) -> bool {
        !matches!(self, Self::Outage | Self::Throttled | Self::TokenLapsed)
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
            Self::TokenLapsed => "a new token",
        }
    }

    /// Whether to try again after this has happened `count` times.
    pub(crate) fn is_worth_retrying(self, count: u32, situation: &Situation<'_>) -> bool {
        let waited = situation.since.elapsed();
        match self {
            Self::Throttled | Self::Busy => true,
            Self::TokenLapsed => count < 6,
            Self::Outage if situation.patient => waited < POLL_OUTAGE,
            Self::Outage => count < 6 || waited < OUTAGE,
            // A wrong reference fails in the same way for ever, so the long wait is only for what
            // this run's own writes can explain.
            Self::NotReady => waited < PROPAGATION / 4 || situation.writes.any(),
            Self::InUse => waited < PROPAGATION || situation.writes.any(),
            Self::ParentUnseen => situation.writes.any_above(situation.path),
        }
    }
}

pub(crate) struct Situation<'a> {
    pub(crate) since: Instant,
    pub(crate) patient: bool,
    pub(crate) path: &'a str,
    pub(crate) writes: &'a RecentWrites,
}

fn says_in_progress(fault: &Fault) -> bool {
    fault.reasons.iter().any(|reason| {
        let message = reason.message.as_deref().unwrap_or_default().to_ascii_lowercase();
        reason.code.as_deref().is_some_and(|code| code.ends_with("InProgress"))
            || message.contains("operation") && message.contains("in progress")
    })
}

pub(crate) fn is_worth_restarting(error: &Error) -> bool {
    error.fault().is_some_and(|fault| fault.is(WORTH_RESTARTING))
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
    by_path: Mutex<HashMap<u64, Instant>>,
}

impl RecentWrites {
    pub(crate) fn note(&self, path: &str, exists: bool) {
        *lock(&self.latest) = Some(Instant::now());
        let mut by_path = lock(&self.by_path);
        if exists {
            by_path.insert(key(path), Instant::now());
        } else {
            by_path.remove(&key(path));
        }
    }

    fn any(&self) -> bool {
        lock(&self.latest).is_some_and(|at| at.elapsed() < PROPAGATION)
    }

    /// Whether the resource that `path` lies directly under was just written.
    fn any_above(&self, path: &str) -> bool {
        let by_path = lock(&self.by_path);
        let parent = cairn_engine::id::ancestors(path).find(|id| crate::id::parse(id).is_some());
        parent.and_then(|id| by_path.get(&key(id))).is_some_and(|at| at.elapsed() < PROPAGATION / 3)
    }
}

fn key(path: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    cairn_engine::id::fold(path).hash(&mut hasher);
    hasher.finish()
}
