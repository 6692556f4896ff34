//! What is known of a resource's outputs: before it is written, and from Azure's answer.

use cairn_arm::Session;
use cairn_catalog::{Member, Shape};
use cairn_engine::id;
use cairn_engine::path::{PropertyPath, Segment};
use cairn_engine::provider::{LOCATION, Observed, ProviderError};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::{API_VERSION, Generic, children, envelope};
use crate::address::{self, Parsed};
use crate::wire::{self, Live};

impl Generic {
    pub(super) fn parse(&self, id: &str, declared: Option<&Map>) -> Result<Parsed, ProviderError> {
        let (token, path) = (&self.entry.token, &self.entry.path);
        address::parse(path, id, declared).ok_or_else(|| address::misfit(token, path, id))
    }

    /// Reads a body. `declared` is the inputs in state, or those just sent.
    pub(super) fn observe(
        &self,
        session: &Session<'_>,
        id: &str,
        body: &Json,
        declared: Option<&Map>,
    ) -> Result<Observed, ProviderError> {
        let Parsed { id, inputs: mut in_id } = self.parse(id, declared)?;
        let (inputs, shape) = (self.entry.inputs.get(), self.entry.outputs.get());
        in_id.retain(|name, _| inputs.members.contains_key(name));

        let Live { inputs: mut live, mut unreadable } = wire::live(inputs, body, &id, declared);
        unreadable.retain(|path| path.root().is_none_or(|root| !in_id.contains_key(root)));
        if self.facts.is_deployment && wire::find(body, &["properties", "templateLink"]).is_none() {
            let template = PropertyPath::of("properties").key("template");
            unreadable.extend(template.find(&live).is_none().then_some(template));
        }
        for (list, declared) in
            self.facts.inline_children.iter().filter_map(|it| Some((it, declared?)))
        {
            children::hide_undeclared(list, inputs, &mut live, declared);
        }

        let mut outputs = wire::outputs(shape, body);
        envelope::complete(&mut outputs, shape, &id, &self.entry.arm_type);
        for (name, value) in self.certain_outputs(Some(&id), declared.unwrap_or(&in_id)) {
            outputs.get_or_insert_with(&name, || value);
        }
        live.extend(in_id);
        Ok(Observed { id, live, outputs, unreadable, ..session.provenance(body) })
    }

    /// The outputs that follow from the ID and the inputs.
    pub(super) fn certain_outputs(&self, id: Option<&str>, inputs: &Map) -> Map {
        let shape = self.entry.outputs.get();
        let known = |name: &str| match inputs.get(name) {
            Some(Value::String(text)) => Some(text.as_str()),
            _ => None,
        };
        let last = self.entry.path.pieces().last().and_then(|piece| piece.input());
        let name = last.and_then(|input| id.map(id::name).or(known(input)));
        let is_fixed =
            self.entry.inputs.get().members.get(LOCATION).is_some_and(|it| it.create_only);
        let enveloped = [
            ("name", name.map(str::to_owned)),
            ("type", id.map(|id| envelope::type_of(id, &self.entry.arm_type))),
            (LOCATION, known(LOCATION).filter(|_| is_fixed).map(envelope::region)),
        ];
        let mut outputs: Map = enveloped
            .into_iter()
            .filter(|(output, _)| envelope::has(shape, output))
            .filter_map(|(output, text)| Some((output.to_owned(), text?.into())))
            .collect();
        let in_path = self.entry.path.pieces().iter().filter_map(|piece| piece.input());
        for input in in_path.filter(|input| !shape.members.contains_key(*input)) {
            outputs.extend(known(input).map(|text| (input.to_owned(), text.into())));
        }
        outputs.insert(API_VERSION.to_owned(), self.version.as_str().into());
        outputs
    }

    /// Whether a write that leaves out this unreadable input loses its value.
    pub(super) fn is_lost_if_omitted(&self, path: &PropertyPath) -> bool {
        let in_list = path.0.iter().any(|segment| matches!(segment, Segment::Index(_)));
        match self.input_at(path) {
            // Azure keeps an administrator's password, but takes a list's items as they come.
            Some(member) if member.sensitive => in_list || member.required,
            Some(member) => member.write_only || self.facts.is_deployment,
            None => true,
        }
    }

    fn input_at(&self, path: &PropertyPath) -> Option<&'static Member> {
        let root = self.entry.inputs.get().members.get(path.root()?)?;
        let found = path.0.iter().skip(1).try_fold((root, &root.shape), |(member, shape), step| {
            match (shape, step) {
                (Shape::List(item) | Shape::Map(item), _) => Some((member, &**item)),
                (_, Segment::Key(name)) => {
                    let inner =
                        wire::objects(shape).into_iter().find_map(|it| it.members.get(name))?;
                    Some((inner, &inner.shape))
                }
                _ => None,
            }
        });
        found.map(|(member, _)| member)
    }
}
