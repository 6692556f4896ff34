//! Requests to the Blob service, with the same retries as those to Resource Manager.

use reqwest::Method;
use url::Url;

use super::Session;
use super::exchange::Service;
use crate::blob::{BlobRequest, BlobService, Proof};
use crate::cloud;
use crate::error::{Error, Result};
use crate::purpose::Purpose;
use crate::reply::Reply;

const SCOPE: &str = "https://storage.azure.com/.default";
/// Where accounts with a DNS zone endpoint live.
const ZONE_DOMAIN: &str = "storage.azure.net";

impl Session<'_> {
    /// Sends a request to the Blob service. Any status but a success is an error, whose
    /// [`Error::effect`] tells whether an earlier attempt may have landed.
    pub async fn blob(&self, service: &BlobService, request: BlobRequest) -> Result<Reply> {
        let outgoing = request.outgoing(service)?;
        let is_read = matches!(outgoing.method, Method::GET | Method::HEAD);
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
