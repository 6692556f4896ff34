//! The vocabulary in which a type is declared. One table of [`Field`]s gives the engine's schema,
//! the request body, the way back from a response, and the rules between inputs.

pub(crate) mod codec;
mod rules;
mod schema;
mod wire;
mod withheld;

use cairn_engine::path::{PropertyPath, Segment};
use cairn_engine::schema::{Compare, ForceNew, Limits, Order, Property, Shape};
use cairn_engine::value::Value;
use codec::Codec;
pub(crate) use rules::{Rule, is_set};
use serde_json::Value as Json;

/// One input or output, and its place in Resource Manager's JSON.
pub(crate) struct Field {
    pub(crate) name: String,
    /// A dotted path from the enclosing block's JSON; empty for that JSON itself.
    pub(crate) wire: Option<String>,
    pub(crate) kind: Kind,
    /// For a block, the shape is filled in when the schema is built.
    pub(crate) property: Property,
    /// What a response without the field means, where that is not the input's default.
    unreported: Option<Json>,
    /// For a write-only field: whether the block, as read and as last written, shows that it is set.
    evidence: Option<fn(read: &Json, written: Option<&Value>) -> bool>,
}

/// How a field's value is laid out.
pub(crate) enum Kind {
    Leaf(Codec),
    /// An object on both sides.
    Block(Block),
    /// A list on both sides.
    Blocks(Block),
    /// A list in the stack, where Azure takes one object.
    ListOfOne(Block),
}

/// The fields of an object.
#[derive(Default)]
pub(crate) struct Block {
    pub(crate) fields: Vec<Field>,
    rules: Vec<Rule>,
    refused: &'static [(&'static str, &'static str)],
    /// JSON that is sent whatever the fields are. They are laid over it.
    base: Json,
    /// Whether an answer has the block, where Azure shows one that is turned off.
    is_present: Option<fn(wire: &Json) -> bool>,
}

impl Block {
    pub(crate) fn of(fields: impl IntoIterator<Item = Field>) -> Self {
        Self { fields: fields.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn and(mut self, fields: impl IntoIterator<Item = Field>) -> Self {
        self.fields.extend(fields);
        self
    }

    pub(crate) fn rule(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }

    /// Names inputs that exist upstream and that cairn does not take, each with the reason.
    pub(crate) fn refuse(self, refused: &'static [(&'static str, &'static str)]) -> Self {
        Self { refused, ..self }
    }

    pub(crate) fn base(self, base: Json) -> Self {
        Self { base, ..self }
    }

    pub(crate) fn present_when(self, test: fn(&Json) -> bool) -> Self {
        Self { is_present: Some(test), ..self }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The field that a path ends with.
    pub(crate) fn field_at(&self, path: &PropertyPath) -> Option<&Field> {
        let (mut block, mut found) = (Some(self), None);
        for segment in &path.0 {
            found = match segment {
                Segment::Key(name) => Some(block?.field(name)?),
                _ => None,
            };
            block = found.map_or(block, Field::members);
        }
        found
    }

    /// Moves the fields' wire paths under `prefix`.
    pub(crate) fn under(prefix: &str, fields: impl IntoIterator<Item = Field>) -> Vec<Field> {
        let moved = |field: Field| Field {
            wire: field.wire.as_ref().map(|path| format!("{prefix}.{path}")),
            ..field
        };
        fields.into_iter().map(moved).collect()
    }
}

fn field(name: &str, shape: Shape, kind: Kind) -> Field {
    Field {
        name: name.to_owned(),
        wire: Some(name.to_owned()),
        kind,
        property: Property::new(shape),
        unreported: None,
        evidence: None,
    }
}

fn leaf(name: &str, shape: Shape) -> Field {
    field(name, shape, Kind::Leaf(codec::SAME))
}

pub(crate) fn text(name: &str) -> Field {
    leaf(name, Shape::String)
}

pub(crate) fn integer(name: &str) -> Field {
    leaf(name, Shape::Integer)
}

pub(crate) fn flag(name: &str) -> Field {
    leaf(name, Shape::Bool)
}

/// One of some words. It is taken in any case, and sent in the case given here.
pub(crate) fn choice(name: &str, words: &[&str]) -> Field {
    text(name).one_of(words)
}

/// A list of strings whose order means nothing.
pub(crate) fn text_set(name: &str) -> Field {
    leaf(name, Shape::List(Box::new(Shape::String))).unordered()
}

pub(crate) fn text_map(name: &str) -> Field {
    leaf(name, Shape::Map(Box::new(Shape::String)))
}

/// A secret that Azure takes and never returns.
pub(crate) fn credential(name: &str) -> Field {
    text(name).secret().write_only()
}

pub(crate) fn block(name: &str, members: Block) -> Field {
    field(name, Shape::Any, Kind::Block(members))
}

pub(crate) fn blocks(name: &str, members: Block) -> Field {
    field(name, Shape::Any, Kind::Blocks(members))
}

pub(crate) fn list_of_one(name: &str, members: Block) -> Field {
    field(name, Shape::Any, Kind::ListOfOne(members))
}

impl Field {
    /// The members, if it is made of blocks.
    pub(crate) fn members(&self) -> Option<&Block> {
        match &self.kind {
            Kind::Leaf(_) => None,
            Kind::Block(block) | Kind::Blocks(block) | Kind::ListOfOne(block) => Some(block),
        }
    }

    /// The member that tells its items apart.
    fn key(&self) -> Option<&str> {
        match &self.property.order {
            Order::Keyed(members) => members.first().map(String::as_str),
            _ => None,
        }
    }

    /// Its wire path, where that is not its name.
    pub(crate) fn at(self, path: &str) -> Self {
        Self { wire: Some(path.to_owned()), ..self }
    }

    /// It has no place in the body.
    pub(crate) fn unsent(self) -> Self {
        Self { wire: None, ..self }
    }

    pub(crate) fn via(self, codec: Codec) -> Self {
        Self { kind: Kind::Leaf(codec), ..self }
    }

    pub(crate) fn if_unreported(self, meaning: impl Into<Json>) -> Self {
        Self { unreported: Some(meaning.into()), ..self }
    }

    pub(crate) fn evident_when(self, evidence: fn(&Json, Option<&Value>) -> bool) -> Self {
        Self { evidence: Some(evidence), ..self }
    }

    fn with(mut self, change: impl FnOnce(&mut Property)) -> Self {
        change(&mut self.property);
        self
    }

    fn limit(self, change: impl FnOnce(&mut Limits)) -> Self {
        self.with(|property| change(property.limits.get_or_insert_default()))
    }

    pub(crate) fn required(self) -> Self {
        self.with(|property| property.required = true)
    }

    pub(crate) fn or(self, default: impl Into<Value>) -> Self {
        self.with(|property| property.default = Some(default.into()))
    }

    /// Any change at or under it replaces the resource.
    pub(crate) fn force_new(self) -> Self {
        self.replaces(ForceNew::Always)
    }

    pub(crate) fn replaces(self, when: ForceNew) -> Self {
        self.with(|property| property.force_new = when)
    }

    /// A change replaces the resource if `test` holds for the old and the new value.
    pub(crate) fn replaces_when(self, test: fn(&Value, &Value) -> bool) -> Self {
        self.with(|property| property.replaces_when = Some(test))
    }

    pub(crate) fn in_id(self) -> Self {
        self.force_new().compare(Compare::Caseless).with(|property| property.in_id = true)
    }

    pub(crate) fn secret(self) -> Self {
        self.with(|property| property.secret = true)
    }

    pub(crate) fn write_only(self) -> Self {
        self.with(|property| property.write_only = true)
    }

    pub(crate) fn cloud_default(self) -> Self {
        self.with(|property| property.cloud_default = true)
    }

    /// An output that an update of some other input may change.
    pub(crate) fn volatile_if(self, volatile: bool) -> Self {
        self.with(|property| property.volatile = volatile)
    }

    pub(crate) fn compare(self, compare: Compare) -> Self {
        self.with(|property| property.compare = compare)
    }

    pub(crate) fn unordered(self) -> Self {
        self.with(|property| property.order = Order::Set)
    }

    /// Its items are told apart by this member, in whatever order they come.
    pub(crate) fn keyed(self, member: &str) -> Self {
        self.with(|property| property.order = Order::Keyed(vec![member.to_owned()]))
    }

    pub(crate) fn one_of(self, words: &[&str]) -> Self {
        let allowed = words.iter().map(|word| (*word).to_owned()).collect();
        self.compare(Compare::Caseless).limit(|limits| limits.allowed = allowed)
    }

    pub(crate) fn at_least(self, minimum: i32) -> Self {
        self.limit(|limits| limits.minimum = Some(minimum.into()))
    }

    pub(crate) fn between(self, minimum: i32, maximum: i32) -> Self {
        self.at_least(minimum).limit(|limits| limits.maximum = Some(maximum.into()))
    }

    pub(crate) fn not_empty(self) -> Self {
        self.limit(|limits| limits.min_length = Some(1))
    }

    pub(crate) fn length(self, shortest: usize, longest: usize) -> Self {
        self.limit(|limits| {
            (limits.min_length, limits.max_length) = (Some(shortest), Some(longest))
        })
    }

    pub(crate) fn pattern(self, pattern: &str) -> Self {
        self.limit(|limits| limits.pattern = Some(pattern.to_owned()))
    }
}
