//! One declaration, evaluated: what it asks for, and how that differs from its record.
//!
//! The planner and the executor both decide with this, the executor once every value is known.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Change, Reason};
use crate::check::conform;
use crate::diagnostic::{Diagnostic, Problem, Severity};
use crate::diff::{self, Basis, Sides};
use crate::eval::evaluate;
use crate::id;
use crate::path::PropertyPath;
use crate::provider::{Identity, LOCATION, ResourceType, Settings};
use crate::schema::{ResourceSchema, Signature};
use crate::stack::{Declaration, Stack};
use crate::state::{Origin, Record};
use crate::value::{Map, Value};

/// The path under which a change of the pinned API version is shown.
const VERSION: &str = "azureApiVersion";

pub(crate) struct Subject<'a> {
    stack: &'a Stack,
    pub(crate) declaration: &'a Declaration,
    pub(crate) resource_type: Arc<dyn ResourceType>,
    pub(crate) settings: Arc<Settings>,
    /// As declared, with defaults but with no generated name or inherited location.
    declared: Map,
    pub(crate) trigger: Value,
    pub(crate) problems: Vec<Problem>,
}

/// Complete inputs, and the ID that they give.
#[derive(Clone)]
pub(crate) struct Desired {
    pub(crate) inputs: Map,
    pub(crate) identity: Identity,
    pub(crate) generation: u32,
    /// Its name was generated, and a replacement would get another.
    pub(crate) name_varies: bool,
}

/// How a record differs from what is desired.
#[derive(Default)]
pub(crate) struct Verdict {
    pub(crate) changes: Vec<Change>,
    pub(crate) uncompared: Vec<PropertyPath>,
    pub(crate) replace: Option<Certainty>,
    pub(crate) reason: Option<Reason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// Only if an unknown turns out changed.
    Conditional,
    Certain,
}

impl<'a> Subject<'a> {
    /// Evaluates and checks a declaration's properties. Inputs that `record` has but cairn
    /// cannot read need not be declared.
    pub(crate) fn evaluate(
        stack: &'a Stack,
        declaration: &'a Declaration,
        (resource_type, settings): (Arc<dyn ResourceType>, Arc<Settings>),
        record: Option<&Record>,
        values: &[Value],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let schema = resource_type.schema();
        let unreadable = record.map_or(&[][..], |record| &record.unreadable);
        let is_unreadable = |path: &PropertyPath| unreadable.iter().any(|known| known.covers(path));
        let is_filled_in = |path: &PropertyPath| {
            let name = path.root().filter(|_| path.0.len() == 1);
            (schema.inherits_location && name == Some(LOCATION))
                || schema.naming.as_ref().is_some_and(|naming| name == Some(&naming.property))
        };
        let properties = evaluate(&declaration.properties, stack, values, diagnostics);
        let waived = |path: &PropertyPath| is_filled_in(path) || is_unreadable(path);
        let (declared, mut problems) =
            conform(properties, &schema.signature, &schema.token, &waived);
        problems.retain(|problem| !names_what_exists(&problem.path, &declared, schema, record));
        let faults = resource_type.check(&declared).into_iter();
        problems.extend(faults.filter(|problem| !is_unreadable(&problem.path)));
        let trigger = declaration.options.replacement_trigger.as_ref();
        let trigger = trigger.map(|expr| evaluate(expr, stack, values, diagnostics).settled());
        let trigger = trigger.unwrap_or_default();
        Self { stack, declaration, resource_type, settings, declared, trigger, problems }
    }

    pub(crate) fn schema(&self) -> &ResourceSchema {
        self.resource_type.schema()
    }

    pub(crate) fn declared(&self) -> &Map {
        &self.declared
    }

    /// With no state, nothing tells whether an import has excused an input that the cloud never
    /// returns, so its absence is only a warning, unless `record` shows that it was declared.
    pub(crate) fn excuse_withheld(&mut self, record: Option<&Record>) {
        let signature = &self.resource_type.schema().signature;
        for problem in self.problems.iter_mut().filter(|problem| problem.is_error()) {
            if problem.path.find(&self.declared).is_none()
                && record.is_none_or(|record| problem.path.find(&record.inputs).is_none())
                && diff::is_withheld(signature, &self.declared, &problem.path)
            {
                problem.severity = Severity::Warning;
                problem.message += ", unless the resource was imported";
            }
        }
    }

    /// The input that holds the name, if the stack leaves it out.
    pub(crate) fn omitted_name(&self) -> Option<&str> {
        let name = self.schema().naming.as_ref()?.property.as_str();
        (!self.declared.contains_key(name)).then_some(name)
    }

    fn omits_location(&self) -> bool {
        self.schema().inherits_location && !self.declared.contains_key(LOCATION)
    }

    /// The ID of the resource that a new one would take its location from.
    pub(crate) fn location_source(&self) -> Option<String> {
        let inherits = self.omits_location() && !self.settings.contains_key(LOCATION);
        inherits.then(|| self.resource_type.location_source(&self.settings, &self.declared))?
    }

    /// What is desired of the resource that `record` describes: it keeps its name, its location
    /// and whatever is ignored.
    pub(crate) fn continuing(&self, record: &Record) -> Result<Desired, Problem> {
        let mut inputs = self.declared.clone();
        if let Some(name) = self.omitted_name() {
            let from_id = || id::name(&record.id).into();
            let is_same_type = record.token == self.schema().token;
            let recorded = record.inputs.get(name).filter(|_| is_same_type).cloned();
            inputs.insert(name.to_owned(), recorded.unwrap_or_else(from_id));
        }
        if self.omits_location() {
            PropertyPath::of(LOCATION).copy(&record.inputs, &mut inputs);
        }
        for pattern in &self.declaration.options.ignore_changes {
            pattern.copy(&record.inputs, &mut inputs);
        }
        let identity = self.resource_type.identify(&self.settings, &inputs)?;
        Ok(Desired {
            inputs: inputs.into(),
            identity,
            generation: record.generation,
            name_varies: false,
        })
    }

    /// What is desired of a new resource. A generated name is the first from `generation` on
    /// whose ID is free. `inherited` is the location of [`Self::location_source`].
    pub(crate) fn anew(
        &self,
        (seed, mut generation): (&str, u32),
        inherited: Option<Value>,
        is_taken: impl Fn(&str) -> bool,
    ) -> Result<Desired, Problem> {
        let mut inputs = self.declared.clone();
        if self.omits_location() {
            let location = self.settings.get(LOCATION).cloned().or(inherited);
            inputs.extend(location.map(|location| (LOCATION.to_owned(), location)));
        }
        let mut last_tried = None;
        loop {
            let mut name_varies = false;
            if let Some(property) = self.omitted_name() {
                let naming = &self.stack.autonaming;
                let name =
                    naming.generate(self.schema(), &self.declaration.name, seed, generation)?;
                name_varies = name.varies;
                inputs.insert(property.to_owned(), name.text.into());
            }
            let identity = self.resource_type.identify(&self.settings, &inputs)?;
            let is_new = last_tried.as_ref() != Some(&identity);
            if !(name_varies && is_new && matches!(&identity, Identity::Known(id) if is_taken(id)))
            {
                return Ok(Desired { inputs: inputs.into(), identity, generation, name_varies });
            }
            last_tried = Some(identity);
            generation = generation.wrapping_add(1);
        }
    }

    /// The inputs that `record` stands for. An import has only the cloud's answer to go by.
    pub(crate) fn baseline<'r>(&self, record: &'r Record, desired: &Map) -> Cow<'r, Map> {
        let mut inputs = match record.origin {
            Origin::Declared => Cow::Borrowed(&record.inputs),
            Origin::Imported => {
                let signature = &self.schema().signature;
                Cow::Owned(diff::reconcile(signature, desired, Basis::Unsent, &record.inputs))
            }
        };
        for path in &record.unreadable {
            path.copy(desired, inputs.to_mut());
        }
        inputs
    }

    pub(crate) fn verdict(&self, record: &Record, desired: &Desired) -> Verdict {
        let schema = self.schema();
        let options = &self.declaration.options;
        if record.token != schema.token {
            let reason = Some(Reason::Retyped(record.token.clone()));
            return Verdict { replace: Some(Certainty::Certain), reason, ..Verdict::default() };
        }
        let baseline = self.baseline(record, &desired.inputs);
        let mut found = diff::diff(&schema.signature, &baseline, &desired.inputs, Sides::Inputs);
        if record.origin == Origin::Imported || !record.unreadable.is_empty() {
            // An unreadable input takes the declared value, whatever that turns out to be.
            found.changes.retain(|change| change.old != change.new);
        }
        let same_id = matches!(&desired.identity, Identity::Known(id) if id::same(id, &record.id));
        let is_in_id = |change: &Change| {
            let property =
                change.path.root().and_then(|name| schema.signature.inputs.properties.get(name));
            property.is_some_and(|property| property.in_id)
        };
        // With the ID unchanged, its parts differ in spelling alone.
        found.changes.retain(|change| !(same_id && is_in_id(change) && is_respelling(change)));
        for change in &mut found.changes {
            let is_named = |pattern: &PropertyPath| touches(pattern, change);
            change.forces_replacement |=
                is_in_id(change) || options.replace_on_changes.iter().any(is_named);
        }
        if schema.version_pinned && record.version != schema.version {
            found.changes.push(Change {
                path: PropertyPath::of(VERSION),
                old: record.version.clone().map(Value::from),
                new: schema.version.clone().map(Value::from),
                ..Change::default()
            });
        }
        let forcing = found.changes.iter().filter(|change| change.forces_replacement);
        let by_inputs = forcing.map(|change| Certainty::of(change.new.as_ref())).max();
        let (replace, reason) = match self.other_force(record, desired, same_id) {
            Some((certainty, reason)) if Some(certainty) > by_inputs => {
                (Some(certainty), Some(reason))
            }
            _ => (by_inputs, None),
        };
        Verdict { changes: found.changes, uncompared: found.uncompared, replace, reason }
    }

    /// What forces a replacement though no input does.
    fn other_force(
        &self,
        record: &Record,
        desired: &Desired,
        same_id: bool,
    ) -> Option<(Certainty, Reason)> {
        if matches!(desired.identity, Identity::Known(_)) && !same_id && !record.id.is_empty() {
            return Some((Certainty::Certain, Reason::NewId));
        }
        let [old, new] = [&record.trigger, &self.trigger];
        if *old == Value::Null || *new == Value::Null {
            return None;
        }
        let [old, new] = [old, new].map(|side| Map::from([(String::new(), side.clone())]));
        let changed = !diff::between_inputs(&Signature::default(), &old, &new).is_empty();
        changed.then(|| (Certainty::of(Some(&self.trigger)), Reason::Trigger))
    }

    /// Whether the resource of `record` must be gone before `desired` can exist.
    pub(crate) fn collides(&self, record: &Record, desired: &Desired) -> bool {
        let Identity::Known(id) = &desired.identity else { return false };
        let claim = |id, inputs| self.resource_type.exclusive_claim(id, inputs);
        id::same(id, &record.id)
            || claim(id, &desired.inputs)
                .is_some_and(|new| Some(new) == claim(&record.id, &record.inputs))
    }
}

impl Desired {
    pub(crate) fn id(&self) -> Option<&str> {
        match &self.identity {
            Identity::Known(id) => Some(id),
            Identity::Under(_) | Identity::Unknown => None,
        }
    }
}

impl Certainty {
    fn of(new: Option<&Value>) -> Self {
        if new.is_some_and(Value::has_unknown) { Self::Conditional } else { Self::Certain }
    }
}

/// Whether `path` holds a part of the ID of a resource that exists. The cloud has accepted that
/// name, whatever the schema's limits say.
fn names_what_exists(
    path: &PropertyPath,
    declared: &Map,
    schema: &ResourceSchema,
    record: Option<&Record>,
) -> bool {
    let property = path.root().and_then(|name| schema.signature.inputs.properties.get(name));
    let recorded = record.filter(|record| record.status.pending().is_none());
    match (path.find(declared), recorded.and_then(|record| path.find(&record.inputs))) {
        (Some(Value::String(new)), Some(Value::String(old))) => {
            property.is_some_and(|property| property.in_id) && id::same(new, old)
        }
        _ => false,
    }
}

fn is_respelling(change: &Change) -> bool {
    let [old, new] = [&change.old, &change.new].map(|side| side.as_ref().and_then(Value::as_str));
    old.zip(new)
        .is_none_or(|(old, new)| id::same(old.trim_start_matches('/'), new.trim_start_matches('/')))
}

/// Whether a change is at or under `pattern`, or is of something that holds such a place.
fn touches(pattern: &PropertyPath, change: &Change) -> bool {
    if !pattern.overlaps(&change.path) {
        return false;
    }
    let below = pattern.0.get(change.path.0.len()..).unwrap_or_default();
    let inner = PropertyPath([&PropertyPath::of("").0, below].concat());
    let [old, new] = [&change.old, &change.new].map(|side| {
        let whole: Map = side.iter().map(|value| (String::new(), value.clone())).collect();
        inner.matches(&whole).into_iter().cloned().collect::<Vec<_>>()
    });
    old != new || change.new.as_ref().is_some_and(Value::has_unknown)
}
