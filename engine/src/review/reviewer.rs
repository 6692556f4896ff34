//! Reviews one step, for the plan and again when it is about to be sent.

use std::sync::Arc;

use super::{Finding, Inspector, Side, Subject};
use crate::diff::with_preserved;
use crate::path::PropertyPath;
use crate::plan::Op;
use crate::provider::{Identity, ResourceType};
use crate::stack::rulebook::Rulebook;
use crate::stack::{Declaration, ExprKind, Stack};
use crate::state::Record;
use crate::value::{Map, Symbol, Value, has_gap, with_gaps_named};

pub(crate) struct Reviewer<'a> {
    pub(crate) stack: &'a Stack,
    pub(crate) inspector: Option<&'a dyn Inspector>,
    pub(crate) rulebook: &'a Rulebook,
    /// Its waivers count.
    pub(crate) waives: bool,
    pub(crate) declared: &'a dyn Fn(&str) -> Option<Arc<Side>>,
}

/// A resource at one time, with nothing in it that must not be told.
pub(crate) struct Version {
    token: String,
    inputs: Map,
    /// `None` for a type that cannot say what it sends.
    pub(super) side: Option<Side>,
    /// The inputs that have their defaults, though the declaration does not name them.
    unasked: Vec<String>,
}

/// What a [`Version`] is made of.
pub(crate) struct Source<'a> {
    pub(crate) resource_type: &'a dyn ResourceType,
    pub(crate) identity: &'a Identity,
    pub(crate) subscription: Option<&'a str>,
    pub(crate) inputs: &'a Map,
    /// The record that it continues, whose preserved values are sent too.
    pub(crate) record: Option<&'a Record>,
    /// Where it has the text of a private file.
    pub(crate) private: &'a [PropertyPath],
}

impl Version {
    /// `creating` is the declaration of a resource that is new.
    pub(crate) fn new(source: &Source<'_>, creating: Option<&Declaration>, stack: &Stack) -> Self {
        let Source { resource_type, record, private, .. } = *source;
        let signature = &resource_type.schema().signature;
        let mut inputs = Value::from(match record.filter(|it| !it.preserved.is_empty()) {
            Some(it) => with_preserved(signature, &it.inputs, &it.preserved, source.inputs),
            None => source.inputs.clone(),
        });
        private.iter().for_each(|path| inputs.mark_secret_at(&path.0));
        let Value::Object(inputs) = inputs else {
            return Self {
                token: resource_type.schema().token.clone(),
                inputs: Map::new(),
                side: None,
                unasked: Vec::new(),
            };
        };
        let id = match source.identity {
            _ if signature.is_in_id(private) => Symbol::OPAQUE.gap(),
            Identity::Known(id) if has_gap(id) => stack.outlines.filled(id),
            Identity::Known(id) => id.clone(),
            Identity::Under(path) => {
                format!("{}/{}", stack.outlines.filled(path), Symbol::OPAQUE.gap())
            }
            Identity::Unknown => Symbol::OPAQUE.gap(),
        };
        let request = |inputs: &Map| {
            let mut request =
                resource_type.request(source.identity.known().map(|_| id.as_str()), inputs)?;
            conceal(&mut request.body, stack);
            Some(request)
        };
        let is_unasked = |name: &str, value: &Value| {
            signature
                .inputs
                .properties
                .get(name)
                .is_some_and(|it| it.default.as_ref() == Some(value))
                && creating.is_some_and(|it| !names(it, name))
        };
        let unasked = inputs
            .iter()
            .filter(|(name, value)| is_unasked(name, value))
            .map(|(name, _)| name.clone())
            .collect();
        let subscription = source.subscription.map(str::to_owned);
        let side = request(&inputs).map(|request| Side { id: id.clone(), subscription, request });
        Self { token: resource_type.schema().token.clone(), inputs, side, unasked }
    }

    /// A resource as state has it.
    pub(crate) fn recorded(
        resource_type: &dyn ResourceType,
        record: &Record,
        private: &[PropertyPath],
        stack: &Stack,
    ) -> Self {
        let identity = &Identity::Known(record.id.clone());
        let (subscription, inputs) = (record.subscription.as_deref(), &record.inputs);
        Self::new(
            &Source {
                resource_type,
                identity,
                subscription,
                inputs,
                record: Some(record),
                private,
            },
            None,
            stack,
        )
    }

    /// The places of its body that follow from what the stack wrote: those that are unknown when that is.
    fn written(&self, resource_type: &dyn ResourceType) -> Option<Value> {
        let (side, mut asked) = (self.side.as_ref()?, self.inputs.clone());
        asked.retain(|name, _| !self.unasked.contains(name));
        let influence =
            resource_type.request(Some(&side.id), &asked.map_leaves(&|_| Value::UNKNOWN))?.body;
        Some(where_unknown(&side.request.body, &influence))
    }

    pub(crate) fn into_side(self) -> Option<Side> {
        self.side
    }
}

fn where_unknown(value: &Value, mask: &Value) -> Value {
    match (value, mask) {
        (Value::Object(members), Value::Object(masks)) => members
            .iter()
            .map(|(key, it)| (key.clone(), where_unknown(it, &masks[key.as_str()])))
            .collect::<Map>()
            .into(),
        _ if mask.has_unknown() => value.clone(),
        _ => Value::Null,
    }
}

/// Whether a declaration spells out an input.
fn names(declaration: &Declaration, input: &str) -> bool {
    matches!(&declaration.properties.kind, ExprKind::Object(members) if members.iter().any(|(key, _)| key.as_str() == Some(input)))
}

/// Takes out each secret, which a rule could otherwise give away bit by bit, and puts in what is
/// known of each unknown text.
fn conceal(value: &mut Value, stack: &Stack) {
    match value {
        Value::Secret(inner) if matches!(**inner, Value::Null | Value::Unknown(_)) => {
            *value = std::mem::take(inner)
        }
        Value::Secret(_) | Value::Sealed(_) => {
            *value = Value::secret(Value::Unknown(Symbol::derive("secret", [&*value])))
        }
        Value::Unknown(_) => *value = stack.outlines.outlined(value),
        Value::List(items) => items.iter_mut().for_each(|item| conceal(item, stack)),
        Value::Object(members) => members.values_mut().for_each(|member| conceal(member, stack)),
        _ => {}
    }
}

/// A value as a team's rule sees it, where text is known or it is not.
fn for_rule(mut value: Value, stack: &Stack) -> Value {
    conceal(&mut value, stack);
    value
        .map_leaves(&|leaf| {
            if leaf.as_str().is_some_and(has_gap) { Value::UNKNOWN } else { leaf.clone() }
        })
        .revealed()
}

/// A step, for a [`Reviewer`].
pub(crate) struct Change<'a> {
    pub(crate) key: &'a str,
    pub(crate) step: usize,
    pub(crate) op: Op,
    pub(crate) before: Option<Version>,
    pub(crate) after: Option<Version>,
    /// The inputs that its type has.
    pub(crate) resource_type: &'a dyn ResourceType,
    pub(crate) goes_with_parent: bool,
}

impl Reviewer<'_> {
    pub(crate) fn findings(&self, change: &Change<'_>) -> Vec<Finding> {
        let [before, after] = [&change.before, &change.after].map(|it| it.as_ref()?.side.as_ref());
        let subject = Subject {
            before,
            after,
            written: &|| {
                Some(change.after.as_ref()?)
                    .filter(|it| !it.unasked.is_empty())?
                    .written(change.resource_type)
            },
            is_update: matches!(change.op, Op::Update | Op::Import),
            goes_with_parent: change.goes_with_parent,
            declared: self.declared,
        };
        let mut remarks = Vec::new();
        if after.is_some() || (before.is_some() && change.after.is_none()) {
            remarks.extend(self.inspector.into_iter().flat_map(|it| it.exposures(&subject)));
            remarks.extend(self.rulebook.policies.iter().flat_map(|it| it.check(&subject)));
        }
        if let Some(version) = &change.after {
            let types = [version.token.as_str(), after.map_or("", |it| &it.request.kind)];
            remarks.extend(self.rulebook.broken_rules(&types, || self.values(change, version)));
        }
        let finding = |remark: super::Remark| Finding {
            waived: self
                .rulebook
                .waiver(&remark.rule, change.key)
                .filter(|_| self.waives)
                .map(str::to_owned),
            rule: remark.rule,
            severity: remark.severity,
            key: change.key.to_owned(),
            message: with_gaps_named(&remark.message),
            step: change.step,
        };
        remarks.into_iter().map(finding).collect()
    }

    /// Those of [`crate::stack::rulebook::NAMES`]. An input that is not set is null.
    fn values(&self, change: &Change<'_>, after: &Version) -> [Value; 7] {
        let inputs = |version: &Version| {
            let mut all = version.inputs.clone();
            for name in change.resource_type.schema().signature.inputs.properties.keys() {
                all.get_or_insert_with(name, Value::default);
            }
            Value::from(all)
        };
        let side = after.side.as_ref();
        let values = [
            change.key.into(),
            after.token.as_str().into(),
            change.op.name().into(),
            side.map_or(Value::UNKNOWN, |it| it.id.as_str().into()),
            inputs(after),
            change.before.as_ref().map_or(Value::Null, inputs),
            side.map_or(Value::UNKNOWN, |it| it.request.body.clone()),
        ];
        values.map(|value| for_rule(value, self.stack))
    }
}
