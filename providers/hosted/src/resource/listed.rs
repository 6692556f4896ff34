//! Children that can be listed in their parent or declared by themselves.
//!
//! The engine tells whose each one is by its ID, so the IDs of these types are worked out here
//! and not left to the provider.

use cairn_engine::id;
use cairn_engine::path::PropertyPath;
use cairn_engine::schema::ChildList;
use cairn_engine::value::{Map, Value};

use super::Resource;

/// Two types of Microsoft.Network.
struct Pair {
    parent: &'static str,
    /// The segment of the parent's path before its name.
    parents: &'static str,
    /// The parent's input, which is also the segment of a child's path before its name.
    list: &'static str,
    child: &'static str,
    /// The child's input that names its parent.
    parent_name: &'static str,
}

#[rustfmt::skip]
const PAIRS: [Pair; 3] = [
    Pair { parent: "azurerm_virtual_network", parents: "virtualNetworks", list: "subnets", child: "azurerm_subnet", parent_name: "virtualNetworkName" },
    Pair { parent: "azurerm_network_security_group", parents: "networkSecurityGroups", list: "securityRules", child: "azurerm_network_security_rule", parent_name: "networkSecurityGroupName" },
    Pair { parent: "azurerm_route_table", parents: "routeTables", list: "routes", child: "azurerm_route", parent_name: "routeTableName" },
];

pub(super) fn child_lists(terraform: &str) -> Vec<ChildList> {
    let list = |it: &Pair| ChildList {
        path: PropertyPath::of(it.list),
        collection: it.list,
        collection_member: None,
        keys: &["name"],
        is_written: true,
    };
    PAIRS.iter().filter(|it| it.parent == terraform).map(list).collect()
}

impl Resource {
    /// The ID of a resource of one of these types, in the group with this ID.
    pub(super) fn foreseen_id(&self, group: &str, inputs: &Map) -> Option<String> {
        let own = self.terraform.name.as_str();
        let pair = PAIRS.iter().find(|it| it.parent == own || it.child == own)?;
        let name = |input: &str| {
            inputs[input]
                .as_str()
                .filter(|it| !inputs[input].has_secret() && cairn_arm::id::check_name(it).is_ok())
        };
        let parents = format!("{group}/providers/Microsoft.Network/{}", pair.parents);
        Some(match pair.parent == own {
            true => format!("{parents}/{}", name("name")?),
            false => {
                format!("{parents}/{}/{}/{}", name(pair.parent_name)?, pair.list, name("name")?)
            }
        })
    }

    /// The provider deletes every child that a list lacks. So an update's list gets those of
    /// `state` that were not in the `last` inputs, and are somebody else's.
    pub(super) fn keep_others_children(&self, config: &mut Map, last: &Map, state: &Map) {
        let lists =
            self.terraform.block.properties().filter(|(name, _)| {
                self.schema.child_lists.iter().any(|it| it.collection == *name)
            });
        for (name, field) in lists {
            let [declared, listed] = [&config[&field.name], &last[name]];
            let items = |list: &Value| list.as_list().unwrap_or_default().to_vec();
            let ours = [items(declared), items(listed)].concat();
            // An item with no name yet may be any of them.
            let Some(names) =
                ours.iter().map(|it| it.get("name")?.as_str()).collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            if declared.is_opaque() || listed.is_opaque() || [declared, listed] == [&Value::Null; 2]
            {
                continue;
            }
            let mut all = items(&state[&field.name]);
            all.retain(|item| {
                !names.iter().any(|it| {
                    id::same(it, item.get("name").and_then(Value::as_str).unwrap_or_default())
                })
            });
            all.extend(items(declared));
            config.insert(field.name.clone(), all.into());
        }
    }
}
