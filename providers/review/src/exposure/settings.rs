//! The exposures that one setting decides.

use cairn_engine::review::Severity::{High, Medium};
use cairn_engine::value::{Value, has_gap};

use super::{Posture, Resource, Rule};
use crate::body::{at, items, text, word};

struct Setting {
    rule: Rule,
    /// The types that have it. With none, any may.
    kinds: &'static [&'static str],
    path: &'static str,
    /// The values that expose, in lower case. An empty one is the setting left out.
    exposing: &'static [&'static str],
    effect: &'static str,
}

const fn setting(
    rule: Rule,
    kinds: &'static [&'static str],
    path: &'static str,
    exposing: &'static [&'static str],
    effect: &'static str,
) -> Setting {
    Setting { rule, kinds, path, exposing, effect }
}

const ANY: &[&str] = &[];
const STORAGE: &[&str] = &["storage/storageaccounts"];
const WITH_ACLS: &[&str] = &[
    "storage/storageaccounts",
    "keyvault/vaults",
    "keyvault/managedhsms",
    "cognitiveservices/accounts",
];
const SITES: &[&str] = &["web/sites", "web/sites/slots"];
const SITE_CONFIG: &[&str] = &["web/sites/config", "web/sites/slots/config"];
const CLUSTER: &[&str] = &["containerservice/managedclusters"];
const REGISTRY: &[&str] = &["containerregistry/registries"];
const APP: &[&str] = &["app/containerapps"];
const WAF: &[&str] = &[
    "network/applicationgatewaywebapplicationfirewallpolicies",
    "network/frontdoorwebapplicationfirewallpolicies",
    "cdn/cdnwebapplicationfirewallpolicies",
];
const MACHINES: &[&str] = &["compute/virtualmachines", "compute/virtualmachinescalesets"];

const ON: &[&str] = &["true"];
const OFF: &[&str] = &["false"];
const ON_OR_UNSET: &[&str] = &["true", ""];
const OFF_OR_UNSET: &[&str] = &["false", ""];
const OLD_TLS: &[&str] =
    &["1.0", "1.1", "1", "tls1_0", "tls1_1", "tls", "tls11", "none", "tlsenforcementdisabled"];

const PUBLIC_NETWORK: Rule = ("public-network", High);
const FIREWALL_OPEN: Rule = ("firewall-open", High);
const LOCAL_AUTH: Rule = ("local-auth", Medium);
const PLAIN_TEXT: Rule = ("plain-text", Medium);
const TLS_OLD: Rule = ("tls-old", Medium);
const WAF_OFF: Rule = ("waf-off", Medium);
const WEB_DEBUG: Rule = ("web-debug", Medium);
pub(super) const PUBLIC_IP: Rule = ("public-ip", Medium);

const PUBLIC: &str = "opens it to public networks";
const KEYS: &str = "lets keys or passwords sign in";
const HTTP: &str = "allows traffic with no encryption";
const TLS: &str = "allows TLS older than 1.2";
const UNBLOCKED: &str = "stops the web application firewall from blocking";

#[rustfmt::skip]
const SETTINGS: &[Setting] = &[
    setting(("blob-anonymous", High), &["storage/storageaccounts/blobservices/containers"], "publicAccess", &["blob", "container"], "lets anyone read its blobs"),
    setting(("blob-anonymous-allowed", High), STORAGE, "allowBlobPublicAccess", ON, "allows containers that anyone can read"),
    setting(PUBLIC_NETWORK, ANY, "publicNetworkAccess", &["enabled", "true", ""], PUBLIC),
    setting(PUBLIC_NETWORK, ANY, "network.publicNetworkAccess", &["enabled", ""], PUBLIC),
    setting(PUBLIC_NETWORK, SITES, "siteConfig.publicNetworkAccess", &["enabled", ""], PUBLIC),
    setting(FIREWALL_OPEN, WITH_ACLS, "networkAcls.defaultAction", &["allow", ""], "opens its firewall to every address"),
    setting(FIREWALL_OPEN, REGISTRY, "networkRuleSet.defaultAction", &["allow", ""], "opens its firewall to every address"),
    setting(("vault-access", Medium), &["keyvault/vaults"], "enableRbacAuthorization", OFF_OR_UNSET, "puts access policies in place of roles"),
    setting(PUBLIC_IP, &["containerservice/managedclusters/agentpools"], "enableNodePublicIP", ON, "gives nodes public addresses"),
    setting(WAF_OFF, WAF, "policySettings.mode", &["detection", ""], UNBLOCKED),
    setting(WAF_OFF, WAF, "policySettings.enabledState", &["disabled"], UNBLOCKED),
    setting(WAF_OFF, &["network/applicationgatewaywebapplicationfirewallpolicies"], "policySettings.state", &["disabled", ""], UNBLOCKED),
    setting(WAF_OFF, &["network/applicationgateways"], "webApplicationFirewallConfiguration.firewallMode", &["detection"], UNBLOCKED),
    setting(WAF_OFF, &["network/applicationgateways"], "webApplicationFirewallConfiguration.enabled", OFF, UNBLOCKED),
    setting(("aks-rbac-off", High), CLUSTER, "enableRBAC", OFF, "turns off Kubernetes' access control"),
    setting(("ingress-external", Medium), APP, "configuration.ingress.external", ON, "takes traffic from outside its environment"),
    setting(("registry-anonymous", High), REGISTRY, "anonymousPullEnabled", ON, "lets anyone pull its images"),
    setting(("disk-export", Medium), &["compute/disks", "compute/snapshots"], "networkAccessPolicy", &["allowall", ""], "lets it be exported over the internet"),
    setting(LOCAL_AUTH, STORAGE, "allowSharedKeyAccess", ON_OR_UNSET, KEYS),
    setting(LOCAL_AUTH, REGISTRY, "adminUserEnabled", ON, KEYS),
    setting(LOCAL_AUTH, ANY, "disableLocalAuth", OFF_OR_UNSET, KEYS),
    setting(LOCAL_AUTH, ANY, "features.disableLocalAuth", OFF_OR_UNSET, KEYS),
    setting(LOCAL_AUTH, CLUSTER, "disableLocalAccounts", OFF_OR_UNSET, KEYS),
    setting(LOCAL_AUTH, ANY, "azureADOnlyAuthentication", OFF_OR_UNSET, KEYS),
    setting(LOCAL_AUTH, &["sql/servers", "sql/managedinstances"], "administrators.azureADOnlyAuthentication", OFF_OR_UNSET, KEYS),
    setting(("vm-password", Medium), MACHINES, "osProfile.linuxConfiguration.disablePasswordAuthentication", OFF_OR_UNSET, "lets passwords sign in over SSH"),
    setting(("vm-password", Medium), MACHINES, "virtualMachineProfile.osProfile.linuxConfiguration.disablePasswordAuthentication", OFF_OR_UNSET, "lets passwords sign in over SSH"),
    setting(PLAIN_TEXT, STORAGE, "supportsHttpsTrafficOnly", OFF, HTTP),
    setting(PLAIN_TEXT, SITES, "httpsOnly", OFF_OR_UNSET, HTTP),
    setting(PLAIN_TEXT, &["cache/redis"], "enableNonSslPort", ON, HTTP),
    setting(PLAIN_TEXT, APP, "configuration.ingress.allowInsecure", ON, HTTP),
    setting(TLS_OLD, STORAGE, "minimumTlsVersion", &[""], TLS),
    setting(TLS_OLD, ANY, "minimumTlsVersion", OLD_TLS, TLS),
    setting(TLS_OLD, ANY, "minimalTlsVersion", OLD_TLS, TLS),
    setting(TLS_OLD, ANY, "minTlsVersion", OLD_TLS, TLS),
    setting(TLS_OLD, SITES, "siteConfig.minTlsVersion", OLD_TLS, TLS),
    setting(WEB_DEBUG, SITES, "siteConfig.remoteDebuggingEnabled", ON, "turns on remote debugging"),
    setting(WEB_DEBUG, SITE_CONFIG, "remoteDebuggingEnabled", ON, "turns on remote debugging"),
    setting(("cross-tenant", Medium), STORAGE, "allowCrossTenantReplication", ON, "lets its blobs be replicated to other tenants"),
    setting(("defender-off", Medium), &["security/pricings"], "pricingTier", &["free", ""], "turns off this plan of Defender for Cloud"),
];

pub(super) fn find(resource: &Resource<'_>, posture: &mut Posture) {
    let is_closed = word(resource.body, "publicNetworkAccess") == "disabled";
    let applies = |it: &&Setting| {
        (it.kinds.is_empty() || it.kinds.contains(&resource.kind.as_str()))
            && !(is_closed && it.rule == FIREWALL_OPEN)
    };
    for Setting { rule, path, exposing, effect, .. } in SETTINGS.iter().filter(applies) {
        let value = text(at(resource.body, path));
        let is_exposing = exposing.iter().any(|it| it.eq_ignore_ascii_case(value.trim()));
        if has_gap(&value) {
            // With all of `properties` unknown, nothing says that the type has this setting.
            if !crate::body::member(resource.body, "properties").is_opaque() {
                posture.expose(*rule, path, *effect).doubt = Some(value.into_owned());
            }
        } else if is_exposing && value.is_empty() {
            posture
                .expose(*rule, path, format!("{effect}: `{path}` is no longer set"))
                .is_default = true;
        } else if is_exposing {
            posture.expose(*rule, path, format!("{effect}: `{path}` is `{value}`"));
        }
    }
    if resource.kind.ends_with("servers/configurations")
        && resource.name() == "require_secure_transport"
    {
        let effect = format!("{HTTP}: `require_secure_transport` is off");
        posture.expose_if(
            PLAIN_TEXT,
            "",
            &word(resource.body, "value"),
            |it| ["off", "false", "0"].contains(&it),
            effect,
        );
    }
    for origin in origins(resource) {
        posture.expose_if(
            ("cors-any", Medium),
            "",
            &text(origin),
            |it| it == "*",
            "lets scripts of any web site call it: `allowedOrigins` has `*`",
        );
    }
}

fn origins<'a>(resource: &Resource<'a>) -> impl Iterator<Item = &'a Value> {
    let body = resource.body;
    let policies = match resource.kind.as_str() {
        kind if SITES.contains(&kind) => std::slice::from_ref(at(body, "siteConfig.cors")),
        kind if SITE_CONFIG.contains(&kind) => std::slice::from_ref(at(body, "cors")),
        kind if APP.contains(&kind) => {
            std::slice::from_ref(at(body, "configuration.ingress.corsPolicy"))
        }
        kind if kind.starts_with("storage/") => items(at(body, "cors.corsRules")),
        _ => &[],
    };
    policies.iter().flat_map(|policy| items(at(policy, "allowedOrigins")))
}
