//! What a reviewer should know about a step, beyond its changes.

use cairn_engine::diff::between_inputs;
use cairn_engine::provider::{Effect, PriorState, ProviderError};
use cairn_engine::provider::{Intent, Note, Proposal};
use cairn_engine::value::{Map, Value};

use super::{Deletion, Generic};

impl Generic {
    pub(super) fn notes(&self, proposal: &Proposal<'_>) -> Vec<Note> {
        let Proposal { intent, inputs, .. } = *proposal;
        if intent == Intent::Delete {
            return Vec::from_iter(self.hooks.note(proposal).or_else(|| self.deletion_note()));
        }
        let mut notes = Vec::from_iter(self.hooks.note(proposal));
        if self.is_complete_deployment(inputs) {
            notes.push(Note::Warning(
                "in Complete mode, the deployment deletes all else in its resource group".into(),
            ));
        }
        if intent == Intent::Update {
            notes.extend(self.doubted(proposal.changes).map(|names| Note::Warning(format!("Azure may refuse to change {names} in place; --replace replaces the resource instead"))));
            let removed = proposal
                .changes
                .iter()
                .filter(|it| it.new.is_none() && it.path.0.len() == 1)
                .filter_map(|it| it.path.root());
            notes.extend(removed.filter_map(|name| {
                Some(Note::Warning(format!(
                    "`{name}` goes back to {}",
                    self.default_of_kept(name)?.to_masked_json()
                )))
            }));
        }
        if intent == Intent::Create && self.entry.singleton.is_some() {
            notes.push(Note::Info("it exists with its parent, so this sets it".into()));
        }
        notes
    }

    fn is_complete_deployment(&self, inputs: &Map) -> bool {
        let mode = inputs["properties"].get("mode").and_then(Value::as_str);
        self.facts.is_deployment && mode.is_some_and(|mode| mode.eq_ignore_ascii_case("Complete"))
    }

    /// The error of a write, with what to try where Azure's own words do not say.
    pub(super) fn with_way_on(
        &self,
        error: ProviderError,
        id: &str,
        inputs: &Map,
        prior: Option<PriorState<'_>>,
    ) -> ProviderError {
        let prior = prior.filter(|_| error.hint.is_none() && error.effect != Effect::Uncertain);
        let changes = prior.map(|it| between_inputs(&self.schema.signature, it.inputs, inputs));
        match changes.and_then(|changes| self.doubted(&changes)) {
            Some(names) => {
                error.hint(format!("if Azure cannot change {names} in place, pass `--replace KEY`"))
            }
            None => self.with_cancel_hint(error, id),
        }
    }

    /// A deployment can run for days, and meanwhile can be neither written nor deleted.
    pub(super) fn with_cancel_hint(&self, error: ProviderError, id: &str) -> ProviderError {
        let is_running = self.facts.is_deployment && error.message.contains("timed out");
        if is_running {
            error.hint(format!(
                "wait for it with `customTimeouts`, or cancel it: {}",
                self.cancel_command(id)
            ))
        } else {
            error
        }
    }

    pub(super) fn cancel_command(&self, id: &str) -> String {
        let url = format!("{id}/cancel?api-version={}", self.version).replace('\'', "%27");
        format!("az rest --method post --url '{url}'")
    }

    pub(super) fn reset(&self) -> Option<&'static serde_json::Map<String, serde_json::Value>> {
        self.entry.singleton.as_ref()?.reset.as_ref()
    }

    fn deletion_note(&self) -> Option<Note> {
        Some(if self.facts.is_deployment {
            Note::Info("only the deployment's record is deleted; what it deployed stays".into())
        } else if self.facts.soft_deletes {
            Note::Info("Azure keeps it, and its name, for a while; cairn does not purge it".into())
        } else {
            Note::Info(match self.deletion() {
                Deletion::Removes => return None,
                Deletion::Resets => match self.reset().filter(|reset| !reset.is_empty()) {
                    Some(reset) => format!(
                        "it cannot be deleted, so it is reset to {}",
                        serde_json::Value::from(reset.clone())
                    ),
                    None => "it cannot be deleted, so it is reset".into(),
                },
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
