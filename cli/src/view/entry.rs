//! A plan as a reviewer goes through it: the riskiest first, and identical steps once.

use std::collections::{BTreeSet, HashMap};

use cairn_engine::diff::Drift;
use cairn_engine::plan::{Op, Plan, Step};
use cairn_engine::provider::Note;
use cairn_engine::value::Value;

use super::diff;
use super::facts::{self, Fact};
use super::line::{Line, Mark};

/// Fewer identical steps than this are shown one by one.
const MANY: usize = 4;

/// The parts of a view, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Section {
    Dangers,
    Drift,
    Changes,
    Outputs,
}

impl Section {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Dangers => "Review with care",
            Self::Drift => "Changed outside cairn",
            Self::Changes => "Changes",
            Self::Outputs => "Outputs",
        }
    }
}

/// A resource that an entry is about.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub(super) key: &'a str,
    pub(super) token: &'a str,
    pub(super) id: Option<&'a str>,
    pub(super) old_id: Option<&'a str>,
    pub(super) source: Option<&'a (String, usize)>,
}

/// What is said of each of an entry's members.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Body<'a> {
    pub(super) section: Section,
    /// Lower is riskier.
    rank: u8,
    /// Drift and outputs have none.
    pub(super) op: Option<Op>,
    /// Empty for an update, which is the same change whatever it is made to.
    token: &'a str,
    pub(super) facts: Vec<Fact>,
    pub(super) lines: Vec<Line>,
}

/// One step, or many that do the same. The entry for the outputs has no members.
pub(super) struct Entry<'a> {
    pub(super) body: Body<'a>,
    pub(super) members: Vec<Member<'a>>,
}

impl Entry<'_> {
    /// The type of its members, or how many they have.
    pub(super) fn token(&self) -> Result<&str, usize> {
        let tokens: BTreeSet<_> = self.members.iter().map(|it| it.token).collect();
        tokens.first().copied().filter(|_| tokens.len() == 1).ok_or(tokens.len())
    }
}

/// The plan's entries, section by section. Those of equal risk keep the plan's order, except that
/// the steps of one loop, and of one component's instance, stand together.
pub(super) fn entries(plan: &Plan) -> Vec<Entry<'_>> {
    let mut single: Vec<_> = plan.steps.iter().map(of_step).collect();
    if !plan.drift.is_empty() {
        let steps: HashMap<_, _> = plan.steps.iter().map(|step| (&step.key, step)).collect();
        single.extend(plan.drift.iter().map(|it| of_drift(it, steps.get(&it.key).copied())));
    }
    let mut entries = merge_identical(single);
    if !plan.outputs.is_empty() {
        let (section, lines) = (Section::Outputs, diff::lines(&plan.outputs));
        let body = Body { section, rank: 0, op: None, token: "", facts: Vec::new(), lines };
        entries.push(Entry { body, members: Vec::new() });
    }
    let mut places = HashMap::new();
    let mut place = |part| {
        let next = places.len();
        *places.entry(part).or_insert(next)
    };
    let mut placed: Vec<_> = entries
        .into_iter()
        .map(|entry| {
            let key = entry.members.first().map_or("", |it| it.key);
            let groups = [&['[', '/'][..], &['/']]
                .map(|ends| place((entry.body.section, entry.body.rank, key.split(ends).next())));
            ((entry.body.section, entry.body.rank, groups), entry)
        })
        .collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, entry)| entry).collect()
}

fn of_step(step: &Step) -> (Body<'_>, Member<'_>) {
    let (section, rank) = risk(step);
    let (facts, mut lines) = (facts::of_step(step), diff::lines(&step.changes));
    lines.extend(diff::lines(&step.options));
    let kept = |line: Line| {
        if line.mark == Mark::Added { Line { mark: Mark::Unchanged, ..line } } else { line }
    };
    lines.extend(diff::lines(&step.adopted).into_iter().map(kept));
    let member = Member {
        key: &step.key,
        token: &step.token,
        id: step.id.as_deref(),
        old_id: step.old_id.as_deref(),
        source: step.source.as_ref(),
    };
    let token = if step.op == Op::Update { "" } else { step.token.as_str() };
    (Body { section, rank, op: Some(step.op), token, facts, lines }, member)
}

fn of_drift<'a>(drift: &'a Drift, step: Option<&'a Step>) -> (Body<'a>, Member<'a>) {
    let facts = facts::author(drift).into_iter().chain(facts::of_drift(drift, step)).collect();
    let lines = diff::lines(&drift.changes);
    let source = step.and_then(|step| step.source.as_ref());
    let member =
        Member { key: &drift.key, token: &drift.token, id: Some(&drift.id), old_id: None, source };
    let (section, rank) = (Section::Drift, u8::from(!drift.vanished));
    (Body { section, rank, op: None, token: &drift.token, facts, lines }, member)
}

fn risk(step: &Step) -> (Section, u8) {
    let is_warned = step.notes.iter().any(|note| matches!(note, Note::Warning(_)));
    let takes_others =
        [&step.takes, &step.unmanaged, &step.removes].iter().any(|it| !it.is_empty());
    let drops_a_guard =
        step.options.iter().any(|it| it.new.as_ref().and_then(Value::as_bool) != Some(true));
    match step.op {
        _ if step.blocked.is_some() => (Section::Dangers, 0),
        _ if takes_others && step.caused_by.is_none() => (Section::Dangers, 1),
        _ if step.loses_data => (Section::Dangers, 2),
        Op::Delete => (Section::Dangers, 3),
        Op::Replace => (Section::Dangers, 4),
        Op::Forget => (Section::Dangers, 6),
        _ if is_warned || drops_a_guard => (Section::Dangers, 5),
        Op::Update => (Section::Changes, 0),
        Op::Import => (Section::Changes, 1),
        Op::Create => (Section::Changes, 2),
        Op::Move => (Section::Changes, 3),
    }
}

fn merge_identical<'a>(single: Vec<(Body<'a>, Member<'a>)>) -> Vec<Entry<'a>> {
    let mut kinds = HashMap::with_capacity(single.len());
    let mut sizes = vec![0; single.len()];
    let mut kind_of = Vec::with_capacity(single.len());
    for (position, (body, _)) in single.iter().enumerate() {
        let kind = *kinds.entry(body).or_insert(position);
        sizes[kind] += 1;
        kind_of.push(kind);
    }
    let mut entries: Vec<Entry> = Vec::new();
    let mut merged: HashMap<usize, usize> = HashMap::new();
    for ((body, member), kind) in single.into_iter().zip(kind_of) {
        if let Some(&position) = merged.get(&kind) {
            entries[position].members.push(member);
            continue;
        }
        if sizes[kind] >= MANY {
            merged.insert(kind, entries.len());
        }
        entries.push(Entry { body, members: vec![member] });
    }
    entries
}
