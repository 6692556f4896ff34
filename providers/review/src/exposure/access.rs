//! Who is let in: roles, federated credentials and vaults' access policies.

use cairn_catalog::facts::built_in_role;
use cairn_engine::review::Severity::{High, Medium};
use cairn_engine::value::{Value, has_gap};
use wildmatch::WildMatch;

use super::{Posture, Resource};
use crate::body::{at, items, text, word};
use crate::path::{scope_of, segments};

pub(super) fn find(resource: &Resource<'_>, posture: &mut Posture) {
    let body = resource.body;
    match resource.kind.as_str() {
        "authorization/roleassignments" => assignment(resource, posture),
        "authorization/roledefinitions" => {
            items(at(body, "permissions")).iter().for_each(|it| custom_role(it, posture))
        }
        "managedidentity/userassignedidentities/federatedidentitycredentials" => {
            let (issuer, subject) = (text(at(body, "issuer")), text(at(body, "subject")));
            let effect = format!("lets `{subject}` of `{issuer}` sign in as the identity");
            posture.expose(("federation", Medium), &format!("{issuer} {subject}"), effect);
        }
        _ => {}
    }
    if resource.kind.starts_with("keyvault/vaults") {
        items(at(body, "accessPolicies")).iter().for_each(|it| vault_policy(it, posture));
    }
}

fn assignment(resource: &Resource<'_>, posture: &mut Posture) {
    let (definition, scope) = (word(resource.body, "roleDefinitionId"), scope_of(&resource.id));
    let guid = segments(&definition).next_back().unwrap_or_default();
    let identity = format!("{} {guid} {scope}", word(resource.body, "principalId"));
    let place: Vec<_> = segments(scope).collect();
    let (place, is_broad) = match place[..] {
        [] => ("the whole tenant".to_owned(), true),
        [_, _] => ("the subscription".to_owned(), true),
        [_, _, kind, name] if kind.eq_ignore_ascii_case("managementGroups") => {
            (format!("the management group `{name}`"), true)
        }
        [.., name] if has_gap(name) => ("a scope that is known after apply".to_owned(), false),
        [_, _, _, name] => (format!("the resource group `{name}`"), false),
        [.., name] => (format!("`{name}`"), false),
    };
    match built_in_role(guid) {
        None if has_gap(guid) => {
            posture
                .expose(
                    ("role-privileged", High),
                    &identity,
                    format!("grants a privileged role on {place}"),
                )
                .doubt = Some(guid.to_owned());
        }
        Some(role) if role.is_privileged => {
            _ = posture.expose(
                ("role-privileged", High),
                &identity,
                format!("grants {} on {place}", role.name),
            )
        }
        Some(role) if role.only_reads => {}
        role if is_broad => {
            let name =
                role.map_or_else(|| format!("the custom role `{guid}`"), |it| it.name.to_owned());
            posture.expose(("role-broad", Medium), &identity, format!("grants {name} on {place}"));
        }
        _ => {}
    }
}

fn custom_role(permission: &Value, posture: &mut Posture) {
    let list = |name| {
        items(at(permission, name)).iter().map(|it| text(it).to_lowercase()).collect::<Vec<_>>()
    };
    let (actions, excepted) = (list("actions"), list("notActions"));
    let covers = |patterns: &[String], action: &str| {
        patterns.iter().any(|it| WildMatch::new(it).matches(action))
    };
    let granting =
        ["roleassignments", "roledefinitions", "denyassignments"].iter().flat_map(|kind| {
            ["write", "delete"].map(|verb| format!("microsoft.authorization/{kind}/{verb}"))
        });
    let rule = ("role-custom", High);
    if granting.into_iter().any(|action| covers(&actions, &action) && !covers(&excepted, &action)) {
        posture.expose(rule, "grants", "lets the role hand out roles");
    }
    for action in &actions {
        let is_all = |it: &str| ["*", "*/write", "*/delete"].contains(&it);
        posture.expose_if(rule, "everything", action, is_all, "lets the role change any resource");
    }
}

fn vault_policy(policy: &Value, posture: &mut Posture) {
    let who = text(at(policy, "objectId"));
    for kind in ["keys", "secrets", "certificates", "storage"] {
        let granted =
            items(at(at(policy, "permissions"), kind)).iter().map(|it| text(it).to_lowercase());
        for permission in granted {
            let rule = ("vault-access", Medium);
            let mut expose = |name: &str, effect: String| {
                posture.expose_if(
                    rule,
                    &format!("{who} {kind} {name}"),
                    &permission,
                    |it| it == name || it == "all",
                    effect,
                );
            };
            let what = if permission == "purge" { "purge" } else { "do anything with" };
            let effect = format!("lets `{who}` {what} the vault's {kind}");
            expose("purge", effect.clone());
            expose("all", effect);
        }
    }
}
