//! The types of the catalog that depart from the generic one, each in a file.

mod app_settings;
pub(crate) mod default_rule;
mod protected_item;
mod role_assignment;
mod role_policy;
mod server_parameter;
mod source_control;
mod tag_at_scope;
mod vault_item;
mod web_app;

use crate::resource::Hooks;

/// Those of a canonical token.
pub(crate) fn of(token: &str) -> &'static dyn Hooks {
    match token.trim_start_matches("azure-native:") {
        "authorization:RoleAssignment" => &role_assignment::RoleAssignment,
        "authorization:RoleManagementPolicy" => &role_policy::RolePolicy,
        "dbforpostgresql:Configuration" => &server_parameter::ServerParameter,
        "keyvault:Key" => &vault_item::VaultItem::Key,
        "keyvault:Secret" => &vault_item::VaultItem::Secret,
        "recoveryservices:ProtectedItem" => &protected_item::ProtectedItem,
        "resources:TagAtScope" => &tag_at_scope::TagAtScope,
        "securityinsights:SourceControl" => &source_control::SourceControl,
        "web:WebApp" | "web:WebAppSlot" => &web_app::WebApp,
        "web:WebAppApplicationSettings"
        | "web:WebAppApplicationSettingsSlot"
        | "web:WebAppConnectionStrings"
        | "web:WebAppConnectionStringsSlot" => &app_settings::AppSettings,
        _ => &(),
    }
}
