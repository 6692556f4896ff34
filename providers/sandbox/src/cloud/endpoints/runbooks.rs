//! The text of Automation runbooks, which is written as a draft and then published.

use axum::http::Method;

use crate::cloud::Cloud;
use crate::cloud::resources::not_found;
use crate::http::{Answer, Call, Reply};
use crate::operations::{Form, Work};
use crate::store::Resource;

const RUNBOOK: &str = "microsoft.automation/automationaccounts/runbooks";

pub(super) fn is_about_text(call: &Call) -> bool {
    match call.id.kind.strip_prefix(RUNBOOK) {
        Some("/content" | "/publish") => !call.id.named,
        Some("/draft") => call.id.key.ends_with("/draft/content"),
        _ => false,
    }
}

impl Cloud {
    /// A runbook that was published from a link has no text, since links are not followed.
    pub(super) fn runbook_text(&mut self, call: &Call) -> Answer {
        let runbook = call.id.parent().ok_or_else(|| not_found(&call.id))?;
        self.find(&runbook)?;
        let [draft, published] =
            ["draft", "published"].map(|it| format!("{}/$text/{it}", runbook.key));
        let is_draft = call.id.named;
        match call.method {
            Method::GET => {
                let stored = self.store.get(if is_draft { &draft } else { &published });
                let text = stored.as_ref().and_then(|it| it.sent.as_str()).unwrap_or_default();
                return Ok(Reply::content(200, "text/powershell", text.to_owned()));
            }
            Method::PUT if is_draft => {
                let sent = String::from_utf8_lossy(&call.body).into();
                self.store.insert(&draft, Resource { sent, ..Resource::default() });
            }
            Method::POST if call.id.kind.ends_with("/publish") => {
                if let Some(text) = self.store.get(&draft) {
                    self.store.insert(&published, Resource::clone(&text));
                }
            }
            _ => {
                return Err(Reply::error(
                    405,
                    "MethodNotAllowed",
                    "The method is not supported here.",
                ));
            }
        }
        Ok(self.operations.start(call, Form::Location, Work::Update, Reply::empty(202)))
    }
}
