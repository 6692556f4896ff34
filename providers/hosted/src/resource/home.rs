//! Where a resource is, if its ID does not say: its tenant, or its provider's addresses.
//!
//! Anywhere else the same ID is nothing, or another's resource. So private state holds the place,
//! and no call about the resource goes to another.

use cairn_engine::provider::{Call, Observed, Settings};
use cairn_engine::value::{Map, Value};

use super::Resource;
use crate::addresses::Addresses;
use crate::error::{Error, Result};
use crate::provider::Family;

const KEY: &str = "home";
const TENANT: &str = "tenantId";

/// Where a call goes. `None` if that does not matter, or cannot be told.
pub(super) struct Home(Option<Map>);

impl Resource {
    /// Where `settings` lead. Fails if the resource with this private state is somewhere else.
    pub(super) async fn home(
        &self,
        settings: &Settings,
        private: &Value,
        may_sign_in: bool,
    ) -> Result<Home> {
        let recorded = private.get(KEY).and_then(Value::as_object);
        let here = match self.provider.family {
            Family::Other => {
                let addresses = Addresses::of(&self.provider.config, settings);
                addresses.as_ref().zip(recorded).map_or(Ok(()), |(it, old)| it.admit(old))?;
                addresses.map(|it| it.to_record())
            }
            Family::Azure if may_sign_in && self.terraform.name.starts_with("azuread_") => {
                self.tenant(settings, recorded.and_then(|it| it[TENANT].as_str())).await?
            }
            Family::Azure | Family::Local => None,
        };
        Ok(Home(here.or_else(|| recorded.cloned())))
    }

    /// The token has the last word: the settings may name no tenant, or name it by a domain.
    async fn tenant(&self, settings: &Settings, recorded: Option<&str>) -> Result<Option<Map>> {
        let session = self.provider.children.connections.open(Call::to_read(settings))?;
        let tenant = session.client_config().await?.tenant_id.to_lowercase();
        match recorded {
            _ if uuid::Uuid::try_parse(&tenant).is_err() => Ok(None),
            Some(recorded) if recorded != tenant => Err(Error::unusable(
                format!("it is in the tenant {recorded}, but this run is signed in to {tenant}"),
                format!(
                    "sign in there, as with ARM_TENANT_ID={recorded}, or use another stack instance (-s NAME)"
                ),
            )),
            _ => Ok(Some(Map::from([(TENANT.to_owned(), tenant.into())]))),
        }
    }
}

impl Home {
    /// A private state that says where its resource is.
    pub(super) fn noted_in(&self, mut private: Value) -> Value {
        if let (Some(home), Value::Object(members)) = (&self.0, private.exposed_mut()) {
            members.insert(KEY.to_owned(), home.clone().into());
        }
        private
    }

    pub(super) fn note(&self, observed: &mut Observed) {
        observed.private = self.noted_in(std::mem::take(&mut observed.private));
    }

    /// Fails if the place matters, and `private` holds it as a secret that cannot be opened.
    pub(super) fn require_proof(&self, private: &Value) -> Result<()> {
        match private.has_sealed() && self.0.as_ref().is_some_and(|it| !it.is_empty()) {
            true => Err(Error::unusable(
                "where it was made is part of a secret that cannot be opened, so this run may be looking in the wrong place",
                "set CAIRN_PASSPHRASE",
            )),
            false => Ok(()),
        }
    }
}
