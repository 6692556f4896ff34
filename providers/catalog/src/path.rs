//! From a path to its entries.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{ArmType, Function, Resource};
use crate::template::{Template, segments};
use crate::{archive, token};

/// The first line of a namespace's section. Keys are type names in lower case, and `*` holds the
/// entries whose type is an input.
#[derive(Deserialize)]
struct Namespace {
    types: BTreeMap<String, ArmType>,
    resources: BTreeMap<String, Vec<String>>,
    functions: BTreeMap<String, Vec<String>>,
}

/// The namespace of a type, and the type's key in it.
fn namespace(arm_type: &str) -> Option<(&'static Namespace, String)> {
    let key = arm_type.to_ascii_lowercase();
    let name = key.split('/').next()?;
    Some((archive::section(&format!("namespace/{name}"))?.line(0)?, key))
}

/// The type that an ID or a collection's path names, spelled as the path spells it. For an
/// action's path, the action's name is the last part.
pub fn arm_type_of(path: &str) -> Option<String> {
    let parts: Vec<&str> = segments(path).collect();
    let starts_namespace = |pair: &[&str]| match pair {
        [key, name] => key.eq_ignore_ascii_case("providers") && name.contains('.'),
        _ => false,
    };
    let Some(start) = parts.windows(2).rposition(starts_namespace) else {
        let is_group = matches!(parts.len(), 3 | 4)
            && parts.get(2).is_some_and(|part| part.eq_ignore_ascii_case("resourceGroups"));
        return is_group.then(|| "Microsoft.Resources/resourceGroups".to_owned());
    };
    let (namespace, rest) = parts.get(start + 1..)?.split_first()?;
    Some(rest.iter().step_by(2).fold((*namespace).to_owned(), |name, part| name + "/" + part))
}

/// A Resource Manager type, by name.
pub fn arm_type(name: &str) -> Option<&'static ArmType> {
    let (namespace, key) = namespace(name)?;
    namespace.types.get(&key)
}

/// The types directly under a type.
pub fn child_types(parent: &str) -> Vec<&'static ArmType> {
    let Some((namespace, key)) = namespace(parent) else { return Vec::new() };
    let prefix = key + "/";
    let under = namespace.types.range(prefix.clone()..);
    under
        .map_while(|(key, child)| Some((key.strip_prefix(&prefix)?, child)))
        .filter_map(|(rest, child)| (!rest.contains('/')).then_some(child))
        .collect()
}

/// The entries of a Resource Manager type, at whatever scope.
pub fn resources_of(arm_type: &str) -> Vec<&'static Resource> {
    let tokens = namespace(arm_type).and_then(|(namespace, key)| namespace.resources.get(&key));
    let entries = tokens.into_iter().flatten().filter_map(|token| token::resource(token).ok());
    entries.map(|found| found.entry).collect()
}

/// The resource types that an ID fits, the most specific path first. Where several share a path,
/// [`Resource::tag`] tells them apart.
pub fn resources_at(id: &str) -> Vec<&'static Resource> {
    let tokens = candidates(id, |namespace| &namespace.resources);
    fitting(id, tokens.filter_map(|token| Some(token::resource(token).ok()?.entry)), |r| &r.path)
}

/// The functions whose path this is, but for getters of resources, the most specific first.
pub fn functions_at(path: &str) -> Vec<&'static Function> {
    let tokens = candidates(path, |namespace| &namespace.functions);
    fitting(path, tokens.filter_map(|token| Some(token::function(token).ok()?.entry)), |f| &f.path)
}

fn candidates(
    path: &str,
    table: fn(&'static Namespace) -> &'static BTreeMap<String, Vec<String>>,
) -> impl Iterator<Item = &'static String> {
    let found = arm_type_of(path).and_then(|arm_type| namespace(&arm_type));
    let lists = found.map(|(namespace, key)| [&key, "*"].map(|key| table(namespace).get(key)));
    lists.into_iter().flatten().flatten().flatten()
}

fn fitting<T>(
    path: &str,
    entries: impl Iterator<Item = &'static T>,
    template: fn(&T) -> &Template,
) -> Vec<&'static T> {
    let mut found: Vec<_> = entries.filter(|entry| template(entry).parse(path).is_some()).collect();
    found.sort_by_key(|entry| std::cmp::Reverse(template(entry).fixed_pieces()));
    found
}
