//! Signs a request to Azure Storage with an account's key.

use std::collections::BTreeMap;

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::error::{Error, Result};
use crate::http::Outgoing;

/// The standard headers that a Shared Key signature covers, in its order.
const SIGNED_HEADERS: [&str; 11] = [
    "content-encoding",
    "content-language",
    "content-length",
    "content-md5",
    "content-type",
    "date",
    "if-modified-since",
    "if-match",
    "if-none-match",
    "if-unmodified-since",
    "range",
];

pub(crate) struct SharedKey {
    account: String,
    key: hmac::Key,
}

impl SharedKey {
    /// From a key in base64.
    pub(crate) fn new(account: &str, key: &str) -> Result<Self> {
        let key = BASE64_STANDARD.decode(key).map_err(|_| {
            Error::invalid(format!("the key of the account `{account}` is not base64"))
        })?;
        Ok(Self { account: account.to_owned(), key: hmac::Key::new(hmac::HMAC_SHA256, &key) })
    }

    pub(crate) fn sign(&self, outgoing: &mut Outgoing) -> Result<()> {
        let now = jiff::Timestamp::now().strftime("%a, %d %b %Y %H:%M:%S GMT");
        outgoing.set_header("x-ms-date", &now.to_string())?;
        let signature = hmac::sign(&self.key, self.canonical(outgoing).as_bytes());
        let signature = BASE64_STANDARD.encode(signature);
        outgoing.set_header("authorization", &format!("SharedKey {}:{signature}", self.account))
    }

    fn canonical(&self, outgoing: &Outgoing) -> String {
        let header = |name: &str| {
            let value = outgoing.headers.get(name).map(|value| value.as_bytes());
            String::from_utf8_lossy(value.unwrap_or_default()).into_owned()
        };
        let mut lines = vec![outgoing.method.to_string()];
        lines.extend(SIGNED_HEADERS.map(|name| match (name, outgoing.body.len()) {
            ("content-length", length @ 1..) => length.to_string(),
            _ => header(name),
        }));
        let names = outgoing.headers.keys().map(|name| name.as_str());
        let mut names: Vec<_> = names.filter(|name| name.starts_with("x-ms-")).collect();
        // The service sorts as .NET does, with `_` before the digits.
        names.sort_by_key(|name| name.replace('_', "/"));
        lines.extend(names.into_iter().map(|name| format!("{name}:{}", header(name))));
        lines.push(format!("/{}{}", self.account, outgoing.url.path()));
        let query: BTreeMap<_, _> =
            outgoing.url.query_pairs().map(|(name, value)| (name.to_lowercase(), value)).collect();
        lines.extend(query.into_iter().map(|(name, value)| format!("{name}:{value}")));
        lines.join("\n")
    }
}
