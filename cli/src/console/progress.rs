//! What a run is doing: a live display on a terminal, and plain lines anywhere else.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anstyle::Style;
use cairn_engine::events::{Activity, Event};
use indicatif::{ProgressBar, ProgressStyle};
use tokio_util::sync::CancellationToken;

use super::Console;
use crate::text::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Text, YELLOW, grouped};

/// How many running steps the live display, or one reminder in a log, names.
const MOST_SHOWN: usize = 8;
const REDRAW: Duration = Duration::from_millis(100);
/// A log is never silent for longer than this, since CI systems end jobs that are.
const REMINDER: Duration = Duration::from_secs(30);

const STOPPING: &str = "once the steps in flight have ended; interrupt again to leave now";

/// Turns the engine's events into lines on standard error.
pub(crate) struct Progress<'a> {
    console: &'a Console,
    live: Option<ProgressBar>,
    running: Mutex<BTreeMap<String, Running>>,
    /// How many resources have been read, and of how many.
    read: Mutex<Option<(usize, usize)>>,
}

struct Running {
    activity: Activity,
    since: Instant,
    waiting_for: String,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(console: &'a Console) -> Self {
        let style = ProgressStyle::with_template("{msg}").ok();
        let live = style.filter(|_| std::io::stderr().is_terminal() && !console.verbose);
        let live = live.map(|style| ProgressBar::no_length().with_style(style));
        Self {
            console,
            live: live.filter(|bar| !bar.is_hidden()),
            running: Mutex::default(),
            read: Mutex::default(),
        }
    }

    /// Keeps the display fresh for as long as `work` takes.
    pub(crate) async fn during<T>(
        &self,
        work: impl Future<Output = T>,
        stop: &CancellationToken,
    ) -> T {
        let period = if self.live.is_some() { REDRAW } else { REMINDER };
        let mut work = std::pin::pin!(work);
        let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + period, period);
        let mut is_stopping = false;
        let outcome = loop {
            tokio::select! {
                outcome = &mut work => break outcome,
                () = stop.cancelled(), if !is_stopping => {
                    is_stopping = true;
                    self.line(YELLOW.bold(), "stopping", "", STOPPING);
                }
                _ = ticks.tick() => self.show_running(),
            }
        };
        self.live.iter().for_each(ProgressBar::finish_and_clear);
        outcome
    }

    pub(crate) fn observe(&self, event: Event<'_>) {
        let is_log = self.live.is_none();
        match event {
            Event::Started { key, activity } => {
                let step = Running { activity, since: Instant::now(), waiting_for: String::new() };
                self.running().insert(key.to_owned(), step);
                if is_log {
                    self.line(PLAIN, verbs(activity).0, key, "");
                }
            }
            Event::Waiting { key, reason } => {
                let mut running = self.running();
                let known = running.get_mut(key).map(|step| &mut step.waiting_for);
                let before = known.map(|known| std::mem::replace(known, reason.to_owned()));
                if before.as_deref().is_none_or(|before| is_log && before != reason) {
                    self.line(DIM, "waiting", key, &format!(" (for {reason})"));
                }
            }
            Event::Finished { key, activity, took } => {
                self.running().remove(key);
                self.line(GREEN, verbs(activity).1, key, &format!(" ({})", elapsed(took)));
            }
            Event::Failed { key, .. } => {
                self.running().remove(key);
                self.line(RED.bold(), "failed", key, "");
            }
            Event::Read { done, total } => *self.read() = Some((done, total)),
            Event::Notice { key, text } => self.line(CYAN, "note", key, &format!(": {text}")),
        }
    }

    fn running(&self) -> MutexGuard<'_, BTreeMap<String, Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self) -> MutexGuard<'_, Option<(usize, usize)>> {
        self.read.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn line(&self, style: Style, verb: &str, key: &str, rest: &str) {
        let mut text = self.console.message_text();
        add_line(&mut text, style, verb, key, rest);
        match &self.live {
            Some(bar) => bar.suspend(|| self.console.tell(&text)),
            None => self.console.tell(&text),
        }
    }

    fn show_running(&self) {
        let running = self.running();
        let mut oldest: Vec<_> = running.iter().collect();
        oldest.sort_by_key(|(_, step)| step.since);
        let mut text = self.console.message_text();
        if let Some((done, total)) = *self.read() {
            let count = format!("{} of {}", grouped(done), grouped(total));
            add_line(&mut text, CYAN, "reading", &count, "");
        }
        for (key, step) in oldest.iter().take(MOST_SHOWN) {
            let joint = if step.waiting_for.is_empty() { "" } else { ", waiting for " };
            let rest =
                format!(" ({} so far{joint}{})", elapsed(step.since.elapsed()), step.waiting_for);
            add_line(&mut text, CYAN, verbs(step.activity).0, key, &rest);
        }
        if oldest.len() > MOST_SHOWN {
            add_line(
                &mut text,
                DIM,
                "",
                "",
                &format!("and {} more", grouped(oldest.len() - MOST_SHOWN)),
            );
        }
        match &self.live {
            Some(bar) => bar.set_message(text.as_str().trim_end().to_owned()),
            None => self.console.tell(&text),
        }
    }
}

fn add_line(text: &mut Text, style: Style, verb: &str, key: &str, rest: &str) {
    text.add(style, format!("{verb:>10} ")).add(BOLD, key).add(DIM, rest).end();
}

/// While it goes on, and once it is over.
fn verbs(activity: Activity) -> (&'static str, &'static str) {
    match activity {
        Activity::Create => ("creating", "created"),
        Activity::Update => ("updating", "updated"),
        Activity::Delete => ("deleting", "deleted"),
        Activity::Recover => ("recovering", "recovered"),
    }
}

/// `0.3s`, `12m 5s`.
pub(crate) fn elapsed(time: Duration) -> String {
    match time.as_secs() {
        0..60 => format!("{:.1}s", time.as_secs_f64()),
        seconds => format!("{}m {}s", seconds / 60, seconds % 60),
    }
}
