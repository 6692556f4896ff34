//! One declaration, evaluated and checked, and the complete inputs that it asks for.

use std::sync::Arc;

use crate::check::conform;
use crate::diagnostic::{Diagnostic, Problem, Severity};
use crate::diff;
use crate::eval::evaluate;
use crate::id::IdFormat;
use crate::id::{self, ResourceId};
use crate::mask::evidence;
use crate::path::PropertyPath;
use crate::provider::PriorState;
use crate::provider::ProposalContext;
use crate::provider::SUBSCRIPTION;
use crate::provider::package_name;
use crate::provider::{Description, Identity, LOCATION, ResourceType, Settings};
use crate::schema::ResourceSchema;
use crate::stack::{Declaration, Encrypted, Stack};
use crate::state::Record;
use crate::value::Symbol;
use crate::value::scalar::reading_of;
use crate::value::{Map, Value};

/// The values of a declaration's expressions, before any schema has seen them.
#[derive(Clone)]
pub(crate) struct Expressions {
    properties: Value,
    trigger: Value,
}

pub(crate) struct EvaluatedResource<'a> {
    stack: &'a Stack,
    pub(crate) declaration: &'a Declaration,
    pub(crate) resource_type: Arc<dyn ResourceType>,
    pub(crate) settings: Arc<Settings>,
    /// As declared, with defaults but with no generated name or inherited location.
    pub(crate) declared: Map,
    /// That of `declared`.
    description: Description,
    pub(crate) trigger: Value,
    pub(crate) problems: Vec<Problem>,
}

/// Complete inputs, and the ID that they give.
#[derive(Clone)]
pub(crate) struct Desired {
    pub(crate) inputs: Map,
    pub(crate) identity: Identity,
    pub(crate) claim: Option<String>,
    /// See [`Description::clears`].
    pub(crate) clears: Option<String>,
    /// See [`Description::exists_with_parent`].
    pub(crate) exists_with_parent: bool,
    pub(crate) generation: u32,
    /// Its name was generated, and a replacement would get another.
    pub(crate) name_varies: bool,
}

impl Expressions {
    pub(crate) fn evaluate(
        stack: &Stack,
        declaration: &Declaration,
        values: &[Value],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Self {
        let properties = evaluate(&declaration.properties, stack, values, diagnostics);
        let trigger = declaration.options.replacement_trigger.as_ref();
        let trigger = trigger.map(|expr| evaluate(expr, stack, values, diagnostics).settled());
        Self { properties, trigger: trigger.unwrap_or_default() }
    }

    /// The same, with what state must encrypt made secret.
    pub(crate) fn with_secrets(mut self, encrypted: &Encrypted, declaration: &Declaration) -> Self {
        if encrypted.trigger && self.trigger != Value::Null {
            self.trigger = Value::secret(self.trigger);
        }
        let signature = &declaration.resource_type.schema().signature;
        for path in &encrypted.paths {
            let Value::Object(inputs) = &mut self.properties else { break };
            for (name, input) in inputs.iter_mut() {
                let is_chosen = path.root().is_none_or(|root| root == name);
                if is_chosen && *input != Value::Null && !signature.locates_resource(name) {
                    input.mark_secret_at(path.0.get(1..).unwrap_or_default());
                }
            }
        }
        self
    }
}

impl<'a> EvaluatedResource<'a> {
    /// Checks a declaration's properties. Inputs that `record` has but cairn cannot read need not
    /// be declared.
    pub(crate) fn check(
        stack: &'a Stack,
        declaration: &'a Declaration,
        (resource_type, settings): (Arc<dyn ResourceType>, Arc<Settings>),
        record: Option<&Record>,
        Expressions { properties, trigger }: Expressions,
    ) -> Self {
        let schema = resource_type.schema();
        let unreadable = record.map_or(&[][..], |record| &record.unreadable);
        let is_unreadable = |path: &PropertyPath| unreadable.iter().any(|known| known.covers(path));
        let is_filled_in = |path: &PropertyPath| {
            let name = path.root().filter(|_| path.0.len() == 1);
            (schema.inherits_location && name == Some(LOCATION))
                || schema.naming.as_ref().is_some_and(|naming| name == Some(&naming.property))
        };
        let waived = |path: &PropertyPath| is_filled_in(path) || is_unreadable(path);
        let properties = with_default_tags(properties, schema, &stack.default_tags);
        let (mut declared, mut problems) =
            conform(properties, &schema.signature, &schema.token, &waived);
        evidence::mark(&schema.signature, &mut declared);
        problems.retain(|problem| !names_what_exists(&problem.path, &declared, schema, record));
        let mut description = resource_type.describe(&settings, &declared, &Value::Null);
        let faults = std::mem::take(&mut description.problems).into_iter();
        problems.extend(faults.filter(|problem| !is_unreadable(&problem.path)));
        Self {
            stack,
            declaration,
            resource_type,
            settings,
            declared,
            description,
            trigger,
            problems,
        }
    }

    pub(crate) fn schema(&self) -> &ResourceSchema {
        self.resource_type.schema()
    }

    /// The canonical form of a known ID of this type.
    pub(crate) fn id_of(&self, desired: &Desired) -> Option<ResourceId> {
        self.schema().id(desired.id()?)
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

    /// The type and ID of the resource that a new one would take its location from.
    pub(crate) fn location_source(&self) -> Option<&(&'static str, String)> {
        let inherits = self.omits_location() && self.configured_location().is_none();
        self.description.location_source.as_ref().filter(|_| inherits)
    }

    /// A type that plans itself takes its group's location, whatever the settings say.
    fn configured_location(&self) -> Option<&Value> {
        self.settings.get(LOCATION).filter(|_| !self.schema().plans_itself)
    }

    /// What a type that plans itself is told beside a proposal.
    pub(crate) fn context<'c>(
        &'c self,
        prior: Option<PriorState<'c>>,
    ) -> Option<ProposalContext<'c>> {
        Some(ProposalContext { settings: &self.settings, prior })
    }

    /// The fault of a new resource that needs a location and is given none.
    pub(crate) fn lacking_location(&self) -> Option<Problem> {
        (self.description.needs_location
            && self.omits_location()
            && !self.settings.contains_key(LOCATION))
        .then(|| {
            let hint = format!(
                "set its `{LOCATION}`, or the config key `{}:{LOCATION}`",
                package_name(&self.schema().token)
            );
            Problem::error(PropertyPath::of(LOCATION), "it has no location, and none to inherit")
                .hint(hint)
        })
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
        let mut desired = self.desired(inputs, record.generation)?;
        if self.is_taken_to_be_at(record, &desired) {
            desired.identity = Identity::Known(record.id.clone());
        }
        Ok(desired)
    }

    /// Whether a type that plans itself, and so cannot tell its ID, has that of `record`. It keeps
    /// it until it is replaced. One of another type has it if the name and the place agree.
    fn is_taken_to_be_at(&self, record: &Record, desired: &Desired) -> bool {
        let schema = self.schema();
        let is_open =
            schema.plans_itself && schema.id_format == IdFormat::Path && desired.id().is_none();
        if !is_open || record.id.is_empty() || self.leaves_its_subscription(record) {
            return false;
        }
        let is_named = match self.declared["name"].as_str() {
            Some(name) => id::same(name, id::name(&record.id)),
            None => record.token.rsplit(':').next() == schema.token.rsplit(':').next(),
        };
        let is_in_place = match &desired.identity {
            Identity::Under(above) => id::ancestors(&record.id).any(|it| id::same(it, above)),
            _ => false,
        };
        record.token == schema.token || (is_named && is_in_place)
    }

    /// Whether a type that plans itself is placed by a subscription other than its record's.
    pub(super) fn leaves_its_subscription(&self, record: &Record) -> bool {
        let both = record.subscription.as_deref().zip(self.settings[SUBSCRIPTION].as_str());
        self.schema().plans_itself
            && matches!(self.description.identity, Ok(Identity::Under(_)))
            && both.is_some_and(|(old, new)| !old.eq_ignore_ascii_case(new))
    }

    /// What is desired of a new resource. A generated name is the first from `generation` on
    /// whose ID is free. `inherited` is the location of [`Self::location_source`].
    pub(crate) fn new_resource(
        &self,
        (seed, mut generation): (&str, u32),
        inherited: Option<Value>,
        is_taken: impl Fn(&ResourceId) -> bool,
    ) -> Result<Desired, Problem> {
        let mut inputs = self.declared.clone();
        if self.omits_location() {
            let location = self.configured_location().cloned().or(inherited);
            inputs.extend(location.map(|location| (LOCATION.to_owned(), location)));
        }
        let Some(property) = self.omitted_name() else { return self.desired(inputs, generation) };
        let mut last_tried = None;
        loop {
            let naming = &self.stack.autonaming;
            let name = naming.generate(self.schema(), &self.declaration.name, seed, generation)?;
            inputs.insert(property.to_owned(), name.text.into());
            let desired = self.desired(inputs.clone(), generation)?;
            let id = self.id_of(&desired);
            if !(name.varies && id != last_tried && id.as_ref().is_some_and(&is_taken)) {
                return Ok(Desired { name_varies: name.varies, ..desired });
            }
            last_tried = id;
            generation = generation.wrapping_add(1);
        }
    }

    fn desired(&self, inputs: Map, generation: u32) -> Result<Desired, Problem> {
        let Description { identity, claim, clears, exists_with_parent, .. } =
            match inputs == self.declared {
                true => self.description.clone(),
                false => self.resource_type.describe(&self.settings, &inputs, &Value::Null),
            };
        Ok(Desired {
            inputs,
            identity: identity?,
            claim,
            clears,
            exists_with_parent,
            generation,
            name_varies: false,
        })
    }

    /// Whether `desired` is known to have the ID of `record`.
    pub(crate) fn keeps_id(&self, record: &Record, desired: &Desired) -> bool {
        desired.id().is_some_and(|id| self.schema().is_same_id(id, &record.id))
    }
}

impl Desired {
    pub(crate) fn id(&self) -> Option<&str> {
        self.identity.known()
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

/// A declared tag wins, in whatever case, and one that is null takes the default away.
fn with_default_tags(mut properties: Value, schema: &ResourceSchema, defaults: &Map) -> Value {
    let Some(has_tags) = schema.has_tags.filter(|_| !defaults.is_empty()) else {
        return properties;
    };
    if let Value::Object(inputs) = properties.exposed_mut()
        && has_tags(inputs)
    {
        let tags = inputs.get_or_insert_with("tags", Value::default).exposed_mut();
        *tags = match reading_of(tags).into_owned() {
            Value::Null => defaults.clone().into(),
            Value::Object(own) => {
                let others = defaults
                    .clone()
                    .into_iter()
                    .filter(|(name, _)| !own.keys().any(|it| it.eq_ignore_ascii_case(name)));
                others.chain(own.clone()).collect::<Map>().into()
            }
            unknown @ Value::Unknown(_) => {
                Value::Unknown(Symbol::derive("tags", [&unknown, &defaults.clone().into()]))
            }
            other => other,
        };
    }
    properties
}
