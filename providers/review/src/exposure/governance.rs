//! What keeps an estate in order: locks, policies, logs, sign-in and the way back from a mistake.

use cairn_engine::review::Severity::{High, Medium};
use cairn_engine::value::has_gap;

use super::{Posture, Resource};
use crate::body::{at, items, text, word};
use crate::path::scope_of;

/// Starts the identity of the guard that one category of logs is.
pub(super) const LOG: &str = "log ";

pub(super) fn find(resource: &Resource<'_>, posture: &mut Posture) {
    let (body, scope) = (resource.body, scope_of(&resource.id));
    let is_on = |value: &cairn_engine::value::Value, path: &str| {
        Some(word(value, path)).filter(|it| !has_gap(it)).map(|it| it == "true")
    };
    let weakened = ("policy-weakened", High);
    match resource.kind.as_str() {
        "authorization/locks" => {
            posture.guard(("lock-removed", High), scope, Some(true), "removes a lock").is_missed =
                true
        }
        "authorization/policyassignments" => {
            let identity = format!("{scope} {}", word(body, "policyDefinitionId"));
            posture
                .guard(weakened, &identity, Some(true), "removes the assignment of a policy")
                .is_missed = true;
            let effect = "stops enforcing a policy: `enforcementMode` is `DoNotEnforce`";
            posture.expose_if(
                weakened,
                "",
                &word(body, "enforcementMode"),
                |it| it == "donotenforce",
                effect,
            );
            for effect in items(at(body, "overrides"))
                .iter()
                .filter(|it| ["disabled", "audit"].contains(&word(it, "value").as_str()))
            {
                posture.expose(
                    weakened,
                    &effect.to_masked_json().to_string(),
                    format!("overrides a policy's effect with `{}`", text(at(effect, "value"))),
                );
            }
            for scope in items(at(body, "notScopes")).iter().map(text) {
                posture.expose(
                    weakened,
                    &scope,
                    format!("takes `{}` out of a policy's reach", cairn_engine::id::name(&scope)),
                );
            }
        }
        "security/pricings" if word(body, "pricingTier") == "standard" => {
            posture.if_deleted =
                Some((("defender-off", Medium), "turns off this plan of Defender for Cloud"))
        }
        "sql/servers/azureadonlyauthentications"
            if is_on(body, "azureADOnlyAuthentication") == Some(true) =>
        {
            posture.if_deleted = Some((("local-auth", Medium), "lets passwords sign in again"))
        }
        "authorization/policyexemptions" => {
            let assignment = text(at(body, "policyAssignmentId"));
            let effect = format!(
                "exempts resources from the policy `{}`",
                cairn_engine::id::name(&assignment)
            );
            posture.expose(weakened, &format!("{scope} {assignment}"), effect);
        }
        "insights/diagnosticsettings" => {
            let rule = ("logging-off", Medium);
            posture
                .guard(rule, scope, Some(true), "stops sending the logs and metrics of its target")
                .is_missed = true;
            let logs = items(at(body, "logs"));
            let has_all = logs.iter().any(|it| {
                word(it, "categoryGroup") == "alllogs" && is_on(it, "enabled") == Some(true)
            });
            for log in logs {
                let name =
                    format!("{}{}", text(at(log, "category")), text(at(log, "categoryGroup")));
                posture
                    .guard(
                        rule,
                        &format!("{LOG}{name}"),
                        is_on(log, "enabled"),
                        format!("stops sending the logs `{name}`"),
                    )
                    .is_missed = true;
            }
            posture.covers_all_logs = has_all;
        }
        "web/sites/config" | "web/sites/slots/config"
            if resource.name().starts_with("authsettings") =>
        {
            let (rule, effect) = (("web-auth-off", High), "turns off the site's sign-in");
            let path =
                if resource.name() == "authsettings" { "enabled" } else { "platform.enabled" };
            posture.guard(rule, "", is_on(body, path), effect).is_missed = true;
        }
        "storage/storageaccounts/blobservices" => {
            for (policy, what) in [
                ("deleteRetentionPolicy", "blobs"),
                ("containerDeleteRetentionPolicy", "containers"),
            ] {
                posture.guard(
                    ("recovery-off", Medium),
                    policy,
                    is_on(at(body, policy), "enabled"),
                    format!("stops keeping deleted {what}"),
                );
            }
        }
        _ => {}
    }
}
