//! The clouds, their endpoints, and which hosts a token may go to.

use url::{Host, Url};

use crate::error::{Error, Result};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Cloud {
    pub(crate) name: &'static str,
    aliases: &'static [&'static str],
    pub(crate) authority: &'static str,
    pub(crate) resource_manager: &'static str,
    pub(crate) storage_domain: &'static str,
    pub(crate) vault_domain: &'static str,
    /// What a federated credential must be issued for.
    pub(crate) federation_audience: &'static str,
}

static CLOUDS: [Cloud; 3] = [
    Cloud {
        name: "public",
        aliases: &["global", "AzureCloud", "AzurePublicCloud"],
        authority: "https://login.microsoftonline.com",
        resource_manager: "https://management.azure.com",
        storage_domain: "core.windows.net",
        vault_domain: "vault.azure.net",
        federation_audience: "api://AzureADTokenExchange",
    },
    Cloud {
        name: "usgovernment",
        aliases: &["usgov", "AzureUSGovernment", "AzureUSGovernmentCloud"],
        authority: "https://login.microsoftonline.us",
        resource_manager: "https://management.usgovcloudapi.net",
        storage_domain: "core.usgovcloudapi.net",
        vault_domain: "vault.usgovcloudapi.net",
        federation_audience: "api://AzureADTokenExchangeUSGov",
    },
    Cloud {
        name: "china",
        aliases: &["AzureChinaCloud"],
        authority: "https://login.chinacloudapi.cn",
        resource_manager: "https://management.chinacloudapi.cn",
        storage_domain: "core.chinacloudapi.cn",
        vault_domain: "vault.azure.cn",
        federation_audience: "api://AzureADTokenExchangeChina",
    },
];

impl Cloud {
    /// By Pulumi's name for it, or the Azure CLI's.
    pub(crate) fn named(name: &str) -> Result<&'static Self> {
        let matches = |known: &&str| known.eq_ignore_ascii_case(name);
        let found = CLOUDS.iter().find(|c| matches(&c.name) || c.aliases.iter().any(matches));
        found.ok_or_else(|| {
            Error::invalid(format!("there is no Azure environment `{name}`"))
                .hint("the environments are public, usgovernment and china")
        })
    }

    /// The cloud whose Resource Manager is at `endpoint`.
    pub(crate) fn at(endpoint: &Url) -> Option<&'static Self> {
        CLOUDS.iter().find(|cloud| cloud.resource_manager == base(endpoint))
    }
}

/// An endpoint as text that a path can be appended to.
pub(crate) fn base(endpoint: &Url) -> &str {
    endpoint[..url::Position::AfterPath].trim_end_matches('/')
}

/// Whether the URL names this machine.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub(crate) fn is_in_domain(url: &Url, domain: &str) -> bool {
    url.domain().and_then(|host| host.strip_suffix(domain)).is_some_and(|rest| rest.ends_with('.'))
}

/// Parses an address that credentials will be sent to. `what` names it in errors, which do not
/// quote it, as it may hold a signature.
pub fn secure_url(what: &str, text: &str) -> Result<Url> {
    let url = Url::parse(text).map_err(|error| {
        Error::invalid(format!("{what} is not a URL: {error}")).hint("write it as https://HOST")
    })?;
    if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback(&url)) {
        return Err(Error::invalid(format!("{what} must start with https://"))
            .hint("plain HTTP is accepted for loopback addresses only"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::invalid(format!("{what} must not hold a user name or a password")));
    }
    Ok(url)
}
