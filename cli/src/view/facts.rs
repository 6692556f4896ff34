//! What a reviewer is told about a step or a plan, beyond the changed properties.

use cairn_engine::diff::Drift;
use cairn_engine::plan::UncomparedKind;
use cairn_engine::plan::{Evidence, Op, Plan, Reason, Step};
use cairn_engine::provider::Note;
use cairn_engine::value::Value;

use super::Review;
use crate::text::hints::qualified;

/// A sentence: `lead`, then `names` as a list, then `tail`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Fact {
    pub(super) lead: String,
    pub(super) names: Vec<String>,
    pub(super) tail: String,
    pub(super) grave: bool,
}

impl Fact {
    fn says(sentence: impl Into<String>) -> Self {
        Self { lead: sentence.into(), ..Self::default() }
    }

    /// Nothing, if there are no names.
    fn naming(lead: &str, names: impl IntoIterator<Item: ToString>, tail: &str) -> Option<Self> {
        let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
        (!names.is_empty()).then(|| Self { names, tail: tail.to_owned(), ..Self::says(lead) })
    }

    fn grave(self) -> Self {
        Self { grave: true, ..self }
    }
}

/// Why a step is there, in which order it goes, and what goes with it.
pub(super) fn of_step(step: &Step) -> Vec<Fact> {
    let unmanaged = match step.op {
        Op::Create | Op::Update => "Overwrites or deletes what cairn does not manage: ",
        _ => "Also deletes what cairn does not manage: ",
    };
    let facts = [
        step.blocked.as_ref().map(|why| Fact::says(format!("Blocked: {}", qualified(why))).grave()),
        Fact::naming("Moved from ", &step.moved_from, "."),
        cause(step),
        forced_by(step),
        order(step),
        step.loses_data.then(|| Fact::says("The data in it is deleted.").grave()),
        Fact::naming("Deleted with it: ", &step.takes, ".").map(Fact::grave),
        Fact::naming("Deletes what it no longer lists: ", &step.removes, "").map(Fact::grave),
        Fact::naming("Removes ", &step.removes_entries, "."),
        Fact::naming(unmanaged, &step.unmanaged, "").map(Fact::grave),
    ];
    let notes = step.notes.iter().map(|note| match note {
        Note::Info(text) => Fact::says(format!("Note: {text}")),
        Note::Warning(text) => Fact::says(format!("Warning: {text}")).grave(),
    });
    facts.into_iter().flatten().chain(notes).collect()
}

fn forced_by(step: &Step) -> Option<Fact> {
    let forcing = step.changes.iter().filter(|change| change.forces_replacement);
    let tail =
        if step.conditional { ", unless that turns out unchanged during apply." } else { "." };
    Fact::naming("Forced by ", forcing.map(|change| &change.path), tail)
}

fn cause(step: &Step) -> Option<Fact> {
    let reason = match &step.reason {
        Some(Reason::MovesTo(project)) => {
            return Fact::naming("It changes project, to ", [project], ".");
        }
        Some(Reason::MovesFrom(project)) => {
            return Fact::naming("It changes project, from ", [project], ".");
        }
        reason => reason.as_ref().map(Reason::to_string),
    };
    let tail = reason.as_ref().map_or(".".to_owned(), |reason| format!(": {reason}."));
    Fact::naming("Caused by ", &step.caused_by, &tail)
        .or_else(|| reason.map(|reason| Fact::says(format!("Reason: {reason}."))))
}

fn order(step: &Step) -> Option<Fact> {
    let is_handed_on = matches!(step.reason, Some(Reason::PassedTo(_)));
    Some(Fact::says(match step.op {
        _ if is_abandoned(step) => "It stays in Azure, and no apply will change or delete it.",
        Op::Forget => "It stays in Azure and only leaves state.",
        _ if step.is_presumed && !is_handed_on => {
            "It stays in Azure only if its retainOnDelete has been applied, which state alone can tell."
        }
        Op::Delete if step.retained && is_handed_on => "It stays in Azure and only leaves state.",
        Op::Update if !step.sends() => "Only state changes. Nothing is sent to Azure.",
        Op::Delete if step.retained => "It stays in Azure and only leaves state (retainOnDelete).",
        Op::Replace if step.retained => "The old one stays in Azure (retainOnDelete).",
        Op::Replace if step.delete_first => {
            "The old one is deleted first, then the new one is created."
        }
        Op::Replace => "The new one is created first, then the old one is deleted.",
        _ => return None,
    }))
}

pub(super) fn is_abandoned(step: &Step) -> bool {
    step.reason == Some(Reason::Abandoned)
}

/// What nobody should miss, however long the plan is.
pub(super) fn alarms(plan: &Plan) -> Vec<Fact> {
    let keys =
        |test: fn(&Step) -> bool| plan.steps.iter().filter(move |it| test(it)).map(|it| &it.key);
    let unmanaged = "This plan deletes what cairn does not manage in ";
    let alarms = [
        Fact::naming(
            "This plan cannot be applied. Blocked: ",
            keys(|it| it.blocked.is_some()),
            ".",
        ),
        Fact::naming(
            "This project is gone, or no longer has this instance. Its resources are left unmanaged: ",
            keys(is_abandoned),
            ". To delete them, destroy it before its files are removed.",
        ),
        Fact::naming("This plan deletes the data in ", keys(|it| it.loses_data), "."),
        Fact::naming("This plan lifts `protect` from ", keys(lifts_protect), "."),
        Fact::naming("This plan deletes children of ", keys(|it| !it.removes.is_empty()), "."),
        Fact::naming(unmanaged, keys(|it| !it.unmanaged.is_empty()), "."),
    ];
    alarms.into_iter().flatten().map(Fact::grave).collect()
}

fn lifts_protect(step: &Step) -> bool {
    let is_on = |value: &Option<Value>| value.as_ref().and_then(Value::as_bool) == Some(true);
    step.options
        .iter()
        .any(|it| it.path.to_string().ends_with("protect") && is_on(&it.old) && !is_on(&it.new))
}

/// Each resource that nothing manages: what it exposes, and the command that takes it over.
pub(super) fn strays(plan: &Plan) -> impl Iterator<Item = Fact> {
    plan.strays.iter().flatten().map(|stray| {
        let id = shlex::try_quote(&stray.id).map_or_else(|_| stray.id.clone(), Into::into);
        let remarks: String = stray.remarks.iter().map(|it| format!(" {}", it.message)).collect();
        let lead = format!("An unmanaged `{}`.{remarks} To take it over: ", stray.token);
        Fact {
            names: vec![qualified(&format!(": cairn import {id}")).split_off(2)],
            grave: !remarks.is_empty(),
            ..Fact::says(lead)
        }
    })
}

/// Said last by a plan that has not been held against Azure.
pub(super) fn unread(review: &Review) -> Option<&'static str> {
    match (review.base, review.plan.evidence) {
        (Some(_), _) => Some("Neither state nor Azure was read."),
        (None, Evidence::StateOnly) => {
            Some("Azure was not read for changes made outside cairn; --refresh reads it.")
        }
        (None, Evidence::Touched | Evidence::Refreshed) => None,
    }
}

/// The inputs whose changes the plan cannot see, and the steps whose risks it cannot.
pub(super) fn uncompared(plan: &Plan) -> impl Iterator<Item = Fact> {
    let leads = [
        (
            UncomparedKind::Instances,
            "Only a read can tell which instances these give, so `*` stands for them: ",
        ),
        (UncomparedKind::Secret, "Without the key, these secrets were not compared: "),
        (
            UncomparedKind::RemoteAsset,
            "These remote assets were not fetched, as apply and --refresh do, and may have changed: ",
        ),
        (
            UncomparedKind::IgnoredFile,
            "These come from files that git ignores, and may have changed: ",
        ),
    ];
    let unchecked =
        Fact::naming("Not checked for risks or against Azure Policy: ", &plan.unchecked, ".");
    let inputs = leads.into_iter().filter_map(|(kind, lead)| {
        let of_kind = plan.uncompared.iter().filter(|it| it.kind == kind);
        Fact::naming(lead, of_kind.map(|it| format!("{}.{}", it.key, it.path)), ".")
    });
    inputs.chain(unchecked)
}

/// Who changed a resource last, as far as Azure says. Some services do not keep that up to date.
pub(super) fn author(drift: &Drift) -> Option<Fact> {
    let time = drift.changed_at.map(|time| format!(" at {time:.0}"));
    match &drift.changed_by {
        Some(author) => Fact::naming(
            "Azure says that it was last changed by ",
            [author],
            &format!("{}.", time.unwrap_or_default()),
        ),
        None => time.map(|time| Fact::says(format!("Azure says that it was last changed{time}."))),
    }
}

/// What apply does about something that happened outside cairn. `step` is the resource's own.
pub(super) fn of_drift(drift: &Drift, step: Option<&Step>) -> Vec<Fact> {
    let op = step.map(|step| step.op);
    let whole = match op {
        Some(Op::Create | Op::Replace) if drift.vanished => "It is gone. Apply creates it again.",
        _ if drift.vanished => "It is gone. Apply drops it from state.",
        Some(Op::Delete) if step.is_some_and(|it| it.retained) => "Apply drops it from state.",
        Some(Op::Delete) => "Apply deletes it.",
        Some(Op::Replace) => "Apply replaces it.",
        _ => {
            let planned = step.map_or(&[][..], |step| &step.changes);
            let paths = drift.changes.iter().map(|change| &change.path);
            let (overwritten, left): (Vec<_>, Vec<_>) =
                paths.partition(|path| planned.iter().any(|change| change.path.overlaps(path)));
            let facts = [
                Fact::naming("Apply overwrites ", overwritten, "."),
                Fact::naming("Apply plans no change to ", left, "."),
            ];
            return facts.into_iter().flatten().collect();
        }
    };
    vec![Fact::says(whole)]
}
