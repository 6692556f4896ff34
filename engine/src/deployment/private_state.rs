//! Keeps private text out of a state that git may commit, and what state has of it out of messages.

use std::path::Path;

use super::{Deployment, Session};
use crate::error::EngineError;
use crate::path::PropertyPath;
use crate::plan::Survey;
use crate::privacy;
use crate::provider::Environment;
use crate::stack::{Encrypted, NodeId};
use crate::state::{Ledger, PrivatePlaces, Store};
use crate::value::Value;

impl Deployment {
    /// Has the stack keep out of messages the private text that is part of the IDs in state.
    pub(super) fn learn_private_ids(&self, session: Session<'_>) {
        let (state, mut texts) = (session.ledger.as_opened(), Vec::new());
        for record in state.records.values() {
            let Some(paths) = state.private_places.inputs.get(&record.key) else { continue };
            let Ok(found) = session.environment.type_of(record) else { continue };
            let is_private = |name: &str| {
                paths.iter().any(|it| it.root().is_none_or(|root| root == name))
                    && found.schema().signature.is_in_id(&[PropertyPath::of(name)])
            };
            let private = record.inputs.iter().filter(|(name, _)| is_private(name));
            texts.extend(private.filter_map(|(_, value)| Some(value.as_str()?.to_owned())));
        }
        self.stack.file_reads.set_texts_in_ids(texts);
    }

    /// Prepares for a command that writes records with no plan, as an import does.
    pub fn guard_private_text(&self, ledger: &Ledger, environment: &Environment) {
        Survey::offline(&self.stack, &ledger.state(), environment);
        self.encrypt_private_text(ledger);
    }

    /// Refuses to move state that has private text in the clear to where git may commit it.
    pub fn admit_migration(
        &self,
        ledger: &Ledger,
        to: &dyn Store,
        environment: &Environment,
    ) -> Result<(), EngineError> {
        let is_exposed = |file: Option<&Path>| {
            file.is_some_and(|it| privacy::may_be_committed(self.stack.files.root(), it))
        };
        let state = ledger.state();
        if state.private_places == PrivatePlaces::default()
            || is_exposed(ledger.file())
            || !is_exposed(to.file())
        {
            return Ok(());
        }
        let survey = Survey::offline(&self.stack, &state, environment);
        let places = privacy::places_to_encrypt(&self.stack);
        let is_clear = |(node, encrypted): (&NodeId, &Encrypted)| {
            let decision = survey.decisions.get(*node).and_then(Option::as_ref);
            let mut whole = match decision {
                Some(it) => {
                    Value::from(it.record.as_ref().map(|it| it.inputs.clone()).unwrap_or_default())
                }
                None => state.outputs[self.stack.nodes[*node].key.as_str()].clone(),
            };
            let before = whole.clone();
            encrypted.paths.iter().for_each(|path| whole.mark_secret_at(&path.0));
            before != Value::Null && before != whole
        };
        match places.iter().find(|it| is_clear(*it)) {
            Some((node, _)) => Err(EngineError::state(format!(
                "`{}` holds the text of a private file in the clear, and git could commit the new place",
                self.stack.nodes[*node].key
            )).hint("wrap that value in `fn::secret` and apply first, or have git ignore the new place")),
            None => Ok(()),
        }
    }

    /// Has the stack treat its private text as secret if a commit could take the state in, and
    /// tells whether that changes anything.
    pub(super) fn encrypt_private_text(&self, ledger: &Ledger) -> bool {
        let Some(file) = ledger.file() else { return false };
        let places = privacy::places_to_encrypt(&self.stack);
        !places.is_empty()
            && privacy::may_be_committed(self.stack.files.root(), file)
            && self.stack.file_reads.encrypt(places)
    }
}
