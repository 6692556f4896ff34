//! Habits of single services. Each row, or run of rows, names its source. "Model-labelled" means
//! that no source was checked, and "azurerm" is the source of Terraform's provider at 4.74.

use super::{Among, Exclusive};

/// Children that take turns at an ancestor whose other children need not: the child's type, and
/// how many levels up that ancestor is. azurerm takes each of these locks.
pub(super) const TAKE_TURNS: &[(&str, usize)] = &[
    ("Microsoft.DBforPostgreSQL/serverGroupsv2/coordinatorConfigurations", 1),
    ("Microsoft.DBforPostgreSQL/serverGroupsv2/nodeConfigurations", 1),
    ("Microsoft.DBforPostgreSQL/servers/configurations", 1),
    ("Microsoft.DBforPostgreSQL/servers/keys", 1),
    ("Microsoft.Databricks/workspaces/virtualNetworkPeerings", 1),
    ("Microsoft.Devices/IotHubs/eventHubEndpoints/ConsumerGroups", 2),
    ("Microsoft.DocumentDB/databaseAccounts/mongodbRoleDefinitions", 1),
    ("Microsoft.DocumentDB/databaseAccounts/mongodbUserDefinitions", 1),
    ("Microsoft.DocumentDB/databaseAccounts/sqlRoleAssignments", 1),
    ("Microsoft.DocumentDB/databaseAccounts/sqlRoleDefinitions", 1),
    ("Microsoft.EventHub/namespaces/authorizationRules", 1),
    ("Microsoft.EventHub/namespaces/disasterRecoveryConfigs", 1),
    ("Microsoft.EventHub/namespaces/eventhubs/authorizationRules", 2),
    ("Microsoft.Kusto/clusters/attachedDatabaseConfigurations", 1),
    ("Microsoft.Kusto/clusters/databases/scripts", 2),
    ("Microsoft.Network/expressRoutePorts/authorizations", 1),
    ("Microsoft.Network/vpnServerConfigurations/configurationPolicyGroups", 1),
    ("Microsoft.NotificationHubs/namespaces/notificationHubs/authorizationRules", 2),
    ("Microsoft.Search/searchServices/sharedPrivateLinkResources", 1),
    ("Microsoft.ServiceBus/namespaces/disasterRecoveryConfigs", 1),
    ("Microsoft.SignalRService/signalR/customCertificates", 1),
    ("Microsoft.SignalRService/signalR/customDomains", 1),
    ("Microsoft.SignalRService/webPubSub/customCertificates", 1),
    ("Microsoft.SignalRService/webPubSub/customDomains", 1),
    ("Microsoft.Synapse/workspaces/keys", 1),
    ("PaloAltoNetworks.Cloudngfw/localRulestacks/certificates", 1),
    ("PaloAltoNetworks.Cloudngfw/localRulestacks/fqdnlists", 1),
    ("PaloAltoNetworks.Cloudngfw/localRulestacks/localRules", 1),
    ("PaloAltoNetworks.Cloudngfw/localRulestacks/prefixlists", 1),
    // pulumi-azure-native retries the conflicts of these two, in `shouldRetryConflict`.
    ("Microsoft.CognitiveServices/accounts/projects/connections", 2),
    ("Microsoft.Resources/tags", 0),
];

const fn anywhere(inputs: &'static [&'static str]) -> Exclusive {
    Exclusive { among: Among::All, inputs }
}

/// What one resource of a type holds so that no other can.
pub(super) const EXCLUSIVE: &[(&str, Exclusive)] = &[
    // The page resource-name-rules: the name is unique in its region.
    ("Microsoft.Batch/batchAccounts", anywhere(&["accountName"])),
    // Model-labelled: the subdomain is a host name.
    ("Microsoft.CognitiveServices/accounts", anywhere(&["properties.customSubDomainName"])),
    // pulumi-azure#811
    ("Microsoft.Compute/virtualMachines", anywhere(&["networkProfile.networkInterfaces[0].id"])),
    // azure-service-operator#4181
    ("Microsoft.ContainerService/fleets/members", anywhere(&["clusterResourceId"])),
    // bicep-registry-modules#3407
    (
        "Microsoft.Insights/diagnosticSettings",
        Exclusive {
            among: Among::Siblings,
            inputs: &[
                "workspaceId",
                "storageAccountId",
                "eventHubAuthorizationRuleId",
                "eventHubName",
                "logs[0].category",
                "logs[0].categoryGroup",
                "metrics[0].category",
            ],
        },
    ),
    // Model-labelled: a public address has one user, and a gateway's subnet one gateway of its kind.
    (
        "Microsoft.Network/applicationGateways",
        anywhere(&["frontendIPConfigurations[0].publicIPAddress.id"]),
    ),
    ("Microsoft.Network/azureFirewalls", anywhere(&["ipConfigurations[0].subnet.id"])),
    ("Microsoft.Network/bastionHosts", anywhere(&["ipConfigurations[0].subnet.id"])),
    (
        "Microsoft.Network/loadBalancers",
        anywhere(&["frontendIPConfigurations[0].publicIPAddress.id"]),
    ),
    ("Microsoft.Network/natGateways", anywhere(&["publicIpAddresses[0].id"])),
    ("Microsoft.Network/networkInterfaces", anywhere(&["ipConfigurations[0].publicIPAddress.id"])),
    ("Microsoft.Network/networkWatchers/flowLogs", anywhere(&["targetResourceId"])),
    (
        "Microsoft.Network/virtualNetworkGateways",
        anywhere(&["ipConfigurations[0].publicIPAddress.id"]),
    ),
];

/// Inputs that Azure keeps when a PUT leaves them out, each with the JSON of its default.
pub(super) const KEPT_IF_OMITTED: &[(&str, &[(&str, &str)])] = &[(
    "Microsoft.Storage/storageAccounts",
    &[
        // pulumi-azure-native, `propertyDefaults.go`
        (
            "networkRuleSet",
            r#"{"bypass": "AzureServices", "defaultAction": "Allow", "ipRules": [], "virtualNetworkRules": []}"#,
        ),
        // The specification gives these defaults.
        ("allowBlobPublicAccess", "false"),
        ("allowCrossTenantReplication", "false"),
        ("allowSharedKeyAccess", "true"),
        ("defaultToOAuthAuthentication", "false"),
        // Model-labelled.
        ("isSftpEnabled", "false"),
        ("publicNetworkAccess", r#""Enabled""#),
    ],
)];

/// Members of `properties` that a request may have, and that Azure decides all the same.
pub(super) const OVERRIDDEN: &[(&str, &[&str])] = &[
    // Recorded: false was sent, and true came back.
    ("Microsoft.ServiceBus/namespaces", &["zoneRedundant"]),
];

/// Types whose update and DELETE need the resource's ETag in `If-Match`, by the specification.
pub(super) const NEEDING_ETAG: &[&str] = &[
    "Microsoft.Devices/IotHubs/certificates",
    "Microsoft.Devices/provisioningServices/certificates",
    "Microsoft.Storage/storageAccounts/blobServices/containers/immutabilityPolicies",
];

/// Types whose plain GET is partial, with the `$expand` that completes it.
pub(super) const EXPANDED: &[(&str, &str)] = &[
    // pulumi-azure-native, `readParams.go`
    ("Microsoft.SqlVirtualMachine/sqlVirtualMachines", "*"),
];

/// Types for which Azure answers 403, even to an owner, when the resource does not exist.
pub(super) const FORBIDDEN_IF_ABSENT: &[&str] = &[
    // azure-rest-api-specs#9549
    "Microsoft.Management/managementGroups",
];
