//! Requests about the blobs of one state.

use std::sync::Arc;
use std::time::Duration;

use cairn_arm::{BlobRequest, BlobService, Connections, Error, Method, Reply};
use cairn_engine::error::{EngineError, ErrorKind};
use cairn_engine::provider::{Call, Settings};
use cairn_engine::state::Part;

use crate::address::Address;

/// What is added to the state's name for each of its blobs.
pub(crate) const STATE: &str = "";
pub(crate) const JOURNAL: &str = ".journal";
pub(crate) const HOLDER: &str = ".lock";
pub(crate) const HISTORY: &str = ".history/";

/// Marks an empty state blob that was made only to be leased. Saving erases the mark.
pub(crate) const VACANT: &str = "x-ms-meta-cairnvacant";

/// Long enough to upload a very large state.
const TIMEOUT: Duration = Duration::from_secs(600);

pub(crate) struct Blobs {
    pub(crate) address: Address,
    pub(crate) connections: Arc<Connections>,
    pub(crate) settings: Settings,
    pub(crate) service: BlobService,
}

pub(crate) fn suffix(part: Part<'_>) -> String {
    match part {
        Part::State => STATE.to_owned(),
        Part::Journal => JOURNAL.to_owned(),
        Part::Version(name) => format!("{HISTORY}{name}"),
    }
}

/// Turns a refusal with one of these codes into `None`.
pub(crate) fn unless<T>(codes: &[&str], result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if error.code().is_some_and(|code| codes.contains(&code)) => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn etag(reply: &Reply) -> String {
    reply.header("etag").unwrap_or_default().to_owned()
}

impl Blobs {
    pub(crate) fn request(&self, method: Method, suffix: &str) -> BlobRequest {
        BlobRequest::new(
            method,
            format!("{}/{}{suffix}", self.address.container, self.address.path),
        )
    }

    pub(crate) fn upload(&self, suffix: &str, json: Vec<u8>) -> BlobRequest {
        let request = self.request(Method::PUT, suffix).header("x-ms-blob-type", "BlockBlob");
        request.header("content-type", "application/json").body(json)
    }

    pub(crate) fn empty_journal(&self) -> BlobRequest {
        self.request(Method::PUT, JOURNAL).header("x-ms-blob-type", "AppendBlob")
    }

    pub(crate) fn lease(&self, suffix: &str, action: &str) -> BlobRequest {
        self.request(Method::PUT, suffix).query("comp", "lease").header("x-ms-lease-action", action)
    }

    pub(crate) async fn send(&self, request: BlobRequest) -> Result<Reply, Error> {
        let call = Call { settings: &self.settings, timeout: TIMEOUT, progress: &() };
        self.connections.open(call)?.blob(&self.service, request).await
    }

    pub(crate) async fn get(&self, suffix: &str) -> Result<Option<Reply>, Error> {
        unless(&["BlobNotFound"], self.send(self.request(Method::GET, suffix)).await)
    }

    /// Ends a blob's lease at once. False if it had none.
    pub(crate) async fn break_lease(&self, suffix: &str) -> Result<bool, Error> {
        let request = self.lease(suffix, "break").header("x-ms-lease-break-period", "0");
        let codes = ["BlobNotFound", "LeaseNotPresentWithLeaseOperation"];
        Ok(unless(&codes, self.send(request).await)?.is_some())
    }

    pub(crate) fn explain(&self, error: Error) -> EngineError {
        let Address { container, account, .. } = &self.address;
        let place = self.address.describe(STATE);
        match error.code() {
            Some("ContainerNotFound") => EngineError::state(format!(
                "the storage account `{account}` has no container `{container}`"
            ))
            .hint(format!(
                "check the name, or run `az storage container create --account-name {account} \
                 --name {container}`"
            )),
            _ if is_lease_lost(&error) => EngineError::lock_lost(&place),
            _ => EngineError {
                kind: ErrorKind::State,
                message: format!("cannot use {place}: {error}"),
                hint: error.advice().map(str::to_owned).or_else(|| {
                    is_sign_in_refused(&error).then(|| {
                        "check ARM_ACCESS_KEY or ARM_SAS_TOKEN; a signature must allow read, add, \
                         create, write, delete and list"
                            .to_owned()
                    })
                }),
            },
        }
    }
}

fn is_sign_in_refused(error: &Error) -> bool {
    matches!(error.status(), Some(401 | 403)) || error.code() == Some("InvalidAuthenticationInfo")
}

pub(crate) fn is_lease_lost(error: &Error) -> bool {
    error.code().is_some_and(|code| code.starts_with("Lease"))
}
