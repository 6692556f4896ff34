//! A pool's `mounts`.

use cairn_engine::value::Value;

use crate::table::{Block, Field, Rule, block, blocks, credential, list_of_one, text};
use crate::types::common::{https_url, identity_id};

pub(super) fn field() -> Field {
    let kinds = Block::of([
        block("azureBlobFileSystem", blob_container()).at("azureBlobFileSystemConfiguration"),
        list_of_one("azureFileShares", file_share()).at("azureFileShareConfiguration"),
        list_of_one("cifsMounts", cifs()).at("cifsMountConfiguration"),
        list_of_one("nfsMounts", mount([needed("source"), text("mountOptions")]))
            .at("nfsMountConfiguration"),
    ]);
    let one_kind =
        Rule::ExactlyOne(&["azureBlobFileSystem", "azureFileShares", "cifsMounts", "nfsMounts"]);
    blocks("mounts", kinds.rule(one_kind)).at("mountConfiguration")
}

fn needed(name: &str) -> Field {
    text(name).required().not_empty()
}

fn mount(fields: impl IntoIterator<Item = Field>) -> Block {
    Block::of([needed("relativeMountPath")]).and(fields)
}

fn blob_container() -> Block {
    mount([
        needed("accountName"),
        needed("containerName"),
        credential("accountKey")
            .evident_when(|read, written| read.get("identityId").is_none() && !has_sas(written)),
        credential("sasKey")
            .evident_when(|read, written| read.get("identityId").is_none() && has_sas(written)),
        identity_id("identityId").at("identityReference.resourceId"),
        text("blobfuseOptions"),
    ])
    .rule(Rule::ExactlyOne(&["accountKey", "sasKey", "identityId"]))
}

/// A mount without an identity has a key or a SAS, and only what was written tells which.
fn has_sas(written: Option<&Value>) -> bool {
    written.is_some_and(|mount| mount.get("sasKey").is_some())
}

fn file_share() -> Block {
    mount([
        needed("accountName"),
        credential("accountKey").required().not_empty(),
        https_url("azureFileUrl").required(),
        text("mountOptions"),
    ])
}

fn cifs() -> Block {
    mount([
        needed("source"),
        needed("userName"),
        credential("password").required().not_empty(),
        text("mountOptions"),
    ])
}
