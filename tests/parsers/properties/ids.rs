//! Resource IDs, as the engine compares them and as the client builds and reads them.

use cairn_arm::id::{check_name, parse};
use cairn_arm::template;
use cairn_engine::id::{ancestors, fold, same};
use cairn_engine::provider::Identity;
use cairn_engine::value::Map;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "/subscriptions/s", "/resourceGroups/g", "/providers/A.B", "/things/t", "/", "providers", "a",
    "Z", ".", "..", "%2F", "?", "#", "\\", "{name}", "é", "İ", "Σ",
];
const TEMPLATE: &str = "/{*scope}/providers/A.B/things/{name}";

pub fn check(bytes: &[u8]) -> bool {
    let (scope, name) = super::halves(bytes);
    let (scope, name) = (super::text(scope, PIECES), super::text(name, PIECES));
    compares(&scope);
    if let Some(parts) = parse(&scope) {
        assert_eq!(check_name(parts.name), Ok(()), "{scope:?}");
        assert!(scope.trim_end_matches('/').ends_with(&format!("/{}", parts.name)), "{scope:?}");
    }
    if let Some([above, name]) = captured(&scope) {
        let id = filled(&above, &name).expect("what was captured fills the template");
        assert!(same(&id.replace('/', ""), &scope.replace('/', "")), "{scope:?} became {id:?}");
    }

    let Some(id) = filled(&scope, &name) else { return false };
    assert!(id.split('/').skip(1).all(|segment| check_name(segment).is_ok()), "{id:?}");
    let segments: Vec<_> = scope.split('/').filter(|it| !it.is_empty()).collect();
    let rooted = format!("/{}", segments.join("/"));
    assert_eq!(captured(&id).unwrap(), [&*rooted, &*name]);
    if let Some(above) = parse(&rooted) {
        let parts = parse(&id).expect("a resource under a resource is one");
        assert_eq!((&*parts.resource_type, parts.name), ("A.B/things", &*name));
        assert_eq!((parts.subscription, parts.group), (above.subscription, above.group));
    }
    true
}

fn captured(id: &str) -> Option<[String; 2]> {
    let inputs = template::parse(&TEMPLATE.to_owned().into(), id, None)?.inputs;
    Some(["scope", "name"].map(|name| inputs[name].as_str().unwrap().to_owned()))
}

fn filled(scope: &str, name: &str) -> Option<String> {
    let inputs = Map::from([("scope".to_owned(), scope.into()), ("name".to_owned(), name.into())]);
    match template::fill(&TEMPLATE.to_owned().into(), &Map::new(), &inputs).ok()? {
        Identity::Known(id) => Some(id),
        other => panic!("every value is known, but the ID is {other:?}"),
    }
}

/// Case and a final slash do not count, and a child of an ID is still one once both are folded.
fn compares(id: &str) {
    let folded = fold(id);
    assert_eq!(fold(&folded), folded);
    assert!(same(id, &format!("{id}/")) && !same(id, &format!("{id}/x")), "{id:?}");
    let under = fold(&format!("{}/things/x", id.trim_end_matches('/')));
    assert!(folded.is_empty() || ancestors(&under).any(|above| above == folded), "{id:?}");
}
