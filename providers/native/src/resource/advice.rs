//! What a reviewer should know about a step, beyond its changes.

use cairn_engine::provider::{Intent, Note, Proposal};
use cairn_engine::value::{Map, Value};

use super::{Deletion, Generic};

impl Generic {
    pub(super) fn notes(&self, proposal: &Proposal<'_>) -> Vec<Note> {
        let Proposal { intent, inputs, .. } = *proposal;
        if intent == Intent::Delete {
            return Vec::from_iter(self.deletion_note());
        }
        let mut notes = Vec::from_iter(self.hooks.note(proposal));
        if self.is_complete_deployment(inputs) {
            notes.push(Note::Warning(
                "in Complete mode, the deployment deletes all else in its resource group".into(),
            ));
        }
        if intent == Intent::Create && self.entry.singleton.is_some() {
            notes.push(Note::Info("it exists with its parent, so this sets it".into()));
        }
        notes
    }

    pub(super) fn is_complete_deployment(&self, inputs: &Map) -> bool {
        let mode = inputs["properties"].get("mode").and_then(Value::as_str);
        self.facts.is_deployment && mode.is_some_and(|mode| mode.eq_ignore_ascii_case("Complete"))
    }

    fn deletion_note(&self) -> Option<Note> {
        Some(if self.facts.is_deployment {
            Note::Info("only the deployment's record is deleted; what it deployed stays".into())
        } else if self.facts.soft_deletes {
            Note::Info("Azure keeps it, and its name, for a while; cairn does not purge it".into())
        } else {
            Note::Info(match self.deletion() {
                Deletion::Removes => return None,
                Deletion::Resets => "it cannot be deleted, so it is reset".into(),
                Deletion::Leaves => "it cannot be deleted, so it stays in Azure as it is".into(),
            })
        })
    }

    pub(super) fn deletion(&self) -> Deletion {
        self.hooks.deletion().unwrap_or(match &self.entry.singleton {
            _ if self.entry.deletable => Deletion::Removes,
            Some(singleton) if singleton.reset.is_some() => Deletion::Resets,
            _ => Deletion::Leaves,
        })
    }
}
