//! `compute:VirtualMachine`, whose disks outlive it unless it says otherwise.

use cairn_engine::provider::Description;
use cairn_engine::value::{Map, Value};

use crate::resource::Hooks;

pub(super) struct Machine;

impl Hooks for Machine {
    fn describe(&self, inputs: &Map, description: &mut Description) {
        let disk = |name| inputs["storageProfile"].get("osDisk")?.get(name);
        let is = |name, word: &str| {
            disk(name).and_then(Value::as_str).is_some_and(|it| it.eq_ignore_ascii_case(word))
        };
        let stays = is("createOption", "FromImage")
            && !is("deleteOption", "Delete")
            && disk("diffDiskSettings").is_none();
        let name = disk("name")
            .and_then(Value::as_str)
            .zip(inputs["resourceGroupName"].as_str())
            .filter(|_| stays);
        description.leaves_behind =
            name.map(|(name, group)| format!("{group}/{name}").to_lowercase());
        // An ephemeral disk is lost at any time.
        description.holds_data = inputs["storageProfile"].any(&mut |disk| {
            let option = disk.get("deleteOption").and_then(Value::as_str);
            option.is_some_and(|it| it.eq_ignore_ascii_case("Delete"))
                && disk.get("diffDiskSettings").is_none()
        });
    }
}
