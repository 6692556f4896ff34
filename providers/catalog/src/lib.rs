//! The embedded catalog of azure-native types, and facts about Resource Manager's types.
//!
//! Nothing is decoded until it is asked for, and what is decoded stays for the life of the
//! process. Every lookup ignores case.

#![warn(missing_docs)]

mod archive;
pub mod facts;
mod model;
mod path;
mod template;
mod token;

pub use model::{
    ArmType, AutoName, Function, Limits, Member, Method, NameStrategy, Object, ObjectRef, Read,
    Resource, Shape, Singleton, Tag,
};
pub use path::{arm_type, arm_type_of, child_types, functions_at, resources_at, resources_of};
pub use template::{Piece, Template};
pub use token::{
    Found, Missing, former_resource_tokens, function, function_tokens, resource, resource_tokens,
};
