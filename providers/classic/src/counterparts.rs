//! The azure-native tokens that do the job of classic ones, for when their provider cannot be had.

/// A classic module, and the azure-native one that holds its types where that is another.
const MODULES: &[(&str, &str)] = &[
    ("appinsights", "applicationinsights"),
    ("appservice", "web"),
    ("cognitive", "cognitiveservices"),
    ("containerapp", "app"),
    ("containerservice", "containerregistry"),
    ("core", "resources"),
    ("iot", "iothub"),
    ("lb", "network"),
    ("loganalytics", "operationalinsights"),
    ("logicapps", "logic"),
    ("machinelearning", "machinelearningservices"),
    ("mariadb", "dbformariadb"),
    ("monitoring", "monitor"),
    ("msi", "managedidentity"),
    ("mssql", "sql"),
    ("mysql", "dbformysql"),
    ("notificationhub", "notificationhubs"),
    ("postgresql", "dbforpostgresql"),
    ("signalr", "signalrservice"),
];

/// Types whose name differs too, each as `module:Name`. A classic name may be a list.
const RENAMED: &[(&str, &str)] = &[
    ("apimanagement:Service", "apimanagement:ApiManagementService"),
    ("appinsights:Insights", "applicationinsights:Component"),
    ("appservice:Plan ServicePlan", "web:AppServicePlan"),
    ("appservice:AppService LinuxWebApp WindowsWebApp", "web:WebApp"),
    ("appservice:FunctionApp LinuxFunctionApp WindowsFunctionApp", "web:WebApp"),
    ("appservice:Slot LinuxWebAppSlot WindowsWebAppSlot FunctionAppSlot", "web:WebAppSlot"),
    ("appservice:CustomHostnameBinding", "web:WebAppHostNameBinding"),
    ("appservice:StaticWebApp", "web:StaticSite"),
    ("authorization:Assignment", "authorization:RoleAssignment"),
    ("authorization:UserAssignedIdentity", "managedidentity:UserAssignedIdentity"),
    ("automation:Account", "automation:AutomationAccount"),
    ("cdn:FrontdoorProfile", "cdn:Profile"),
    ("cdn:FrontdoorEndpoint", "cdn:AFDEndpoint"),
    ("cdn:FrontdoorOrigin", "cdn:AFDOrigin"),
    ("cdn:FrontdoorOriginGroup", "cdn:AFDOriginGroup"),
    ("cdn:FrontdoorRoute", "cdn:Route"),
    ("compute:BastionHost", "network:BastionHost"),
    ("compute:Extension", "compute:VirtualMachineExtension"),
    (
        "compute:LinuxVirtualMachine WindowsVirtualMachine DataDiskAttachment",
        "compute:VirtualMachine",
    ),
    (
        "compute:ScaleSet LinuxVirtualMachineScaleSet WindowsVirtualMachineScaleSet",
        "compute:VirtualMachineScaleSet",
    ),
    ("compute:ManagedDisk", "compute:Disk"),
    ("compute:SharedImageGallery", "compute:Gallery"),
    ("compute:SharedImage", "compute:GalleryImage"),
    ("containerapp:App", "app:ContainerApp"),
    ("containerapp:Environment", "app:ManagedEnvironment"),
    ("containerservice:Group", "containerinstance:ContainerGroup"),
    ("containerservice:KubernetesCluster", "containerservice:ManagedCluster"),
    ("containerservice:KubernetesClusterNodePool", "containerservice:AgentPool"),
    ("containerservice:KubernetesFleetManager", "containerservice:Fleet"),
    ("core:ResourceGroupTemplateDeployment TemplateDeployment", "resources:Deployment"),
    ("core:SubscriptionTemplateDeployment", "resources:DeploymentAtSubscriptionScope"),
    (
        "core:ResourceGroupPolicyAssignment SubscriptionPolicyAssignment",
        "authorization:PolicyAssignment",
    ),
    ("cosmosdb:Account", "cosmosdb:DatabaseAccount"),
    ("cosmosdb:SqlContainer", "cosmosdb:SqlResourceSqlContainer"),
    ("cosmosdb:SqlDatabase", "cosmosdb:SqlResourceSqlDatabase"),
    ("cosmosdb:MongoDatabase", "cosmosdb:MongoDBResourceMongoDBDatabase"),
    ("dns:ARecord AaaaRecord CaaRecord CNameRecord MxRecord NsRecord", "dns:RecordSet"),
    ("dns:PtrRecord SrvRecord TxtRecord", "dns:RecordSet"),
    ("eventhub:EventHubNamespace", "eventhub:Namespace"),
    ("eventhub:AuthorizationRule", "eventhub:EventHubAuthorizationRule"),
    ("iot:IoTHub", "iothub:IotHubResource"),
    ("keyvault:KeyVault", "keyvault:Vault"),
    ("lb:BackendAddressPool", "network:LoadBalancerBackendAddressPool"),
    ("lb:NatRule", "network:InboundNatRule"),
    ("lb:Probe Rule OutboundRule", "network:LoadBalancer"),
    ("management:Group", "management:ManagementGroup"),
    ("management:Lock", "authorization:ManagementLockByScope"),
    ("mysql:FlexibleServer", "dbformysql:Server"),
    ("mysql:FlexibleDatabase", "dbformysql:Database"),
    ("network:Firewall", "network:AzureFirewall"),
    ("network:NetworkSecurityRule", "network:SecurityRule"),
    ("network:PublicIp", "network:PublicIPAddress"),
    ("network:SubnetNetworkSecurityGroupAssociation SubnetRouteTableAssociation", "network:Subnet"),
    ("network:TrafficManagerProfile", "trafficmanager:Profile"),
    ("operationalinsights:AnalyticsWorkspace", "operationalinsights:Workspace"),
    ("policy:Definition", "authorization:PolicyDefinition"),
    ("postgresql:FlexibleServer", "dbforpostgresql:Server"),
    ("postgresql:FlexibleServerDatabase", "dbforpostgresql:Database"),
    ("postgresql:FlexibleServerFirewallRule", "dbforpostgresql:FirewallRule"),
    ("privatedns:ARecord AAAARecord CnameRecord MxRecord TxtRecord", "privatedns:PrivateRecordSet"),
    ("privatedns:Zone", "privatedns:PrivateZone"),
    ("privatedns:ZoneVirtualNetworkLink", "privatedns:VirtualNetworkLink"),
    ("privatelink:Endpoint", "network:PrivateEndpoint"),
    ("redis:Cache", "redis:Redis"),
    ("servicebus:SubscriptionRule", "servicebus:Rule"),
    ("signalr:Service", "signalrservice:SignalR"),
    ("sql:SqlServer", "sql:Server"),
    ("storage:Account", "storage:StorageAccount"),
    ("storage:AccountStaticWebsite", "storage:StorageAccountStaticWebsite"),
    ("storage:Container", "storage:BlobContainer"),
    ("storage:Share", "storage:FileShare"),
];

/// Counterparts that are no plain Resource Manager call, so the catalog has no entry for them.
const DATA_PLANE: &[&str] =
    &["keyvault:AccessPolicy", "keyvault:Key", "keyvault:Secret", "storage:Blob"];

/// The counterpart of a resource token in its short form.
pub(crate) fn of_resource(token: &str) -> Option<String> {
    let (module, name) = token.split_once(':')?.1.split_once(':')?;
    let data_plane = DATA_PLANE.iter().copied().find(|native| names(native, module, name));
    match renamed(module, name).or(data_plane) {
        Some(native) => Some(format!("azure-native:{native}")),
        None => namesakes(module, name)
            .find_map(|token| Some(cairn_catalog::resource(&token).ok()?.entry.token.clone())),
    }
}

/// The counterpart of a function token in its short form.
pub(crate) fn of_function(token: &str) -> Option<String> {
    let (module, name) = token.split_once(':')?.1.split_once(':')?;
    let getter = name.strip_prefix("get").and_then(|subject| renamed(module, subject));
    let getter = getter.map(|native| format!("azure-native:{}", native.replace(':', ":get")));
    let mut candidates = getter.into_iter().chain(namesakes(module, name));
    candidates.find_map(|token| Some(cairn_catalog::function(&token).ok()?.entry.token.clone()))
}

fn renamed(module: &str, name: &str) -> Option<&'static str> {
    RENAMED.iter().find(|(classic, _)| names(classic, module, name)).map(|(_, native)| *native)
}

fn names(entry: &str, module: &str, name: &str) -> bool {
    entry.split_once(':').is_some_and(|(its_module, its_names)| {
        its_module.eq_ignore_ascii_case(module)
            && its_names.split(' ').any(|its| its.eq_ignore_ascii_case(name))
    })
}

/// The tokens that a counterpart of the same name would have.
fn namesakes(module: &str, name: &str) -> impl Iterator<Item = String> {
    let moved = MODULES.iter().find(|(classic, _)| classic.eq_ignore_ascii_case(module));
    let modules = moved.map(|(_, native)| *native).into_iter().chain([module]);
    modules.map(move |module| format!("azure-native:{module}:{name}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_named_counterpart_is_an_azure_native_type() {
        let natives = RENAMED.iter().map(|(_, native)| *native).chain(DATA_PLANE.iter().copied());
        let is_unknown = |native: &&str| {
            let found = cairn_catalog::resource(&format!("azure-native:{native}"));
            matches!(found, Err(cairn_catalog::Missing::Unknown | cairn_catalog::Missing::Retired))
        };
        assert_eq!(natives.filter(is_unknown).collect::<Vec<_>>(), [""; 0]);
    }
}
