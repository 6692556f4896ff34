//! Finds tokens by the words in them.

use cairn_engine::provider::Packages;

use crate::error::{Error, Result};
use crate::text::{DIM, PLAIN, Text, grouped};

const MOST_SHOWN: usize = 40;

/// What people call the common types, in lower case and with no spaces.
const NICKNAMES: [(&[&str], &str); 24] = [
    (&["acr", "containerregistry"], "containerregistry:Registry"),
    (&["aks", "kubernetes", "k8s"], "containerservice:ManagedCluster"),
    (&["apim"], "apimanagement:ApiManagementService"),
    (&["appgw", "agw"], "network:ApplicationGateway"),
    (&["appinsights", "applicationinsights"], "applicationinsights:Component"),
    (&["appservice", "functionapp"], "web:WebApp"),
    (&["asg"], "network:ApplicationSecurityGroup"),
    (&["cosmos", "cosmosdb"], "cosmosdb:DatabaseAccount"),
    (&["firewall"], "network:AzureFirewall"),
    (&["keyvault", "kv"], "keyvault:Vault"),
    (&["lb"], "network:LoadBalancer"),
    (&["loganalytics", "law"], "operationalinsights:Workspace"),
    (&["managedidentity", "uami", "identity"], "managedidentity:UserAssignedIdentity"),
    (&["mysql"], "dbformysql:Server"),
    (&["nic"], "network:NetworkInterface"),
    (&["nsg"], "network:NetworkSecurityGroup"),
    (&["pip", "publicip"], "network:PublicIPAddress"),
    (&["postgres", "postgresql"], "dbforpostgresql:Server"),
    (&["rg"], "resources:ResourceGroup"),
    (&["sqlserver"], "sql:Server"),
    (&["storage"], "storage:StorageAccount"),
    (&["vm"], "compute:VirtualMachine"),
    (&["vmss"], "compute:VirtualMachineScaleSet"),
    (&["vnet"], "network:VirtualNetwork"),
];

/// The tokens that a phrase is a nickname of, or Resource Manager's name for.
fn meant_by(phrase: &str) -> Vec<String> {
    let nicknamed = NICKNAMES.iter().filter(|(names, _)| names.contains(&phrase));
    let typed = cairn_catalog::resources_of(phrase).into_iter().map(|it| it.token.clone());
    nicknamed.map(|(_, token)| format!("azure-native:{token}")).chain(typed).collect()
}

pub(super) fn list(words: &[String], packages: &Packages, text: &mut Text) -> Result<()> {
    let words: Vec<_> =
        words.iter().flat_map(|word| word.split_whitespace()).map(str::to_lowercase).collect();
    let resources =
        packages.iter().flat_map(|(_, package)| package.resource_tokens()).map(|it| (it, false));
    let functions =
        packages.iter().flat_map(|(_, package)| package.function_tokens()).map(|it| (it, true));
    let tokens: Vec<_> = resources.chain(functions).collect();
    let phrase = words.concat();
    let meant = meant_by(&phrase);
    let mut found: Vec<_> = (tokens.iter())
        .filter(|(token, _)| {
            meant.contains(token) || words.iter().all(|word| token.to_lowercase().contains(word))
        })
        .collect();
    found.sort_by_cached_key(|(token, is_function)| {
        let name = name_of(token).to_lowercase();
        let is_in_module = token.split(':').nth(1) == Some(phrase.as_str());
        (
            !meant.contains(token),
            name != phrase,
            *is_function,
            !is_in_module,
            !name.contains(&phrase),
            token.len(),
        )
    });
    if found.is_empty() {
        return Err(Error::new(format!("no type or function matches `{}`", words.join(" ")))
            .hint("try a shorter word; `azure-native:resources:Resource` manages any ARM type")
            .or_meant(&phrase, tokens.iter().map(|(token, _)| name_of(token))));
    }
    for (token, is_function) in found.iter().take(MOST_SHOWN) {
        text.add(PLAIN, token).add(DIM, if *is_function { "  (function)" } else { "" }).end();
    }
    if found.len() > MOST_SHOWN {
        text.add(
            DIM,
            format!("and {} more; add a word to narrow them", grouped(found.len() - MOST_SHOWN)),
        )
        .end();
    }
    Ok(())
}

fn name_of(token: &str) -> &str {
    token.rsplit(':').next().unwrap_or(token)
}
