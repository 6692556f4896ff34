//! The requests of a catalog type.

use cairn_arm::{Request, Session};
use cairn_catalog::Method;
use cairn_engine::diff::Change;
use cairn_engine::diff::between_answers;
use cairn_engine::provider::{Call, Effect, Observed, PriorState, ProviderError, ReadHint};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::removal;
use super::{Generic, children};
use crate::outcome::found;
use crate::{address, locate, wire};

/// One resource, during one call.
pub(crate) struct Target<'a> {
    generic: &'a Generic,
    pub(crate) session: Session<'a>,
    /// It fits the type's path, and has its fixed parts in that path's case.
    pub(crate) id: String,
}

impl<'a> Target<'a> {
    pub(super) fn open(
        generic: &'a Generic,
        call: Call<'a>,
        id: &str,
    ) -> Result<Self, ProviderError> {
        let id = generic.parse(id, None)?.id;
        Ok(Self { generic, session: generic.open(call)?, id })
    }

    /// A request to the resource itself.
    pub(crate) fn request(&self) -> Request {
        self.request_to(&self.id)
    }

    /// A request to a relative, or to an action, at this type's API version.
    pub(crate) fn request_to(&self, path: &str) -> Request {
        Request::new(path, &self.generic.version)
    }

    /// Adds the query parameters that every call of the type needs.
    fn with_required_query(&self, request: Request, inputs: Option<&Map>) -> Request {
        let Some(inputs) = inputs else { return request };
        address::with_query(request, self.generic.entry.inputs.get(), inputs, |it| it.required)
    }

    /// The resource's body, if it exists.
    pub(crate) async fn fetch(&self, inputs: Option<&Map>) -> cairn_arm::Result<Option<Json>> {
        let read = &self.generic.entry.read;
        let request = self.request_to(&format!("{}{}", self.id, read.suffix));
        let request = self
            .generic
            .facts
            .expand
            .into_iter()
            .fold(request, |it, expand| it.query("$expand", expand));
        self.session
            .read(address::method(read.method), &self.with_required_query(request, inputs))
            .await
    }

    /// Reads a body. `declared` is the inputs in state, or those just sent.
    pub(crate) fn observe(
        &self,
        body: &Json,
        declared: Option<&Map>,
    ) -> Result<Observed, ProviderError> {
        self.generic.observe(&self.session, &self.id, body, declared)
    }

    pub(crate) async fn read(&self, hint: ReadHint<'_>) -> Result<Option<Observed>, ProviderError> {
        let (entry, id) = (self.generic.entry, &self.id);
        let declared = hint.inputs();
        let body = match self.fetch(declared).await {
            Err(error) if self.generic.means_absent(&error, hint) => None,
            body => body?,
        };
        let Some(body) = body else { return Ok(None) };
        if hint.prior().is_none() && !locate::is_of_kind(entry, &body) {
            let error =
                ProviderError::refused(format!("{id} is not of the kind of {}", entry.token));
            let hint =
                locate::token_of(id, Some(&body)).map(|token| format!("its type is {token}"));
            return Err(ProviderError { hint, ..error });
        }
        let mut observed = self.observe(&body, declared)?;
        if let (ReadHint::Declared(declared), Some(_), Method::Put) =
            (hint, &entry.singleton, entry.write)
        {
            observed.would_be_overwritten = self.loses_items(&observed.live, declared);
        }
        if let Some(prior) = hint.prior().filter(|_| entry.read.method == Method::Head) {
            observed.outputs = prior.outputs.clone();
        }
        Ok(Some(observed))
    }

    /// For an update: its prior state and the present body, unless the resource is gone or has
    /// failed, and so needs a whole write.
    pub(crate) async fn in_good_order<'p>(
        &self,
        previous: Option<PriorState<'p>>,
    ) -> cairn_arm::Result<Option<(PriorState<'p>, Json)>> {
        let Some(previous) = previous else { return Ok(None) };
        let body = self.fetch(Some(previous.inputs)).await?;
        Ok(body.filter(|body| !self.session.provenance(body).failed).map(|body| (previous, body)))
    }

    pub(crate) fn differences(&self, live: &Map, declared: &Map) -> Vec<Change> {
        between_answers(&self.generic.schema.signature, live, declared)
    }

    /// Whether a write of `declared` drops a rule, or any other object in a list, that `live` has.
    pub(crate) fn loses_items(&self, live: &Map, declared: &Map) -> bool {
        let mut is_rules = |value: &Value| {
            value.as_list().is_some_and(|items| {
                items.iter().any(|it| it.as_object().is_some() && !it.is_blank())
            })
        };
        let changes = self.differences(live, declared).into_iter();
        changes.filter(|change| change.new.is_none()).any(|change| {
            change.old.is_some_and(|old| {
                old.any(&mut is_rules) || (change.neighbours.is_some() && old.as_object().is_some())
            })
        })
    }

    /// Writes the resource and gives its body as read back.
    pub(crate) async fn send(
        &self,
        inputs: &Map,
        previous: Option<PriorState<'_>>,
    ) -> cairn_arm::Result<Json> {
        let mut body = self.body(inputs, previous.map(|prior| prior.inputs)).await?;
        let Some(previous) = previous else { return self.send_body(inputs, body, false).await };
        let answer = self.send_body(inputs, body.clone(), true).await?;
        if !removal::insist(&mut body, &self.encode(previous.inputs), &answer) {
            return Ok(answer);
        }
        match self.send_body(inputs, body, true).await {
            // Then what Azure has is its default.
            Err(error) if error.status() == Some(400) => Ok(answer),
            again => again.map_err(|error| error.after(Effect::Uncertain)),
        }
    }

    async fn send_body(
        &self,
        inputs: &Map,
        body: Json,
        is_update: bool,
    ) -> cairn_arm::Result<Json> {
        let entry = self.generic.entry;
        let shape = entry.inputs.get();
        let mut request = address::with_query(self.request(), shape, inputs, |_| true).body(body);
        if is_update
            && self.generic.facts.needs_etag
            && let Some(present) = self.fetch(Some(inputs)).await?
        {
            request = if_match(request, &present);
        }
        let needs_query = shape.members.values().any(|it| it.required && it.query.is_some());
        if locate::is_read_at_its_id(entry) && !needs_query && self.generic.facts.expand.is_none() {
            return match entry.write {
                Method::Patch => self.session.patch(&request).await,
                _ => self.session.put(&request).await,
            };
        }
        let reply = self.session.send(address::method(entry.write), &request).await?;
        if entry.read.method == Method::Head {
            return Ok(reply);
        }
        let fetched = self.fetch(Some(inputs)).await;
        Ok(fetched.map_err(|error| error.after(Effect::Uncertain))?.unwrap_or(reply))
    }

    pub(crate) fn encode(&self, inputs: &Map) -> Json {
        wire::body(self.generic.entry.inputs.get(), inputs, Some(&self.id)).to_revealed_json()
    }

    async fn body(&self, inputs: &Map, previous: Option<&Map>) -> cairn_arm::Result<Json> {
        let (shape, lists) = (self.generic.entry.inputs.get(), &self.generic.facts.inline_children);
        let mut inputs = inputs.clone();
        if let Some(previous) = previous {
            wire::empty_removed_maps(shape, &mut inputs, previous);
            self.generic.reset_removed(&mut inputs, previous);
        }
        let mut body = self.encode(&inputs);
        let (before, live) = match previous.filter(|_| !lists.is_empty()) {
            Some(previous) => {
                let live = self.fetch(Some(&inputs)).await?;
                (self.encode(previous), live.unwrap_or_default())
            }
            None => Default::default(),
        };
        for list in lists {
            children::carry_over(list, &mut body, &before, &live);
        }
        Ok(body)
    }

    pub(crate) async fn delete(&self, prior: PriorState<'_>) -> Result<(), ProviderError> {
        if !self.generic.entry.deletable {
            return self.reset(prior).await;
        }
        let mut request = self.with_required_query(self.request(), Some(prior.inputs));
        if self.generic.facts.needs_etag {
            let Some(body) = self.fetch(Some(prior.inputs)).await? else { return Ok(()) };
            request = if_match(request, &body);
        }
        self.session.delete(&request).await.map_err(|error| {
            let may_be_gone = self.generic.facts.forbidden_if_absent && error.status() == Some(403);
            let error = ProviderError::from(error);
            if may_be_gone {
                error.hint("Azure also says so of one that is gone; then use `cairn state rm`")
            } else {
                error
            }
        })
    }

    /// Puts a setting back as it was at first, if that is known.
    pub(crate) async fn reset(&self, prior: PriorState<'_>) -> Result<(), ProviderError> {
        let (entry, Some(reset)) = (self.generic.entry, self.generic.reset()) else {
            return Ok(());
        };
        let mut inputs = prior.inputs.clone();
        inputs.retain(|name, _| {
            entry.inputs.get().members.get(name).is_some_and(|member| member.required)
        });
        inputs.extend(reset.iter().map(|(name, it)| (name.clone(), Value::from(it.clone()))));
        let request =
            self.with_required_query(self.request(), Some(prior.inputs)).body(self.encode(&inputs));
        found(self.session.send(address::method(entry.write), &request).await)?;
        Ok(())
    }
}

fn if_match(request: Request, present: &Json) -> Request {
    request.header(
        "if-match",
        cairn_arm::member_at(present, ["etag"]).and_then(Json::as_str).unwrap_or("*"),
    )
}
