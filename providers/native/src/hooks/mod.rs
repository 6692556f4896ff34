//! The types of the catalog that depart from the generic one, each in a file.

mod app_settings;
mod batch_pool;
mod born_empty;
pub(crate) mod default_rule;
mod deployment;
mod fleet;
mod global_policy;
mod machine;
mod pricing;
mod protected_item;
mod record_set;
mod role_assignment;
mod role_policy;
mod server_parameter;
mod source_control;
mod sql_server;
mod tag_at_scope;
mod throughput;
mod vault_item;
mod web_app;
mod web_app_lists;

use crate::resource::Hooks;

/// Those of a canonical token.
pub(crate) fn of(token: &str) -> &'static dyn Hooks {
    match token.trim_start_matches("azure-native:") {
        "apimanagement:Policy" => &global_policy::GlobalPolicy,
        "batch:Pool" => &batch_pool::BatchPool,
        "compute:VirtualMachine" => &machine::Machine,
        "containerservice:Fleet" => &fleet::Fleet,
        "cosmosdb:CassandraResourceCassandraKeyspace"
        | "cosmosdb:CassandraResourceCassandraTable"
        | "cosmosdb:GremlinResourceGremlinDatabase"
        | "cosmosdb:GremlinResourceGremlinGraph"
        | "cosmosdb:MongoDBResourceMongoDBCollection"
        | "cosmosdb:MongoDBResourceMongoDBDatabase"
        | "cosmosdb:SqlResourceSqlContainer"
        | "cosmosdb:SqlResourceSqlDatabase"
        | "cosmosdb:TableResourceTable" => &throughput::Throughput,
        "dns:RecordSet" | "privatedns:PrivateRecordSet" => &record_set::RecordSet,
        "resources:Deployment"
        | "resources:DeploymentAtScope"
        | "resources:DeploymentAtManagementGroupScope"
        | "resources:DeploymentAtSubscriptionScope"
        | "resources:DeploymentAtTenantScope" => &deployment::Deployment,
        "security:Pricing" => &pricing::Pricing,
        "sql:Server" | "sql:ManagedInstance" => &sql_server::SqlServer,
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
        "web:WebAppAzureStorageAccounts"
        | "web:WebAppAzureStorageAccountsSlot"
        | "web:WebAppSlotConfigurationNames" => &born_empty::BornEmpty,
        _ => &(),
    }
}
