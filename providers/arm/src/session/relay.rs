//! Requests that another program has made, passed on with cairn's credentials and within its quota.

use cairn_engine::provider::{Effect, Settings};
use reqwest::Method;
use reqwest::header::{self, HeaderMap, HeaderValue};
use url::{Position, Url};

use super::exchange::Service;
use super::operation::Monitor;
use super::{Session, register};
use crate::Connections;
use crate::cloud::{self, Cloud};
use crate::error::{Error, Result};
use crate::http::{CONTENT_LIMIT, Outgoing};
use crate::purpose::Purpose;
use crate::reply::Reply;
use crate::retry::{Retries, Setback, backoff};

/// Audiences whose services are under another domain, each with that domain.
const ELSEWHERE: [(&str, &str); 7] = [
    ("batch.core.windows.net", "batch.azure.com"),
    ("batch.core.usgovcloudapi.net", "batch.usgovcloudapi.net"),
    ("batch.chinacloudapi.cn", "batch.chinacloudapi.cn"),
    ("apps.azureiotcentral.com", "azureiotcentral.com"),
    ("management.azure.com", "scm.azurewebsites.net"),
    ("management.usgovcloudapi.net", "scm.azurewebsites.us"),
    ("management.chinacloudapi.cn", "scm.chinacloudsites.cn"),
];

/// A request as its sender made it, for a host of the real cloud.
#[derive(Clone)]
pub struct Relayed {
    /// Its method.
    pub method: Method,
    /// Where it is aimed.
    pub url: Url,
    /// Its headers, less those of the connection.
    pub headers: HeaderMap,
    /// Its content.
    pub body: Vec<u8>,
    /// The service that it asks to be given a token for.
    pub audience: Option<String>,
}

/// The reply to a [`Relayed`] request, with links that its sender can follow.
pub struct Answer {
    /// Its status code.
    pub status: u16,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its content.
    pub body: Vec<u8>,
    /// What [`Session::settle`] takes to wait for the operation that it has started.
    pub operation: Option<String>,
}

impl Connections {
    /// The cloud that a sender is to believe it talks to: `public`, `usgovernment` or `china`.
    pub fn environment(&self, settings: &Settings) -> Result<&'static str> {
        Ok(self.endpoint(settings)?.0.name)
    }
}

impl Session<'_> {
    /// Whether a sender's URL is one of Resource Manager.
    pub fn is_for_resource_manager(&self, url: &Url) -> bool {
        url[..Position::AfterPort] == *self.client.profile.cloud.resource_manager
    }

    /// Sends a request, and gives whatever reply comes. Only the waits that cairn is better placed
    /// to judge are made here; any other retry is the sender's.
    pub async fn relay(&self, request: &Relayed, is_write: bool) -> Result<Answer> {
        let scope =
            request.audience.as_ref().map(|it| format!("{}/.default", it.trim_end_matches('/')));
        let (outgoing, service) = self.aimed(request, scope.as_deref())?;
        let purpose = if is_write { Purpose::Write } else { Purpose::Read };
        let mut retries = Retries::new(purpose, &outgoing, &self.connections.recent_writes);
        let mut registrations = 0;
        loop {
            let (reply, error) = match self.send_once(service, purpose, &outgoing).await {
                Ok((reply, None)) => return Ok(self.answer(reply)),
                Ok((reply, Some(error))) => (Some(reply), error),
                Err(error) => (None, error),
            };
            let may_have_acted =
                outgoing.method == Method::POST && error.effect() != Effect::Refused;
            let delay = match retries.after(&error) {
                Some((Setback::Throttled, delay))
                    if matches!(service, Service::ResourceManager) =>
                {
                    self.slow_down(&outgoing, &error, delay);
                    Some(delay)
                }
                Some((Setback::Busy | Setback::TokenLapsed, delay)) => Some(delay),
                Some((Setback::Outage, delay)) if reply.is_none() && !may_have_acted => Some(delay),
                _ if is_write
                    && registrations < register::MAX_REFUSALS
                    && self.register_for(&error, &outgoing.path()).await =>
                {
                    registrations += 1;
                    Some(backoff(registrations))
                }
                _ => None,
            };
            match delay {
                Some(delay) => self.wait("Azure to take the request", delay).await?,
                None => return reply.map(|it| self.answer(it)).ok_or(error),
            }
        }
    }

    fn aimed<'s>(
        &self,
        request: &Relayed,
        scope: Option<&'s str>,
    ) -> Result<(Outgoing, Service<'s>)> {
        let Relayed { method, url, headers, body, audience } = request;
        let profile = &self.client.profile;
        let mut outgoing = Outgoing {
            headers: headers.clone(),
            body: body.clone().into(),
            reply_limit: CONTENT_LIMIT,
            ..Outgoing::new(method.clone(), url.clone())
        };
        let (host, is_isolated) =
            (url.host_str().unwrap_or_default(), profile.credential.is_none());
        if is_isolated || self.is_for_resource_manager(url) {
            let moved = format!("{}{}", cloud::base(self.endpoint()), &url[Position::BeforePath..]);
            outgoing.url =
                moved.parse().map_err(|_| Error::invalid("the request has no valid URL"))?;
        }
        if is_isolated {
            outgoing.set_header("x-forwarded-host", host)?;
            if let Some(token) = profile.ready_token.as_ref().filter(|_| audience.is_some()) {
                outgoing.set_header("authorization", &format!("Bearer {token}"))?;
            }
        }
        let service = match audience.as_deref().zip(scope) {
            _ if self.is_for_resource_manager(url) => Service::ResourceManager,
            Some(_) if is_isolated => Service::AsItIs,
            Some((audience, scope)) if serves(profile.cloud, audience, url) => {
                Service::Scope(scope)
            }
            Some((audience, _)) => {
                return Err(Error::invalid(format!(
                    "a token for {audience} is not sent to {host}"
                )));
            }
            None => Service::AsItIs,
        };
        Ok((outgoing, service))
    }

    /// A sender knows Resource Manager by its usual address alone.
    fn answer(&self, reply: Reply) -> Answer {
        let (real, usual) =
            (cloud::base(self.endpoint()), self.client.profile.cloud.resource_manager);
        let operation = Monitor::journalled(&reply);
        let Reply { status, mut headers, mut body } = reply;
        if real != usual {
            let moved = |text: &str| text.replace(real, usual);
            for name in [header::LOCATION.as_str(), "azure-asyncoperation"] {
                let link = headers.get(name).and_then(|it| it.to_str().ok()).map(moved);
                if let Some(link) = link.and_then(|it| HeaderValue::try_from(it).ok()) {
                    headers.insert(name, link);
                }
            }
            let is_json = headers
                .get(header::CONTENT_TYPE)
                .is_some_and(|it| it.as_bytes().starts_with(b"application/json"));
            if let (true, Ok(text)) = (is_json, str::from_utf8(&body)) {
                body = moved(text).into_bytes();
            }
        }
        Answer { status, headers, body, operation }
    }
}

/// Whether the service at `url` is one that tokens for `audience` are meant for.
fn serves(cloud: &Cloud, audience: &str, url: &Url) -> bool {
    let Some(own) = Url::parse(audience).ok().and_then(|it| it.domain().map(str::to_owned)) else {
        return false;
    };
    let elsewhere = ELSEWHERE.iter().filter(|(known, _)| *known == own).map(|(_, domain)| *domain);
    let storage = (own == "storage.azure.com").then_some(cloud.storage_domain);
    let mut domains = elsewhere.chain(storage).chain([own.as_str()]);
    url.scheme() == "https"
        && (url.domain() == Some(&own) || domains.any(|domain| cloud::is_in_domain(url, domain)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_goes_only_to_the_service_that_it_is_for() {
        let goes = |audience, url: &str| {
            serves(Cloud::named("public").unwrap(), audience, &url.parse().unwrap())
        };
        assert!(goes("https://vault.azure.net", "https://keys.vault.azure.net/secrets/a"));
        assert!(goes("https://storage.azure.com/", "https://files.blob.core.windows.net/"));
        assert!(goes("https://graph.microsoft.com", "https://graph.microsoft.com/v1.0/groups"));
        assert!(!goes("https://vault.azure.net", "https://notvault.azure.net/"));
        assert!(!goes("https://vault.azure.net", "http://keys.vault.azure.net/"));
        assert!(!goes("https://management.azure.com", "https://site.azurewebsites.net/"));
        assert!(!goes("not a URL", "https://graph.microsoft.com/"));
    }
}
