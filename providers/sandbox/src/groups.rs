//! Resource groups that are taken to exist although nobody made them.

use std::collections::{BTreeMap, BTreeSet};

use crate::id::{GROUP, Id};

/// Where an assumed group lies.
pub(crate) const LOCATION: &str = "westus2";

#[derive(Default)]
pub(crate) struct Assumptions {
    phase: Phase,
    /// The groups that the stack is known to name and not declare, by key.
    named: BTreeMap<String, String>,
    /// The groups that it declares, or that any other stack of the run does.
    declared: BTreeSet<String>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Off,
    Planning,
    Applying,
}

impl Assumptions {
    pub(crate) fn start(&mut self) {
        self.phase = Phase::Planning;
    }

    pub(crate) fn declare(&mut self, ids: impl Iterator<Item = Id>) {
        let declared = &mut self.declared;
        for id in ids {
            if id.kind == GROUP {
                declared.insert(id.key);
            } else if let Some(group) = id.group() {
                self.named.entry(group.key).or_insert(group.text);
            }
        }
        self.named.retain(|key, _| !declared.contains(key));
        self.phase = Phase::Applying;
    }

    /// Whether a missing group is there for a request about `subject`, which is the group or lies
    /// in it.
    pub(crate) fn grants(&mut self, group: &Id, subject: &Id) -> bool {
        let granted = match &self.phase {
            Phase::Off => false,
            Phase::Planning => true,
            // A read of a group that no plan named comes before its create: its name was not known
            // in time.
            Phase::Applying if subject.key == group.key => self.named.contains_key(&group.key),
            Phase::Applying => !self.declared.contains(&group.key),
        };
        if granted {
            self.named.entry(group.key.clone()).or_insert_with(|| group.text.clone());
        }
        granted
    }

    pub(crate) fn has(&self, group: &Id) -> bool {
        self.named.contains_key(&group.key)
    }

    /// The IDs of the groups assumed so far, with their keys.
    pub(crate) fn named(&self) -> impl Iterator<Item = (&String, &String)> {
        self.named.iter()
    }
}
