//! A pool's `startTask`.

use super::ELEVATION_LEVELS;
use super::machine::registry;
use crate::table::{
    Block, Field, Rule, block, blocks, choice, codec, flag, integer, list_of_one, text, text_map,
};

pub(super) fn field() -> Field {
    let members = [
        text("commandLine").required().not_empty(),
        text_map("commonEnvironmentProperties").at("environmentSettings").via(codec::PAIRS),
        list_of_one("containers", container()).at("containerSettings"),
        blocks("resourceFiles", resource_file()),
        integer("taskRetryMaximum").at("maxTaskRetryCount").or(0).at_least(-1),
        block("userIdentity", user_identity()).required(),
        flag("waitForSuccess").or(false),
    ];
    block("startTask", Block::of(members))
}

fn container() -> Block {
    Block::of([
        text("imageName").required().not_empty(),
        list_of_one("registries", registry()).at("registry"),
        text("runOptions").at("containerRunOptions"),
        choice("workingDirectory", &["TaskWorkingDirectory", "ContainerImageDefault"]),
    ])
}

fn resource_file() -> Block {
    Block::of([
        text("autoStorageContainerName"),
        text("blobPrefix"),
        text("fileMode"),
        text("filePath"),
        text("httpUrl"),
        text("storageContainerUrl"),
        text("userAssignedIdentityId").at("identityReference.resourceId"),
    ])
    .rule(Rule::ExactlyOne(&["autoStorageContainerName", "storageContainerUrl", "httpUrl"]))
    .rule(Rule::Needs("blobPrefix", &["autoStorageContainerName", "storageContainerUrl"]))
    .rule(Rule::Needs("httpUrl", &["filePath"]))
}

fn user_identity() -> Block {
    let auto_user = [
        choice("elevationLevel", ELEVATION_LEVELS).or("NonAdmin"),
        choice("scope", &["Task", "Pool"]).or("Task"),
    ];
    Block::of([block("autoUser", Block::of(auto_user)), text("userName")])
        .rule(Rule::ExactlyOne(&["autoUser", "userName"]))
}
