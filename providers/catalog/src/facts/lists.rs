//! The types whose item in a list says all that a GET says, and how far such a list reaches.
//!
//! For each row, the specification gives the item the schema of the resource itself. The comments
//! add what recorded traffic of real Azure shows, from the tests of the Azure CLI and its
//! extensions, the Azure libraries for Java and Cloud Custodian:
//!
//! - Numbers count the items that equal a GET of the same resource, at the same version and with
//!   no write between: first in its own collection, then in a wider list or in its parent. None
//!   differed, unless the row says so.
//! - "Members" means that there was no such pair, but that the wider list's items have the members
//!   that GETs of other resources have.
//! - "Schema" means that no recording was found.
//!
//! These must stay out:
//!
//! - Key vaults, whose lists come from a cache that goes stale (terraform-provider-azurerm#26070).
//! - Recovery Services vaults (azure-rest-api-specs#33948).
//! - By the recordings: web apps, blob containers, file shares, machines, clusters, container
//!   groups, Automation and Data Lake accounts, Cosmos DB containers, MySQL servers, elastic pools,
//!   and network gateways and their connections.
//! - Any type that is read by more than a plain GET, such as a deployment.

use super::Listing::{self, Collection, Parent, Subscription};

pub(super) const COMPLETE_IN_LISTS: &[(&str, Listing)] = &[
    ("Microsoft.App/containerApps", Collection),     // 29
    ("Microsoft.App/jobs", Collection),              // 6
    ("Microsoft.Authorization/locks", Subscription), // 21, 44
    ("Microsoft.Authorization/roleAssignments", Subscription), // 1, members
    ("Microsoft.Compute/availabilitySets", Subscription), // 2, members
    ("Microsoft.Compute/disks", Subscription),       // 2, 5; one more differed in its ID alone
    ("Microsoft.ContainerRegistry/registries", Subscription), // 1, 12
    ("Microsoft.ContainerService/fleets", Subscription), // 1, 1; but for the ETag
    ("Microsoft.ContainerService/fleets/members", Collection), // 1; but for the ETag
    ("Microsoft.ContainerService/managedClusters/agentPools", Collection), // 15
    ("Microsoft.EventGrid/domains", Collection),     // 2
    ("Microsoft.EventGrid/topics", Collection),      // 2
    ("Microsoft.Insights/actionGroups", Subscription), // 2, members
    ("Microsoft.Insights/dataCollectionRules", Subscription), // 2, 1
    ("Microsoft.Insights/diagnosticSettings", Collection), // 2
    ("Microsoft.Insights/metricAlerts", Collection), // 2
    ("Microsoft.Insights/scheduledQueryRules", Subscription), // 1, 1
    ("Microsoft.ManagedIdentity/userAssignedIdentities", Subscription), // 1, schema
    ("Microsoft.ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials", Collection), // schema
    ("Microsoft.Network/applicationGateways", Subscription), // 1, 5
    ("Microsoft.Network/applicationSecurityGroups", Subscription), // 1, 2
    ("Microsoft.Network/azureFirewalls", Collection),        // 2
    ("Microsoft.Network/bastionHosts", Subscription),        // 2, 2
    ("Microsoft.Network/dnsForwardingRulesets/forwardingRules", Collection), // 1
    ("Microsoft.Network/dnsForwardingRulesets/virtualNetworkLinks", Collection), // 1
    ("Microsoft.Network/dnsZones", Subscription),            // schema, 1
    ("Microsoft.Network/firewallPolicies", Subscription),    // 1, 1
    ("Microsoft.Network/firewallPolicies/ruleCollectionGroups", Collection), // 1
    ("Microsoft.Network/ipGroups", Subscription),            // schema, 1
    ("Microsoft.Network/loadBalancers", Subscription),       // 2, 10
    ("Microsoft.Network/loadBalancers/backendAddressPools", Parent), // 2, 6
    ("Microsoft.Network/natGateways", Collection),           // 1
    ("Microsoft.Network/networkInterfaces", Subscription),   // 3, 2
    ("Microsoft.Network/networkSecurityGroups", Subscription), // 1, 2
    ("Microsoft.Network/networkSecurityGroups/securityRules", Parent), // schema, 9
    ("Microsoft.Network/networkWatchers/flowLogs", Collection), // 1
    ("Microsoft.Network/privateDnsZones", Subscription),     // 1, 1
    ("Microsoft.Network/privateDnsZones/virtualNetworkLinks", Collection), // 1
    ("Microsoft.Network/privateEndpoints", Subscription),    // 1, 1
    ("Microsoft.Network/publicIPAddresses", Subscription),   // 2, 1
    ("Microsoft.Network/publicIPPrefixes", Subscription),    // 1, 1
    ("Microsoft.Network/routeTables", Subscription),         // 1, 2
    ("Microsoft.Network/routeTables/routes", Parent),        // 1, 3
    ("Microsoft.Network/virtualNetworks", Subscription),     // 10, 7
    ("Microsoft.Network/virtualNetworks/subnets", Parent),   // 2, 87
    ("Microsoft.Network/virtualNetworks/virtualNetworkPeerings", Parent), // 10, 19
    ("Microsoft.OperationalInsights/workspaces", Subscription), // 1, members
    ("Microsoft.Resources/resourceGroups", Collection),      // 2
    ("Microsoft.ServiceBus/namespaces", Subscription),       // 3, 1
    ("Microsoft.ServiceBus/namespaces/queues", Collection),  // schema
    ("Microsoft.ServiceBus/namespaces/topics", Collection),  // schema
    ("Microsoft.ServiceBus/namespaces/topics/subscriptions", Collection), // 2
    ("Microsoft.Sql/servers/firewallRules", Collection),     // 3
    ("Microsoft.Sql/servers/virtualNetworkRules", Collection), // 2
    ("Microsoft.Storage/storageAccounts", Subscription),     // 5, 25
];

/// Types with a quota for lists that is much smaller than that for GETs. Microsoft's page
/// `request-limits-and-throttling` gives Storage 100 and 800 in five minutes.
pub(super) const FEW_LISTS_ALLOWED: &[&str] = &["Microsoft.Storage/storageAccounts"];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts;

    #[test]
    fn every_row_names_a_real_type_that_can_be_read_as_it_says() {
        for (name, listing) in COMPLETE_IN_LISTS {
            assert!(crate::arm_type(name).is_some() && facts::of(name).expand.is_none(), "{name}");
            let (parent, collection) = name.rsplit_once('/').unwrap();
            let is_inline = |it: &facts::InlineChildren| it.property == collection;
            match listing {
                Collection => {}
                Subscription => assert!(!parent.contains('/'), "{name}"),
                Parent => {
                    let parent = facts::of(parent);
                    assert!(parent.inline_children.iter().any(is_inline), "{name}");
                    assert!(parent.holds_whole_children, "{name}");
                    assert_eq!(parent.complete_in_lists, Some(Subscription), "{name}");
                }
            }
        }
    }
}
