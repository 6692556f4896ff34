//! Which record a declaration continues.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::id;
use crate::provider::Packages;
use crate::schema::Existence;
use crate::stack::{Declaration, NodeId, NodeKind, Stack};
use crate::state::{Instance, Record, State};

/// The declaration that each record belongs to by its ID, which outranks every name.
pub(super) type Claims = HashMap<Instance, NodeId>;

/// The records whose IDs are their own, by folded ID.
pub(crate) fn by_id<'a, M>(state: &'a State, packages: &Packages) -> M
where
    M: FromIterator<(String, &'a Arc<Record>)>,
{
    let owns_id = |record: &&Arc<Record>| {
        let found = packages.resource(&record.token, record.version.as_deref());
        !record.id.is_empty() && found.map_or(true, |found| has_own_id(found.schema().existence))
    };
    state.records.values().filter(owns_id).map(|record| (id::fold(&record.id), record)).collect()
}

pub(crate) fn has_own_id(existence: Existence) -> bool {
    matches!(existence, Existence::Created | Existence::WithParent)
}

/// For each node, the record that it continues unless its ID finds another: by alias, then by
/// type and logical name, then by key.
pub(super) fn by_name<'a>(
    stack: &Stack,
    state: &'a State,
    claims: &Claims,
) -> Vec<Option<&'a Arc<Record>>> {
    let current = || state.records.values().filter(|record| !record.retired);
    let keyed: HashMap<&str, _> = current().map(|record| (record.key.as_str(), record)).collect();
    let named: HashMap<(&str, &str), _> =
        current().map(|record| ((record.token.as_str(), record.name.as_str()), record)).collect();
    let declarations: Vec<(NodeId, &str, &Declaration)> = (stack.nodes.iter().enumerate())
        .filter_map(|(node, found)| match &found.kind {
            NodeKind::Resource(declaration) if declaration.get.is_none() => {
                Some((node, found.key.as_str(), &**declaration))
            }
            _ => None,
        })
        .collect();
    let aliased: HashSet<(&str, &str)> = (declarations.iter())
        .flat_map(|(_, _, declaration)| &declaration.options.aliases)
        .map(|alias| (alias.token.as_str(), alias.name.as_str()))
        .collect();

    let mut matches = vec![None; stack.nodes.len()];
    let mut taken: HashSet<Instance> = claims.keys().copied().collect();
    for (instance, node) in claims {
        matches[*node] = state.records.get(instance);
    }
    for rank in [Rank::Alias, Rank::NameAndKey, Rank::Name, Rank::Key] {
        for &(node, key, declaration) in &declarations {
            if matches[node].is_some() {
                continue;
            }
            let own =
                (declaration.resource_type.schema().token.as_str(), declaration.name.as_str());
            let is_free = |record: &&&Arc<Record>| !taken.contains(&record.instance);
            let found = match rank {
                // An alias that has done its work must not take a newcomer with the old name.
                Rank::Alias if named.contains_key(&own) && !aliased.contains(&own) => None,
                Rank::Alias => (declaration.options.aliases.iter())
                    .filter_map(|alias| named.get(&(alias.token.as_str(), alias.name.as_str())))
                    .find(is_free),
                Rank::NameAndKey => keyed.get(key).filter(|it| (&*it.token, &*it.name) == own),
                Rank::Name => named.get(&own),
                Rank::Key => keyed.get(key),
            };
            if let Some(record) = found.filter(is_free) {
                taken.insert(record.instance);
                matches[node] = Some(*record);
            }
        }
    }
    matches
}

#[derive(Clone, Copy)]
enum Rank {
    Alias,
    NameAndKey,
    Name,
    Key,
}
