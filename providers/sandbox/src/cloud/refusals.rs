//! The writes that Azure refuses, whatever the type.

use cairn_catalog::facts;
use serde_json::Value;

use super::Cloud;
use crate::draft::Draft;
use crate::http::{Answer, Call, Reply};
use crate::id::{GROUP, Id};
use crate::json::{set, text};
use crate::kinds::{DEPLOYMENT, STORAGE_ACCOUNT};
use crate::store::Resource;
use crate::{groups, kinds, regions, services, shapes};

impl Cloud {
    pub(crate) fn check_write(&self, call: &Call, draft: &mut Draft) -> Answer<()> {
        check_preconditions(call, draft.old)?;
        self.check_location(draft)?;
        services::check(call, draft)?;
        check_create_only(draft)?;
        self.check_claim(draft.id, &draft.sent)
    }

    fn check_location(&self, draft: &mut Draft) -> Answer<()> {
        let (id, wanted) = (draft.id, regions::compact(text(&draft.sent, "location")));
        let present =
            draft.old.map(|old| regions::compact(text(&old.body, "location"))).unwrap_or_default();
        if !wanted.is_empty() && !present.is_empty() && wanted != present {
            let code = match id.kind.as_str() {
                GROUP => "InvalidResourceGroupLocation",
                DEPLOYMENT => "InvalidDeploymentLocation",
                _ => "InvalidResourceLocation",
            };
            let message =
                format!("'{}' already exists in location '{present}', and cannot move.", id.name());
            return Err(Reply::error(409, code, message));
        }
        let described = draft.entry.and_then(|entry| shapes::object_of(&entry.body, &draft.sent));
        let required = id.kind == GROUP
            || described
                .and_then(|body| body.members.get("location"))
                .is_some_and(|member| member.required && !member.read_only);
        if !required || !wanted.is_empty() || draft.old.is_some() {
            return Ok(());
        }
        // The caller could not read the location of a group that is only now being assumed.
        if id.kind != GROUP && id.group().is_some_and(|group| self.assumptions.has(&group)) {
            set(&mut draft.sent, "location", groups::LOCATION);
            return Ok(());
        }
        Err(Reply::error(
            400,
            "LocationRequired",
            "The location property is required for this definition.",
        ))
    }

    fn check_claim(&self, id: &Id, sent: &Value) -> Answer<()> {
        let holder = kinds::claim(id, sent).and_then(|claim| self.store.holder(&claim));
        let Some(holder) = holder.filter(|holder| *holder != id.key) else { return Ok(()) };
        let (status, code) = match id.kind.as_str() {
            STORAGE_ACCOUNT => (409, "StorageAccountAlreadyTaken"),
            "microsoft.authorization/roleassignments" => (409, "RoleAssignmentExists"),
            "microsoft.network/virtualnetworks/subnets" => (400, "NetcfgSubnetRangesOverlap"),
            _ if facts::of(&id.kind).global_name => (409, "NameNotAvailable"),
            _ => (400, "DuplicateValues"),
        };
        Err(Reply::error(status, code, format!("'{}' cannot exist beside '{holder}'.", id.name())))
    }
}

fn check_create_only(draft: &Draft) -> Answer<()> {
    let changed = draft
        .entry
        .zip(draft.old)
        .and_then(|(entry, old)| shapes::changed_create_only(&entry.body, &old.sent, &draft.sent));
    match changed {
        // Azure upgrades an account's kind in place, though Pulumi replaces it.
        Some(path) if !(draft.id.kind == STORAGE_ACCOUNT && path == "kind") => Err(Reply::error(
            400,
            "PropertyChangeNotAllowed",
            format!("Changing property '{path}' is not allowed."),
        )),
        _ => Ok(()),
    }
}

pub(crate) fn etag(body: &Value) -> Option<&str> {
    body["etag"]
        .as_str()
        .or(body["eTag"].as_str())
        .filter(|etag| etag.bytes().all(|byte| byte.is_ascii_graphic()))
}

pub(crate) fn check_preconditions(call: &Call, old: Option<&Resource>) -> Answer<()> {
    let matches =
        |wanted: &str| old.is_some_and(|old| wanted == "*" || etag(&old.body) == Some(wanted));
    let condition = |name| call.header(name).filter(|wanted| !wanted.is_empty());
    if condition("if-match").is_none_or(matches) && !condition("if-none-match").is_some_and(matches)
    {
        return Ok(());
    }
    Err(Reply::error(412, "PreconditionFailed", "The condition on the entity tag was not met."))
}
