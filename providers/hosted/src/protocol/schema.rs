//! A provider's schemas. Blocks, nested attributes and object types all become one [`Block`].

use prost::Message;
use serde_json::Value as Json;

use super::messages;
use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub(crate) enum Type {
    String,
    Number,
    Bool,
    /// Its values are objects of `type` and `value`, as in Terraform's state.
    #[default]
    Dynamic,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(Block),
    Tuple(Vec<Type>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub(crate) fields: Vec<Field>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) kind: Type,
    pub(crate) form: Form,
    pub(crate) required: bool,
    pub(crate) optional: bool,
    pub(crate) computed: bool,
    pub(crate) sensitive: bool,
    pub(crate) write_only: bool,
    /// Its name in a stack, unless it is hidden there.
    pub(crate) property: Option<String>,
    /// A list or a set of at most one item, which a stack gives by itself.
    pub(crate) is_single: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    #[default]
    Attribute,
    /// A member of an object type. The schema does not say whether it may be set.
    Member,
    /// A collection of these is empty when it is absent, and never null.
    Block,
    /// A block that is there even when it is not written.
    Group,
}

/// The schema of one resource type or data source.
#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub(crate) name: String,
    pub(crate) version: i64,
    pub(crate) block: Block,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Resource,
    DataSource,
}

/// All of a provider's schemas.
pub(crate) struct Schemas {
    protocol: u8,
    reply: messages::SchemaReply,
}

impl Schemas {
    /// From the protocol's number, followed by the provider's reply.
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let (protocol, reply) =
            bytes.split_first().ok_or_else(|| Error::protocol("it is empty"))?;
        let mut reply = messages::SchemaReply::decode(reply).map_err(Error::protocol)?;
        super::refuse(std::mem::take(&mut reply.diagnostics))?;
        Ok(Self { protocol: *protocol, reply })
    }

    pub(crate) fn provider(&self) -> Result<Schema> {
        self.schema("provider", &self.reply.provider)
    }

    pub(crate) fn names(&self, kind: Kind) -> impl Iterator<Item = &String> {
        self.encoded(kind).keys()
    }

    pub(crate) fn get(&self, kind: Kind, name: &str) -> Option<Result<Schema>> {
        Some(self.schema(name, self.encoded(kind).get(name)?))
    }

    fn encoded(&self, kind: Kind) -> &std::collections::BTreeMap<String, Vec<u8>> {
        match kind {
            Kind::Resource => &self.reply.resources,
            Kind::DataSource => &self.reply.data_sources,
        }
    }

    fn schema(&self, name: &str, bytes: &[u8]) -> Result<Schema> {
        let schema = messages::Schema::decode(bytes).map_err(Error::protocol)?;
        let block = self.block(schema.block.unwrap_or_default())?;
        Ok(Schema { name: name.to_owned(), version: schema.version, block })
    }

    fn block(&self, block: messages::Block) -> Result<Block> {
        let nested = block.blocks.into_iter().map(|nested| {
            let inner = self.block(nested.block.unwrap_or_default())?;
            Ok(Field {
                name: nested.name,
                kind: nest(inner, nested.nesting),
                form: if nested.nesting == GROUP { Form::Group } else { Form::Block },
                required: nested.fewest > 0,
                optional: nested.fewest == 0,
                is_single: nested.most == 1 && matches!(nested.nesting, LIST | SET),
                ..Field::default()
            })
        });
        let attributes = block.attributes.iter().map(|bytes| self.attribute(bytes));
        Ok(Block { fields: attributes.chain(nested).collect::<Result<_>>()? })
    }

    fn attribute(&self, bytes: &[u8]) -> Result<Field> {
        let messages::Attribute { name, type_json, required, optional, computed, sensitive } =
            Message::decode(bytes).map_err(Error::protocol)?;
        let (nested, write_only) = match self.protocol {
            5 => {
                (None, messages::AttributeEnd5::decode(bytes).map_err(Error::protocol)?.write_only)
            }
            _ => {
                let end = messages::AttributeEnd6::decode(bytes).map_err(Error::protocol)?;
                (end.nested, end.write_only)
            }
        };
        let kind = match nested {
            Some(messages::NestedType { attributes, nesting }) => {
                nest(self.block(messages::Block { attributes, blocks: Vec::new() })?, nesting)
            }
            None => Type::parse(&serde_json::from_slice(&type_json).map_err(Error::protocol)?)?,
        };
        Ok(Field {
            name,
            kind,
            required,
            optional,
            computed,
            sensitive,
            write_only,
            ..Field::default()
        })
    }
}

const LIST: i32 = 2;
const SET: i32 = 3;
const MAP: i32 = 4;
const GROUP: i32 = 5;

fn nest(block: Block, nesting: i32) -> Type {
    let object = Type::Object(block);
    match nesting {
        LIST => Type::List(Box::new(object)),
        SET => Type::Set(Box::new(object)),
        MAP => Type::Map(Box::new(object)),
        _ => object,
    }
}

impl Type {
    /// From Terraform's notation, such as `["list", "string"]`.
    pub(crate) fn parse(json: &Json) -> Result<Self> {
        let element = || Self::parse(&json[1]).map(Box::new);
        let member = |(name, kind): (&String, &Json)| {
            let (name, kind) = (name.clone(), Self::parse(kind)?);
            Ok(Field { name, kind, form: Form::Member, optional: true, ..Field::default() })
        };
        Ok(match (json.as_str().or(json[0].as_str()).unwrap_or_default(), &json[1]) {
            ("string", _) => Self::String,
            ("number", _) => Self::Number,
            ("bool", _) => Self::Bool,
            ("dynamic", _) => Self::Dynamic,
            ("list", _) => Self::List(element()?),
            ("set", _) => Self::Set(element()?),
            ("map", _) => Self::Map(element()?),
            ("object", Json::Object(members)) => {
                Self::Object(Block { fields: members.iter().map(member).collect::<Result<_>>()? })
            }
            ("tuple", Json::Array(items)) => {
                Self::Tuple(items.iter().map(Self::parse).collect::<Result<_>>()?)
            }
            _ => return Err(Error::protocol(format!("{json} is no type"))),
        })
    }

    /// The type of the item or the entry at a place in a collection.
    pub(crate) fn element(&self, at: usize) -> &Self {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => element,
            Self::Tuple(items) => items.get(at).unwrap_or(&Self::Dynamic),
            _ => &Self::Dynamic,
        }
    }

    pub(crate) fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_))
    }

    /// The object that it is, or is a collection of.
    pub(crate) fn block(&self) -> Option<&Block> {
        match self {
            Self::Object(block) => Some(block),
            Self::List(element) | Self::Set(element) | Self::Map(element) => element.block(),
            _ => None,
        }
    }

    pub(crate) fn block_mut(&mut self) -> Option<&mut Block> {
        match self {
            Self::Object(block) => Some(block),
            Self::List(element) | Self::Set(element) | Self::Map(element) => element.block_mut(),
            _ => None,
        }
    }
}

impl Block {
    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The fields that a stack sees, each with its name there.
    pub(crate) fn properties(&self) -> impl Iterator<Item = (&String, &Field)> {
        self.fields.iter().filter_map(|field| Some((field.property.as_ref()?, field)))
    }
}

impl Field {
    pub(crate) fn is_input(&self) -> bool {
        self.required || self.optional
    }

    /// The type of what a stack gives for it.
    pub(crate) fn visible_type(&self) -> &Type {
        if self.is_single { self.kind.element(0) } else { &self.kind }
    }
}
