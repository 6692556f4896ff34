//! What a policy folder holds: the cloud's policies, the team's rules, and waivers.

use std::sync::Arc;

use wildmatch::WildMatch;

use super::{Expr, Stack};
use crate::provider::inspection::Policies;
use crate::value::Value;

/// What a rule's condition can name, beside `pulumi`.
pub(crate) const NAMES: [&str; 7] = ["key", "type", "op", "id", "properties", "before", "request"];

#[derive(Default)]
pub(crate) struct Rulebook {
    pub(crate) policies: Option<Box<dyn Policies>>,
    pub(crate) rules: Vec<TeamRule>,
    pub(crate) waivers: Vec<Waiver>,
    /// What the conditions were compiled in, with the value of `pulumi`. Its other nodes are [`NAMES`].
    pub(crate) scope: Option<(Arc<Stack>, Value)>,
    /// A folder was named, and has something in it.
    pub(crate) exists: bool,
}

pub(crate) struct TeamRule {
    pub(crate) name: String,
    /// For tokens, or for the cloud's own names.
    pub(crate) types: Vec<WildMatch>,
    /// What must hold.
    pub(crate) condition: Expr,
    pub(crate) message: String,
}

pub(crate) struct Waiver {
    pub(crate) rule: String,
    pub(crate) key: String,
    pub(crate) reason: String,
}
