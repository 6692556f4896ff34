//! The facts themselves, each table in order of type.

use super::{InlineChildren, NameRule};

const fn named(property: &'static str) -> InlineChildren {
    InlineChildren {
        property,
        collection: property,
        keys: &["name"],
        required: false,
        collection_member: None,
    }
}

const fn named_in(property: &'static str, collection: &'static str) -> InlineChildren {
    InlineChildren { collection, ..named(property) }
}

const ACCESS_POLICIES: InlineChildren = InlineChildren {
    keys: &["objectId", "applicationId"],
    required: true,
    ..named("accessPolicies")
};

/// Lists that a parent's PUT replaces. A row with no source of its own matches a child type of
/// the specification by name.
pub(super) const INLINE_CHILDREN: &[(&str, InlineChildren)] = &[
    ("Microsoft.KeyVault/vaults", ACCESS_POLICIES),
    ("Microsoft.Network/expressRouteCircuits", named("authorizations")),
    ("Microsoft.Network/expressRouteCircuits", named("peerings")),
    // azurerm sends these back, in `express_route_circuit_peering_resource.go`.
    ("Microsoft.Network/expressRouteCircuits/peerings", named("connections")),
    // terraform-provider-azurerm#13368
    ("Microsoft.Network/expressRouteGateways", named("expressRouteConnections")),
    ("Microsoft.Network/loadBalancers", named("backendAddressPools")),
    ("Microsoft.Network/loadBalancers", named("inboundNatRules")),
    ("Microsoft.Network/networkSecurityGroups", named("securityRules")),
    ("Microsoft.Network/routeFilters", named_in("rules", "routeFilterRules")),
    ("Microsoft.Network/routeTables", named("routes")),
    ("Microsoft.Network/serviceEndpointPolicies", named("serviceEndpointPolicyDefinitions")),
    // terraform-provider-azurerm#6041
    (
        "Microsoft.Network/trafficmanagerprofiles",
        InlineChildren { collection_member: Some("type"), ..named("endpoints") },
    ),
    ("Microsoft.Network/virtualNetworkGateways", named("natRules")),
    ("Microsoft.Network/virtualNetworks", named("subnets")),
    ("Microsoft.Network/virtualNetworks", named("virtualNetworkPeerings")),
    ("Microsoft.Network/vpnGateways", named_in("connections", "vpnConnections")),
    ("Microsoft.Network/vpnGateways", named("natRules")),
];

/// Parents that allow one write at a time, to themselves or to a child. azurerm locks most of
/// them; the others are model-labelled.
pub(super) const ONE_WRITE_AT_A_TIME: &[&str] = &[
    "Microsoft.Cache/redis",
    "Microsoft.CognitiveServices/accounts",
    "Microsoft.Compute/virtualMachineScaleSets",
    "Microsoft.Compute/virtualMachines",
    "Microsoft.ContainerService/managedClusters",
    "Microsoft.DBforMySQL/flexibleServers",
    "Microsoft.DBforPostgreSQL/flexibleServers",
    "Microsoft.ManagedIdentity/userAssignedIdentities",
    "Microsoft.Network/expressRouteCircuits",
    "Microsoft.Network/firewallPolicies",
    "Microsoft.Network/loadBalancers",
    "Microsoft.Network/networkSecurityGroups",
    "Microsoft.Network/routeFilters",
    "Microsoft.Network/routeTables",
    "Microsoft.Network/serviceEndpointPolicies",
    "Microsoft.Network/virtualHubs",
    "Microsoft.Network/virtualNetworkGateways",
    "Microsoft.Network/virtualNetworks",
    "Microsoft.Network/vpnGateways",
    "Microsoft.Web/sites",
    "Microsoft.Web/sites/slots",
];

/// Types whose name is unique in the whole cloud, after Microsoft's page `resource-name-rules`.
pub(super) const GLOBAL_NAMES: &[&str] = &[
    "Microsoft.ApiManagement/service",
    "Microsoft.AppConfiguration/configurationStores",
    "Microsoft.AppPlatform/Spring",
    "Microsoft.BotService/botServices",
    "Microsoft.Cache/redis",
    "Microsoft.Cdn/profiles/endpoints",
    "Microsoft.ContainerRegistry/registries",
    "Microsoft.DBforMySQL/flexibleServers",
    "Microsoft.DBforMySQL/servers",
    "Microsoft.DBforPostgreSQL/flexibleServers",
    "Microsoft.DBforPostgreSQL/serverGroupsv2",
    "Microsoft.DataFactory/factories",
    "Microsoft.DataLakeAnalytics/accounts",
    "Microsoft.DataLakeStore/accounts",
    "Microsoft.Devices/IotHubs",
    "Microsoft.Devices/provisioningServices",
    "Microsoft.DocumentDB/databaseAccounts",
    "Microsoft.DocumentDB/mongoClusters",
    "Microsoft.EventHub/namespaces",
    "Microsoft.HDInsight/clusters",
    "Microsoft.IoTCentral/iotApps",
    "Microsoft.KeyVault/managedHSMs",
    "Microsoft.KeyVault/vaults",
    "Microsoft.Kusto/clusters",
    "Microsoft.Network/frontDoors",
    "Microsoft.Network/trafficmanagerprofiles",
    "Microsoft.NotificationHubs/namespaces",
    "Microsoft.Purview/accounts",
    "Microsoft.Relay/namespaces",
    "Microsoft.Search/searchServices",
    "Microsoft.ServiceBus/namespaces",
    "Microsoft.SignalRService/signalR",
    "Microsoft.SignalRService/webPubSub",
    "Microsoft.Sql/managedInstances",
    "Microsoft.Sql/servers",
    "Microsoft.Storage/storageAccounts",
    "Microsoft.Synapse/workspaces",
    "Microsoft.Web/sites",
];

/// Members of `properties` that, together, no two resources of one collection can share.
pub(super) const UNIQUE_AMONG_SIBLINGS: &[(&str, &[&str])] = &[
    ("Microsoft.Authorization/roleAssignments", &["principalId", "roleDefinitionId"]),
    ("Microsoft.Authorization/roleDefinitions", &["roleName"]),
    (
        "Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials",
        &["issuer", "subject"],
    ),
    ("Microsoft.Network/firewallPolicies/ruleCollectionGroups", &["priority"]),
    ("Microsoft.Network/networkSecurityGroups/securityRules", &["direction", "priority"]),
    ("Microsoft.Network/privateDnsZones/virtualNetworkLinks", &["virtualNetwork"]),
    ("Microsoft.Network/routeTables/routes", &["addressPrefix"]),
    ("Microsoft.Network/virtualNetworks/subnets", &["addressPrefix", "addressPrefixes"]),
    ("Microsoft.Network/virtualNetworks/virtualNetworkPeerings", &["remoteVirtualNetwork"]),
];

pub(super) const SOFT_DELETING: &[&str] = &[
    "Microsoft.ApiManagement/service",
    "Microsoft.AppConfiguration/configurationStores",
    "Microsoft.CognitiveServices/accounts",
    "Microsoft.KeyVault/managedHSMs",
    "Microsoft.KeyVault/vaults",
    "Microsoft.KeyVault/vaults/keys",
    "Microsoft.KeyVault/vaults/secrets",
    "Microsoft.MachineLearningServices/workspaces",
    "Microsoft.OperationalInsights/workspaces",
];

/// Types whose delete loses data that no stack declares. Microsoft publishes no such list, so all
/// of it is model-labelled.
pub(super) const HOLDING_DATA: &[&str] = &[
    "Microsoft.AppConfiguration/configurationStores",
    "Microsoft.Cache/redis",
    "Microsoft.Cache/redisEnterprise",
    "Microsoft.Cache/redisEnterprise/databases",
    "Microsoft.Compute/disks",
    "Microsoft.Compute/galleries/images/versions",
    "Microsoft.Compute/images",
    "Microsoft.Compute/restorePointCollections",
    "Microsoft.Compute/restorePointCollections/restorePoints",
    "Microsoft.Compute/snapshots",
    "Microsoft.ConfidentialLedger/ledgers",
    "Microsoft.ContainerRegistry/registries",
    "Microsoft.ContainerService/managedClusters",
    "Microsoft.DBforMariaDB/servers",
    "Microsoft.DBforMariaDB/servers/databases",
    "Microsoft.DBforMySQL/flexibleServers",
    "Microsoft.DBforMySQL/flexibleServers/databases",
    "Microsoft.DBforMySQL/servers",
    "Microsoft.DBforMySQL/servers/databases",
    "Microsoft.DBforPostgreSQL/flexibleServers",
    "Microsoft.DBforPostgreSQL/flexibleServers/databases",
    "Microsoft.DBforPostgreSQL/serverGroupsv2",
    "Microsoft.DBforPostgreSQL/servers",
    "Microsoft.DBforPostgreSQL/servers/databases",
    "Microsoft.DataLakeStore/accounts",
    "Microsoft.DataProtection/backupVaults",
    "Microsoft.DataProtection/backupVaults/backupInstances",
    "Microsoft.Databricks/workspaces",
    "Microsoft.Devices/IotHubs",
    "Microsoft.DigitalTwins/digitalTwinsInstances",
    "Microsoft.DocumentDB/cassandraClusters",
    "Microsoft.DocumentDB/databaseAccounts",
    "Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces",
    "Microsoft.DocumentDB/databaseAccounts/cassandraKeyspaces/tables",
    "Microsoft.DocumentDB/databaseAccounts/gremlinDatabases",
    "Microsoft.DocumentDB/databaseAccounts/gremlinDatabases/graphs",
    "Microsoft.DocumentDB/databaseAccounts/mongodbDatabases",
    "Microsoft.DocumentDB/databaseAccounts/mongodbDatabases/collections",
    "Microsoft.DocumentDB/databaseAccounts/sqlDatabases",
    "Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers",
    "Microsoft.DocumentDB/databaseAccounts/tables",
    "Microsoft.DocumentDB/mongoClusters",
    "Microsoft.ElasticSan/elasticSans/volumegroups/volumes",
    "Microsoft.EventHub/namespaces",
    "Microsoft.EventHub/namespaces/eventhubs",
    "Microsoft.FileShares/fileShares",
    "Microsoft.HealthcareApis/services",
    "Microsoft.HealthcareApis/workspaces/dicomservices",
    "Microsoft.HealthcareApis/workspaces/fhirservices",
    "Microsoft.HorizonDb/clusters",
    "Microsoft.Insights/components",
    "Microsoft.KeyVault/managedHSMs",
    "Microsoft.KeyVault/vaults",
    "Microsoft.KeyVault/vaults/keys",
    "Microsoft.Kusto/clusters",
    "Microsoft.Kusto/clusters/databases",
    "Microsoft.MachineLearningServices/workspaces",
    "Microsoft.Monitor/accounts",
    "Microsoft.NetApp/netAppAccounts/backupVaults/backups",
    "Microsoft.NetApp/netAppAccounts/capacityPools/volumes",
    "Microsoft.NetApp/netAppAccounts/capacityPools/volumes/snapshots",
    "Microsoft.NetApp/netAppAccounts/volumeGroups",
    "Microsoft.OperationalInsights/workspaces",
    "Microsoft.OperationalInsights/workspaces/tables",
    "Microsoft.Purview/accounts",
    "Microsoft.RecoveryServices/vaults",
    "Microsoft.RecoveryServices/vaults/backupFabrics/protectionContainers/protectedItems",
    "Microsoft.Search/searchServices",
    "Microsoft.ServiceBus/namespaces",
    "Microsoft.ServiceBus/namespaces/queues",
    "Microsoft.ServiceBus/namespaces/topics",
    "Microsoft.ServiceBus/namespaces/topics/subscriptions",
    "Microsoft.Sql/managedInstances",
    "Microsoft.Sql/managedInstances/databases",
    "Microsoft.Sql/servers",
    "Microsoft.Sql/servers/databases",
    "Microsoft.Storage/storageAccounts",
    "Microsoft.Storage/storageAccounts/blobServices/containers",
    "Microsoft.Storage/storageAccounts/fileServices/shares",
    "Microsoft.Storage/storageAccounts/queueServices/queues",
    "Microsoft.Storage/storageAccounts/tableServices/tables",
    "Microsoft.StorageCache/amlFilesystems",
    "Microsoft.Synapse/workspaces",
    "Microsoft.Synapse/workspaces/kustoPools",
    "Microsoft.Synapse/workspaces/kustoPools/databases",
    "Microsoft.Synapse/workspaces/sqlPools",
];

const fn mixed(min_length: usize, max_length: usize) -> NameRule {
    NameRule { min_length, max_length, lowercase: false, alphanumeric: false }
}

const fn lower(min_length: usize, max_length: usize) -> NameRule {
    NameRule { lowercase: true, ..mixed(min_length, max_length) }
}

const fn unbroken(rule: NameRule) -> NameRule {
    NameRule { alphanumeric: true, ..rule }
}

pub(super) const NAMES: &[(&str, NameRule)] = &[
    ("Microsoft.ApiManagement/service", mixed(1, 50)),
    ("Microsoft.App/containerApps", lower(2, 32)),
    ("Microsoft.App/jobs", lower(2, 32)),
    ("Microsoft.App/managedEnvironments", mixed(2, 60)),
    ("Microsoft.AppConfiguration/configurationStores", mixed(5, 50)),
    ("Microsoft.Batch/batchAccounts", unbroken(lower(3, 24))),
    ("Microsoft.Batch/batchAccounts/pools", mixed(1, 64)),
    ("Microsoft.Cache/redis", mixed(1, 63)),
    ("Microsoft.Cdn/profiles/endpoints", mixed(1, 50)),
    ("Microsoft.CognitiveServices/accounts", mixed(2, 64)),
    ("Microsoft.Compute/virtualMachines", mixed(1, 64)),
    ("Microsoft.ContainerInstance/containerGroups", lower(1, 63)),
    ("Microsoft.ContainerRegistry/registries", unbroken(mixed(5, 50))),
    ("Microsoft.ContainerService/fleets", lower(1, 63)),
    ("Microsoft.ContainerService/managedClusters", mixed(1, 63)),
    ("Microsoft.ContainerService/managedClusters/agentPools", unbroken(lower(1, 12))),
    ("Microsoft.DBforMySQL/flexibleServers", lower(3, 63)),
    ("Microsoft.DBforPostgreSQL/flexibleServers", lower(3, 63)),
    ("Microsoft.DataFactory/factories", mixed(3, 63)),
    ("Microsoft.Devices/IotHubs", mixed(3, 50)),
    ("Microsoft.DocumentDB/databaseAccounts", lower(3, 50)),
    ("Microsoft.EventHub/namespaces", mixed(6, 50)),
    ("Microsoft.KeyVault/vaults", mixed(3, 24)),
    ("Microsoft.Kusto/clusters", lower(4, 22)),
    ("Microsoft.ManagedIdentity/userAssignedIdentities", mixed(3, 128)),
    ("Microsoft.Network/virtualNetworks", mixed(2, 64)),
    ("Microsoft.OperationalInsights/workspaces", mixed(4, 63)),
    ("Microsoft.Resources/deployments", mixed(1, 64)),
    ("Microsoft.Resources/resourceGroups", mixed(1, 90)),
    ("Microsoft.Search/searchServices", lower(2, 60)),
    ("Microsoft.ServiceBus/namespaces", mixed(6, 50)),
    ("Microsoft.Sql/servers", lower(1, 63)),
    ("Microsoft.Storage/storageAccounts", unbroken(lower(3, 24))),
    ("Microsoft.Storage/storageAccounts/blobServices/containers", lower(3, 63)),
    ("Microsoft.Storage/storageAccounts/fileServices/shares", lower(3, 63)),
    ("Microsoft.Storage/storageAccounts/queueServices/queues", lower(3, 63)),
    ("Microsoft.Storage/storageAccounts/tableServices/tables", unbroken(mixed(3, 63))),
    ("Microsoft.Synapse/workspaces", lower(1, 50)),
    ("Microsoft.Web/serverfarms", mixed(1, 60)),
    ("Microsoft.Web/sites", mixed(2, 60)),
];

/// Rough figures: only their order of size matters.
pub(super) const SECONDS_TO_CREATE: &[(&str, u64)] = &[
    ("Microsoft.ApiManagement/service", 2400),
    ("Microsoft.App/containerApps", 30),
    ("Microsoft.App/jobs", 20),
    ("Microsoft.App/managedEnvironments", 180),
    ("Microsoft.Batch/batchAccounts", 30),
    ("Microsoft.Cache/redis", 1200),
    ("Microsoft.Cache/redisEnterprise", 480),
    ("Microsoft.Cdn/profiles", 40),
    ("Microsoft.Cdn/profiles/endpoints", 60),
    ("Microsoft.Compute/virtualMachineScaleSets", 120),
    ("Microsoft.Compute/virtualMachines", 60),
    ("Microsoft.Compute/virtualMachines/extensions", 90),
    ("Microsoft.ContainerInstance/containerGroups", 60),
    ("Microsoft.ContainerRegistry/registries", 15),
    ("Microsoft.ContainerService/fleets", 300),
    ("Microsoft.ContainerService/managedClusters", 300),
    ("Microsoft.ContainerService/managedClusters/agentPools", 240),
    ("Microsoft.DBforMySQL/flexibleServers", 300),
    ("Microsoft.DBforPostgreSQL/flexibleServers", 300),
    ("Microsoft.Databricks/workspaces", 150),
    ("Microsoft.Devices/IotHubs", 120),
    ("Microsoft.DocumentDB/databaseAccounts", 180),
    ("Microsoft.EventHub/namespaces", 60),
    ("Microsoft.HDInsight/clusters", 1200),
    ("Microsoft.KeyVault/vaults", 30),
    ("Microsoft.Kusto/clusters", 900),
    ("Microsoft.Network/applicationGateways", 420),
    ("Microsoft.Network/azureFirewalls", 480),
    ("Microsoft.Network/bastionHosts", 540),
    ("Microsoft.Network/privateDnsZones", 30),
    ("Microsoft.Network/privateDnsZones/virtualNetworkLinks", 45),
    ("Microsoft.Network/privateEndpoints", 45),
    ("Microsoft.Network/virtualHubs", 900),
    ("Microsoft.Network/virtualNetworkGateways", 1800),
    ("Microsoft.Network/virtualNetworks", 6),
    ("Microsoft.Network/vpnGateways", 1800),
    ("Microsoft.OperationalInsights/workspaces", 30),
    ("Microsoft.Resources/deployments", 60),
    ("Microsoft.Resources/resourceGroups", 1),
    ("Microsoft.ServiceBus/namespaces", 60),
    ("Microsoft.Sql/managedInstances", 3600),
    ("Microsoft.Sql/servers", 70),
    ("Microsoft.Sql/servers/databases", 70),
    ("Microsoft.Storage/storageAccounts", 25),
    ("Microsoft.Synapse/workspaces", 360),
    ("Microsoft.Web/hostingEnvironments", 7200),
    ("Microsoft.Web/serverfarms", 10),
    ("Microsoft.Web/sites", 30),
];

#[cfg(test)]
mod tests {
    use super::*;

    fn keys<T>(table: &[(&'static str, T)]) -> Vec<&'static str> {
        table.iter().map(|(name, _)| *name).collect()
    }

    #[test]
    fn every_row_names_a_real_type() {
        let lists = [ONE_WRITE_AT_A_TIME, GLOBAL_NAMES, SOFT_DELETING, HOLDING_DATA];
        let keyed = [keys(UNIQUE_AMONG_SIBLINGS), keys(NAMES), keys(SECONDS_TO_CREATE)];
        let children = INLINE_CHILDREN.iter().map(|(name, it)| match it.collection_member {
            Some(_) => name.to_string(),
            None => format!("{name}/{}", it.collection),
        });
        let names = lists.concat().into_iter().chain(keyed.concat()).map(String::from);
        let unknown: Vec<_> =
            names.chain(children).filter(|name| crate::arm_type(name).is_none()).collect();
        assert_eq!(unknown, [""; 0]);
    }
}
