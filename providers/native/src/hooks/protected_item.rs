//! `recoveryservices:ProtectedItem`. Backup knows a file share by a name of its own, and cairn
//! must know every ID before it writes, so the stack has to give that name.

use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::value::Map;

use crate::members::text;
use crate::resource::Hooks;

const NAME: &str = "protectedItemName";

pub(super) struct ProtectedItem;

impl Hooks for ProtectedItem {
    fn check(&self, inputs: &Map) -> Option<Problem> {
        let kind = inputs.get("properties")?.get("protectedItemType")?.as_str()?;
        let share = text(inputs, NAME)?.rsplit(';').next()?;
        let is_internal = share.len() == 64 && share.bytes().all(|byte| byte.is_ascii_hexdigit());
        (kind == "AzureFileShareProtectedItem" && !is_internal).then(|| {
            let message = "cairn does not look up Backup's own name for a file share";
            Problem::error(PropertyPath::of(NAME), message).hint(
                "give the item's `name` as Backup lists it: `AzureFileShare;` and 64 hex digits",
            )
        })
    }
}
