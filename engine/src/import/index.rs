//! Holds a wanted resource against what state and the stack already have, before any read.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Wanted;
use super::context::{Candidate, Importer};
use crate::id::ResourceId;
use crate::plan;
use crate::provider::ProviderError;
use crate::stack::{Declaration, NodeId, NodeKind};
use crate::state::Record;

pub(super) enum Admission {
    New(Box<Candidate>),
    Needless(String),
}

/// Finds what state and the stack already have of a resource.
pub(super) struct Index<'a> {
    records_by_id: HashMap<ResourceId, &'a Arc<Record>>,
    records_by_key: HashMap<&'a str, &'a Record>,
    nodes_by_id: HashMap<ResourceId, NodeId>,
    nodes_by_key: HashMap<&'a str, NodeId>,
    nodes_by_name: HashMap<(&'a str, &'a str), NodeId>,
    admitted_ids: HashSet<ResourceId>,
    admitted_nodes: HashSet<NodeId>,
}

impl<'a> Index<'a> {
    pub(super) fn new(importer: &Importer<'a>) -> Self {
        let Importer { stack, state, environment, .. } = *importer;
        let current = state.records.values().filter(|record| !record.retired);
        let declared = stack.nodes.iter().enumerate().filter(|(_, node)| is_named(&node.kind));
        Self {
            records_by_id: plan::by_id(state, environment),
            records_by_key: current.map(|record| (record.key.as_str(), &**record)).collect(),
            nodes_by_id: importer.declared_ids(),
            nodes_by_key: declared.map(|(at, node)| (node.key.as_str(), at)).collect(),
            nodes_by_name: importer.declared_names(),
            admitted_ids: HashSet::new(),
            admitted_nodes: HashSet::new(),
        }
    }

    pub(super) fn admit(
        &mut self,
        importer: &Importer<'a>,
        wanted: &Wanted,
    ) -> Result<Admission, ProviderError> {
        let mut resource_type = importer.resolve(&wanted.token, None)?;
        let schema = resource_type.schema();
        let id = ResourceId::new(schema.id_format, &schema.token, &wanted.id);
        let has_own_id = schema.has_own_id();
        let by_key = wanted.key.as_deref().and_then(|key| self.records_by_key.get(key).copied());
        let by_id = self.records_by_id.get(&id).filter(|_| has_own_id).map(|it| &***it);
        if let Some(record) =
            by_id.or(by_key.filter(|record| schema.is_same_id(&record.id, &wanted.id)))
        {
            return Ok(Admission::Needless(format!("in state already, as `{}`", record.key)));
        } else if has_own_id && !self.admitted_ids.insert(id.clone()) {
            return Ok(Admission::Needless("named twice".to_owned()));
        }
        let token = &resource_type.schema().token;
        let node = match self.nodes_by_id.get(&id).filter(|_| has_own_id) {
            Some(node) => Some(*node),
            None => self.by_name(importer, wanted, token)?,
        };
        let holder = node.and_then(|node| importer.record_of(node));
        if let Some(holder) = holder.or(by_key.filter(|_| wanted.is_chosen && node.is_none())) {
            let Record { key, id, .. } = holder;
            return Err(ProviderError::refused(format!("`{key}` is in state already, as {id}"))
                .hint(format!(
                    "choose another name, or forget that one with `cairn state rm {key}`"
                )));
        }
        if let Some((node, own)) = node.and_then(|node| Some((node, importer.declaration(node)?))) {
            self.claim(importer, node, own, wanted.is_chosen.then_some(token))?;
            resource_type = own.resource_type.clone();
        }
        if let Some(key) = wanted.provider.as_ref().filter(|_| node.is_none())
            && !importer.survey.providers.contains_key(key)
        {
            return Err(ProviderError::refused(format!("the stack has no provider `{key}`"))
                .hint("declare it first, with the type `pulumi:providers:<package>`"));
        }
        let mut record = importer.blank_record(&*resource_type, node, wanted.provider.clone());
        record.id.clone_from(&wanted.id);
        if node.is_none() {
            record.name = wanted.logical_name.clone().unwrap_or_default();
        }
        let is_pinned = resource_type.schema().version_pinned;
        Ok(Admission::New(Box::new(Candidate {
            token: if is_pinned { wanted.token.clone() } else { record.token.clone() },
            record,
            resource_type,
            declaration: node,
            preferred_key: wanted.key.clone(),
            properties: wanted.properties.clone(),
            declarable: None,
            is_broken: false,
            inherited: Default::default(),
        })))
    }

    /// Gives a declaration to one resource, unless the user chose another token for that.
    fn claim(
        &mut self,
        importer: &Importer<'a>,
        node: NodeId,
        own: &Declaration,
        chosen: Option<&String>,
    ) -> Result<(), ProviderError> {
        let (key, declared) = (importer.key_of(node), &own.resource_type.schema().token);
        if let Some(token) = chosen.filter(|token| *token != declared) {
            let message = format!("the stack declares `{key}` as {declared}, not as {token}");
            return Err(ProviderError::refused(message).hint("import it with that type"));
        }
        if !self.admitted_nodes.insert(node) {
            return Err(ProviderError::refused(format!("another resource is imported as `{key}`")));
        }
        Ok(())
    }

    /// The declaration with the wanted key or logical name. A name that the user did not choose
    /// finds only a declaration that could be of any resource of its type.
    fn by_name(
        &self,
        importer: &Importer<'a>,
        wanted: &Wanted,
        token: &str,
    ) -> Result<Option<NodeId>, ProviderError> {
        let Some(key) = wanted.key.as_deref() else { return Ok(None) };
        let name = wanted.logical_name.as_deref().unwrap_or(key);
        let keyed = self.nodes_by_key.get(key).copied();
        let fits = |node: &NodeId| {
            importer.declaration(*node).is_some_and(|it| it.resource_type.schema().token == token)
        };
        let found = keyed.filter(fits).or(self.nodes_by_name.get(&(token, name)).copied());
        if !wanted.is_chosen {
            let is_open = |node: &NodeId| {
                let decision = importer.decision(*node);
                decision.is_some_and(|it| {
                    (it.name_omitted || it.resource_type.schema().plans_itself)
                        && it.record.is_none()
                }) && !self.admitted_nodes.contains(node)
            };
            return Ok(found.filter(is_open));
        }
        match found.or(keyed) {
            Some(node) if importer.declaration(node).is_none() => Err(ProviderError::refused(
                format!("in the stack, `{key}` is not a resource that cairn can manage"),
            )
            .hint("choose another name")),
            found => Ok(found),
        }
    }
}

/// Whether a node's key is one that references can name.
fn is_named(kind: &NodeKind) -> bool {
    !matches!(kind, NodeKind::Call(_) | NodeKind::Output(_))
}
