//! One provider of a project, and how its children are configured.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use cairn_arm::ClientConfig;
use cairn_engine::provider::{Call, SUBSCRIPTION, Settings};
use cairn_engine::value::{Map, Value};

use crate::addresses::MOVED;
use crate::children::{Child, Children, Purpose, private_folder};
use crate::error::{Error, Result};
use crate::gateway::{Gateway, Role};
use crate::install::Installed;
use crate::launch::{Launch, launch};
use crate::names::translate;
use crate::protocol::{Block, Schemas};

/// Stands for each GUID that a plan with no credentials cannot know.
const NOBODY: &str = "00000000-0000-0000-0000-000000000000";
/// The settings of azurerm that change what it does. All others say who signs in, which is cairn's
/// business.
const PASSED_ON: [&str; 2] = ["features", "storageUseAzuread"];
/// Official providers whose resources are nowhere but on this machine, or in state.
const LOCAL: [&str; 7] = ["archive", "cloudinit", "local", "null", "random", "time", "tls"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    /// azurerm or azuread, behind the gateway.
    Azure,
    /// A create that is cut off leaves nothing that a second one would trip over.
    Local,
    Other,
}

impl Family {
    pub(crate) fn of_official(name: &str) -> Self {
        match name {
            "azurerm" | "azuread" => Self::Azure,
            _ if LOCAL.contains(&name) => Self::Local,
            _ => Self::Other,
        }
    }
}

pub(crate) struct Provider {
    pub(crate) children: Arc<Children>,
    pub(crate) installed: Installed,
    pub(crate) schemas: Arc<Schemas>,
    /// Of its own configuration.
    pub(crate) config: Block,
    pub(crate) family: Family,
    /// The project's, where relative paths start.
    pub(crate) folder: PathBuf,
}

impl Provider {
    /// `reads_files` says that the call names a file by a relative path.
    pub(crate) async fn child(
        self: &Arc<Self>,
        role: Role,
        settings: &Settings,
        reads_files: bool,
    ) -> Result<Arc<Child>> {
        let purpose = self.purpose(role, settings, reads_files)?;
        self.children.child(purpose, |purpose| self.clone().start(purpose)).await
    }

    /// A child that no other call shares.
    pub(crate) async fn own_child(
        self: &Arc<Self>,
        role: Role,
        settings: &Settings,
        reads_files: bool,
    ) -> Result<Child> {
        self.children.spawn(self.clone().start(self.purpose(role, settings, reads_files)?)).await
    }

    fn purpose(&self, role: Role, settings: &Settings, reads_files: bool) -> Result<Purpose> {
        let is_opaque = |value: &Value| value.has_unknown() || value.has_sealed();
        let mut settings = settings.clone();
        settings.remove(MOVED);
        match (role, self.family) {
            (Role::Planner, Family::Azure) => {
                settings.retain(|name, it| {
                    (name == "environment" || PASSED_ON.contains(&name.as_str())) && !is_opaque(it)
                });
            }
            (Role::Planner, _) => settings = Settings::new(),
            (_, Family::Other) if self.children.connections.is_redirected() => {
                return Err(Error::unusable(
                    "the sandbox cannot stand in for this provider, which would reach the real thing",
                    "run without --sandbox, or leave its resources out with `when`",
                ));
            }
            _ => {
                if let Some((name, _)) = settings.iter().find(|(_, it)| is_opaque(it)) {
                    return Err(Error::unusable(
                        format!(
                            "the provider's `{name}` is not known yet, or is a secret that cannot be opened"
                        ),
                        "for a secret, set CAIRN_PASSPHRASE",
                    ));
                }
            }
        }
        let folder = (self.family != Family::Azure || reads_files).then(|| self.folder.clone());
        Ok(Purpose { binary: self.installed.binary.clone(), role, settings, folder })
    }

    async fn start(self: Arc<Self>, purpose: Purpose) -> Result<Child> {
        let (folder, mut serving) = (private_folder()?, None);
        let (gateway, config, variables) = match self.family {
            Family::Azure => {
                let settings = self.children.connections.default_settings(&purpose.settings);
                let identity = self.identity(purpose.role, &settings).await?;
                let (gateway, guard) = Gateway::start(
                    purpose.role,
                    self.children.connections.clone(),
                    settings.clone(),
                    identity.clone(),
                )
                .await?;
                serving = Some(guard);
                let (config, variables) = (
                    self.behind_gateway(&gateway, &settings, identity)?,
                    gateway.variables(folder.path())?,
                );
                (Some(gateway), Some(config), variables)
            }
            // With no configuration it cannot reach anything, so a plan cannot either.
            _ if purpose.role == Role::Planner => (None, None, Vec::new()),
            _ => (None, Some(self.config_of(&purpose.settings)?), inherited_variables()),
        };
        let working_folder = purpose.folder.as_deref().unwrap_or(folder.path());
        let plugin = launch(Launch {
            binary: &purpose.binary,
            working_folder,
            private_folder: folder.path(),
            variables,
        })
        .await?;
        // Some providers are ready for other calls only after this one.
        if gateway.is_none() {
            plugin.schemas().await?;
        }
        if let Some(config) = config {
            plugin.configure(&self.config, &config).await.map_err(|error| match error {
                Error::Refusal(_) => Error::unusable(format!("the provider refuses its settings: {error}"), "they come from its config keys, or from the properties of its `pulumi:providers:` resource"),
                other => other,
            })?;
        }
        Ok(Child { plugin, gateway, _serving: serving, folder })
    }

    async fn identity(&self, role: Role, settings: &Settings) -> Result<ClientConfig> {
        let mut identity = ClientConfig {
            client_id: String::new(),
            object_id: String::new(),
            subscription_id: NOBODY.to_owned(),
            tenant_id: String::new(),
        };
        if role != Role::Planner {
            identity =
                self.children.connections.open(Call::to_read(settings))?.client_config().await?;
        }
        for part in [&mut identity.client_id, &mut identity.object_id, &mut identity.tenant_id] {
            if part.is_empty() {
                NOBODY.clone_into(part);
            }
        }
        if identity.subscription_id.is_empty() && self.config.field("subscription_id").is_some() {
            return Err(Error::unusable(
                "no subscription is set",
                format!("set ARM_SUBSCRIPTION_ID, or the config key `azure:{SUBSCRIPTION}`"),
            ));
        }
        Ok(identity)
    }

    /// The provider signs in as a managed identity would, at the gateway.
    fn behind_gateway(
        &self,
        gateway: &Gateway,
        settings: &Settings,
        identity: ClientConfig,
    ) -> Result<Map> {
        let mut own = settings.clone();
        own.retain(|name, _| PASSED_ON.contains(&name.as_str()));
        if self.config.field("features").is_some() {
            own.get_or_insert_with("features", || Map::new().into());
        }
        let fixed: [(&str, Value); 9] = [
            ("environment", self.children.connections.environment(settings)?.into()),
            ("subscription_id", identity.subscription_id.into()),
            ("tenant_id", identity.tenant_id.into()),
            ("client_id", identity.client_id.into()),
            ("use_msi", true.into()),
            ("msi_endpoint", gateway.token_endpoint().into()),
            ("use_cli", false.into()),
            ("use_oidc", false.into()),
            // The gateway registers what a write turns out to need.
            ("resource_provider_registrations", "none".into()),
        ];
        let mut config = self.config_of(&own)?;
        config.extend(fixed.map(|(name, value)| (name.to_owned(), value)));
        Ok(config)
    }

    fn config_of(&self, settings: &Settings) -> Result<Map> {
        match translate::stray(&self.config, settings) {
            Some(path) => Err(Error::unusable(
                format!(
                    "the provider has no setting `{path}`, or takes another kind of value there"
                ),
                "its settings have Pulumi's names, in camel case",
            )),
            None => Ok(translate::to_terraform(&self.config, settings)),
        }
    }
}

/// A provider with no gateway signs in by itself, often from the environment. What opens cairn's
/// own state and secrets is none of its business.
fn inherited_variables() -> Vec<(OsString, OsString)> {
    let is_ours = |name: &OsString| {
        ["CAIRN_", "PULUMI_", "TF_LOG"].iter().any(|it| name.to_string_lossy().starts_with(it))
    };
    std::env::vars_os().filter(|(name, _)| !is_ours(name)).collect()
}
