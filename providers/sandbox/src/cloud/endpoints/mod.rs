//! The calls that particular services answer, and what their writes do to other resources.

mod blobs;
mod containers;
mod policies;
mod runbooks;
pub(super) mod secrets;
mod sites;
mod subscriptions;
mod tags;

use axum::http::Method;

use crate::cloud::Cloud;
use crate::http::{Answer, Call};
use crate::kinds::{DEPLOYMENT, SITE, SLOT};
use crate::services::{authorization, deployments, vaults};

impl Cloud {
    /// Answers a call whose path is neither a stored resource nor a collection of them.
    pub(crate) fn special(&mut self, call: &Call) -> Option<Answer> {
        match call.id.kind.as_str() {
            tags::TAGS if call.id.named => Some(self.tags(call)),
            policies::POLICIES if call.method == Method::PUT => Some(self.change_policies(call)),
            authorization::ROLE if call.method == Method::GET && !call.id.named => {
                authorization::roles_by_name(&self.store, call).map(Ok)
            }
            _ if runbooks::is_about_text(call) => Some(self.runbook_text(call)),
            _ if call.method == Method::GET && call.id.name() == "list" && !call.id.named => {
                Some(self.act(call))
            }
            _ => self.describe_subscription(call).map(Ok),
        }
    }

    /// Stores what a write of one resource does to others.
    pub(crate) fn spread(&mut self, call: &Call, author: &str) -> Answer<()> {
        match call.id.kind.as_str() {
            DEPLOYMENT => {
                for (group, body) in deployments::groups(&call.id, &call.object()?) {
                    self.write_unchecked(&group, body, author);
                }
            }
            SITE | SLOT => {
                self.configure_site(&call.id, &call.object()?["properties"]["siteConfig"], author)
            }
            vaults::SECRET => drop(self.keep_version(&call.id)?),
            _ => self.write_inline_children(call, author)?,
        }
        Ok(())
    }
}
