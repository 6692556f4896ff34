//! `azure:batch:Pool`.

mod hooks;
mod machine;
mod mounts;
mod network;
mod start_task;

use std::ops::RangeInclusive;
use std::time::Duration;

use cairn_engine::schema::Compare;
use cairn_engine::value::{Map, Value};
use serde_json::json;

use super::common::{
    BATCH_API_VERSION, GROUP_NAME, account_name, group_name, identity, naming, no_identity,
};
use crate::definition::Definition;
use crate::table::{
    Block, Field, Rule, block, blocks, choice, codec, credential, flag, integer, list_of_one, text,
    text_map, text_set,
};

const PATH: &str = "/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}\
    /providers/Microsoft.Batch/batchAccounts/{accountName}/pools/{name}";
const ELEVATION_LEVELS: &[&str] = &["NonAdmin", "Admin"];
const STOP_RESIZE: &str = "stopPendingResizeOperation";

/// The inputs that Azure changes, if at all, only while the pool has no nodes.
const NEED_EMPTY_POOL: &[&str] = &[
    "containerConfiguration",
    "dataDisks",
    "diskEncryptions",
    "extensions",
    "interNodeCommunication",
    "licenseType",
    "mounts",
    "networkConfiguration",
    "nodePlacements",
    "osDiskPlacement",
    "targetNodeCommunicationMode",
    "taskSchedulingPolicies",
    "userAccounts",
    "windows",
];

pub(super) fn definition() -> Definition {
    let inputs = Block::of([
        text("name").required().in_id().unsent().length(1, 64).pattern("^[a-zA-Z0-9_-]+$"),
        group_name(GROUP_NAME).required(),
        account_name("accountName").required(),
        identity(&["UserAssigned"]),
        flag(STOP_RESIZE).unsent().write_only().or(false),
    ])
    .and(Block::under("properties", properties()))
    .and(Block::under("properties.scaleSettings", [fixed_scale(), auto_scale()]))
    .and(Block::under(
        "properties.deploymentConfiguration.virtualMachineConfiguration",
        machine::fields(),
    ))
    .base(json!({ "identity": no_identity() }))
    .rule(Rule::ExactlyOne(&["fixedScale", "autoScale"]));
    Definition {
        resets: vec![("properties.taskSchedulingPolicy", json!({ "nodeFillType": "Spread" }))],
        // Resource Manager's contract removes a member with null; Batch documents an empty object.
        second_resets: vec![
            ("properties.startTask", json!({})),
            ("properties.targetNodeCommunicationMode", json!("Default")),
        ],
        restricted: NEED_EMPTY_POOL,
        naming: Some(naming(7)),
        typical_duration: Duration::from_secs(90),
        hooks: &hooks::Pool,
        ..Definition::new(PATH, BATCH_API_VERSION, inputs)
    }
}

fn properties() -> [Field; 12] {
    let scheduling = Block::of([choice("nodeFillType", &["Spread", "Pack"]).or("Spread")]);
    [
        certificates(),
        text("displayName").force_new(),
        choice("interNodeCommunication", &["Enabled", "Disabled"]).or("Enabled"),
        integer("maxTasksPerNode").at("taskSlotsPerNode").or(1).between(1, 256).force_new(),
        text_map("metadata").via(codec::PAIRS),
        mounts::field(),
        network::field(),
        start_task::field(),
        choice("targetNodeCommunicationMode", &["Default", "Classic", "Simplified"]),
        list_of_one("taskSchedulingPolicies", scheduling)
            .at("taskSchedulingPolicy")
            .cloud_default(),
        user_accounts(),
        text("vmSize").required().compare(Compare::Caseless).force_new(),
    ]
}

fn fixed_scale() -> Field {
    let methods = ["Requeue", "RetainedData", "TaskCompletion", "Terminate"];
    let members = [
        choice("nodeDeallocationMethod", &methods).at("nodeDeallocationOption").write_only(),
        text("resizeTimeout").or("PT15M"),
        integer("targetDedicatedNodes").or(1).if_unreported(0).between(0, 2000),
        integer("targetLowPriorityNodes").or(0).between(0, 1000),
    ];
    let too_short = |time: &Value, _: &Map| {
        (!lasts(time, 5..=i64::MAX)?)
            .then_some("must be an ISO 8601 duration of at least 5 minutes, such as PT15M")
    };
    block("fixedScale", Block::of(members).rule(Rule::Custom("resizeTimeout", too_short)))
}

fn auto_scale() -> Field {
    let members = [
        text("evaluationInterval").or("PT15M"),
        text("formula").required().compare(Compare::Trimmed),
    ];
    let out_of_range = |time: &Value, _: &Map| {
        (!lasts(time, 5..=168 * 60)?)
            .then_some("must be an ISO 8601 duration from 5 minutes to 168 hours, such as PT15M")
    };
    block("autoScale", Block::of(members).rule(Rule::Custom("evaluationInterval", out_of_range)))
}

/// Whether a text is an ISO 8601 duration of so many minutes. `None` if it is not known yet.
fn lasts(time: &Value, minutes: RangeInclusive<i64>) -> Option<bool> {
    let span = jiff::fmt::temporal::SpanParser::new().parse_span(time.as_str()?);
    let length = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    Some(length.is_ok_and(|length| minutes.contains(&length.as_mins())))
}

fn certificates() -> Field {
    let members = [
        text("id").required().compare(Compare::Caseless).pattern("^/"),
        choice("storeLocation", &["CurrentUser", "LocalMachine"]).required(),
        text("storeName"),
        text_set("visibilities").at("visibility").one_of(&["StartTask", "Task", "RemoteUser"]),
    ];
    blocks("certificates", Block::of(members))
}

fn user_accounts() -> Field {
    let linux = Block::of([integer("uid"), integer("gid"), credential("sshPrivateKey")])
        .rule(Rule::Needs("uid", &["gid"]))
        .rule(Rule::Needs("gid", &["uid"]));
    let windows = Block::of([choice("loginMode", &["Batch", "Interactive"]).required()]);
    let members = [
        text("name").required().not_empty(),
        credential("password").required().not_empty(),
        choice("elevationLevel", ELEVATION_LEVELS).required(),
        list_of_one("linuxUserConfigurations", linux).at("linuxUserConfiguration"),
        // Azure gives one to each user of a Windows pool.
        list_of_one("windowsUserConfigurations", windows)
            .at("windowsUserConfiguration")
            .cloud_default(),
    ];
    blocks("userAccounts", Block::of(members)).keyed("name")
}
