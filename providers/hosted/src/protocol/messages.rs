//! The messages of the plug-in protocol. Versions 5 and 6 number their fields alike, but for the
//! last ones of an attribute.

use std::collections::BTreeMap;

use prost::Message;

use crate::diagnostic::{AttributePath, Diagnostic};

#[derive(Clone, Message)]
pub(super) struct Encoded {
    #[prost(bytes = "vec", tag = 1)]
    pub(super) msgpack: Vec<u8>,
    #[prost(bytes = "vec", tag = 2)]
    pub(super) json: Vec<u8>,
}

/// The schemas of the types stay encoded until one is asked for.
#[derive(Message)]
pub(super) struct SchemaReply {
    #[prost(bytes = "vec", tag = 1)]
    pub(super) provider: Vec<u8>,
    #[prost(btree_map = "string, bytes", tag = 2)]
    pub(super) resources: BTreeMap<String, Vec<u8>>,
    #[prost(btree_map = "string, bytes", tag = 3)]
    pub(super) data_sources: BTreeMap<String, Vec<u8>>,
    #[prost(message, repeated, tag = 4)]
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Message)]
pub(super) struct Schema {
    #[prost(int64, tag = 1)]
    pub(super) version: i64,
    #[prost(message, optional, tag = 2)]
    pub(super) block: Option<Block>,
}

#[derive(Message)]
pub(super) struct Block {
    #[prost(bytes = "vec", repeated, tag = 2)]
    pub(super) attributes: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = 3)]
    pub(super) blocks: Vec<NestedBlock>,
}

#[derive(Message)]
pub(super) struct NestedBlock {
    #[prost(string, tag = 1)]
    pub(super) name: String,
    #[prost(message, optional, tag = 2)]
    pub(super) block: Option<Block>,
    #[prost(int32, tag = 3)]
    pub(super) nesting: i32,
    #[prost(int64, tag = 4)]
    pub(super) fewest: i64,
    #[prost(int64, tag = 5)]
    pub(super) most: i64,
}

#[derive(Message)]
pub(super) struct Attribute {
    #[prost(string, tag = 1)]
    pub(super) name: String,
    #[prost(bytes = "vec", tag = 2)]
    pub(super) type_json: Vec<u8>,
    #[prost(bool, tag = 4)]
    pub(super) required: bool,
    #[prost(bool, tag = 5)]
    pub(super) optional: bool,
    #[prost(bool, tag = 6)]
    pub(super) computed: bool,
    #[prost(bool, tag = 7)]
    pub(super) sensitive: bool,
}

#[derive(Message)]
pub(super) struct AttributeEnd5 {
    #[prost(bool, tag = 10)]
    pub(super) write_only: bool,
}

#[derive(Message)]
pub(super) struct AttributeEnd6 {
    #[prost(message, optional, tag = 10)]
    pub(super) nested: Option<NestedType>,
    #[prost(bool, tag = 11)]
    pub(super) write_only: bool,
}

#[derive(Message)]
pub(super) struct NestedType {
    #[prost(bytes = "vec", repeated, tag = 1)]
    pub(super) attributes: Vec<Vec<u8>>,
    #[prost(int32, tag = 3)]
    pub(super) nesting: i32,
}

#[derive(Message)]
pub(super) struct ValidateProvider {
    #[prost(message, optional, tag = 1)]
    pub(super) config: Option<Encoded>,
}

/// A request that names a type, or Terraform's version, and gives a configuration.
#[derive(Message)]
pub(super) struct Configured {
    #[prost(string, tag = 1)]
    pub(super) name: String,
    #[prost(message, optional, tag = 2)]
    pub(super) config: Option<Encoded>,
}

#[derive(Message)]
pub(super) struct Verdict {
    #[prost(message, repeated, tag = 1)]
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Message)]
pub(super) struct Upgrade {
    #[prost(string, tag = 1)]
    pub(super) type_name: String,
    #[prost(int64, tag = 2)]
    pub(super) version: i64,
    #[prost(message, optional, tag = 3)]
    pub(super) state: Option<RawState>,
}

#[derive(Message)]
pub(super) struct RawState {
    #[prost(bytes = "vec", tag = 1)]
    pub(super) json: Vec<u8>,
}

#[derive(Message)]
pub(super) struct Read {
    #[prost(string, tag = 1)]
    pub(super) type_name: String,
    #[prost(message, optional, tag = 2)]
    pub(super) state: Option<Encoded>,
    #[prost(bytes = "vec", tag = 3)]
    pub(super) private: Vec<u8>,
}

/// The reply to a read, an upgrade or the validation of a provider's configuration.
#[derive(Message)]
pub(super) struct StateReply {
    #[prost(message, optional, tag = 1)]
    pub(super) state: Option<Encoded>,
    #[prost(message, repeated, tag = 2)]
    pub(super) diagnostics: Vec<Diagnostic>,
    #[prost(bytes = "vec", tag = 3)]
    pub(super) private: Vec<u8>,
}

/// A request to plan or to apply.
#[derive(Message)]
pub(super) struct Change {
    #[prost(string, tag = 1)]
    pub(super) type_name: String,
    #[prost(message, optional, tag = 2)]
    pub(super) prior: Option<Encoded>,
    #[prost(message, optional, tag = 3)]
    pub(super) next: Option<Encoded>,
    #[prost(message, optional, tag = 4)]
    pub(super) config: Option<Encoded>,
    #[prost(bytes = "vec", tag = 5)]
    pub(super) private: Vec<u8>,
}

#[derive(Message)]
pub(super) struct PlanReply {
    #[prost(message, optional, tag = 1)]
    pub(super) planned: Option<Encoded>,
    #[prost(message, repeated, tag = 2)]
    pub(super) replaces: Vec<AttributePath>,
    #[prost(bytes = "vec", tag = 3)]
    pub(super) private: Vec<u8>,
    #[prost(message, repeated, tag = 4)]
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Message)]
pub(super) struct ApplyReply {
    #[prost(message, optional, tag = 1)]
    pub(super) state: Option<Encoded>,
    #[prost(bytes = "vec", tag = 2)]
    pub(super) private: Vec<u8>,
    #[prost(message, repeated, tag = 3)]
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Message)]
pub(super) struct Import {
    #[prost(string, tag = 1)]
    pub(super) type_name: String,
    #[prost(string, tag = 2)]
    pub(super) id: String,
}

#[derive(Message)]
pub(super) struct ImportReply {
    #[prost(message, repeated, tag = 1)]
    pub(super) imported: Vec<Read>,
    #[prost(message, repeated, tag = 2)]
    pub(super) diagnostics: Vec<Diagnostic>,
}
