//! Follows a path through a schema.

use crate::path::Segment;
use crate::schema::{ObjectShape, Shape, Signature};

/// Every shape that a path may have reached.
#[derive(Default)]
pub(crate) struct Place<'a> {
    pub(crate) exists: bool,
    /// Anything may follow.
    open: bool,
    pub(crate) objects: Vec<&'a ObjectShape>,
    pub(crate) items: Vec<&'a Shape>,
    values: Vec<&'a Shape>,
}

impl<'a> Place<'a> {
    pub(crate) fn of(object: &'a ObjectShape) -> Self {
        Self { exists: true, objects: vec![object], ..Self::default() }
    }

    /// Whether the schema says nothing of what is inside it.
    pub(crate) fn is_open(&self) -> bool {
        self.open || self.objects.iter().any(|object| object.properties.is_empty())
    }

    /// The names of the properties that it has.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.objects.iter().flat_map(|object| object.properties.keys().map(String::as_str))
    }

    pub(crate) fn step(&self, segment: &Segment, signature: &'a Signature) -> Self {
        let mut next = Self::default();
        let keyed = |wanted: Option<&String>, next: &mut Self| {
            for object in &self.objects {
                let members: Vec<_> = match wanted {
                    Some(key) => object.properties.get(key).into_iter().collect(),
                    None => object.properties.values().collect(),
                };
                members.iter().for_each(|member| next.add(&member.shape, signature));
            }
            self.values.iter().for_each(|shape| next.add(shape, signature));
        };
        match segment {
            Segment::Key(key) => keyed(Some(key), &mut next),
            Segment::Any => keyed(None, &mut next),
            Segment::Index(_) => {}
        }
        if !matches!(segment, Segment::Key(_)) {
            self.items.iter().for_each(|shape| next.add(shape, signature));
        }
        next
    }

    fn add(&mut self, shape: &'a Shape, signature: &'a Signature) {
        self.exists = true;
        match shape {
            Shape::Any => self.open = true,
            Shape::List(item) => self.items.push(item),
            Shape::Map(value) => self.values.push(value),
            Shape::Object(object) => self.add_object(signature.objects.get(object.0)),
            Shape::Tagged { variants, .. } => {
                variants
                    .iter()
                    .for_each(|(_, variant)| self.add_object(signature.objects.get(variant.0)));
            }
            Shape::OneOf(shapes) => shapes.iter().for_each(|shape| self.add(shape, signature)),
            Shape::Bool | Shape::Integer | Shape::Number | Shape::String | Shape::Asset => {}
        }
    }

    /// Once each, or a recursive union would multiply at every step.
    fn add_object(&mut self, object: Option<&'a ObjectShape>) {
        let is_new = |new: &&ObjectShape| self.objects.iter().all(|old| !std::ptr::eq(*old, *new));
        let object = object.filter(is_new);
        self.objects.extend(object);
    }
}
