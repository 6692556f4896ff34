//! `compute:VirtualMachine`, whose disks outlive it unless it says otherwise.

use cairn_engine::provider::Description;
use cairn_engine::value::{Map, Value};

use crate::resource::Hooks;

pub(super) struct Machine;

impl Hooks for Machine {
    fn describe(&self, inputs: &Map, description: &mut Description) {
        // An ephemeral disk is lost at any time.
        description.holds_data = inputs["storageProfile"].any(&mut |disk| {
            let option = disk.get("deleteOption").and_then(Value::as_str);
            option.is_some_and(|it| it.eq_ignore_ascii_case("Delete"))
                && disk.get("diffDiskSettings").is_none()
        });
    }
}
