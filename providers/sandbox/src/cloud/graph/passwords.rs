//! The passwords of applications and service principals, which are told once and never stored.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::bad_request;
use crate::cloud::Cloud;
use crate::http::{Answer, Call, Reply};
use crate::json::{items, merge, set, text};

const PASSWORDS: &str = "passwordCredentials";
const USUAL_LIFETIME: SignedDuration = SignedDuration::from_hours(2 * 365 * 24);

/// A new password, with the name and the dates that were asked for.
pub(super) fn issue(wanted: &Value) -> Value {
    let secret =
        BASE64_URL_SAFE_NO_PAD.encode([(); 2].map(|()| uuid::Uuid::new_v4().into_bytes()).concat());
    let now = Timestamp::now();
    let given = |name: &str, usual: Timestamp| {
        format!("{:.0}", text(wanted, name).parse().unwrap_or(usual))
    };
    json!({
        "displayName": wanted["displayName"],
        "endDateTime": given("endDateTime", now.checked_add(USUAL_LIFETIME).unwrap_or(now)),
        "hint": secret.get(..3),
        "keyId": uuid::Uuid::new_v4().to_string(),
        "secretText": secret,
        "startDateTime": given("startDateTime", now),
    })
}

pub(super) fn withheld(password: &Value) -> Value {
    let mut password = password.clone();
    merge(&mut password, json!({"secretText": null}));
    password
}

impl Cloud {
    pub(super) fn add_password(&mut self, call: &Call, key: &str) -> Answer {
        let mut object = self.graph_object(key)?;
        let password = issue(&call.object()?["passwordCredential"]);
        let all = [items(&object.body, PASSWORDS), &[withheld(&password)]].concat();
        set(&mut object.body, PASSWORDS, all);
        self.store.insert(key, object);
        Ok(Reply::json(200, &password))
    }

    pub(super) fn remove_password(&mut self, call: &Call, key: &str) -> Answer {
        let (mut object, request) = (self.graph_object(key)?, call.object()?);
        let (mut all, id) = (items(&object.body, PASSWORDS).to_vec(), text(&request, "keyId"));
        let place = all.iter().position(|it| text(it, "keyId").eq_ignore_ascii_case(id));
        all.remove(place.ok_or_else(|| {
            bad_request(format!("No password credential found with keyId as {id}."))
        })?);
        set(&mut object.body, PASSWORDS, all);
        self.store.insert(key, object);
        Ok(Reply::empty(204))
    }
}
