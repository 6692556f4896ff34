//! One declaration at work.

use super::run::Run;
use crate::plan::Decision;
use crate::resource::EvaluatedResource;
use crate::stack::NodeId;

pub(super) struct Job<'r, 'a> {
    pub(super) run: &'r Run<'a>,
    pub(super) node: NodeId,
    pub(super) key: &'a str,
    pub(super) resource: EvaluatedResource<'r>,
    pub(super) decision: &'r Decision,
}
