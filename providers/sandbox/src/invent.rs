//! Made-up values that are well formed, and the same for the same seed.

use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_catalog::{Member, Shape};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::TENANT;

/// How far an invented object nests. Some of the catalog's shapes are recursive.
const DEPTH: usize = 4;
/// The values of an enumeration that a healthy resource would show.
const HEALTHY: [&str; 9] =
    ["Succeeded", "Ready", "Running", "Active", "Online", "Available", "Normal", "Full", "Enabled"];

pub(crate) fn number(seed: &str) -> u64 {
    Sha256::digest(seed).iter().take(8).fold(0, |number, byte| number << 8 | u64::from(*byte))
}

pub(crate) fn guid(seed: &str) -> String {
    let hash = Sha256::digest(seed);
    uuid::Builder::from_random_bytes(std::array::from_fn(|index| hash[index]))
        .into_uuid()
        .to_string()
}

/// Eight characters for a host name.
pub(crate) fn label(seed: &str) -> String {
    format!("{:08x}", number(seed) >> 32)
}

/// A 512-bit key in base64.
pub(crate) fn key(seed: &str) -> String {
    BASE64_STANDARD.encode(sha2::Sha512::digest(seed))
}

/// An address in the range that is kept for documentation.
pub(crate) fn address(seed: &str) -> String {
    format!("203.0.113.{}", 1 + number(seed) % 254)
}

pub(crate) fn now() -> String {
    format!("{:.7}", jiff::Timestamp::now())
}

/// Makes up the values of one resource, each from the name of its member.
pub(crate) struct Inventor<'a> {
    pub(crate) seed: &'a str,
    /// The resource's name.
    pub(crate) name: &'a str,
    pub(crate) time: &'a str,
    /// Whether all lists have items, as an action's do. Of a new resource's, only addresses do.
    pub(crate) fill_lists: bool,
}

impl Inventor<'_> {
    /// A value for the member at a dotted path, unless a healthy resource would have none.
    pub(crate) fn member(&self, path: &str, member: &Member) -> Option<Value> {
        let known = member.limits.as_ref().map_or(&[][..], |limits| &limits.values);
        let healthy = HEALTHY
            .iter()
            .find_map(|word| known.iter().find(|value| value.eq_ignore_ascii_case(word)));
        match member.constant.as_ref().or(healthy).or(known.first()) {
            Some(value) if member.shape == Shape::String && !is_absent(path) => {
                Some(value.as_str().into())
            }
            _ => self.value(path, &member.shape),
        }
    }

    pub(crate) fn value(&self, path: &str, shape: &Shape) -> Option<Value> {
        if is_absent(path) || path.matches('.').count() > DEPTH {
            return None;
        }
        let object = match shape {
            // The catalog has no shape for bytes.
            Shape::Any if path.to_lowercase().contains("kubeconfig") => {
                return self.text(path).map(Value::from);
            }
            Shape::Any => return None,
            Shape::Bool => return Some(false.into()),
            Shape::Integer | Shape::Number => return Some(0.into()),
            Shape::String => return self.text(path).map(Value::from),
            Shape::Map(_) | Shape::StringSet => return Some(json!({})),
            Shape::List(item) => {
                let count = if self.fill_lists || holds_addresses(path) { 2 } else { 0 };
                return Some(
                    (1..=count)
                        .filter_map(|index| self.value(&format!("{path}{index}"), item))
                        .collect(),
                );
            }
            Shape::OneOf(shapes) => return self.value(path, shapes.first()?),
            Shape::Tagged { variants, .. } => variants.first()?.1,
            Shape::Object(object) => *object,
        };
        let members = object.get().members.iter().filter(|(_, member)| !member.write_only);
        Some(
            members
                .filter_map(|(name, member)| {
                    Some((name, self.member(&format!("{path}.{name}"), member)?))
                })
                .collect(),
        )
    }

    fn text(&self, path: &str) -> Option<String> {
        let (holder, name) = path.rsplit_once('.').unwrap_or(("", path));
        let name = name.trim_end_matches(|last: char| last.is_ascii_digit()).to_lowercase();
        let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let seed = format!("{}{path}", self.seed);
        // A name that never resolves, so that nothing real is reached through it.
        let host = || format!("{}-{}.sandbox.invalid", self.name.to_lowercase(), label(&seed));
        Some(match name.as_str() {
            "id" | "type" | "location" => return None,
            _ if ends(&["resourceid", "managedby"]) => return None,
            _ if ends(&["tenantid"]) => TENANT.to_owned(),
            _ if ends(&["provisioningstate"]) => "Succeeded".to_owned(),
            _ if name.contains("kubeconfig")
                || holder.contains("kubeconfig") && name == "value" =>
            {
                kubeconfig(self.name, &host(), &seed)
            }
            _ if name.contains("connectionstring") => {
                format!(
                    "Endpoint=sb://{}/;SharedAccessKeyName=key;SharedAccessKey={}",
                    host(),
                    key(&seed)
                )
            }
            _ if ends(&["valid"]) => label(&seed),
            _ if ends(&["id", "guid", "instrumentationkey"]) => guid(&seed),
            _ if ends(&["fqdn", "hostname", "host", "domain", "domainname", "server"]) => host(),
            "nameservers" => host(),
            _ if ends(&["url", "uri", "endpoint", "link"]) || holder.ends_with("ndpoints") => {
                format!("https://{}/", host())
            }
            _ if ends(&["ip", "ipaddress", "ipaddresses"]) => address(&seed),
            _ if ends(&[
                "time",
                "date",
                "timestamp",
                "utc",
                "modified",
                "created",
                "till",
                "until",
            ]) =>
            {
                self.time.to_owned()
            }
            _ if ["At", "On"].iter().any(|ending| path.ends_with(ending)) => self.time.to_owned(),
            _ if ends(&["sastoken", "sas"]) => sas(&seed),
            _ if ends(&["key", "secret", "password", "token", "value", "primary", "secondary"]) => {
                key(&seed)
            }
            _ if ends(&["version"]) => "1.0.0".to_owned(),
            _ if ends(&["state", "status"]) => "Ready".to_owned(),
            "name" | "keyname" if !holder.is_empty() => holder.rsplit('.').next()?.to_owned(),
            _ => format!("{}-{}", self.name, label(&seed)),
        })
    }
}

/// Whether the list is one that Azure fills as it creates the resource.
fn holds_addresses(path: &str) -> bool {
    let path = path.to_lowercase();
    ["ipaddresses", "nameservers"].iter().any(|ending| path.ends_with(ending))
}

/// Whether the member tells of trouble, or of a further page.
fn is_absent(path: &str) -> bool {
    let name = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    ["error", "fail", "nextlink", "skiptoken", "continuation", "deleted", "deletion", "systemdata"]
        .iter()
        .any(|word| name.contains(word))
}

pub(crate) fn sas(seed: &str) -> String {
    let signature = BASE64_STANDARD.encode(Sha256::digest(seed));
    url::form_urlencoded::Serializer::new("sv=2015-04-05&sp=r&se=2099-01-01".to_owned())
        .append_pair("sig", &signature)
        .finish()
}

fn kubeconfig(name: &str, host: &str, seed: &str) -> String {
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": {"server": format!("https://{host}:443")}}],
        "users": [{"name": name, "user": {"token": guid(seed)}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    });
    BASE64_STANDARD.encode(format!("{config:#}\n"))
}

/// The IDs of the user-assigned identity that has this seed.
pub(crate) fn principal(seed: &str) -> Value {
    json!({
        "principalId": guid(&format!("{seed}principal")),
        "clientId": guid(&format!("{seed}client")),
    })
}
