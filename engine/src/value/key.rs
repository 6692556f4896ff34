//! The names of objects' members. Thousands of records have the same few, so each is held once.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::Arc;

use foldhash::fast::FixedState;

const SLOTS: usize = 1024;
/// Longer keys are data, such as IDs, and seldom repeat.
const LONGEST_SHARED: usize = 48;

thread_local! {
    /// The last key with each hash. One that is pushed out only costs a second copy.
    static RECENT: RefCell<Vec<Option<Key>>> = RefCell::new(vec![None; SLOTS]);
}

/// The name of a member.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(Arc<String>);

impl Key {
    pub(crate) fn new(text: impl AsRef<str> + Into<String>) -> Self {
        if text.as_ref().len() > LONGEST_SHARED {
            return Self(Arc::new(text.into()));
        }
        let slot = FixedState::default().hash_one(text.as_ref()) as usize % SLOTS;
        RECENT.with_borrow_mut(|recent| match &mut recent[slot] {
            Some(known) if known.as_str() == text.as_ref() => known.clone(),
            other => other.insert(Self(Arc::new(text.into()))).clone(),
        })
    }

    pub(super) fn into_string(self) -> String {
        Arc::unwrap_or_clone(self.0)
    }
}

impl Deref for Key {
    type Target = String;

    fn deref(&self) -> &String {
        &self.0
    }
}
