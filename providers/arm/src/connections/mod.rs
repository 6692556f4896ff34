//! What all the calls of a run share: connections, tokens and quota.

mod accounts;
mod blob;
mod registrations;

use std::sync::{Arc, Mutex};

use cairn_engine::provider::Clock;
use cairn_engine::provider::{LOCATION, SUBSCRIPTION, Settings};
use url::Url;

use self::accounts::Accounts;
use self::registrations::Registrations;
use crate::auth::{self, Credential, Tokens};
use crate::cloud::{self, Cloud};
use crate::error::{Error, Result};
use crate::http::{Network, Transport};
use crate::lock;
use crate::pace::Pacer;
use crate::retry::RecentWrites;
use crate::settings::{Lookup, Variables, describe};

const ENDPOINT: &str = "ARM_RESOURCE_MANAGER_ENDPOINT";
const ACCESS_TOKEN: &str = "CAIRN_ACCESS_TOKEN";

/// The way to Azure for a whole run. Making one costs nothing: TLS is set up and credentials are
/// read when the first request needs them.
pub struct Connections {
    /// Resource Manager's time, as its replies give it.
    pub clock: Clock,
    pub(crate) on_long_wait: Option<WaitListener>,
    pub(crate) variables: Variables,
    redirect: Option<Redirect>,
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) pacer: Pacer,
    pub(crate) registrations: Registrations,
    pub(crate) recent_writes: RecentWrites,
    clients: Mutex<Vec<(Settings, Arc<Client>)>>,
}

type WaitListener = Box<dyn Fn(&str) + Send + Sync>;

struct Redirect {
    cloud_name: String,
    endpoint: String,
    token: String,
}

/// An endpoint and an identity. Providers whose settings come to the same share one.
pub(crate) struct Client {
    pub(crate) profile: Profile,
    pub(crate) tokens: Tokens,
    pub(crate) accounts: Accounts,
}

#[derive(PartialEq)]
pub(crate) struct Profile {
    pub(crate) cloud: &'static Cloud,
    pub(crate) endpoint: Url,
    /// A token for `endpoint`, and for nothing else.
    pub(crate) ready_token: Option<String>,
    /// `None` where nothing but `endpoint` may be contacted.
    pub(crate) credential: Option<Credential>,
    pub(crate) auxiliary_tenants: Vec<String>,
    pub(crate) registers_providers: bool,
}

impl Connections {
    /// Takes its variables from this process's environment.
    pub fn from_environment() -> Self {
        Self::from_variables(std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        }))
    }

    /// Takes these variables in place of the environment's.
    pub fn from_variables<N: Into<String>, V: AsRef<str>>(
        variables: impl IntoIterator<Item = (N, V)>,
    ) -> Self {
        let variables = variables
            .into_iter()
            .map(|(name, value)| (name.into(), value.as_ref().trim().to_owned()))
            .filter(|(_, value)| !value.is_empty());
        Self {
            clock: Clock::default(),
            on_long_wait: None,
            variables: variables.collect(),
            redirect: None,
            transport: Arc::new(Network::default()),
            pacer: Pacer::default(),
            registrations: Registrations::default(),
            recent_writes: RecentWrites::default(),
            clients: Mutex::default(),
        }
    }

    /// Tells `listener` what a call that nobody watches is waiting for, once it has taken long.
    pub fn telling_of_waits(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_long_wait: Some(Box::new(listener)), ..self }
    }

    /// Sends everything to one endpoint with one token, whatever the settings and the variables
    /// say. `cloud_name` is what [`Self::cloud`] then answers.
    pub fn redirected(self, cloud_name: &str, endpoint: &str, token: &str) -> Self {
        let [cloud_name, endpoint, token] = [cloud_name, endpoint, token].map(str::to_owned);
        Self { redirect: Some(Redirect { cloud_name, endpoint, token }), ..self }
    }

    /// Whether [`Self::redirected`] was called.
    pub fn is_redirected(&self) -> bool {
        self.redirect.is_some()
    }

    /// The name that state records: `public`, `usgovernment`, `china`, or an overridden endpoint.
    /// The port is part of it, as two servers on one host hold different resources.
    pub fn cloud(&self, settings: &Settings) -> Result<String> {
        if let Some(redirect) = &self.redirect {
            return Ok(redirect.cloud_name.clone());
        }
        let (_, endpoint) = self.endpoint(settings)?;
        Ok(Cloud::at(&endpoint).map_or(cloud::base(&endpoint), |cloud| cloud.name).to_owned())
    }

    /// A default provider's settings: its configuration, with the subscription and the location
    /// of the environment where it has none. Credentials in the environment stay there.
    pub fn default_settings(&self, config: &Settings) -> Settings {
        let mut settings = config.clone();
        for key in [SUBSCRIPTION, LOCATION] {
            let unset = config.get(key).is_none_or(|value| value.is_blank());
            if let (true, Some(text)) = (unset, self.lookup(config).text(key)) {
                settings.insert(key.to_owned(), text.into());
            }
        }
        settings
    }

    /// Whether these settings may sign in through the Azure CLI.
    pub fn signs_in_through_cli(&self, settings: &Settings) -> bool {
        self.client(settings).is_ok_and(|it| {
            it.profile.ready_token.is_none() && it.profile.credential.iter().any(Credential::is_cli)
        })
    }

    /// The Azure CLI's current subscription, if these settings sign in through it. This runs `az`.
    pub async fn cli_subscription(&self, settings: &Settings) -> Result<Option<String>> {
        let profile = &self.client(settings)?.profile;
        if !self.signs_in_through_cli(settings) {
            return Ok(None);
        }
        auth::cli_subscription(&self.variables, profile.cloud).await.map(Some)
    }

    pub(crate) fn lookup<'a>(&'a self, settings: &'a Settings) -> Lookup<'a> {
        Lookup { settings, variables: &self.variables }
    }

    pub(crate) fn client(&self, settings: &Settings) -> Result<Arc<Client>> {
        let mut clients = lock(&self.clients);
        if let Some((_, client)) = clients.iter().find(|(known, _)| known == settings) {
            return Ok(client.clone());
        }
        let profile = self.profile(settings)?;
        let client = match clients.iter().find(|(_, client)| client.profile == profile) {
            Some((_, client)) => client.clone(),
            None => Arc::new(Client {
                profile,
                tokens: Tokens::default(),
                accounts: Accounts::default(),
            }),
        };
        clients.push((settings.clone(), client.clone()));
        Ok(client)
    }

    fn overridden_endpoint(&self) -> Option<&str> {
        let redirected = self.redirect.as_ref().map(|redirect| &redirect.endpoint);
        redirected.or(self.variables.get(ENDPOINT)).map(String::as_str)
    }

    pub(crate) fn endpoint(&self, settings: &Settings) -> Result<(&'static Cloud, Url)> {
        let lookup = self.lookup(settings);
        let named = Cloud::named(lookup.text("environment").unwrap_or("public"))?;
        let overridden = self.overridden_endpoint();
        if overridden.is_none() && lookup.text("metadataHost").is_some() {
            let setting = describe("metadataHost");
            return Err(Error::invalid(format!("cairn does not discover a cloud from {setting}"))
                .hint(format!("set `environment`, or {ENDPOINT} and AZURE_AUTHORITY_HOST")));
        }
        let endpoint = cloud::secure_url(ENDPOINT, overridden.unwrap_or(named.resource_manager))?;
        Ok((Cloud::at(&endpoint).unwrap_or(named), endpoint))
    }

    fn profile(&self, settings: &Settings) -> Result<Profile> {
        let lookup = self.lookup(settings);
        let (cloud, endpoint) = self.endpoint(settings)?;
        let redirected = self.redirect.as_ref().map(|redirect| &redirect.token);
        let ready_token = redirected.or(self.variables.get(ACCESS_TOKEN)).cloned();
        let isolated = ready_token.is_some() && self.overridden_endpoint().is_some();
        let skips = lookup.flag("skipProviderRegistration")? == Some(true)
            || lookup.text("resourceProviderRegistrations") == Some("none");
        Ok(Profile {
            cloud,
            endpoint,
            credential: (!isolated).then(|| Credential::choose(lookup, cloud)),
            auxiliary_tenants: match ready_token {
                Some(_) => Vec::new(),
                None => lookup.list("auxiliaryTenantIds"),
            },
            ready_token,
            registers_providers: !skips,
        })
    }
}
