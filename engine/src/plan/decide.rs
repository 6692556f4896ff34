//! The step for one declared resource.

use std::sync::Arc;

use super::inputs::Mode;
use super::matching::has_own_id;
use super::pass::Pass;
use super::subject::{Certainty, Desired, Subject, Verdict};
use super::{Change, Op, Reason, Step};
use crate::diagnostic::{Diagnostic, Problem};
use crate::id;
use crate::path::PropertyPath;
use crate::provider::{Identity, LOCATION, ResourceType};
use crate::schema::Existence;
use crate::stack::{Declaration, NodeId};
use crate::state::{Record, Status};
use crate::value::{Map, Symbol, Value};

/// What the plan holds for one declaration.
pub(crate) struct Decision {
    pub(crate) resource_type: Arc<dyn ResourceType>,
    /// The record that it continues. For an import, one that state does not hold yet.
    pub(crate) record: Option<Arc<Record>>,
    pub(crate) desired: Desired,
    /// `None` if it stays as it is.
    pub(crate) step: Option<Step>,
    pub(crate) cause: Option<NodeId>,
    /// It goes with `cause` whatever its own inputs are.
    pub(crate) cascaded: bool,
    /// `--target` leaves it alone, so not even its record changes.
    pub(crate) held: bool,
    pub(crate) trigger: Value,
    pub(crate) name_omitted: bool,
    pub(crate) uncompared: Vec<PropertyPath>,
}

impl Decision {
    pub(crate) fn replacement(&self) -> Option<&Step> {
        self.step.as_ref().filter(|step| step.op == Op::Replace)
    }

    pub(crate) fn is_made_anew(&self) -> bool {
        self.step.as_ref().is_some_and(|step| matches!(step.op, Op::Create | Op::Replace))
    }

    /// Whether its step sends anything.
    pub(crate) fn writes(&self) -> bool {
        self.step.as_ref().is_some_and(|step| match step.op {
            Op::Move => false,
            Op::Import => !step.changes.is_empty(),
            Op::Create | Op::Update | Op::Replace | Op::Delete => true,
        })
    }
}

impl<'a> Pass<'a> {
    /// The decision, and the value that references see. `None` after an error, and while an
    /// import is yet to be read.
    pub(super) fn decide(
        &mut self,
        node: NodeId,
        declaration: &'a Declaration,
    ) -> Option<(Decision, Value)> {
        let reported = self.found.diagnostics.len();
        let mut record = self.matches[node].cloned();
        let mut subject = self.subject(declaration, record.as_deref());
        let mut desired = self.desire(&subject, record.as_deref());
        if let Some(owner) =
            self.owner_by_id(node, &subject, record.as_deref(), desired.as_ref().ok())
        {
            self.found.diagnostics.truncate(reported);
            subject = self.subject(declaration, Some(&owner));
            desired = subject.continuing(&owner);
            record = Some(owner);
        }
        let adopted = self.adopt(node, &subject, record.as_ref(), desired.as_ref().ok());
        if let Ok(Some(adoption)) = &adopted {
            self.found.diagnostics.truncate(reported);
            subject = self.subject(declaration, Some(&adoption.record));
            desired = subject.continuing(&adoption.record);
            record = Some(adoption.record.clone());
        }
        if self.inputs.mode != Mode::Live {
            subject.excuse_withheld(record.as_deref());
        }
        let problems = std::mem::take(&mut subject.problems);
        let is_faulty = problems.iter().any(Problem::is_error);
        if adopted.is_ok() {
            self.report(&declaration.properties, problems);
        }
        let decided = desired.and_then(|desired| {
            self.found.secrets.learn(desired.inputs.values());
            self.step(node, &subject, record, desired)
        });
        let mut decision = match decided {
            Ok(decision) => decision,
            Err(problem) => {
                // What keeps it from having an ID has usually been reported already.
                self.report(&declaration.properties, (!is_faulty).then_some(problem));
                return None;
            }
        };
        if let Some(adoption) = adopted.ok()? {
            adoption.finish(&mut decision);
        }
        self.declare(node, &decision);
        self.hold_back(node, &mut decision);
        self.note_wipe(node, &decision);
        self.annotate(node, &subject, &mut decision);
        self.warn_of_lifted_guard(node, declaration, &decision);
        let value = self.foresee(node, &subject, &decision);
        Some((decision, value))
    }

    fn subject(&mut self, declaration: &'a Declaration, record: Option<&Record>) -> Subject<'a> {
        let latest = &declaration.resource_type;
        let is_same_type = |record: &&Record| record.token == latest.schema().token;
        let version = record.filter(is_same_type).and_then(|record| record.version.as_deref());
        let recorded =
            version.filter(|version| Some(*version) != latest.schema().version.as_deref());
        let packages = &self.inputs.environment.packages;
        let resource_type =
            recorded.and_then(|version| packages.resource(&declaration.token, Some(version)).ok());
        let settings = self.providers.settings(&declaration.token, declaration.options.provider);
        let provider = (resource_type.unwrap_or_else(|| latest.clone()), settings);
        let found = &mut self.found;
        Subject::evaluate(
            self.inputs.stack,
            declaration,
            provider,
            record,
            &found.values,
            &mut found.diagnostics,
        )
    }

    fn desire(&self, subject: &Subject<'_>, record: Option<&Record>) -> Result<Desired, Problem> {
        match record {
            Some(record) => subject.continuing(record),
            None => {
                let lineage = lineage(&subject.schema().token, &subject.declaration.name);
                self.anew(
                    subject,
                    self.inputs.state.generations.get(&lineage).copied().unwrap_or(0),
                )
            }
        }
    }

    pub(super) fn anew(&self, subject: &Subject<'_>, generation: u32) -> Result<Desired, Problem> {
        let source = subject.location_source().map(|source| id::fold(&source));
        let declared = source.as_ref().and_then(|source| self.found.declared.get(source));
        let decision = declared.and_then(|node| self.found.decisions[*node].as_ref());
        let known = decision.and_then(|decision| decision.desired.inputs.get(LOCATION).cloned());
        let unknown = || match self.inputs.mode {
            Mode::Base => Value::Unknown(Symbol::derive(LOCATION, [])),
            Mode::Live | Mode::Head => Value::UNKNOWN,
        };
        let is_taken = |id: &str| {
            let id = id::fold(id);
            self.inputs.records_by_id.contains_key(&id) || self.found.declared.contains_key(&id)
        };
        subject.anew((&self.inputs.seed, generation), Some(known.unwrap_or_else(unknown)), is_taken)
    }

    /// The record that has the desired ID, if that is not the one found by name.
    fn owner_by_id(
        &mut self,
        node: NodeId,
        subject: &Subject<'_>,
        named: Option<&Record>,
        desired: Option<&Desired>,
    ) -> Option<Arc<Record>> {
        let imported = subject.declaration.options.import.as_deref();
        let id = imported.or(desired?.id()).filter(|_| has_own_id(subject.schema().existence))?;
        let owner = *self.inputs.records_by_id.get(&id::fold(id))?;
        if named.is_some_and(|named| named.instance == owner.instance) {
            return None;
        }
        self.found.claims.insert(owner.instance, node);
        Some(owner.clone())
    }

    fn step(
        &mut self,
        node: NodeId,
        subject: &Subject<'_>,
        record: Option<Arc<Record>>,
        desired: Desired,
    ) -> Result<Decision, Problem> {
        let key = &self.inputs.stack.nodes[node].key;
        let mut decision = Decision {
            resource_type: subject.resource_type.clone(),
            record: record.clone(),
            desired,
            step: None,
            cause: None,
            cascaded: false,
            held: false,
            trigger: subject.trigger.clone(),
            name_omitted: subject.omitted_name().is_some(),
            uncompared: Vec::new(),
        };
        let Some(record) = record else {
            let reason = self.inputs.vanished.contains(key.as_str()).then_some(Reason::Vanished);
            decision.step = Some(Step { reason, ..creation(&decision.desired.inputs) });
            return Ok(decision);
        };
        decision.desired.inputs.share(&record.inputs);
        let mut verdict = subject.verdict(&record, &decision.desired);
        if self.inputs.requested.contains(key.as_str())
            && verdict.replace != Some(Certainty::Certain)
        {
            (verdict.replace, verdict.reason) = (Some(Certainty::Certain), Some(Reason::Requested));
        }
        decision.uncompared = std::mem::take(&mut verdict.uncompared);
        decision.cause = self.cause_of(subject, &verdict);
        let cascade = self.cascade(subject, &record);
        decision.step = if verdict.replace.is_some() || cascade.is_some() {
            Some(self.replacement(subject, &record, verdict, cascade, &mut decision)?)
        } else {
            in_place(&record, verdict.changes, &decision.desired.inputs)
        };
        if record.key != *key {
            let moved = decision.step.get_or_insert(Step { op: Op::Move, ..Step::default() });
            moved.moved_from = Some(record.key.clone());
        }
        Ok(decision)
    }

    /// The resource whose step a change follows from. One that forces a replacement comes first.
    fn cause_of(&self, subject: &Subject<'_>, verdict: &Verdict) -> Option<NodeId> {
        let is_replaced = verdict.replace.is_some();
        let mut decisive =
            verdict.changes.iter().filter(|change| change.forces_replacement == is_replaced);
        decisive.find_map(|change| {
            let origin = self.origin(subject.declaration.properties.references_at(&change.path))?;
            let is_unknown = change.new.as_ref().is_some_and(Value::has_unknown);
            (is_unknown || self.is_replaced(origin)).then_some(origin)
        })
    }

    /// `--target` keeps to its targets, to what they need and lack, and to what they bring about.
    fn hold_back(&self, node: NodeId, decision: &mut Decision) {
        let Some(needed) = &self.lessons.needed else { return };
        let key = &self.inputs.stack.nodes[node].key;
        let is_lacking = decision.step.as_ref().is_some_and(|step| match step.op {
            Op::Create | Op::Import => true,
            // What needs it may spell out its new ID.
            Op::Replace => step.old_id.is_some() && !decision.desired.name_varies,
            Op::Update | Op::Delete | Op::Move => false,
        });
        let is_wanted = self.inputs.options.targets.contains(key)
            || self.inputs.requested.contains(key.as_str())
            || (is_lacking && needed.contains(&node))
            || decision.cause.is_some();
        if is_wanted {
            return;
        }
        (decision.held, decision.step) = (true, None);
        decision.uncompared.clear();
        decision.record = decision
            .record
            .take()
            .and_then(|it| self.inputs.state.records.get(&it.instance).cloned());
        if let Some(record) = &decision.record {
            decision.desired.inputs = record.inputs.clone();
            decision.desired.identity = Identity::Known(record.id.clone());
        }
    }

    /// Notes the ID that a declaration takes, and the one that it lies under.
    fn declare(&mut self, node: NodeId, decision: &Decision) {
        let existence = decision.resource_type.schema().existence;
        let (Identity::Known(id) | Identity::Under(id)) = &decision.desired.identity else {
            return;
        };
        let folded = id::fold(id);
        if decision.desired.id().is_none() || existence == Existence::Shared {
            self.found.anchors.push((node, folded));
        } else if has_own_id(existence) {
            self.found
                .anchors
                .extend(id::ancestors(&folded).next().map(|above| (node, above.to_owned())));
            if let Some(first) = self.found.declared.insert(folded, node) {
                let [first, second] =
                    [first.min(node), first.max(node)].map(|it| &self.inputs.stack.nodes[it]);
                let message =
                    format!("`{}` and `{}` declare the same resource, {id}", first.key, second.key);
                let error = Diagnostic::error(second.span, message)
                    .related(first.span, "first declared here");
                self.found
                    .diagnostics
                    .push(error.hint("give one of them another name, or remove it"));
            }
        }
    }
}

/// The key in [`crate::state::State::generations`] of all that bears one type and logical name.
pub(crate) fn lineage(token: &str, name: &str) -> String {
    format!("{token} {name}")
}

pub(super) fn creation(inputs: &Map) -> Step {
    let set = |(name, value): (&String, &Value)| Change {
        path: PropertyPath::of(name),
        new: Some(value.clone()),
        ..Change::default()
    };
    Step { op: Op::Create, changes: inputs.iter().map(set).collect(), ..Step::default() }
}

/// The step for a resource that is not replaced.
fn in_place(record: &Record, changes: Vec<Change>, inputs: &Map) -> Option<Step> {
    let update = |reason| Step { op: Op::Update, reason, ..Step::default() };
    match record.status {
        Status::Ready if changes.is_empty() => None,
        Status::Ready => Some(Step { changes, ..update(None) }),
        Status::Failed => Some(Step { changes, ..update(Some(Reason::Repair)) }),
        Status::Updating(_) => Some(Step { changes, ..update(Some(Reason::Unfinished)) }),
        Status::Creating(_) | Status::Deleting(_) => {
            Some(Step { reason: Some(Reason::Unfinished), ..creation(inputs) })
        }
    }
}
