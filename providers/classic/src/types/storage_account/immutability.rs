//! A storage account's `immutabilityPolicy`.

use cairn_engine::provider::{Intent, Note, Proposal};
use cairn_engine::schema::ForceNew;
use cairn_engine::value::Value;
use serde_json::{Value as Json, json};

use crate::json::{find, find_text, put};
use crate::table::{Block, Field, block, choice, flag, integer};
use crate::types::common::is_word;

const INPUT: &str = "immutabilityPolicy";
const UNIT: &str = "properties.immutableStorageWithVersioning";
const STATE: &str = "immutabilityPolicy.state";
const LOCKED: &str = "Locked";

/// One that the stack never declared is left alone, since its removal replaces the account.
pub(super) fn policy() -> Field {
    let unlocks =
        |old: &Value, new: &Value| is_word(old.as_str(), LOCKED) && !is_word(new.as_str(), LOCKED);
    let members = [
        flag("allowProtectedAppendWrites").required(),
        integer("periodSinceCreationInDays")
            .at("immutabilityPeriodSinceCreationInDays")
            .between(1, 146_000)
            .required(),
        choice("state", &["Disabled", "Unlocked", LOCKED]).required().replaces_when(unlocks),
    ];
    let members = Block::of(Block::under("immutabilityPolicy", members));
    block(INPUT, members.base(json!({ "enabled": true })))
        .at(UNIT)
        .replaces(ForceNew::Presence)
        .cloud_default()
}

/// A patch that gives the policy in `body` this state.
fn with_state(body: &Json, state: &str) -> Option<Json> {
    let (mut policy, mut patch) = (find(body, UNIT)?.clone(), Json::Null);
    put(&mut policy, STATE, state.into());
    put(&mut patch, UNIT, policy);
    Some(patch)
}

fn is_in_state(body: &Json, state: &str) -> bool {
    is_word(find(body, UNIT).and_then(|policy| find_text(policy, STATE)), state)
}

/// Azure locks only a policy that is unlocked. This makes the one in the body of a create so, and
/// gives the patch that locks it.
pub(super) fn defer_lock(body: &mut Json) -> Option<Json> {
    let lock = with_state(body, LOCKED).filter(|_| is_in_state(body, LOCKED))?;
    put(body, &format!("{UNIT}.{STATE}"), "Unlocked".into());
    Some(lock)
}

/// The patch that takes a disabled policy to where it can be locked.
pub(super) fn enabling(current: &Json, account: &Json) -> Option<Json> {
    let is_needed =
        is_in_state(current, "Disabled") && is_word(account[INPUT]["state"].as_str(), LOCKED);
    with_state(current, "Unlocked").filter(|_| is_needed)
}

pub(super) fn lock_warning(proposal: &Proposal<'_>) -> Option<Note> {
    let state = proposal.inputs.get(INPUT)?.get("state")?;
    let is_set = match proposal.intent {
        Intent::Create => true,
        Intent::Update => proposal.changes.iter().any(|it| it.path.to_string() == STATE),
        Intent::Delete => false,
    };
    (is_set && is_word(state.as_str(), LOCKED))
        .then(|| Note::Warning("it locks the immutability policy, which cannot be undone".into()))
}
