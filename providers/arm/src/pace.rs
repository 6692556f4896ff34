//! Keeps requests within Resource Manager's token buckets.
//!
//! Each reply says how many requests are left. Between replies, the count is carried forward at
//! the documented rate of refill. A server that reports no count is never waited for, unless it
//! throttles.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::Method;
use tokio::time::{Instant, sleep, sleep_until};

use crate::id;
use crate::lock;
use crate::purpose::Purpose;
use crate::reply::Reply;

/// Left in the bucket, for requests that overtake each other and for other users of the identity.
const RESERVE: f64 = 2.0;
/// How many requests may go before the first reply tells whether there is a bucket.
const BLIND_BURST: u32 = 160;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    Reads,
    Writes,
    Deletes,
}

impl Class {
    fn of(method: &Method) -> Self {
        match *method {
            Method::GET | Method::HEAD => Self::Reads,
            Method::DELETE => Self::Deletes,
            _ => Self::Writes,
        }
    }

    fn refill_per_second(self) -> f64 {
        if self == Self::Reads { 25.0 } else { 10.0 }
    }

    /// The least of the counts that a reply gives for this class.
    fn remaining(self, reply: &Reply) -> Option<f64> {
        let suffix = match self {
            Self::Reads => "-reads",
            Self::Writes => "-writes",
            Self::Deletes => "-deletes",
        };
        let counts = reply.headers().filter(|(name, _)| {
            name.starts_with("x-ms-ratelimit-remaining-") && name.ends_with(suffix)
        });
        counts.filter_map(|(_, count)| count.trim().parse::<u32>().ok()).min().map(f64::from)
    }
}

#[derive(Default)]
pub(crate) struct Pacer {
    lanes: Mutex<HashMap<(String, Class), Arc<Lane>>>,
    /// How long the last operation of each kind took.
    durations: Mutex<HashMap<String, Duration>>,
}

impl Pacer {
    /// The lane of the bucket that a request draws on.
    pub(crate) fn lane(&self, method: &Method, path: &str) -> Arc<Lane> {
        let class = Class::of(method);
        let subscription = id::subscription(path).unwrap_or_default().to_ascii_lowercase();
        let mut lanes = lock(&self.lanes);
        lanes.entry((subscription, class)).or_insert_with(|| Arc::new(Lane::new(class))).clone()
    }

    pub(crate) fn usual_duration(&self, kind: &str) -> Option<Duration> {
        lock(&self.durations).get(kind).copied()
    }

    pub(crate) fn note_duration(&self, kind: String, duration: Duration) {
        lock(&self.durations).insert(kind, duration);
    }
}

pub(crate) struct Lane {
    class: Class,
    /// First come, first served.
    queue: tokio::sync::Mutex<()>,
    /// Lets one poll at a time into the queue, so that polls cannot crowd out other requests.
    poll_gate: tokio::sync::Mutex<()>,
    bucket: Mutex<Bucket>,
}

#[derive(Default)]
struct Bucket {
    /// The tokens that were left, and when.
    level: Option<(f64, Instant)>,
    capacity: f64,
    in_flight: u32,
    issued: u64,
    has_answered: bool,
    /// The latest request whose reply has set `level`.
    newest_report: u64,
    /// Until when a resource provider, or under `None` the whole subscription, is throttled.
    pauses: HashMap<Option<String>, Instant>,
}

/// A request that is under way.
pub(crate) struct Ticket<'a> {
    lane: &'a Lane,
    number: u64,
}

fn provider(path: &str) -> Option<String> {
    Some(id::namespace(path).unwrap_or_default().to_ascii_lowercase())
}

impl Lane {
    fn new(class: Class) -> Self {
        Self {
            class,
            queue: tokio::sync::Mutex::default(),
            poll_gate: tokio::sync::Mutex::default(),
            bucket: Mutex::default(),
        }
    }

    fn tokens(&self, bucket: &Bucket) -> Option<f64> {
        let (level, at) = bucket.level?;
        let refill = at.elapsed().as_secs_f64() * self.class.refill_per_second();
        Some((level + refill).min(bucket.capacity.max(RESERVE + 1.0)))
    }

    /// Whether the bucket is under half full, so that needless polls would delay real work.
    pub(crate) fn is_scarce(&self) -> bool {
        let bucket = lock(&self.bucket);
        self.tokens(&bucket).is_some_and(|tokens| tokens < bucket.capacity / 2.0)
    }

    /// Waits until a request may be sent. `on_wait` is told if that takes a while.
    pub(crate) async fn admit(
        &self,
        path: &str,
        purpose: Purpose,
        on_wait: impl Fn(),
    ) -> Ticket<'_> {
        while let Some(until) = self.paused_until(|| provider(path)) {
            on_wait();
            sleep_until(until).await;
        }
        let is_poll = purpose == Purpose::Poll;
        let _gate = if is_poll { Some(self.poll_gate.lock().await) } else { None };
        let _turn = self.queue.lock().await;
        loop {
            if let Some(until) = self.paused_until(|| None) {
                on_wait();
                sleep_until(until).await;
                continue;
            }
            match self.take() {
                Ok(ticket) => return ticket,
                Err(shortfall) => sleep(shortfall).await,
            }
        }
    }

    fn paused_until(&self, scope: impl Fn() -> Option<String>) -> Option<Instant> {
        let mut bucket = lock(&self.bucket);
        bucket.pauses.retain(|_, until| *until > Instant::now());
        if bucket.pauses.is_empty() { None } else { bucket.pauses.get(&scope()).copied() }
    }

    /// Takes a token, or says how long to wait before asking again.
    fn take(&self) -> Result<Ticket<'_>, Duration> {
        let mut bucket = lock(&self.bucket);
        if let Some(tokens) = self.tokens(&bucket) {
            let missing = RESERVE + 1.0 - tokens;
            if missing > 0.0 {
                // One token at a time: a reply may bring better news meanwhile.
                let seconds = missing.min(1.0) / self.class.refill_per_second();
                return Err(Duration::from_secs_f64(seconds).max(Duration::from_millis(1)));
            }
            bucket.level = Some((tokens - 1.0, Instant::now()));
        } else if !bucket.has_answered && bucket.in_flight >= BLIND_BURST {
            return Err(Duration::from_millis(5));
        }
        bucket.in_flight += 1;
        bucket.issued += 1;
        Ok(Ticket { lane: self, number: bucket.issued })
    }

    /// Holds back all requests to a throttled provider, or with no `path` to the subscription.
    pub(crate) fn pause(&self, path: Option<&str>, wait: Duration) {
        let until = Instant::now() + wait;
        let mut bucket = lock(&self.bucket);
        let pause = bucket.pauses.entry(path.and_then(provider)).or_insert(until);
        *pause = until.max(*pause);
    }
}

impl Ticket<'_> {
    /// Learns from the reply.
    pub(crate) fn answered(self, reply: &Reply) {
        let mut bucket = lock(&self.lane.bucket);
        bucket.has_answered = true;
        match self.lane.class.remaining(reply) {
            Some(remaining) if self.number > bucket.newest_report => {
                let others = f64::from(bucket.in_flight.saturating_sub(1));
                bucket.newest_report = self.number;
                bucket.capacity = bucket.capacity.max(remaining + 1.0);
                bucket.level = Some((remaining - others, Instant::now()));
            }
            Some(_) => {}
            // It did not draw on this bucket.
            None => bucket.level.iter_mut().for_each(|(level, _)| *level += 1.0),
        }
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        lock(&self.lane.bucket).in_flight -= 1;
    }
}
