//! Requests to the Blob service, with the same retries as those to Resource Manager.

use std::collections::BTreeMap;

use aws_lc_rs::hmac;
use azure_core::Bytes;
use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_engine::provider::Settings;
use reqwest::Method;
use url::Url;

use crate::cloud;
use crate::connections::Connections;
use crate::error::{Error, Result};
use crate::exchange::Service;
use crate::http::{CONTENT_LIMIT, Outgoing, Reply};
use crate::purpose::Purpose;
use crate::request::url_under;
use crate::session::Session;

const API_VERSION: &str = "2023-11-03";
const SCOPE: &str = "https://storage.azure.com/.default";
/// Where accounts with a DNS zone endpoint live.
const ZONE_DOMAIN: &str = "storage.azure.net";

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

/// How to sign in to a storage account.
#[derive(Clone)]
pub enum BlobAuth {
    /// As the identity that the session has.
    Entra,
    /// A shared access signature.
    Sas(String),
    /// An account key, in base64.
    SharedKey(String),
}

/// The Blob service of one storage account.
pub struct BlobService {
    endpoint: Url,
    proof: Proof,
}

enum Proof {
    Entra,
    Sas(String),
    SharedKey(Box<SharedKey>),
}

pub(crate) struct SharedKey {
    account: String,
    key: hmac::Key,
}

/// A request to the Blob service.
#[derive(Clone)]
pub struct BlobRequest {
    method: Method,
    path: String,
    query: Vec<(String, String)>,
    headers: Vec<(String, String)>,
    body: Bytes,
}

impl BlobRequest {
    /// `path` is `CONTAINER/BLOB`, `CONTAINER`, or empty for the service, with nothing escaped.
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self {
            method,
            path: path.into(),
            query: Vec::new(),
            headers: Vec::new(),
            body: Bytes::new(),
        }
    }

    /// Adds a query parameter.
    pub fn query(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.query.push((name.into(), value.into()));
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into().into(), ..self }
    }
}

impl Connections {
    /// What the environment offers: `ARM_ACCESS_KEY`, else `ARM_SAS_TOKEN`, else the identity.
    /// `ARM_USE_AZUREAD` asks for the identity in any case.
    /// The Azure CLI's variables count too, unless they name another account than `account`.
    pub fn blob_auth(&self, account: &str) -> BlobAuth {
        let is_for_another = self
            .variables
            .get("AZURE_STORAGE_ACCOUNT")
            .is_some_and(|it| !it.eq_ignore_ascii_case(account));
        let first = |[own, of_cli]: [&str; 2]| {
            self.variables
                .get(own)
                .or(self.variables.get(of_cli).filter(|_| !is_for_another))
                .cloned()
        };
        let entra = self.variables.get("ARM_USE_AZUREAD");
        if entra.is_some_and(|flag| flag == "1" || flag.eq_ignore_ascii_case("true")) {
            return BlobAuth::Entra;
        }
        let key = first(["ARM_ACCESS_KEY", "AZURE_STORAGE_KEY"]).map(BlobAuth::SharedKey);
        let sas = || first(["ARM_SAS_TOKEN", "AZURE_STORAGE_SAS_TOKEN"]).map(BlobAuth::Sas);
        key.or_else(sas).unwrap_or(BlobAuth::Entra)
    }

    /// An account's Blob service, at `endpoint` or else where the settings' cloud has it.
    pub fn blob_service(
        &self,
        settings: &Settings,
        account: &str,
        endpoint: Option<&str>,
        auth: BlobAuth,
    ) -> Result<BlobService> {
        if account.is_empty() || !account.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err(Error::invalid(format!("`{account}` is not a storage account's name"))
                .hint("a name has 3 to 24 lower-case letters and digits"));
        }
        let usual = format!("https://{account}.blob.{}", self.endpoint(settings)?.0.storage_domain);
        let endpoint = cloud::secure_url("the Blob endpoint", endpoint.unwrap_or(&usual))?;
        let proof = match auth {
            BlobAuth::Entra => Proof::Entra,
            BlobAuth::Sas(sas) => Proof::Sas(sas.trim_start_matches('?').to_owned()),
            BlobAuth::SharedKey(key) => {
                let key = BASE64_STANDARD.decode(key).map_err(|_| {
                    Error::invalid(format!("the key of the account `{account}` is not base64"))
                })?;
                let key = hmac::Key::new(hmac::HMAC_SHA256, &key);
                Proof::SharedKey(Box::new(SharedKey { account: account.to_owned(), key }))
            }
        };
        Ok(BlobService { endpoint, proof })
    }
}

impl BlobService {
    /// The address of `CONTAINER/BLOB`, with no signature.
    pub fn url(&self, path: &str) -> Result<String> {
        url_under(&self.endpoint, path).map(String::from)
    }
}

impl Session<'_> {
    /// Sends a request to the Blob service. Any status but a success is an error, whose
    /// [`Error::effect`] tells whether an earlier attempt may have landed.
    pub async fn blob(&self, service: &BlobService, request: BlobRequest) -> Result<Reply> {
        let mut url = url_under(&service.endpoint, &request.path)?;
        if let Proof::Sas(sas) = &service.proof {
            url.set_query(Some(sas));
        }
        if !request.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&request.query);
        }
        let is_read = matches!(request.method, Method::GET | Method::HEAD);
        let mut outgoing = Outgoing::new(request.method, url);
        (outgoing.body, outgoing.reply_limit) = (request.body, CONTENT_LIMIT);
        outgoing.set_header("x-ms-version", API_VERSION)?;
        for (name, value) in &request.headers {
            outgoing.set_header(name, value.trim())?;
        }
        let service = match &service.proof {
            Proof::Entra => self.storage_token_service(&service.endpoint)?,
            Proof::Sas(_) => Service::Anonymous,
            Proof::SharedKey(key) => Service::SharedKey(key),
        };
        self.exchange(service, if is_read { Purpose::Read } else { Purpose::Write }, &outgoing)
            .await
    }

    fn storage_token_service(&self, endpoint: &Url) -> Result<Service<'static>> {
        let domains = [self.client.profile.cloud.storage_domain, ZONE_DOMAIN];
        let is_storage = domains.iter().any(|domain| cloud::is_in_domain(endpoint, domain));
        if self.is_own(endpoint) {
            Ok(Service::ResourceManager)
        } else if is_storage || cloud::is_loopback(endpoint) {
            Ok(Service::Scope(SCOPE))
        } else {
            let host = endpoint.host_str().unwrap_or_default();
            Err(Error::invalid(format!("{host} is not Azure Storage, so it gets no token"))
                .hint("set ARM_ACCESS_KEY or ARM_SAS_TOKEN"))
        }
    }
}

impl SharedKey {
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
