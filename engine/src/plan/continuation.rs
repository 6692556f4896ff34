//! Which record a declaration continues, once its inputs give its ID.
//!
//! [`super::matching`] has found a record by name. That gives way to the record that has the
//! declaration's ID, and to the original of a replacement whose edit was taken back.

use std::sync::Arc;

use super::inputs::Mode;
use super::pass::Pass;
use crate::diagnostic::Problem;
use crate::id::ResourceId;
use crate::provider::LOCATION;
use crate::resource::{Desired, EvaluatedResource, Expressions};
use crate::stack::{Declaration, NodeId};
use crate::state::{Record, Status, generation_key};
use crate::value::{Symbol, Value};

/// A declaration, held against one record or none.
pub(super) struct Continuation<'a> {
    pub(super) resource: EvaluatedResource<'a>,
    pub(super) record: Option<Arc<Record>>,
    pub(super) desired: Result<Desired, Problem>,
}

impl<'a> Pass<'a> {
    pub(super) fn continuation(
        &mut self,
        node: NodeId,
        declaration: &'a Declaration,
        expressions: &Expressions,
    ) -> Continuation<'a> {
        let against = |pass: &Self, record| pass.against(declaration, expressions, record);
        let named = against(self, self.matches[node].cloned());
        if let Some(owner) = self.owner_by_id(&named).or_else(|| self.owner_by_claim(&named)) {
            self.found.claims.insert(owner.instance, node);
            return against(self, Some(owner));
        }
        let Some(current) = named.record.as_ref() else { return named };
        let originals = self.inputs.retired.get(current.key.as_str()).into_iter().flatten();
        let is_free = |it: &&&Arc<Record>| {
            it.status == Status::Ready
                && self.constraints.claims.get(&it.instance).is_none_or(|it| *it == node)
        };
        let mut originals = originals.filter(is_free).filter(|_| !named.needs_no_replacement());
        let original = originals.find_map(|it| {
            Some(against(self, Some(Arc::clone(it)))).filter(Continuation::needs_no_replacement)
        });
        original.unwrap_or(named)
    }

    pub(super) fn against(
        &self,
        declaration: &'a Declaration,
        expressions: &Expressions,
        record: Option<Arc<Record>>,
    ) -> Continuation<'a> {
        let latest = &declaration.resource_type;
        let same_type = record.as_ref().filter(|record| record.token == latest.schema().token);
        let version = same_type.and_then(|record| record.version.as_deref());
        let version = version.filter(|it| Some(*it) != latest.schema().version.as_deref());
        let packages = &self.inputs.environment.packages;
        let recorded = version.and_then(|it| packages.resource(&declaration.token, Some(it)).ok());
        let resource_type = self.inputs.asked(recorded.unwrap_or_else(|| latest.clone()));
        let settings = self.providers.settings(&declaration.token, declaration.options.provider);
        let resource = EvaluatedResource::check(
            self.inputs.stack,
            declaration,
            (resource_type, settings),
            record.as_deref(),
            expressions.clone(),
        );
        let desired = match &record {
            Some(record) => resource.continuing(record),
            None => {
                let key = generation_key(&resource.schema().token, &declaration.name);
                self.new_resource(
                    &resource,
                    self.inputs.state.generations.get(&key).map_or(0, |it| *it),
                )
            }
        };
        Continuation { resource, record, desired }
    }

    pub(super) fn new_resource(
        &self,
        resource: &EvaluatedResource<'_>,
        generation: u32,
    ) -> Result<Desired, Problem> {
        if let Some(problem) =
            resource.lacking_location().filter(|_| self.inputs.mode == Mode::Live)
        {
            return Err(problem);
        }
        let source = resource.location_source().map(|(_, id)| ResourceId::path(id));
        let declared = source.and_then(|source| self.found.declared.get(&source));
        let decision = declared.and_then(|node| self.found.decisions[*node].as_ref());
        let known = decision.and_then(|decision| decision.desired.inputs.get(LOCATION).cloned());
        let unknown = || match self.inputs.mode {
            Mode::Base => Value::Unknown(Symbol::derive(LOCATION, [])),
            Mode::Live | Mode::Head => Value::UNKNOWN,
        };
        let is_taken = |id: &ResourceId| {
            self.inputs.records_by_id.contains_key(id) || self.found.declared.contains_key(id)
        };
        let location = Some(known.unwrap_or_else(unknown));
        resource.new_resource((&self.inputs.seed, generation), location, is_taken)
    }

    /// The record that has the declaration's ID, if that is not the one found by name.
    fn owner_by_id(&self, named: &Continuation<'_>) -> Option<Arc<Record>> {
        let Continuation { resource, record, desired } = named;
        let schema = Some(resource.schema()).filter(|schema| schema.has_own_id())?;
        let id = match (&resource.declaration.options.import, record) {
            (Some(imported), _) => schema.id(imported),
            (None, Some(record)) if resource.keeps_id(record, desired.as_ref().ok()?) => None,
            // An omitted name is kept only in its old place. Elsewhere it is nobody's to claim.
            (None, Some(record)) if resource.omitted_name().is_some() => {
                let new = self.new_resource(resource, record.generation.wrapping_add(1)).ok()?;
                resource.id_of(&new).filter(|_| !new.name_varies)
            }
            (None, _) => resource.id_of(desired.as_ref().ok()?),
        };
        let owner = *self.inputs.records_by_id.get(&id?)?;
        record.as_ref().is_none_or(|named| named.instance != owner.instance).then(|| owner.clone())
    }

    /// The same for a type that plans itself, whose claim stands in for its ID.
    fn owner_by_claim(&self, named: &Continuation<'_>) -> Option<Arc<Record>> {
        let (Continuation { resource, record, .. }, places) = (named, &self.inputs.places);
        let desired = named.desired.as_ref().ok().filter(|_| resource.schema().plans_itself)?;
        let is_written =
            resource.omitted_name().is_none() && resource.declaration.options.import.is_none();
        let claim = desired.claim.as_ref().filter(|_| is_written)?;
        let has_it = |it: &Arc<Record>| places.claim_of(it).as_ref() == Some(claim);
        record.as_ref().is_none_or(|it| !has_it(it)).then(|| places.claimant(claim).cloned())?
    }
}

impl Continuation<'_> {
    fn needs_no_replacement(&self) -> bool {
        let both = self.record.as_ref().zip(self.desired.as_ref().ok());
        both.is_some_and(|(record, desired)| self.resource.diff(record, desired).replace.is_none())
    }
}
