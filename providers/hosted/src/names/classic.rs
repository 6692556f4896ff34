//! The types of Pulumi's `azure` and `azuread` packages, from the tables beside this file.

use std::collections::HashMap;
use std::sync::LazyLock;

use cairn_engine::schema::{NameStrategy, Naming};

use super::{Exception, lookup_form};
use crate::protocol::Kind;

const TYPES: &str = include_str!("types.tsv");
const PROPERTIES: &str = include_str!("properties.tsv");
const OWNERS: &str = include_str!("owners.tsv");

/// The types, less `azurerm_`, whose delete loses data. The choice is model-labelled.
#[rustfmt::skip]
const HOLDING_DATA: &[&str] = &[
    "app_configuration", "application_insights", "azuread_application", "azuread_application_registration",
    "azuread_group", "azuread_group_without_members", "azuread_user", "backup_protected_file_share",
    "backup_protected_vm", "confidential_ledger", "container_registry", "cosmosdb_account",
    "cosmosdb_cassandra_cluster", "cosmosdb_cassandra_keyspace", "cosmosdb_cassandra_table",
    "cosmosdb_gremlin_database", "cosmosdb_gremlin_graph", "cosmosdb_mongo_collection",
    "cosmosdb_mongo_database", "cosmosdb_postgresql_cluster", "cosmosdb_sql_container",
    "cosmosdb_sql_database", "cosmosdb_table", "data_protection_backup_vault", "databricks_workspace",
    "digital_twins_instance", "elastic_san_volume", "eventhub", "eventhub_namespace",
    "healthcare_dicom_service", "healthcare_fhir_service", "healthcare_service", "image", "iothub",
    "key_vault", "key_vault_certificate", "key_vault_key", "key_vault_managed_hardware_security_module",
    "key_vault_managed_hardware_security_module_key", "kubernetes_cluster", "kusto_cluster",
    "kusto_database", "log_analytics_workspace", "machine_learning_workspace", "managed_disk",
    "managed_lustre_file_system", "managed_redis", "mongo_cluster", "monitor_workspace", "mssql_database",
    "mssql_managed_database", "mssql_managed_instance", "mssql_server", "mysql_flexible_database",
    "mysql_flexible_server", "netapp_snapshot", "netapp_volume", "oracle_autonomous_database",
    "postgresql_database", "postgresql_flexible_server", "postgresql_flexible_server_database",
    "postgresql_server", "purview_account", "recovery_services_vault", "redis_cache",
    "redis_enterprise_cluster", "redis_enterprise_database", "search_service", "servicebus_namespace",
    "servicebus_queue", "servicebus_subscription", "servicebus_topic", "shared_image_version", "snapshot",
    "storage_account", "storage_container", "storage_data_lake_gen2_filesystem", "storage_data_lake_gen2_path",
    "storage_queue", "storage_share", "storage_table", "synapse_sql_pool", "synapse_workspace",
];

/// One row of the table of types.
pub(crate) struct Row {
    pub(crate) token: &'static str,
    pub(crate) terraform: &'static str,
    naming: &'static str,
    pub(crate) inherits_location: bool,
    former: &'static str,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let row = |[token, terraform, naming, location, former]: [&'static str; 5]| Row {
        token,
        terraform,
        naming,
        inherits_location: location == "group",
        former,
    };
    table(TYPES).map(row).collect()
});

static BY_TOKEN: LazyLock<HashMap<String, &'static Row>> = LazyLock::new(|| {
    let tokens = ROWS
        .iter()
        .flat_map(|row| row.former().chain([row.token]).map(move |it| (it.to_lowercase(), row)));
    tokens.collect()
});

fn table<const N: usize>(text: &'static str) -> impl Iterator<Item = [&'static str; N]> {
    text.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let mut cells = line.split('\t');
        std::array::from_fn(|_| cells.next().unwrap_or_default())
    })
}

pub(crate) fn rows(package: &str, kind: Kind) -> impl Iterator<Item = &'static Row> {
    ROWS.iter()
        .filter(move |row| row.token.split(':').next() == Some(package) && row.kind() == kind)
}

/// By its present token or a former one, in any spelling.
pub(crate) fn row(token: &str, kind: Kind) -> Option<&'static Row> {
    BY_TOKEN.get(&lookup_form(token)).copied().filter(|row| row.kind() == kind)
}

pub(crate) fn row_of(terraform: &str, kind: Kind) -> Option<&'static Row> {
    ROWS.iter().find(|row| row.terraform == terraform && row.kind() == kind)
}

/// `Some` for an azurerm type that owns the resource at its ID. Many others record the ID of what
/// they only set a part of, or one that they made up. The text is empty, or `FROM>TO` for a segment
/// that azurerm names in its own way.
pub fn respelling_of_owner(terraform: &str) -> Option<&'static str> {
    let own = terraform.strip_prefix("azurerm_")?;
    table(OWNERS).find(|[name, _]| *name == own).map(|[_, respelling]| respelling)
}

pub(crate) fn exceptions(terraform: &str, kind: Kind) -> Vec<Exception> {
    let name =
        if kind == Kind::DataSource { format!("data.{terraform}") } else { terraform.to_owned() };
    let own = table::<4>(PROPERTIES).filter(|[owner, ..]| *owner == name);
    own.map(|[_, path, property, shape]| Exception {
        path,
        property: Some(property).filter(|it| !it.is_empty()),
        is_single: shape == "one",
    })
    .collect()
}

impl Row {
    fn kind(&self) -> Kind {
        if self.token.contains(":get") { Kind::DataSource } else { Kind::Resource }
    }

    pub(crate) fn former(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.former.split_whitespace()
    }

    pub(crate) fn holds_data(&self) -> bool {
        HOLDING_DATA.contains(&self.terraform.trim_start_matches("azurerm_"))
    }

    pub(crate) fn naming(&self) -> Option<Naming> {
        let [longest, separator, digits, treatment] =
            self.naming.split(',').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Naming {
            property: "name".to_owned(),
            strategy: NameStrategy::Suffix(digits.parse().ok()?),
            lowercase: treatment != "keep",
            alphanumeric: treatment == "alnum",
            separator,
            longest: longest.parse().ok(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_can_be_read_and_every_name_in_a_list_is_a_type() {
        assert!(ROWS.iter().all(|row| row.naming.is_empty() || row.naming().is_some()));
        for name in HOLDING_DATA {
            assert!(
                [name.to_string(), format!("azurerm_{name}")].iter().any(|it| row_of(
                    it,
                    Kind::Resource
                )
                .is_some()),
                "{name}"
            );
        }
        let former = row("azure:role/assignment:Assignment", Kind::Resource).unwrap();
        assert_eq!(former.token, "azure:authorization:Assignment");
        assert!(row_of("azurerm_mssql_database", Kind::Resource).unwrap().holds_data());
        assert!(!row_of("azurerm_key_vault_access_policy", Kind::Resource).unwrap().holds_data());
    }
}
