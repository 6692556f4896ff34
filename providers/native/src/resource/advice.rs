//! What a reviewer should know about a step, beyond its changes.

use cairn_engine::provider::{Intent, Note, Proposal};
use cairn_engine::value::{Map, Value};

use super::{Deletion, Generic};

impl Generic {
    pub(super) fn notes(&self, proposal: &Proposal<'_>) -> Vec<Note> {
        let Proposal { intent, inputs, .. } = *proposal;
        if matches!(intent, Intent::Delete | Intent::DeleteToRecreate) {
            return Vec::from_iter(self.deletion_note(intent == Intent::DeleteToRecreate));
        }
        let mut notes = Vec::from_iter(self.hooks.note(proposal));
        if self.facts.is_deployment && is_complete_mode(inputs) {
            notes.push(Note::Warning(
                "in Complete mode, the deployment deletes all else in its resource group".into(),
            ));
        }
        if intent == Intent::Create && self.entry.singleton.is_some() {
            notes.push(Note::Info("it exists with its parent, so this sets it".into()));
        }
        notes
    }

    fn deletion_note(&self, keeps_id: bool) -> Option<Note> {
        Some(if self.facts.is_deployment {
            Note::Info("only the deployment's record is deleted; what it deployed stays".into())
        } else if self.facts.soft_deletes && keeps_id {
            Note::Warning(
                "Azure keeps the deleted one for a while, so the new one may be refused its name"
                    .into(),
            )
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

fn is_complete_mode(inputs: &Map) -> bool {
    let mode = inputs.get("properties").and_then(|properties| properties.get("mode"));
    mode.and_then(Value::as_str).is_some_and(|mode| mode.eq_ignore_ascii_case("Complete"))
}
