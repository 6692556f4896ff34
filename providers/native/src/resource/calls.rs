//! The requests of a catalog type.

use cairn_arm::{Request, Session};
use cairn_catalog::Method;
use cairn_engine::provider::{Call, Effect, Known, Observed, ProviderError};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::{Generic, children};
use crate::turns::Turn;
use crate::{address, locate, wire};

impl Generic {
    pub(crate) fn open<'a>(&'a self, call: Call<'a>) -> cairn_arm::Result<Session<'a>> {
        self.shared.connections.open(call)
    }

    /// A request at this type's API version, with the query parameters that every call needs.
    pub(crate) fn request(&self, path: &str, inputs: Option<&Map>) -> Request {
        let request = Request::new(path, &self.version);
        let Some(inputs) = inputs else { return request };
        address::with_query(request, self.entry.inputs.get(), inputs, |member| member.required)
    }

    /// The resource's body, if it exists.
    pub(crate) async fn fetch(
        &self,
        session: &Session<'_>,
        id: &str,
        inputs: Option<&Map>,
    ) -> cairn_arm::Result<Option<Json>> {
        let request = self.request(&format!("{id}{}", self.entry.read.suffix), inputs);
        session.read(address::method(self.entry.read.method), &request).await
    }

    pub(crate) async fn plain_read(
        &self,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        let declared = known.map(|known| known.inputs);
        let id = &self.parse(id, declared)?.id;
        let session = self.open(call)?;
        let Some(body) = self.fetch(&session, id, declared).await? else { return Ok(None) };
        if known.is_none() && !locate::is_of_kind(self.entry, &body) {
            let error =
                ProviderError::refused(format!("{id} is not of the kind of {}", self.entry.token));
            let hint =
                locate::token_of(id, Some(&body)).map(|token| format!("its type is {token}"));
            return Err(ProviderError { hint, ..error });
        }
        let mut observed = self.observe(&session, id, &body, declared)?;
        if let Some(known) = known.filter(|_| self.entry.read.method == Method::Head) {
            observed.outputs = known.outputs.clone();
        }
        Ok(Some(observed))
    }

    pub(crate) async fn plain_write(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        let session = self.open(call)?;
        let body = self.send(&session, id, inputs, previous.map(|known| known.inputs)).await?;
        self.observe(&session, id, &body, Some(inputs))
    }

    /// Writes the resource and gives its body as read back.
    pub(crate) async fn send(
        &self,
        session: &Session<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<&Map>,
    ) -> Result<Json, ProviderError> {
        self.parse(id, None)?;
        let shape = self.entry.inputs.get();
        let body = self.body(session, id, inputs, previous).await?;
        let request = address::with_query(Request::new(id, &self.version), shape, inputs, |_| true);
        let request = request.body(body);
        let read = &self.entry.read;
        let needs_query = shape.members.values().any(|it| it.required && it.query.is_some());
        if read.method == Method::Get && read.suffix.is_empty() && !needs_query {
            return Ok(match self.entry.write {
                Method::Patch => session.patch(&request).await?,
                _ => session.put(&request).await?,
            });
        }
        let reply = session.send(address::method(self.entry.write), &request).await?;
        if read.method == Method::Head {
            return Ok(reply);
        }
        let fetched = self.fetch(session, id, Some(inputs)).await;
        Ok(fetched.map_err(|error| error.after(Effect::Uncertain))?.unwrap_or(reply))
    }

    async fn body(
        &self,
        session: &Session<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<&Map>,
    ) -> cairn_arm::Result<Json> {
        let shape = self.entry.inputs.get();
        let mut inputs = inputs.clone();
        if let Some(previous) = previous {
            wire::empty_removed_maps(shape, &mut inputs, previous);
        }
        let mut body = wire::body(shape, &inputs, id);
        let (before, live) = match previous.filter(|_| !self.facts.inline_children.is_empty()) {
            Some(previous) => {
                let live = self.fetch(session, id, Some(&inputs)).await?;
                (wire::body(shape, previous, id), live.unwrap_or_default())
            }
            None => Default::default(),
        };
        for list in &self.facts.inline_children {
            children::carry_over(list, &mut body, &before, &live);
        }
        Ok(body)
    }

    pub(crate) async fn plain_delete(
        &self,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        self.parse(id, None)?;
        let session = self.open(call)?;
        let request = self.request(id, Some(known.inputs));
        if self.entry.deletable {
            return Ok(session.delete(&request).await?);
        }
        let Some(reset) = self.entry.singleton.as_ref().and_then(|it| it.reset.as_ref()) else {
            return Ok(());
        };
        let shape = self.entry.inputs.get();
        let mut inputs = known.inputs.clone();
        inputs.retain(|name, _| shape.members.get(name).is_some_and(|member| member.required));
        inputs.extend(reset.iter().map(|(name, json)| (name.clone(), Value::from(json.clone()))));
        let request = request.body(wire::body(shape, &inputs, id));
        match session.send(address::method(self.entry.write), &request).await {
            Err(error) if !error.is_not_found() => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Waits until neither its parent, a sibling nor a child is being written, where that matters.
    pub(super) async fn take_turns(&self, call: Call<'_>, id: &str) -> Vec<Turn> {
        let has_children = self.facts.children_take_turns || !self.facts.inline_children.is_empty();
        let owners = [(self.facts.takes_turns, address::parent_of(id)), (has_children, id)];
        let mut turns = Vec::new();
        for (needed, owner) in owners {
            if needed {
                turns.push(self.shared.turns.take(owner, call.progress).await);
            }
        }
        turns
    }
}
