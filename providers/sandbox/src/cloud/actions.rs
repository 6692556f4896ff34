//! POST requests, such as `listKeys`.

use serde_json::{Value, json};

use super::Cloud;
use crate::http::{Answer, Call, Reply};
use crate::id::Id;
use crate::invent::Inventor;
use crate::json::{at, items, merge, text};
use crate::kinds::{BATCH_ACCOUNT, BATCH_POOL, DEPLOYMENT, STORAGE_ACCOUNT};
use crate::operations::{Form, Work};
use crate::services::{batch, storage};
use crate::{kinds, statuses};

/// An action's answers never change, and neither do the times in them.
const TIME: &str = "2030-01-01T00:00:00Z";

impl Cloud {
    pub(crate) fn act(&mut self, call: &Call) -> Answer {
        let action = call.id.name().to_lowercase();
        if action.starts_with("check") && action.contains("nameavailability") {
            return self.check_name(&call.object()?);
        }
        let subject = call.id.parent().unwrap_or_else(|| call.id.clone());
        let resource = match self.find(&subject) {
            Ok(resource) => resource,
            Err(missing) if kinds::must_be_made(&subject) => return Err(missing),
            Err(_) => {
                self.require_parents(&subject)?;
                self.unwritten(&subject).into()
            }
        };
        let is_read = kinds::entry(&subject, &resource.sent)
            .is_some_and(|entry| entry.read.suffix == format!("/{action}"));
        let body = match (subject.kind.as_str(), action.as_str()) {
            _ if is_read => {
                let mut body = resource.body.clone();
                merge(
                    &mut body,
                    json!({"properties": resource.sent.get("properties").unwrap_or(&json!({}))}),
                );
                body
            }
            (STORAGE_ACCOUNT, "listkeys") => storage::keys(&resource),
            (STORAGE_ACCOUNT, "listaccountsas") => {
                json!({"accountSasToken": storage::sas(&resource, &call.object()?)})
            }
            (STORAGE_ACCOUNT, "listservicesas") => {
                json!({"serviceSasToken": storage::sas(&resource, &call.object()?)})
            }
            (BATCH_ACCOUNT, "listkeys") => batch::keys(&subject, &resource),
            (BATCH_POOL, "stopresize") => self.amend(&subject, batch::stop_resize)?.body.clone(),
            (DEPLOYMENT, "exporttemplate") => {
                json!({"template": at(&resource.sent, "properties.template")})
            }
            ("microsoft.app/jobs" | "microsoft.app/containerapps", "listsecrets") => {
                json!({"value": items(&resource.sent, "properties.configuration.secrets")})
            }
            _ => described(&call.id, &subject, &resource.seed).unwrap_or_else(|| json!({})),
        };
        let reply = Reply::json(200, &body);
        // An action with nothing to tell may be one that a provider expects to poll.
        if call.is_from_provider() && (body == json!({}) || statuses::of_success(call) != 200) {
            return Ok(self.operations.start(call, Form::Immediate, Work::Update, reply));
        }
        Ok(reply)
    }

    fn check_name(&self, asked: &Value) -> Answer {
        let name = text(asked, "name");
        let body = match self.named(&text(asked, "type").to_lowercase(), name) {
            Some(_) => {
                let message = format!("The name '{name}' is already in use.");
                json!({"nameAvailable": false, "reason": "AlreadyExists", "message": message})
            }
            None => json!({"nameAvailable": true}),
        };
        Ok(Reply::json(200, &body))
    }
}

/// An answer of the shape that the catalog gives the action.
fn described(action: &Id, subject: &Id, seed: &str) -> Option<Value> {
    let function = *cairn_catalog::functions_at(&action.text).first()?;
    let seed = format!("{seed}/{}", action.name().to_lowercase());
    Inventor { seed: &seed, name: subject.name(), time: TIME, fill_lists: true }
        .value("", &function.response)
}
