//! Resource Manager's token buckets, and the count of calls.

use std::collections::HashMap;
use std::time::Instant;

use axum::http::Method;
use serde::Serialize;

use crate::http::{Answer, Call, Reply};
use crate::operations;

/// How many calls of each kind a sandbox has answered. Calls for metadata and tokens are not
/// counted.
#[derive(Clone, Copy, Debug, Default, Serialize)]

pub struct Counts {
    /// GET and HEAD, polls included.
    pub reads: u64,
    /// PUT, PATCH and POST.
    pub writes: u64,
    /// DELETE.
    pub deletes: u64,
    /// The reads that asked how an operation stands.
    pub polls: u64,
    /// The calls that were answered 429.
    pub throttled: u64,
    /// The calls that met an injected fault.
    pub faults: u64,
    /// The connections that were opened.
    pub connections: u64,
}

impl Counts {
    pub(crate) fn add(&mut self, call: &Call, reply: &Reply) {
        match call.method {
            Method::GET | Method::HEAD => self.reads += 1,
            Method::DELETE => self.deletes += 1,
            _ => self.writes += 1,
        }
        self.polls += u64::from(operations::is_poll(&call.id));
        self.throttled += u64::from(reply.status == 429);
    }
}

struct Bucket {
    tokens: f64,
    filled: Instant,
}

pub(crate) struct Quota {
    speed: f64,
    /// By subscription (none for the tenant) and kind of call.
    buckets: HashMap<(Option<String>, &'static str), Bucket>,
}

impl Quota {
    pub(crate) fn new(speed: f64) -> Self {
        Self { speed, buckets: HashMap::new() }
    }

    /// Takes a token, and returns the header that tells how many are left.
    pub(crate) fn draw(&mut self, call: &Call) -> Answer<(String, f64)> {
        let (kind, size, per_second) = match call.method {
            Method::GET | Method::HEAD => ("reads", 250.0, 25.0),
            Method::DELETE => ("deletes", 200.0, 10.0),
            _ => ("writes", 200.0, 10.0),
        };
        let subscription = call.id.subscription().map(str::to_owned);
        let header = format!(
            "x-ms-ratelimit-remaining-{}-{kind}",
            if subscription.is_some() { "subscription" } else { "tenant" }
        );
        let now = Instant::now();
        let bucket = self
            .buckets
            .entry((subscription, kind))
            .or_insert(Bucket { tokens: size, filled: now });
        let per_second = per_second * self.speed;
        bucket.tokens =
            (bucket.tokens + (now - bucket.filled).as_secs_f64() * per_second).min(size);
        bucket.filled = now;
        if bucket.tokens < 1.0 {
            let wait = ((1.0 - bucket.tokens) / per_second).ceil();
            return Err(throttled().with("retry-after", wait).with(&header, 0));
        }
        bucket.tokens -= 1.0;
        Ok((header, bucket.tokens.floor()))
    }
}

pub(crate) fn throttled() -> Reply {
    Reply::error(
        429,
        "SubscriptionRequestsThrottled",
        "The number of requests for this subscription exceeded its limit.",
    )
}
