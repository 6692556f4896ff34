//! Chooses the one credential that the settings ask for. Nothing falls through to another.

use url::Url;

use super::Source;
use crate::cloud::{self, Cloud};
use crate::error::{Error, Result};
use crate::settings::{Lookup, describe};

#[derive(Clone, PartialEq)]
pub(crate) struct Credential(pub(super) Kind);

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Application(Box<Application>),
    ManagedIdentity {
        client_id: Option<String>,
        endpoint: Option<String>,
    },
    Cli {
        tenant: Option<String>,
        subscription: Option<String>,
    },
    /// Settings that cannot work. That is an error only once a token is needed.
    Unusable {
        message: String,
        hint: Option<String>,
    },
}

#[derive(Clone, PartialEq)]
pub(super) struct Application {
    pub(super) authority: Url,
    pub(super) tenant: String,
    pub(super) client_id: Source,
    pub(super) proof: Proof,
}

#[derive(Clone, PartialEq)]
pub(super) enum Proof {
    /// A file, or its content in base64.
    Certificate {
        source: Source,
        password: String,
    },
    Secret(Source),
    Federated(Source),
    GitHub {
        url: String,
        token: String,
        audience: String,
    },
    Pipelines {
        url: String,
        token: String,
        connection: String,
    },
}

impl Credential {
    pub(crate) fn choose(lookup: Lookup<'_>, cloud: &Cloud) -> Self {
        Self(kind(lookup, cloud).unwrap_or_else(|error| Kind::Unusable {
            message: error.to_string(),
            hint: error.advice().map(str::to_owned),
        }))
    }

    pub(crate) fn is_cli(&self) -> bool {
        matches!(self.0, Kind::Cli { .. })
    }

    pub(super) fn name(&self) -> &'static str {
        match &self.0 {
            Kind::Application(application) => match application.proof {
                Proof::Certificate { .. } => "a client certificate",
                Proof::Secret(_) => "a client secret",
                _ => "OIDC",
            },
            Kind::ManagedIdentity { .. } => "a managed identity",
            Kind::Cli { .. } => "the Azure CLI",
            Kind::Unusable { .. } => "these settings",
        }
    }
}

fn kind(lookup: Lookup<'_>, cloud: &Cloud) -> Result<Kind> {
    lookup.check_readable()?;
    let owned = |key| lookup.text(key).map(str::to_owned);
    let is_on = |key| lookup.flag(key).map(|flag| flag == Some(true));
    let proof = match certificate(lookup).or_else(|| secret(lookup)) {
        None if is_on("useOidc")? || is_on("useAksWorkloadIdentity")? => {
            Some(federated(lookup, cloud)?)
        }
        None if is_on("useMsi")? => {
            let (client_id, endpoint) = (owned("clientId"), owned("msiEndpoint"));
            return Ok(Kind::ManagedIdentity { client_id, endpoint });
        }
        None => from_sdk_variables(lookup),
        proof => proof,
    };
    match proof {
        Some(proof) => application(lookup, cloud, proof),
        None if lookup.flag("useCli")? == Some(false) => {
            let switch = describe("useCli");
            Err(Error::invalid(format!("no credential is set, and {switch} is false")))
        }
        None => Ok(Kind::Cli { tenant: owned("tenantId"), subscription: owned("subscriptionId") }),
    }
}

fn source(lookup: Lookup<'_>, text: &str, file: &str) -> Option<Source> {
    let given = lookup.text(text).map(|text| Source::Text(text.to_owned()));
    given.or_else(|| lookup.text(file).map(|path| Source::File(path.to_owned())))
}

fn certificate(lookup: Lookup<'_>) -> Option<Proof> {
    let source = source(lookup, "clientCertificate", "clientCertificatePath")?;
    let password = lookup.text("clientCertificatePassword").unwrap_or_default().to_owned();
    Some(Proof::Certificate { source, password })
}

fn secret(lookup: Lookup<'_>) -> Option<Proof> {
    source(lookup, "clientSecret", "clientSecretFilePath").map(Proof::Secret)
}

fn workload_identity(lookup: Lookup<'_>) -> Option<Proof> {
    let path = lookup.variable("AZURE_FEDERATED_TOKEN_FILE")?;
    Some(Proof::Federated(Source::File(path.to_owned())))
}

fn federated(lookup: Lookup<'_>, cloud: &Cloud) -> Result<Proof> {
    let owned = |key| lookup.text(key).map(str::to_owned);
    let requested = || {
        let (url, token) = (owned("oidcRequestUrl")?, owned("oidcRequestToken")?);
        let audience = lookup.text("oidcAudience").unwrap_or(cloud.federation_audience).to_owned();
        Some(match owned("adoPipelineServiceConnectionId") {
            Some(connection) => Proof::Pipelines { url, token, connection },
            None => Proof::GitHub { url, token, audience },
        })
    };
    let given = source(lookup, "oidcToken", "oidcTokenFilePath").map(Proof::Federated);
    given.or_else(requested).or_else(|| workload_identity(lookup)).ok_or_else(|| {
        Error::invalid("OIDC is switched on, but there is no token to exchange").hint(
            "set ARM_OIDC_TOKEN or ARM_OIDC_TOKEN_FILE_PATH; \
             in GitHub Actions, give the job `permissions: id-token: write`",
        )
    })
}

/// The variables of the Azure SDKs count only when none of Pulumi's chose a credential.
fn from_sdk_variables(lookup: Lookup<'_>) -> Option<Proof> {
    let owned = |name| lookup.variable(name).map(str::to_owned);
    let certificate = owned("AZURE_CLIENT_CERTIFICATE_PATH").map(|path| Proof::Certificate {
        source: Source::File(path),
        password: owned("AZURE_CLIENT_CERTIFICATE_PASSWORD").unwrap_or_default(),
    });
    let secret = || owned("AZURE_CLIENT_SECRET").map(Source::Text).map(Proof::Secret);
    certificate.or_else(secret).or_else(|| workload_identity(lookup))
}

fn application(lookup: Lookup<'_>, cloud: &Cloud, proof: Proof) -> Result<Kind> {
    let missing = |key| Error::invalid(format!("{} is not set", describe(key)));
    let authority = lookup.variable("AZURE_AUTHORITY_HOST").unwrap_or(cloud.authority);
    Ok(Kind::Application(Box::new(Application {
        authority: cloud::secure_url("AZURE_AUTHORITY_HOST", authority)?,
        tenant: lookup.text("tenantId").ok_or_else(|| missing("tenantId"))?.to_owned(),
        client_id: source(lookup, "clientId", "clientIdFilePath")
            .ok_or_else(|| missing("clientId"))?,
        proof,
    })))
}
