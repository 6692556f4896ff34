//! A thousand creates against token buckets. The clock is simulated, so the times are exact.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::Method;

const RESOURCES: usize = 1000;
const LATENCY: Duration = Duration::from_millis(50);

struct Bucket {
    header: &'static str,
    capacity: f64,
    rate: f64,
    tokens: f64,
    at: Instant,
}

struct Server {
    /// Reads, then writes.
    buckets: Option<Mutex<[Bucket; 2]>>,
    operation: Duration,
    finished_at: Mutex<HashMap<String, Instant>>,
    calls: AtomicUsize,
    throttled: AtomicUsize,
}

impl Server {
    /// `speed` multiplies the documented rates of refill.
    fn new(speed: Option<f64>, operation: Duration) -> Arc<Self> {
        let buckets = speed.map(|speed| {
            let reads = ("x-ms-ratelimit-remaining-subscription-reads", 250.0, 25.0);
            let writes = ("x-ms-ratelimit-remaining-subscription-writes", 200.0, 10.0);
            Mutex::new([reads, writes].map(|(header, capacity, rate)| Bucket {
                header,
                capacity,
                rate: rate * speed,
                tokens: capacity,
                at: Instant::now(),
            }))
        });
        let (finished_at, calls, throttled) = Default::default();
        Arc::new(Self { buckets, operation, finished_at, calls, throttled })
    }

    fn answer(&self, outgoing: &Outgoing) -> Result<Reply> {
        let path = outgoing.url.path();
        let mut finished_at = self.finished_at.lock().unwrap();
        if outgoing.method == Method::PUT {
            finished_at.insert(path.to_owned(), Instant::now() + self.operation);
            let link = format!("{path}/status");
            let headers = [("azure-asyncoperation", link.as_str())];
            return reply(201, if self.operation.is_zero() { &[] } else { &headers }, "{}");
        }
        match finished_at.get(path.trim_end_matches("/status")) {
            None => refusal(404, "ResourceNotFound"),
            Some(at) if *at > Instant::now() => status("InProgress"),
            Some(_) => status("Succeeded"),
        }
    }

    fn metered(&self, outgoing: &Outgoing) -> Result<Reply> {
        let Some(buckets) = &self.buckets else { return self.answer(outgoing) };
        let bucket = &mut buckets.lock().unwrap()[usize::from(outgoing.method == Method::PUT)];
        let refill = bucket.at.elapsed().as_secs_f64() * bucket.rate;
        (bucket.tokens, bucket.at) = (bucket.capacity.min(bucket.tokens + refill), Instant::now());
        if bucket.tokens < 1.0 {
            self.throttled.fetch_add(1, Ordering::Relaxed);
            return reply(429, &[("retry-after", "1"), (bucket.header, "0")], "");
        }
        bucket.tokens -= 1.0;
        let mut reply = self.answer(outgoing)?;
        reply.headers.insert(bucket.header, (bucket.tokens as u32).into());
        Ok(reply)
    }
}

#[async_trait]
impl Transport for Server {
    async fn send(&self, outgoing: Outgoing) -> Result<Reply> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        tokio::time::sleep(LATENCY / 2).await;
        let reply = self.metered(&outgoing);
        tokio::time::sleep(LATENCY / 2).await;
        reply
    }
}

/// Reads and then creates each resource, and gives the seconds that it took.
async fn apply(server: &Arc<Server>, parallel: usize) -> f64 {
    let connections = Arc::new(connect(server.clone()));
    let next = Arc::new(AtomicUsize::new(0));
    let started = Instant::now();
    let mut workers = tokio::task::JoinSet::new();
    for _ in 0..parallel {
        let (connections, next) = (connections.clone(), next.clone());
        workers.spawn(async move {
            while let index @ ..RESOURCES = next.fetch_add(1, Ordering::Relaxed) {
                let call = Call { settings: &NO_SETTINGS, timeout: Duration::MAX, progress: &() };
                let session = connections.open(call).unwrap();
                let request = Request::new(format!("{ID}{index}"), "1");
                assert_eq!(session.get(&request).await.unwrap(), None);
                session.put(&request).await.unwrap();
            }
        });
    }
    workers.join_all().await;
    let (calls, throttled) = (&server.calls, &server.throttled);
    let [calls, throttled] = [calls, throttled].map(|count| count.load(Ordering::Relaxed));
    println!("{:?}: {calls} calls, {throttled} throttled", started.elapsed());
    assert!(throttled * 100 < calls, "{throttled} of {calls} calls were throttled");
    started.elapsed().as_secs_f64()
}

#[tokio::test(start_paused = true)]
async fn writes_go_as_fast_as_their_bucket_refills() {
    for speed in [1.0, 5.0] {
        let bound = (1000.0 - 200.0) / (10.0 * speed);
        assert!(apply(&Server::new(Some(speed), Duration::ZERO), 32).await < bound * 1.15);
    }
}

#[tokio::test(start_paused = true)]
async fn polls_do_not_eat_the_quota_for_reads() {
    // Each create needs three reads: one before it, one poll and the read-back.
    let bound = (3000.0 - 250.0) / 25.0;
    for (seconds, parallel) in [(0.3, 32), (3.0, 32), (20.0, 256)] {
        let server = Server::new(Some(1.0), Duration::from_secs_f64(seconds));
        assert!(apply(&server, parallel).await < (bound + seconds) * 1.15, "{seconds} s");
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_with_no_quota_is_never_waited_for() {
    let bound = (LATENCY * 3).as_secs_f64() * RESOURCES.div_ceil(32) as f64;
    assert!(apply(&Server::new(None, Duration::ZERO), 32).await < bound * 1.01);
}
