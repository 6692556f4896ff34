//! Which record a declaration continues.

use std::cell::LazyCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::id::ResourceId;
use crate::provider::Environment;
use crate::stack::{Declaration, NodeId, NodeKind, Stack};
use crate::state::{Instance, Record, State};

/// The declaration that each record belongs to by its ID, which outranks every name.
pub(super) type Claims = HashMap<Instance, NodeId>;

/// The records whose IDs are their own.
pub(crate) fn by_id<'a, M>(state: &'a State, environment: &Environment) -> M
where
    M: FromIterator<(ResourceId, &'a Arc<Record>)>,
{
    let mut types = HashMap::default();
    let mut own_id = |record: &'a Record| {
        let key = (&record.token, &record.version);
        match types.entry(key).or_insert_with(|| environment.type_of(record)) {
            Ok(found) => found.schema().id(&record.id).filter(|_| found.schema().has_own_id()),
            Err(_) => environment.id_of(record),
        }
    };
    // A list tells the table its size, so no long ID is hashed again as it grows.
    let found = state.records.values().filter_map(|record| Some((own_id(record)?, record)));
    Vec::from_iter(found).into_iter().collect()
}

/// For each node, the record that it continues unless its ID finds another: by alias, then by
/// type and logical name, then by key.
pub(super) fn by_name<'a>(
    stack: &Stack,
    state: &'a State,
    claims: &Claims,
) -> Vec<Option<&'a Arc<Record>>> {
    let current = || state.records.values().filter(|record| !record.retired);
    let mut keyed = HashMap::with_capacity_and_hasher(state.records.len(), Default::default());
    keyed.extend(current().map(|record| (record.key.as_str(), record)));
    let named = LazyCell::new(|| -> HashMap<(&str, &str), _> {
        current().map(|record| ((record.token.as_str(), record.name.as_str()), record)).collect()
    });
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
                Rank::Alias if declaration.options.aliases.is_empty() => None,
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
