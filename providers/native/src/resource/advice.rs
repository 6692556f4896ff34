//! What a reviewer should know about a step, beyond its changes.

use cairn_engine::plan::{Note, Op, Step};
use cairn_engine::value::{Map, Value};

use super::{Deletion, Generic, children};

impl Generic {
    pub(super) fn notes(&self, step: &Step, inputs: &Map) -> Vec<Note> {
        let deletes = matches!(step.op, Op::Delete | Op::Replace) && !step.retained;
        let writes = step.op != Op::Delete && (step.op == Op::Replace || !step.changes.is_empty());
        let mut notes = Vec::from_iter(self.peculiarities.note(step));
        if deletes {
            notes.extend(self.deletion_note(step));
        }
        if writes && self.facts.is_deployment && is_complete_mode(inputs) {
            notes.push(Note::Warning(
                "in Complete mode, the deployment deletes all else in its resource group".into(),
            ));
        }
        if step.op == Op::Create && self.entry.singleton.is_some() {
            notes.push(Note::Info("it exists with its parent, so this sets it".into()));
        }
        if matches!(step.op, Op::Update | Op::Import) {
            notes.extend(self.removed_children(step));
        }
        notes
    }

    fn deletion_note(&self, step: &Step) -> Option<Note> {
        let keeps_id = step.op == Op::Replace && step.old_id.is_none();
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

    fn deletion(&self) -> Deletion {
        self.peculiarities.deletion().unwrap_or(match &self.entry.singleton {
            _ if self.entry.deletable => Deletion::Removes,
            Some(singleton) if singleton.reset.is_some() => Deletion::Resets,
            _ => Deletion::Leaves,
        })
    }

    fn removed_children<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = Note> + 'a {
        self.facts.inline_children.iter().filter_map(|list| {
            let removed = children::removed(list, self.entry.inputs.get(), &step.changes);
            (!removed.is_empty()).then(|| removal_warning(list.property, &removed))
        })
    }
}

fn removal_warning(list: &str, removed: &[Option<&str>]) -> Note {
    const MOST_NAMED: usize = 10;
    let names = removed.iter().flatten().take(MOST_NAMED).map(|name| format!("`{name}`"));
    let names: Vec<_> = names.collect();
    let which = match (names.join(", "), removed.len() - names.len()) {
        (named, 0) => named,
        (named, count) if named.is_empty() => format!("{count} of its items"),
        (named, count) => format!("{named} and {count} more"),
    };
    Note::Warning(format!(
        "Azure deletes what is removed from `{list}`: {which} will be deleted, even if managed \
         elsewhere"
    ))
}

fn is_complete_mode(inputs: &Map) -> bool {
    let mode = inputs.get("properties").and_then(|properties| properties.get("mode"));
    mode.and_then(Value::as_str).is_some_and(|mode| mode.eq_ignore_ascii_case("Complete"))
}
