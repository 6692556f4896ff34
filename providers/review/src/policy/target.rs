//! A request, as Azure Policy sees it.

use std::borrow::Cow;
use std::cell::OnceCell;

use cairn_engine::review::Subject;
use cairn_engine::value::Value;

use super::alias;
use super::expression::object;
use crate::body::member;
use crate::path::{self, is_open, name_in, segments};

const GROUP: &str = "microsoft.resources/subscriptions/resourcegroups";

/// The starts of types that take a location and tags, though Azure does not track them by those.
const UNTRACKED: [&str; 2] =
    ["microsoft.documentdb/databaseaccounts/", "microsoft.resources/deployments"];

pub(super) struct Target<'a> {
    /// Its type, as written.
    pub(super) spelled_kind: &'a str,
    /// The same in lower case.
    pub(super) kind: String,
    pub(super) id: String,
    pub(super) body: Cow<'a, Value>,
    /// `None` if it stands for every request of its type.
    subject: Option<&'a Subject<'a>>,
    is_indexed: OnceCell<Option<bool>>,
}

impl<'a> Target<'a> {
    /// `subscription` stands in where the ID's own is not known.
    pub(super) fn new(subject: &'a Subject<'a>, subscription: Option<&str>) -> Option<Self> {
        let side = subject.after.or(subject.before)?;
        let mut id = path::id_of(side);
        if let Some((own, real)) =
            name_in(&id, "subscriptions").filter(|it| is_open(it)).zip(subscription)
        {
            id = id.replacen(own, real, 1);
        }
        let is_group = side.request.kind.eq_ignore_ascii_case("Microsoft.Resources/resourceGroups");
        let spelled_kind = if is_group {
            "Microsoft.Resources/subscriptions/resourceGroups"
        } else {
            &side.request.kind
        };
        let mut body = Cow::Borrowed(&side.request.body);
        // An update sends the children that others have declared, too, so that they stay.
        for list in subject
            .is_update
            .then(|| cairn_catalog::facts::of(spelled_kind).inline_children)
            .into_iter()
            .flatten()
        {
            if *member(member(&body, "properties"), list.property) == Value::Null
                && let Value::Object(top) = body.to_mut()
                && let Value::Object(properties) =
                    top.get_or_insert_with("properties", || object([]))
            {
                properties.insert(list.property.to_owned(), Value::UNKNOWN);
            }
        }
        Some(Self {
            spelled_kind,
            kind: spelled_kind.to_lowercase(),
            id,
            body,
            subject: Some(subject),
            is_indexed: OnceCell::new(),
        })
    }

    /// A request of the same type, of which nothing else is known.
    pub(super) fn blank(&self) -> Self {
        let id = cairn_engine::value::Symbol::OPAQUE.gap();
        Self {
            id,
            body: Cow::Owned(Value::UNKNOWN),
            subject: None,
            kind: self.kind.clone(),
            is_indexed: OnceCell::new(),
            ..*self
        }
    }

    pub(super) fn is_in_subscription(&self) -> bool {
        name_in(&self.id, "subscriptions").is_some()
    }

    pub(super) fn is_indexed(&self) -> Option<bool> {
        *self.is_indexed.get_or_init(|| match member(&self.body, "location") {
            _ if self.kind == GROUP => Some(false),
            // Whatever Azure tracks has a location in every request, whatever the schemas of others list.
            Value::Null => Some(false),
            _ if UNTRACKED.iter().any(|it| self.kind.starts_with(it)) => Some(false),
            // One that is not known yet may turn out absent.
            Value::Unknown(_) if self.kind.matches('/').count() > 1 => {
                alias::is_indexed(&self.kind).filter(|it| !it)
            }
            location => alias::is_indexed(&self.kind).or(location.as_str().map(|_| true)),
        })
    }

    pub(super) fn id(&self) -> Value {
        if segments(&self.id).any(is_open) {
            Value::secret(Value::UNKNOWN)
        } else {
            self.id.as_str().into()
        }
    }

    /// Its name, after those of its parents.
    pub(super) fn full_name(&self) -> Value {
        let depth = if self.kind == GROUP { 1 } else { self.kind.matches('/').count() };
        let mut names: Vec<_> = segments(&self.id).rev().step_by(2).take(depth).collect();
        names.reverse();
        names.join("/").into()
    }

    /// The result of a function that asks about the request's surroundings.
    pub(super) fn context(&self, function: &str) -> Option<Value> {
        let Some(subject) = self.subject else { return Some(Value::UNKNOWN) };
        let known = |collection| name_in(&self.id, collection).filter(|it| !is_open(it));
        let subscription = known("subscriptions");
        let or_unknown = |text: Option<String>| text.map_or(Value::UNKNOWN, Value::from);
        Some(match function {
            "requestcontext" => object([(
                "apiVersion",
                subject.after.or(subject.before)?.request.version.as_str().into(),
            )]),
            "subscription" => object([
                ("subscriptionId", or_unknown(subscription.map(str::to_owned))),
                ("id", or_unknown(subscription.map(|it| format!("/subscriptions/{it}")))),
                ("tenantId", Value::UNKNOWN),
                ("tags", Value::UNKNOWN),
            ]),
            "resourcegroup" => {
                let own = path::id_of(subject.after.or(subject.before)?);
                let declared = (subject.declared)(
                    &segments(&own).take(4).fold(String::new(), |id, it| id + "/" + it),
                );
                let body = if self.kind == GROUP {
                    &*self.body
                } else {
                    declared.as_ref().map_or(&Value::UNKNOWN, |it| &it.request.body)
                };
                let name = known("resourceGroups");
                let or = |name, absent: Value| {
                    Some(member(body, name).clone())
                        .filter(|it| *it != Value::Null)
                        .unwrap_or(absent)
                };
                object([
                    ("name", or_unknown(name.map(str::to_owned))),
                    (
                        "id",
                        or_unknown(subscription.zip(name).map(|(above, name)| {
                            format!("/subscriptions/{above}/resourceGroups/{name}")
                        })),
                    ),
                    ("location", without_spaces(&or("location", Value::UNKNOWN))),
                    ("tags", or("tags", object([]))),
                    // A service locks the groups that it manages, so a stack cannot write in one.
                    (
                        "managedBy",
                        if body.is_opaque() { "".into() } else { or("managedBy", "".into()) },
                    ),
                ])
            }
            _ => return None,
        })
    }
}

/// Locations are compared so: `West Europe` is `westeurope`.
pub(super) fn without_spaces(value: &Value) -> Value {
    value.map_leaves(&|leaf| {
        leaf.as_str().map_or_else(|| leaf.clone(), |it| it.replace(' ', "").to_lowercase().into())
    })
}
