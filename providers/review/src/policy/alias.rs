//! Where an alias is in a request. Most follow from their names, and the catalog confirms that.

use cairn_catalog::{Object, Shape};

use super::step::{Step, steps};

#[derive(Clone)]
pub(super) enum Route {
    /// The type has this path.
    Known(Vec<Step>),
    /// Only other API versions have it.
    OfOtherVersions,
    /// Nothing confirms it, so a request that lacks the path may have the value elsewhere.
    Guessed,
}

const MACHINE: &str = "microsoft.compute/virtualmachines";
const SCALE_SET: &str = "microsoft.compute/virtualmachinescalesets";
const DATABASE: &str = "microsoft.sql/servers/databases";

/// The aliases whose paths are not their names: the type, the alias and the path.
const RENAMED: [(&str, &str, &str); 10] = [
    (MACHINE, "sku.name", "hardwareProfile.vmSize"),
    (MACHINE, "osdisk.uri", "storageProfile.osDisk.vhd.uri"),
    (
        SCALE_SET,
        "osdisk.vhdcontainers",
        "virtualMachineProfile.storageProfile.osDisk.vhdContainers",
    ),
    (SCALE_SET, "osdisk.imageurl", "virtualMachineProfile.storageProfile.osDisk.image.uri"),
    (DATABASE, "edition", "sku.tier"),
    (DATABASE, "requestedserviceobjectivename", "sku.name"),
    ("microsoft.sql/servers/elasticpools", "edition", "sku.tier"),
    ("microsoft.storage/storageaccounts", "accounttype", "sku.name"),
    (
        "microsoft.storage/storageaccounts",
        "enableblobencryption",
        "encryption.services.blob.enabled",
    ),
    (
        "microsoft.storage/storageaccounts",
        "enablefileencryption",
        "encryption.services.file.enabled",
    ),
];

/// Members that only other API versions than the catalog's have, by the start of their types.
const OF_OTHER_VERSIONS: [(&str, &str); 5] = [
    ("microsoft.documentdb/databaseaccounts", "iprangefilter"),
    ("microsoft.documentdb/databaseaccounts", "provisionedthroughputsettings"),
    (DATABASE, "storageaccounttype"),
    ("microsoft.sql/managedinstances", "storageaccounttype"),
    ("microsoft.sql/servers", "createmode"),
];

pub(super) fn route(kind: &str, path: &[Step]) -> Route {
    if let Some((.., real)) =
        RENAMED.iter().find(|(own, name, _)| *own == kind && steps(name) == path)
    {
        return Route::Known(steps(real));
    }
    let is_listed = |(own, name): &(&str, &str)| {
        kind.starts_with(own) && path.contains(&Step::Member((*name).to_owned()))
    };
    let bodies = cairn_catalog::resources_of(kind).into_iter().map(|it| &it.body).collect();
    match confirmed(bodies, path) {
        Some(path) => Route::Known(path),
        None if OF_OTHER_VERSIONS.iter().any(is_listed) => Route::OfOtherVersions,
        None => Route::Guessed,
    }
}

/// The path of an alias that several of Compute's types share, such as `Microsoft.Compute/imageSku`.
/// The inner `None` is a type that lacks it.
pub(super) fn shared(path: &[Step], kind: &str) -> Option<Option<Vec<Step>>> {
    let [Step::Member(name)] = path else { return None };
    let start = match kind {
        MACHINE => "",
        SCALE_SET => "virtualMachineProfile.",
        _ => return Some(None),
    };
    let rest = match name.strip_prefix("image") {
        Some(part @ ("publisher" | "offer" | "sku" | "version" | "id")) => {
            format!("storageProfile.imageReference.{part}")
        }
        _ if name == "licensetype" => name.clone(),
        _ => return None,
    };
    Some(Some(steps(&format!("{start}{rest}"))))
}

/// Whether a type has tags and a location, if the catalog has it.
pub(super) fn is_indexed(kind: &str) -> Option<bool> {
    let resources = cairn_catalog::resources_of(kind);
    let has =
        |object: &Object, name: &str| object.members.get(name).is_some_and(|it| !it.read_only);
    let mut bodies = resources.iter().flat_map(|it| objects(&it.body));
    (!resources.is_empty()).then(|| bodies.any(|it| has(it, "tags") && has(it, "location")))
}

fn objects(shape: &'static Shape) -> Vec<&'static Object> {
    match shape {
        Shape::Object(object) => vec![object.get()],
        Shape::Tagged { variants, .. } => variants.iter().map(|(_, it)| it.get()).collect(),
        Shape::OneOf(shapes) => shapes.iter().flat_map(objects).collect(),
        _ => Vec::new(),
    }
}

fn members(shape: &'static Shape, name: &str) -> Vec<&'static Shape> {
    let all = objects(shape).into_iter().flat_map(|it| &it.members);
    match shape {
        Shape::Any | Shape::StringSet => vec![&Shape::Any],
        Shape::Map(value) => vec![value],
        _ => {
            all.filter(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, it)| &it.shape).collect()
        }
    }
}

/// `path` without the segments that only name a variant, if the shapes have the rest.
fn confirmed(mut shapes: Vec<&'static Shape>, path: &[Step]) -> Option<Vec<Step>> {
    let mut real = Vec::new();
    for step in path {
        let inner: Vec<_> = shapes.iter().flat_map(|it| members(it, "properties")).collect();
        let next: Vec<_> = match step {
            Step::Member(name) => {
                shapes.iter().chain(&inner).flat_map(|it| members(it, name)).collect()
            }
            Step::Each => shapes
                .iter()
                .filter_map(|it| {
                    if let Shape::List(item) = it {
                        Some(&**item)
                    } else {
                        Some(*it).filter(|it| **it == Shape::Any)
                    }
                })
                .collect(),
        };
        let is_variant = |name: &str| {
            let has = |it: &&Shape| matches!(it, Shape::Tagged { variants, .. } if variants.iter().any(|(tag, _)| tag.eq_ignore_ascii_case(name)));
            (name == "default" && !shapes.is_empty()) || shapes.iter().chain(&inner).any(has)
        };
        match step {
            _ if !next.is_empty() => (shapes, _) = (next, real.push(step.clone())),
            Step::Member(name) if is_variant(name) => {}
            _ => return None,
        }
    }
    Some(real)
}
