//! When to poll an operation next.

use std::time::Duration;

use reqwest::Method;
use tokio::time::Instant;

use super::Session;
use crate::error::Result;
use crate::id;

pub(crate) struct Schedule<'a> {
    path: &'a str,
    /// Operations of one kind take about as long as each other.
    kind: String,
    started: Instant,
    polls: u32,
    /// The wait that the last reply asked for.
    pub(crate) asked: Option<Duration>,
}

impl<'a> Schedule<'a> {
    pub(crate) fn new(method: &Method, path: &'a str, asked: Option<Duration>) -> Self {
        let resource_type = id::parse(path).map(|parts| parts.resource_type).unwrap_or_default();
        let kind = format!("{method} {resource_type}");
        Self { path, kind, started: Instant::now(), polls: 0, asked }
    }

    /// With quota to spare, polls come so often that the end is noticed within 2% of the
    /// operation's time. Without, the first comes when the last such operation ended.
    fn delay(&self, session: &Session<'_>) -> Duration {
        let pacer = &session.connections.pacer;
        let elapsed = self.started.elapsed();
        let asked = self.asked.filter(|wait| !wait.is_zero());
        if pacer.lane(&Method::GET, self.path).is_scarce() {
            let usual = pacer.usual_duration(&self.kind).unwrap_or_default();
            let own = usual.saturating_sub(elapsed).max(elapsed / 4);
            let own = own.clamp(Duration::from_secs(1), Duration::from_secs(30));
            return own.max(asked.unwrap_or_default());
        }
        let early = Duration::from_millis(20 << self.polls.min(3));
        asked.unwrap_or((elapsed / 50).clamp(early, Duration::from_secs(15)))
    }

    pub(crate) async fn wait(&mut self, session: &Session<'_>) -> Result<()> {
        session.wait("Azure to finish", self.delay(session)).await?;
        self.polls += 1;
        Ok(())
    }

    pub(crate) fn finish(self, session: &Session<'_>) {
        // An operation that was over at the first look may have been over for a while.
        let share = if self.polls > 1 { 1.0 } else { 0.9 };
        session.connections.pacer.note_duration(self.kind, self.started.elapsed().mul_f64(share));
    }
}
