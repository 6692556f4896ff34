//! The steps in flight. A child's write leaves only with the leave of one, since a step is in the
//! journal and knows whether the run still holds its lock.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use cairn_arm::{Answer, Relayed};
use hyper::Method;
use tokio::sync::{mpsc, oneshot};
use url::Url;

use crate::lock;

/// The write with which a create begins, as a rehearsal has shown it.
#[derive(Clone)]
pub(crate) struct FirstWrite {
    pub(crate) request: Relayed,
    /// The provider draws the last segment of its path anew each time.
    pub(crate) is_drawn: bool,
}

impl FirstWrite {
    /// The same for all the writes that could be taken for it.
    pub(crate) fn pattern(&self) -> String {
        self.pattern_of(&self.request.method, &self.request.url)
    }

    fn pattern_of(&self, method: &Method, url: &Url) -> String {
        let whole = url[..url::Position::AfterPath].to_lowercase();
        let stable =
            whole.rsplit_once('/').filter(|_| self.is_drawn).map_or(&*whole, |(start, _)| start);
        format!("{method} {stable}")
    }
}

/// What the gateway wants of a step.
pub(crate) enum Errand {
    /// To journal and send its first write.
    Send(Box<Relayed>, oneshot::Sender<Answer>),
    /// To say when a write may leave.
    Allow(oneshot::Sender<()>),
}

struct Entry {
    /// Its resource's, in lower case. It is empty for a create.
    id: String,
    awaited: Option<FirstWrite>,
    errands: mpsc::UnboundedSender<Errand>,
}

#[derive(Default)]
pub(crate) struct Steps {
    entries: Mutex<BTreeMap<u64, Entry>>,
    /// The first writes of steps that ended without them. One may still be on its way from a
    /// provider that was killed or given up on, and no journal would know of it.
    abandoned: Mutex<Vec<FirstWrite>>,
    count: AtomicU64,
}

/// A step is in flight until this is dropped.
pub(crate) struct Step<'a> {
    steps: &'a Steps,
    number: u64,
    pub(crate) errands: mpsc::UnboundedReceiver<Errand>,
}

impl Steps {
    pub(crate) fn begin(&self, id: &str, awaited: Option<FirstWrite>) -> Step<'_> {
        let ((sender, errands), number) =
            (mpsc::unbounded_channel(), self.count.fetch_add(1, Ordering::Relaxed));
        if let Some(first) = &awaited {
            lock(&self.abandoned).retain(|it| it.pattern() != first.pattern());
        }
        lock(&self.entries)
            .insert(number, Entry { id: id.to_lowercase(), awaited, errands: sender });
        Step { steps: self, number, errands }
    }

    /// Hands a write to the step that awaits it, if one does or did. The latter gives no answer.
    pub(super) fn hand_over(&self, request: &Relayed) -> Option<oneshot::Receiver<Answer>> {
        let entries = lock(&self.entries);
        let name = cairn_engine::id::name(request.url.path()).to_lowercase();
        let is_an_update = || entries.values().any(|it| it.id.contains(&name));
        let awaits = |first: &FirstWrite| {
            first.pattern() == first.pattern_of(&request.method, &request.url)
                && !(first.is_drawn && is_an_update())
        };
        let (reply, answer) = oneshot::channel();
        match entries.values().find(|it| it.awaited.as_ref().is_some_and(awaits)) {
            Some(entry) => drop(entry.errands.send(Errand::Send(Box::new(request.clone()), reply))),
            None if lock(&self.abandoned).iter().any(awaits) => {}
            None => return None,
        }
        Some(answer)
    }

    /// Waits until a write may leave. False if no step is in flight.
    pub(super) async fn allow(&self) -> bool {
        loop {
            let (reply, leave) = oneshot::channel();
            match lock(&self.entries).last_key_value() {
                Some((_, entry)) => drop(entry.errands.send(Errand::Allow(reply))),
                None => return false,
            }
            if leave.await.is_ok() {
                return true;
            }
        }
    }
}

impl Step<'_> {
    /// Its first write has been accepted, so a later one like it is not that.
    pub(crate) fn stop_awaiting(&self) {
        lock(&self.steps.entries).entry(self.number).and_modify(|it| it.awaited = None);
    }
}

impl Drop for Step<'_> {
    fn drop(&mut self) {
        let mut entries = lock(&self.steps.entries);
        lock(&self.steps.abandoned).extend(entries.remove(&self.number).and_then(|it| it.awaited));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(name: &str) -> Relayed {
        let url = format!("https://example.com/grants/{name}").parse().unwrap();
        Relayed {
            method: Method::PUT,
            url,
            headers: Default::default(),
            body: Vec::new(),
            audience: None,
        }
    }

    #[test]
    fn a_first_write_goes_to_its_step_and_to_nobody_once_that_has_ended() {
        let steps = Steps::default();
        let _update = steps.begin("/grants/old", None);
        let mut create =
            steps.begin("", Some(FirstWrite { request: put("rehearsed"), is_drawn: true }));
        assert!(steps.hand_over(&put("old")).is_none());
        assert!(steps.hand_over(&put("new")).is_some() && create.errands.try_recv().is_ok());
        drop(create);
        assert_eq!(
            steps.hand_over(&put("late")).unwrap().try_recv().err(),
            Some(oneshot::error::TryRecvError::Closed)
        );
    }
}
