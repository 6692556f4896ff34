//! `containerservice:Fleet`. One with no hub gets a hub in place, whose settings are then fixed,
//! and which cannot be taken away: see Microsoft's page `upgrade-hub-cluster-type`.

use cairn_engine::schema::{ForceNew, ResourceSchema};

use crate::resource::Hooks;

pub(super) struct Fleet;

impl Hooks for Fleet {
    fn amend(&self, schema: &mut ResourceSchema) {
        if let Some(hub) = schema.signature.inputs.properties.get_mut("hubProfile") {
            hub.force_new = ForceNew::Removal;
        }
    }
}
