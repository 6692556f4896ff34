//! Taking over an existing resource: the `import` option, and a record of another type.

use std::sync::Arc;

use super::decide::Decision;
use super::inputs::Mode;
use super::pass::Pass;
use super::subject::{Desired, Subject};
use super::{Op, Reason, Step};
use crate::id;
use crate::provider::Observed;
use crate::reads::{Answer, Read};
use crate::stack::NodeId;
use crate::state::{Origin, Record, Status};

/// A record made from a read, to be compared with its declaration like any other.
pub(super) struct Adoption {
    pub(super) record: Arc<Record>,
    /// The type that it was recorded under.
    retyped: Option<String>,
}

/// A read that an adoption rests on has failed, or is yet to be made.
pub(super) struct Unread;

impl Pass<'_> {
    /// What a declaration takes over, if anything.
    pub(super) fn adopt(
        &mut self,
        node: NodeId,
        subject: &Subject<'_>,
        record: Option<&Arc<Record>>,
        desired: Option<&Desired>,
    ) -> Result<Option<Adoption>, Unread> {
        let schema = subject.schema();
        let imported = subject.declaration.options.import.as_deref();
        let Some(id) = imported.or(desired.and_then(Desired::id)) else { return Ok(None) };
        let record = record.filter(|record| id::same(&record.id, id));
        let retyped =
            record.map(|record| record.token.clone()).filter(|token| *token != schema.token);
        // An unfinished create may have left nothing to read, so it is replaced instead.
        let is_unfinished = record.is_some_and(|it| matches!(it.status, Status::Creating(_)));
        if (retyped.is_none() || is_unfinished) && (record.is_some() || imported.is_none()) {
            return Ok(None);
        }
        let mut observed = match self.inputs.mode {
            Mode::Live => match self.read(
                node,
                Read::resource(
                    subject.declaration,
                    &self.providers,
                    id,
                    subject.declared().clone(),
                ),
            ) {
                Some(Answer::Resource(observed)) => *observed,
                Some(Answer::Result(_)) | None => return Err(Unread),
            },
            Mode::Base | Mode::Head => as_declared(subject, id).ok_or(Unread)?,
        };
        let signature = &schema.signature;
        let declared = subject.declared();
        self.found.secrets.mark(&mut observed.live, signature, &signature.inputs, declared);
        self.found.secrets.mark(&mut observed.outputs, signature, &signature.outputs, declared);
        let earlier = record.map(|record| Record::clone(record)).unwrap_or_else(|| {
            self.next_instance += 1;
            let key = self.inputs.stack.nodes[node].key.clone();
            Record { instance: self.next_instance - 1, key, ..Record::default() }
        });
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
        };
        Ok(Some(Adoption { record: Arc::new(record), retyped }))
    }
}

/// With no cloud to ask, the resource is taken to be what the stack says.
fn as_declared(subject: &Subject<'_>, id: &str) -> Option<Observed> {
    let bare = Record { id: id.to_owned(), ..Record::default() };
    let live = subject.continuing(&bare).ok()?.inputs;
    let outputs = subject.resource_type.predict(Some(id), &live);
    Some(Observed { id: bare.id, live, outputs, ..Observed::default() })
}

impl Adoption {
    /// Turns the step that the comparison gave into an import.
    pub(super) fn finish(self, decision: &mut Decision) {
        let step = decision.step.get_or_insert_with(Step::default);
        if step.op != Op::Replace {
            step.op = Op::Import;
            step.reason = self.retyped.map(Reason::Retyped);
        }
    }
}
