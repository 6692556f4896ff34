//! The inputs that make up a pool's `virtualMachineConfiguration`.

use cairn_engine::schema::Compare;
use cairn_engine::value::{Map, Value};

use crate::table::is_set;
use crate::table::{
    Block, Field, Rule, block, blocks, choice, codec, credential, flag, integer, list_of_one, text,
    text_set,
};
use crate::types::common::identity_id;

pub(super) fn fields() -> [Field; 11] {
    let target = choice("diskEncryptionTarget", &["OsDisk", "TemporaryDisk"]).required().at("");
    let placement = Block::of([choice("policy", &["Regional", "Zonal"]).or("Regional")]);
    let windows = Block::of([flag("enableAutomaticUpdates").or(true)]);
    [
        containers(),
        data_disks(),
        blocks("diskEncryptions", Block::of([target]))
            .at("diskEncryptionConfiguration.targets")
            .unordered(),
        extensions(),
        text("licenseType"),
        text("nodeAgentSkuId").required().force_new(),
        list_of_one("nodePlacements", placement).at("nodePlacementConfiguration"),
        choice("osDiskPlacement", &["CacheDisk"]).at("osDisk.ephemeralOSDiskSettings.placement"),
        security_profile(),
        image(),
        list_of_one("windows", windows).at("windowsConfiguration"),
    ]
}

/// A container registry, which a start task has too.
pub(super) fn registry() -> Block {
    Block::of([
        text("registryServer").required().not_empty().force_new(),
        text("userName").at("username").force_new(),
        credential("password").force_new().evident_when(|read, _| read.get("userName").is_some()),
        identity_id("userAssignedIdentityId").at("identityReference.resourceId").force_new(),
    ])
}

fn containers() -> Field {
    let members = Block::of([
        text("type").compare(Compare::Caseless),
        text_set("containerImageNames").not_empty().force_new(),
        blocks("containerRegistries", registry()).keyed("registryServer").force_new(),
    ]);
    let any = Rule::AtLeastOne(&["type", "containerImageNames", "containerRegistries"]);
    let members = members
        .rule(Rule::Needs("containerImageNames", &["type"]))
        .rule(Rule::Needs("containerRegistries", &["type"]));
    block("containerConfiguration", members.rule(any))
}

fn data_disks() -> Field {
    let members = [
        integer("lun").required().between(0, 63),
        integer("diskSizeGb").at("diskSizeGB").required().at_least(0),
        choice("caching", &["None", "ReadOnly", "ReadWrite"]).or("ReadOnly"),
        choice("storageAccountType", &["Standard_LRS", "Premium_LRS"]).or("Standard_LRS"),
    ];
    blocks("dataDisks", Block::of(members)).keyed("lun")
}

fn extensions() -> Field {
    let json = |field: Field| field.via(codec::JSON_TEXT).compare(Compare::Json);
    let members = Block::of([
        text("name").required().not_empty(),
        text("publisher").required().not_empty(),
        text("type").required().not_empty(),
        text("typeHandlerVersion"),
        flag("autoUpgradeMinorVersion").or(false),
        flag("automaticUpgradeEnabled").at("enableAutomaticUpgrade").or(false),
        json(text("settingsJson")).at("settings").or("{}"),
        json(credential("protectedSettings")),
        text_set("provisionAfterExtensions").not_empty(),
    ])
    .rule(Rule::Custom("settingsJson", not_json))
    .rule(Rule::Custom("protectedSettings", not_json));
    blocks("extensions", members).keyed("name")
}

fn not_json(text: &Value, _extension: &Map) -> Option<&'static str> {
    let parsed = serde_json::from_str::<serde_json::Value>(text.as_str()?);
    (!parsed.is_ok_and(|json| json.is_object()))
        .then_some("must be the text of a JSON object, such as fn::toJSON gives")
}

fn image() -> Field {
    let members = Block::of([
        text("id").pattern("^/"),
        text("publisher").compare(Compare::Caseless),
        text("offer").compare(Compare::Caseless),
        text("sku").compare(Compare::Caseless),
        // Azure answers `latest` where none was given.
        text("version").cloud_default(),
    ]);
    let any = Rule::AtLeastOne(&["id", "publisher", "offer", "sku", "version"]);
    let members = members.rule(Rule::Custom("id", |id, image| {
        let is_mixed =
            !id.is_blank() && ["publisher", "offer", "sku"].iter().any(|name| is_set(image, name));
        is_mixed.then_some("cannot be set together with `publisher`, `offer` or `sku`")
    }));
    block("storageImageReference", members.rule(any)).at("imageReference").required().force_new()
}

fn security_profile() -> Field {
    let members = Block::of([
        flag("hostEncryptionEnabled").at("encryptionAtHost").or(false),
        choice("securityType", &["trustedLaunch", "confidentialVM"]),
        flag("secureBootEnabled").at("uefiSettings.secureBootEnabled"),
        flag("vtpmEnabled").at("uefiSettings.vTpmEnabled"),
    ])
    .rule(Rule::Needs("secureBootEnabled", &["securityType"]))
    .rule(Rule::Needs("vtpmEnabled", &["securityType"]));
    block("securityProfile", members).force_new()
}
