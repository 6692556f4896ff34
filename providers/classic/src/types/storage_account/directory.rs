//! A storage account's `azureFilesAuthentication`.

use serde_json::{Value as Json, json};

use crate::json::{find_text, put};
use crate::table::{Block, Field, Rule, block, choice, is_set, text};
use crate::types::common::is_word;

pub(super) const UNIT: &str = "properties.azureFilesIdentityBasedAuthentication";
const DIRECTORY: &str = "directoryServiceOptions";

/// What an account that has joined no directory holds.
pub(super) fn none() -> Json {
    json!({ DIRECTORY: "None" })
}

/// One that the stack never declared is left alone: joining a domain is often a script's work.
pub(super) fn authentication() -> Field {
    const PERMISSIONS: &[&str] = &[
        "None",
        "StorageFileDataSmbShareContributor",
        "StorageFileDataSmbShareElevatedContributor",
        "StorageFileDataSmbShareReader",
    ];
    let domain = Block::of([
        text("domainGuid").required().pattern("^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){4}[0-9a-fA-F]{8}$"),
        text("domainName").required().not_empty(),
        text("domainSid"),
        text("forestName"),
        text("netbiosDomainName").at("netBiosDomainName"),
        text("storageSid").at("azureStorageSid"),
    ]);
    let members = Block::of([
        block("activeDirectory", domain).at("activeDirectoryProperties").cloud_default(),
        choice("defaultShareLevelPermission", PERMISSIONS).at("defaultSharePermission").or("None"),
        choice("directoryType", &["AADDS", "AADKERB", "AD"]).required().at(DIRECTORY),
    ])
    .present_when(|wire| !is_word(find_text(wire, DIRECTORY), "None"))
    .rule(Rule::Custom("directoryType", |kind, members| {
        let is_whole = match members.get("activeDirectory") {
            None => false,
            Some(domain) => {
                let domain = domain.as_object()?;
                let needed = ["domainSid", "forestName", "netbiosDomainName", "storageSid"];
                needed.iter().all(|name| is_set(domain, name))
            }
        };
        (is_word(kind.as_str(), "AD") && !is_whole)
            .then_some("is AD, which needs an `activeDirectory` with all of its members")
    }));
    block("azureFilesAuthentication", members).at(UNIT).cloud_default()
}

/// The patch that leaves one directory, which Azure wants before the account joins another.
pub(super) fn leaving(current: &Json, account: &Json) -> Option<Json> {
    let joined = find_text(current, &format!("{UNIT}.{DIRECTORY}"));
    let wanted = account["azureFilesAuthentication"]["directoryType"].as_str()?;
    (joined.is_some() && !is_word(joined, "None") && !is_word(joined, wanted)).then(|| {
        let mut patch = Json::Null;
        put(&mut patch, UNIT, none());
        patch
    })
}
