//! The settings of a provider that say which service it works on.
//!
//! No schema marks them, so they are told by their names.

use cairn_engine::provider::Settings;
use cairn_engine::value::{Map, Value};
use sha2::{Digest, Sha256};
use url::Url;

use crate::error::{Error, Result};
use crate::protocol::{Block, Type};

/// cairn's own setting: for each former address, the one at which the same service is now.
pub(crate) const MOVED: &str = "movedAddresses";
/// The words in which the name of an address ends, but for an `_id` or a `_name`.
#[rustfmt::skip]
const PLACES: [&str; 20] = [
    "account", "address", "cluster", "context", "database", "endpoint", "host", "hostname", "namespace",
    "org", "organization", "owner", "port", "project", "region", "server", "subscription", "tenant",
    "uri", "url",
];
/// The words that make it the address of something on the way there, or of who signs in.
#[rustfmt::skip]
const WAYS: [&str; 16] = [
    "auth", "bastion", "billing", "credentials", "impersonate", "login", "metadata", "msi", "oauth",
    "oauth2", "oidc", "proxy", "service", "ssh", "sts", "token",
];
/// Starts what state holds of a secret address.
const DIGEST: &str = "sha256:";

/// The addresses that a provider's settings give, by their paths.
pub(crate) struct Addresses<'a> {
    given: Map,
    moved: &'a Value,
}

impl<'a> Addresses<'a> {
    /// `None` while one of them is unknown, or a secret that cannot be opened.
    pub(crate) fn of(config: &Block, settings: &'a Settings) -> Option<Self> {
        let (mut given, moved) = (Map::new(), &settings[MOVED]);
        collect(config, settings, "", &mut given)?;
        (!moved.has_unknown() && !moved.has_sealed()).then_some(Self { given, moved })
    }

    /// As state holds them.
    pub(crate) fn to_record(&self) -> Map {
        let recorded = |value: &Value| match value.has_secret() {
            true => digest(text(value)).into(),
            false => value.clone(),
        };
        self.given.iter().map(|(path, value)| (path.clone(), recorded(value))).collect()
    }

    /// Fails unless they lead to the service that the `recorded` ones did.
    pub(crate) fn admit(&self, recorded: &Map) -> Result<()> {
        let mut paths = recorded.keys().chain(self.given.keys());
        let differs = |path: &&String| {
            let (old, new) = (text(&recorded[*path]), text(&self.given[*path]));
            let was = |address: &str| old == address || old == digest(address);
            let mut moves = self.moved.as_object().into_iter().flatten();
            !was(new) && !moves.any(|(from, to)| was(&plain(from)) && spelled(to) == new)
        };
        let Some(path) = paths.find(differs) else { return Ok(()) };
        let now = self.to_record();
        let [old, new] = [recorded, &now].map(|it| match text(&it[path]) {
            secret if secret.starts_with(DIGEST) => "[secret]".to_owned(),
            address => format!("{address:?}"),
        });
        Err(Error::unusable(
            format!("it was made with the provider's `{path}` at {old}, but this run has {new}"),
            format!(
                "put the setting back, and give another service a provider of its own; if the same \
                 service has moved, set the provider's `{MOVED}` to {{{old}: {new}}}"
            ),
        ))
    }
}

fn collect(block: &Block, members: &Map, above: &str, found: &mut Map) -> Option<()> {
    for (name, field) in block.properties().filter(|(_, it)| !it.sensitive) {
        let stem = field.name.trim_end_matches("_id").trim_end_matches("_name");
        let (value, path) = (&members[name], format!("{above}{name}"));
        let is_place = stem.rsplit('_').next().is_some_and(|it| PLACES.contains(&it));
        match field.visible_type() {
            _ if stem.split('_').any(|it| WAYS.contains(&it)) => {}
            Type::Object(_) if value.is_opaque() => return None,
            Type::Object(inner) => {
                if let Some(members) = value.as_object() {
                    let marked = |leaf: &Value| match value {
                        Value::Secret(_) => Value::secret(leaf.clone()),
                        _ => leaf.clone(),
                    };
                    collect(inner, &members.map_leaves(&marked), &format!("{path}."), found)?;
                }
            }
            Type::String | Type::Number if is_place => {
                if value.is_opaque() {
                    return None;
                }
                let address = Some(spelled(value)).filter(|it| !it.is_empty()).map(Value::from);
                let marked = |it| if value.has_secret() { Value::secret(it) } else { it };
                found.extend(address.map(|it| (path, marked(it))));
            }
            _ => {}
        }
    }
    Some(())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn spelled(value: &Value) -> String {
    value.as_number().map_or_else(|| plain(text(value)), |it| it.to_string())
}

/// An address without the parts in which a credential may be.
fn plain(address: &str) -> String {
    match Url::parse(address).ok().filter(Url::has_host) {
        Some(url) => {
            let rest = &url[url::Position::BeforeHost..url::Position::AfterPath];
            format!("{}://{}", url.scheme(), rest.trim_end_matches('/'))
        }
        None => address.rsplit('@').next().unwrap_or(address).to_owned(),
    }
}

fn digest(address: &str) -> String {
    format!("{DIGEST}{}", hex::encode(Sha256::digest(address)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Field;

    fn block(fields: impl IntoIterator<Item = (&'static str, Type)>) -> Block {
        let field = |(name, kind): (&str, Type)| Field {
            name: name.to_owned(),
            property: Some(name.to_owned()),
            kind,
            ..Field::default()
        };
        Block { fields: fields.into_iter().map(field).collect() }
    }

    #[test]
    fn only_what_names_the_service_counts_and_never_its_credentials() {
        let inner = || Type::Object(block([("host", Type::String)]));
        let texts = ["base_url", "project_id", "proxy_url", "user", "region"];
        let others = [("port", Type::Number), ("cluster", inner()), ("oauth", inner())];
        let config = block(texts.map(|it| (it, Type::String)).into_iter().chain(others));
        let settings = Value::from(serde_json::json!({
            "base_url": "https://ann:word@Example.org:443/v1/?key=1",
            "project_id": "shop", "proxy_url": "http://relay", "user": "ann", "port": 5432,
            "cluster": {"host": "one"}, "oauth": {"host": "two"},
        }));
        let mut settings = settings.as_object().unwrap().clone();
        let recorded = Addresses::of(&config, &settings).unwrap().to_record();
        assert_eq!(
            Value::from(recorded.clone()).to_revealed_json(),
            serde_json::json!({
                "base_url": "https://example.org/v1", "project_id": "shop", "port": "5432",
                "cluster.host": "one",
            })
        );

        settings.insert("project_id".to_owned(), Value::secret("shop"));
        let addresses = Addresses::of(&config, &settings).unwrap();
        assert!(!format!("{:?}", addresses.to_record()).contains("shop"));
        assert!(
            addresses.admit(&recorded).is_ok() && addresses.admit(&addresses.to_record()).is_ok()
        );

        settings.insert("region".to_owned(), "north".into());
        assert!(Addresses::of(&config, &settings).unwrap().admit(&recorded).is_err());
        settings.insert("region".to_owned(), Value::UNKNOWN);
        assert!(Addresses::of(&config, &settings).is_none());
    }
}
