//! The resources that a file says exist already.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde_json::{Map, Value};

use super::{Cloud, resource_id};
use crate::Error;
use crate::bodies;
use crate::draft::Draft;
use crate::id::Id;
use crate::json::underlay;
use crate::store::Resource;

/// Stands for whichever subscription a call names.
const ANY_SUBSCRIPTION: &str = "{subscription}";

#[derive(Default)]
pub(crate) struct Existing {
    /// The entries with a whole ID, until the store is first used.
    fixed: Vec<(Id, Value)>,
    /// The entries whose ID is in [`ANY_SUBSCRIPTION`].
    anywhere: Vec<(Id, Value)>,
    /// The subscriptions that those have been planted in.
    visited: HashSet<String>,
}

impl Existing {
    pub(crate) fn read(paths: &[std::path::PathBuf]) -> Result<Self, Error> {
        paths.iter().try_fold(Self::default(), |existing, path| Self::add(existing, path))
    }

    fn add(mut existing: Self, path: &Path) -> Result<Self, Error> {
        let fault = |problem: String| Error::Existing { path: path.to_owned(), problem };
        let bytes = fs_err::read(path)?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed || text.contains('\0') {
            return Err(fault("it is neither UTF-8 nor UTF-16 with a byte-order mark".to_owned()));
        }
        let entries: BTreeMap<String, Map<String, Value>> =
            serde_json::from_str(&text).map_err(|error| fault(error.to_string()))?;

        for (id, body) in entries {
            let id = resource_id(&id).map_err(|error| fault(error.to_string()))?;
            let is_anywhere = id.subscription() == Some(ANY_SUBSCRIPTION);
            if is_anywhere { &mut existing.anywhere } else { &mut existing.fixed }
                .push((id, body.into()));
        }
        Ok(existing)
    }
}

impl Cloud {
    pub(crate) fn plant_existing(&mut self) {
        for (id, body) in std::mem::take(&mut self.existing.fixed) {
            self.plant_once(&id, body);
        }
    }

    pub(crate) fn plant_existing_in(&mut self, subscription: &str) {
        if self.existing.anywhere.is_empty()
            || !self.existing.visited.insert(subscription.to_owned())
        {
            return;
        }
        let [any, this] =
            [ANY_SUBSCRIPTION, subscription].map(|name| format!("/subscriptions/{name}"));
        for (id, body) in self.existing.anywhere.clone() {
            let body = serde_json::from_str(&body.to_string().replace(&any, &this)).unwrap_or(body);
            self.plant_once(&Id::parse(&id.text.replace(&any, &this)), body);
        }
    }

    /// Plants an entry unless that has been done before, so that a deleted one stays deleted.
    fn plant_once(&mut self, id: &Id, body: Value) {
        let mark = format!("planted:{}", id.key);
        if self.store.get(&mark).is_some_and(|planted| planted.sent == body) {
            return;
        }
        self.plant(id, body.clone());
        self.store.insert(&mark, Resource { sent: body, ..Resource::default() });
        // People write only what matters to them, so the outputs that they leave out are made up.
        if let Some(planted) = self.store.get(&id.key) {
            let built = bodies::build(
                Draft::new(&self.store, id, planted.sent.clone(), Some(&planted)),
                &self.store,
                None,
            );
            let mut resource = Resource::clone(&planted);
            underlay(&mut resource.body, built.body);
            self.store.insert(&id.key, resource);
        }
    }
}
