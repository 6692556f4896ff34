//! `azure:core:ResourceGroup`.

use cairn_engine::schema::Naming;

use super::common::{group_name, location, naming, tags};
use crate::definition::Definition;
use crate::table::{Block, text};

const PATH: &str = "/subscriptions/{subscriptionId}/resourceGroups/{name}";

pub(super) fn definition() -> Definition {
    let inputs = Block::of([group_name("name").required(), location(), text("managedBy"), tags()]);
    Definition {
        naming: Some(Naming { lowercase: true, ..naming(8) }),
        resets: vec![("managedBy", "".into())],
        ..Definition::new(PATH, "2023-07-01", inputs)
    }
}
