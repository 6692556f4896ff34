//! A provider's settings, and the environment variables that stand in for them.

use std::collections::BTreeMap;

use cairn_engine::provider::Settings;
use cairn_engine::schema::ObjectShape;
use cairn_engine::schema::{Property, Shape, Signature};
use cairn_engine::value::Value;

use crate::error::{Error, Result};

/// The variables of the environment that are set and not empty.
pub(crate) type Variables = BTreeMap<String, String>;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Secret,
    Flag,
    List,
}

/// Each setting, with its variables in the order in which they are tried.
const SETTINGS: &[(&str, Kind, &[&str])] = &[
    (
        "adoPipelineServiceConnectionId",
        Kind::Text,
        &["ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID"],
    ),
    ("auxiliaryTenantIds", Kind::List, &["ARM_AUXILIARY_TENANT_IDS"]),
    ("clientCertificate", Kind::Secret, &["ARM_CLIENT_CERTIFICATE"]),
    ("clientCertificatePassword", Kind::Secret, &["ARM_CLIENT_CERTIFICATE_PASSWORD"]),
    ("clientCertificatePath", Kind::Text, &["ARM_CLIENT_CERTIFICATE_PATH"]),
    ("clientId", Kind::Text, &["ARM_CLIENT_ID", "AZURE_CLIENT_ID"]),
    ("clientIdFilePath", Kind::Text, &["ARM_CLIENT_ID_FILE_PATH"]),
    ("clientSecret", Kind::Secret, &["ARM_CLIENT_SECRET"]),
    ("clientSecretFilePath", Kind::Text, &["ARM_CLIENT_SECRET_FILE_PATH"]),
    ("environment", Kind::Text, &["ARM_ENVIRONMENT", "AZURE_ENVIRONMENT"]),
    ("location", Kind::Text, &["ARM_LOCATION"]),
    ("metadataHost", Kind::Text, &["ARM_METADATA_HOSTNAME"]),
    ("msiEndpoint", Kind::Text, &["ARM_MSI_ENDPOINT"]),
    ("oidcAudience", Kind::Text, &["ARM_OIDC_AUDIENCE"]),
    (
        "oidcRequestToken",
        Kind::Secret,
        &["ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"],
    ),
    (
        "oidcRequestUrl",
        Kind::Text,
        &["ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"],
    ),
    ("oidcToken", Kind::Secret, &["ARM_OIDC_TOKEN"]),
    ("oidcTokenFilePath", Kind::Text, &["ARM_OIDC_TOKEN_FILE_PATH"]),
    ("resourceProviderRegistrations", Kind::Text, &["ARM_RESOURCE_PROVIDER_REGISTRATIONS"]),
    ("skipProviderRegistration", Kind::Flag, &["ARM_SKIP_PROVIDER_REGISTRATION"]),
    ("subscriptionId", Kind::Text, &["ARM_SUBSCRIPTION_ID", "AZURE_SUBSCRIPTION_ID"]),
    ("tenantId", Kind::Text, &["ARM_TENANT_ID", "AZURE_TENANT_ID"]),
    ("useAksWorkloadIdentity", Kind::Flag, &["ARM_USE_AKS_WORKLOAD_IDENTITY"]),
    ("useCli", Kind::Flag, &["ARM_USE_CLI"]),
    ("useDefaultAzureCredential", Kind::Flag, &["ARM_USE_DEFAULT_AZURE_CREDENTIAL"]),
    ("useMsi", Kind::Flag, &["ARM_USE_MSI"]),
    ("useOidc", Kind::Flag, &["ARM_USE_OIDC"]),
    // These switch off, or label, things that cairn never does.
    ("disableInstanceDiscovery", Kind::Flag, &[]),
    ("disablePulumiPartnerId", Kind::Flag, &[]),
    ("disableTerraformPartnerId", Kind::Flag, &[]),
    ("partnerId", Kind::Text, &[]),
];

/// The properties of an explicit Azure provider, native or classic.
pub fn settings_signature() -> Signature {
    let mut signature = Signature::default();
    for (name, kind, _) in SETTINGS {
        let shape = match kind {
            Kind::Text | Kind::Secret => Shape::String,
            Kind::Flag => Shape::Bool,
            Kind::List => Shape::List(Box::new(Shape::String)),
        };
        let property = Property { secret: *kind == Kind::Secret, ..Property::new(shape) };
        signature.inputs.properties.insert((*name).to_owned(), property);
    }
    signature.outputs = signature.inputs.clone();
    signature
}

/// The blocks of azurerm's `features`, less those for the types that cairn has by itself.
#[rustfmt::skip]
const FEATURES: [&str; 17] = [
    "apiManagement", "appConfiguration", "applicationInsights", "cognitiveAccount",
    "databricksWorkspace", "keyVault", "logAnalyticsWorkspace", "machineLearning", "managedDisk",
    "netapp", "postgresqlFlexibleServer", "recoveryService", "recoveryServicesVaults",
    "subscription", "templateDeployment", "virtualMachine", "virtualMachineScaleSet",
];

/// The same, with what azurerm itself is told.
pub fn classic_settings_signature() -> Signature {
    let mut signature = settings_signature();
    let switches = || Property::new(Shape::Map(Box::new(Shape::Bool)));
    let properties = FEATURES.iter().map(|name| ((*name).to_owned(), switches())).collect();
    let features =
        Shape::Object(signature.add(ObjectShape { properties, ..ObjectShape::default() }));
    let own = [("features", features), ("storageUseAzuread", Shape::Bool)];
    signature
        .inputs
        .properties
        .extend(own.map(|(name, shape)| (name.to_owned(), Property::new(shape))));
    signature
}

/// Looks settings up: a key wins over a variable.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) variables: &'a Variables,
}

impl<'a> Lookup<'a> {
    pub(crate) fn variable(self, name: &str) -> Option<&'a str> {
        self.variables.get(name).map(String::as_str)
    }

    pub(crate) fn text(self, key: &str) -> Option<&'a str> {
        let set = self.settings.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
        set.or_else(|| {
            let (_, _, variables) = SETTINGS.iter().find(|(name, ..)| *name == key)?;
            variables.iter().find_map(|name| self.variable(name))
        })
    }

    pub(crate) fn flag(self, key: &str) -> Result<Option<bool>> {
        if let Some(flag) = self.settings.get(key).and_then(Value::as_bool) {
            return Ok(Some(flag));
        }
        match self.text(key).map(str::to_ascii_lowercase).as_deref() {
            None => Ok(None),
            Some("true" | "1") => Ok(Some(true)),
            Some("false" | "0") => Ok(Some(false)),
            Some(_) => Err(Error::invalid(format!("{} must be true or false", describe(key)))),
        }
    }

    pub(crate) fn list(self, key: &str) -> Vec<String> {
        match self.settings.get(key).and_then(Value::as_list) {
            Some(items) => items.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            None => {
                let items = self.text(key).unwrap_or_default().split([',', ';', '[', ']', '"']);
                items.map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
            }
        }
    }

    /// Refuses a setting that cannot be read, where falling back would sign in as someone else.
    pub(crate) fn check_readable(self) -> Result<()> {
        let mut keys = SETTINGS.iter().map(|(key, ..)| *key);
        match keys.find(|key| self.settings.get(key).is_some_and(Value::is_opaque)) {
            None => Ok(()),
            Some(key) => Err(Error::invalid(format!(
                "the provider's `{key}` is not known yet, or is a secret that cannot be opened"
            ))
            .hint("for a secret, set CAIRN_PASSPHRASE")),
        }
    }
}

/// A setting as errors name it: "`tenantId` (ARM_TENANT_ID)".
pub(crate) fn describe(key: &str) -> String {
    let row = SETTINGS.iter().find(|(name, ..)| *name == key);
    match row.and_then(|(_, _, variables)| variables.first()) {
        Some(variable) => format!("`{key}` ({variable})"),
        None => format!("`{key}`"),
    }
}
