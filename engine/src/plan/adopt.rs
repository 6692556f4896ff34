//! Taking over an existing resource: by the `import` option, from a record of another type, or
//! from the declaration that it was a part of.

use std::sync::Arc;

use super::continuation::Continuation;
use super::decision::Decision;
use super::inputs::Mode;
use super::pass::Pass;
use super::{Op, Reason, Step};
use crate::provider::{ANY_SUBSCRIPTION, Observed, Proposal, SUBSCRIPTION};
use crate::reads::{Answer, Read};
use crate::resource::{Desired, EvaluatedResource, listed_child};
use crate::stack::NodeId;
use crate::state::{Origin, Record, Status};
use crate::value::Map;

/// A record made from a read, to be compared with its declaration like any other.
pub(super) struct Adoption {
    pub(super) record: Arc<Record>,
    /// Where it comes from, unless that is the `import` option.
    reason: Option<Reason>,
}

/// A read that an adoption rests on has failed, or is yet to be made.
pub(super) struct Unread;

impl Pass<'_> {
    /// What a declaration takes over, if anything.
    pub(super) fn adopt(
        &mut self,
        node: NodeId,
        continuation: &Continuation<'_>,
    ) -> Result<Option<Adoption>, Unread> {
        let Continuation { resource, record, desired } = continuation;
        let schema = resource.schema();
        let imported = resource.declaration.options.import.as_deref();
        let imported = imported.map(|id| self.in_own_subscription(resource, id));
        let imported = imported.as_deref();
        let Some(id) = imported.or(desired.as_ref().ok().and_then(Desired::id)) else {
            return Ok(None);
        };
        let record = record.as_ref().filter(|record| schema.is_same_id(&record.id, id));
        let retyped =
            record.map(|record| record.token.clone()).filter(|token| *token != schema.token);
        // An unfinished create may have left nothing to read, so it is replaced instead.
        let is_unfinished = record.is_some_and(|it| matches!(it.status, Status::Creating(_)));
        if (retyped.is_none() || is_unfinished) && (record.is_some() || imported.is_none()) {
            return Ok(self.take_over_part(node, continuation));
        }
        let mut observed = match self.inputs.mode {
            Mode::Live => match self.read(
                node,
                Read::resource(
                    resource.declaration,
                    &self.providers,
                    id,
                    resource.declared.clone(),
                ),
            ) {
                Some(Answer::Resource(observed)) => *observed,
                Some(Answer::Result(_)) | None => return Err(Unread),
            },
            Mode::Base | Mode::Head => as_declared(resource, id).ok_or(Unread)?,
        };
        let signature = &schema.signature;
        let declared = &resource.declared;
        self.found.secrets.mark(&mut observed.live, signature, &signature.inputs, declared);
        self.found.secrets.mark(&mut observed.outputs, signature, &signature.outputs, declared);
        let earlier =
            record.map_or_else(|| self.new_record(node, resource), |it| Record::clone(it));
        let record = Record {
            token: schema.token.clone(),
            id: observed.id,
            version: schema.version.clone(),
            origin: Origin::Imported,
            inputs: observed.live.clone(),
            live: observed.live,
            outputs: observed.outputs,
            private: observed.private,
            unreadable: observed.unreadable,
            ..earlier
        }
        .with_private_marked(schema);
        Ok(Some(Adoption { record: Arc::new(record), reason: retyped.map(Reason::Retyped) }))
    }

    /// A run with no subscription takes that of an imported ID for its own.
    fn in_own_subscription(&self, resource: &EvaluatedResource<'_>, id: &str) -> String {
        let package = self.inputs.environment.packages.of(&resource.schema().token).ok();
        let is_unset = resource.settings[SUBSCRIPTION].as_str() == Some(ANY_SUBSCRIPTION);
        match package.filter(|_| is_unset).and_then(|it| it.subscription_of(id)) {
            Some(subscription) => id.replacen(subscription, ANY_SUBSCRIPTION, 1),
            None => id.to_owned(),
        }
    }

    /// A record for what another declaration made as its part, such as a subnet in its network's
    /// list. It is then written like a resource that needs repair, and never ceases to exist.
    fn take_over_part(
        &mut self,
        node: NodeId,
        continuation: &Continuation<'_>,
    ) -> Option<Adoption> {
        let Continuation { resource, record, desired } = continuation;
        let schema = Some(resource.schema()).filter(|schema| schema.has_own_id())?;
        let (desired, id) = desired.as_ref().ok().and_then(|it| Some((it, resource.id_of(it)?)))?;
        let is_its_own = record.as_ref().is_some_and(|it| resource.keeps_id(it, desired));
        let holder = (!is_its_own).then(|| self.inputs.part_holder(&id))??;
        let holder_type = self.inputs.type_of(holder).ok()?;
        // What the list said of it shows what changes, and whether that replaces it.
        let as_listed = |lists: &Map| {
            let listed = listed_child(holder_type.schema(), &holder.id, lists, &id)?.into_iter();
            let is_input = |name: &String| {
                schema.signature.inputs.properties.get(name).is_some_and(|it| !it.in_id)
            };
            Some(
                desired
                    .inputs
                    .clone()
                    .into_iter()
                    .chain(listed.filter(|(name, _)| is_input(name)))
                    .collect(),
            )
        };
        let record = Record {
            id: desired.id()?.to_owned(),
            status: Status::Failed,
            inputs: as_listed(&holder.inputs).unwrap_or_else(|| desired.inputs.clone()),
            preserved: as_listed(&holder.preserved).unwrap_or_default(),
            ..self.new_record(node, resource)
        };
        Some(Adoption {
            record: record.into(),
            reason: Some(Reason::TakenFrom(holder.key.clone())),
        })
    }

    /// A record that state does not hold yet, with what reaches its resource.
    fn new_record(&mut self, node: NodeId, resource: &EvaluatedResource<'_>) -> Record {
        let (nodes, options) = (&self.inputs.stack.nodes, &resource.declaration.options);
        self.next_instance += 1;
        Record {
            instance: self.next_instance - 1,
            key: nodes[node].key.clone(),
            name: resource.declaration.name.clone(),
            token: resource.schema().token.clone(),
            version: resource.schema().version.clone(),
            provider: options.provider.map(|provider| nodes[provider].key.clone()),
            subscription: resource.settings[SUBSCRIPTION].as_str().map(str::to_owned),
            protect: options.protect == Some(true),
            retain_on_delete: options.retain_on_delete,
            ..Record::default()
        }
    }
}

/// With no cloud to ask, the resource is taken to be what the stack says.
fn as_declared(resource: &EvaluatedResource<'_>, id: &str) -> Option<Observed> {
    let bare = Record { id: id.to_owned(), ..Record::default() };
    let live = resource.continuing(&bare).ok()?.inputs;
    let outputs = resource
        .resource_type
        .plan(&Proposal { context: resource.context(None), ..Proposal::create(Some(id), &live) })
        .outputs;
    Some(Observed { id: bare.id, live, outputs, ..Observed::default() })
}

impl Adoption {
    /// Turns the step that the comparison gave into an import.
    pub(super) fn finish(self, decision: &mut Decision) {
        let step = decision.step.get_or_insert_with(Step::default);
        if step.op != Op::Replace {
            (step.op, step.reason) = (Op::Import, self.reason);
        } else if let Some(taken @ Reason::TakenFrom(_)) = self.reason {
            step.reason.get_or_insert(taken);
        }
    }
}
