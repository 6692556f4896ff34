//! What the schema says about one place in a value, and what counts as equal there.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::id;
use crate::schema::{Compare, ForceNew, ObjectShape, Order, Shape, Signature};
use crate::value::{Map, Value};

/// The schema at one place, with what it inherits from the places around it.
#[derive(Clone, Copy)]
pub(super) struct Rule<'a> {
    signature: &'a Signature,
    /// `None` at the top, where the object is the inputs themselves.
    shape: Option<&'a Shape>,
    compare: Compare,
    pub(super) order: &'a Order,
    pub(super) force_new: ForceNew,
    replaces_when: Option<fn(&Value, &Value) -> bool>,
    respelled_as: Option<fn(&str, &str) -> bool>,
    /// The cloud does not return it, or may hide it.
    pub(super) withheld: bool,
    pub(super) write_only: bool,
    pub(super) cloud_default: bool,
    pub(super) default: Option<&'a Value>,
    /// The user's own text, such as a tag: not even an ID in it ignores case.
    verbatim: bool,
}

impl<'a> Rule<'a> {
    pub(super) fn root(signature: &'a Signature) -> Self {
        Self {
            signature,
            shape: None,
            compare: Compare::Exact,
            order: &Order::Significant,
            force_new: ForceNew::No,
            replaces_when: None,
            respelled_as: None,
            withheld: false,
            write_only: false,
            cloud_default: false,
            default: None,
            verbatim: true,
        }
    }

    /// The object shape that describes `value` here.
    pub(super) fn object(self, value: &Value) -> Option<&'a ObjectShape> {
        match self.shape {
            None => Some(&self.signature.inputs),
            Some(shape) => self.signature.object_for(shape, value),
        }
    }

    pub(super) fn inputs(self) -> Option<&'a ObjectShape> {
        Some(&self.signature.inputs)
    }

    pub(super) fn is_map(self) -> bool {
        matches!(self.shape, Some(Shape::Map(_)))
    }

    /// The rule of a member, given what [`Self::object`] found.
    pub(super) fn member(self, object: Option<&'a ObjectShape>, name: &str) -> Self {
        let Some(property) = object.and_then(|object| object.properties.get(name)) else {
            let element = self.element();
            let is_text_map = self.is_map() && element.shape == Some(&Shape::String);
            return Self { verbatim: self.verbatim || is_text_map, ..element };
        };
        Self {
            signature: self.signature,
            shape: Some(&property.shape),
            compare: property.compare,
            order: &property.order,
            force_new: if self.always_forces() { ForceNew::Always } else { property.force_new },
            replaces_when: property.replaces_when,
            respelled_as: property.respelled_as,
            withheld: self.withheld || property.write_only || property.secret,
            write_only: self.write_only || property.write_only,
            cloud_default: property.cloud_default,
            default: property.default.as_ref(),
            verbatim: false,
        }
    }

    /// The rule of a list's items or a map's values.
    pub(super) fn element(self) -> Self {
        let shape = Some(self.shape.map_or(&Shape::Any, Shape::element));
        Self { shape, order: &Order::Significant, default: None, ..self }
    }

    /// Whether `answer` is the cloud's spelling of `declared`.
    pub(super) fn is_respelled(self, declared: Option<&Value>, answer: Option<&Value>) -> bool {
        let texts = declared.and_then(Value::as_str).zip(answer.and_then(Value::as_str));
        self.respelled_as
            .zip(texts)
            .is_some_and(|(is_same, (declared, answer))| is_same(declared, answer))
    }

    pub(super) fn always_forces(self) -> bool {
        self.force_new == ForceNew::Always
    }

    /// Whether the property's own test says that this change replaces the resource.
    pub(super) fn transition_forces(self, old: Option<&Value>, new: Option<&Value>) -> bool {
        let [old, new] = [old, new].map(|side| side.map_or(&Value::Null, Value::exposed));
        self.replaces_when.is_some_and(|forces| new.is_opaque() || forces(old, new))
    }

    /// Whether adding or removing `value` here replaces the resource.
    pub(super) fn presence_forces(self, value: &Value) -> bool {
        match value.exposed() {
            Value::Null => false,
            Value::List(items) => items.iter().any(|item| self.element().presence_forces(item)),
            _ if self.force_new != ForceNew::No => true,
            Value::Unknown(_) => self.may_force(),
            Value::Object(members) => {
                let object = self.object(value);
                members
                    .iter()
                    .any(|(name, member)| self.member(object, name).presence_forces(member))
            }
            _ => false,
        }
    }

    /// Whether any change at or under this place could replace the resource.
    pub(super) fn may_force(self) -> bool {
        let mut seen = HashSet::new();
        let mut shapes: Vec<&Shape> = self.shape.into_iter().collect();
        while let Some(shape) = shapes.pop() {
            let objects = match shape {
                Shape::Object(object) => vec![*object],
                Shape::Tagged { variants, .. } => {
                    variants.iter().map(|(_, object)| *object).collect()
                }
                Shape::List(element) | Shape::Map(element) => {
                    shapes.push(element);
                    continue;
                }
                Shape::OneOf(choices) => {
                    shapes.extend(choices);
                    continue;
                }
                _ => continue,
            };
            let unseen = objects.into_iter().filter(|object| seen.insert(*object));
            for object in unseen.filter_map(|object| self.signature.objects.get(object.0)) {
                if object.properties.values().any(|property| {
                    property.force_new != ForceNew::No || property.replaces_when.is_some()
                }) {
                    return true;
                }
                shapes.extend(object.properties.values().map(|property| &property.shape));
            }
        }
        self.force_new != ForceNew::No
    }

    /// The form in which text here is compared.
    pub(super) fn canonical(self, text: &str) -> String {
        match self.compare {
            Compare::Caseless => text.to_lowercase(),
            Compare::Location => text.to_lowercase().replace(' ', ""),
            Compare::Trimmed => text.trim().to_owned(),
            Compare::Json => serde_json::from_str::<serde_json::Value>(text)
                .map_or_else(|_| text.to_owned(), |json| format!("{:?}", Value::from(json))),
            Compare::Exact if !self.verbatim && self.signature.is_id(text) => id::fold(text),
            Compare::Exact | Compare::Verbatim => text.to_owned(),
        }
    }

    /// A member by name. Keys that are IDs ignore case.
    pub(super) fn member_of<'m>(self, members: &'m Map, name: &str) -> Option<&'m Value> {
        members.get(name).or_else(|| {
            let by_id = || members.iter().find(|(key, _)| id::same(key, name));
            self.signature.is_id(name).then(by_id).flatten().map(|(_, member)| member)
        })
    }

    /// A hash on which equal values agree, for aligning lists.
    pub(super) fn fingerprint(self, value: &Value) -> u64 {
        let mut hasher = DefaultHasher::new();
        match value.exposed() {
            Value::String(text) => self.canonical(text).hash(&mut hasher),
            Value::List(items) => {
                let mut prints: Vec<_> =
                    items.iter().map(|item| self.element().fingerprint(item)).collect();
                if *self.order != Order::Significant {
                    prints.sort_unstable();
                }
                prints.hash(&mut hasher);
            }
            Value::Object(members) => {
                let object = self.object(value);
                for (name, member) in members {
                    (name, self.member(object, name).fingerprint(member)).hash(&mut hasher);
                }
            }
            Value::Unknown(symbol) => symbol.hash(&mut hasher),
            other => (std::mem::discriminant(other), format!("{other:?}")).hash(&mut hasher),
        }
        hasher.finish()
    }
}
