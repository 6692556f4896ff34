//! An error as Azure reports it, in any of the shapes that it uses.

use std::fmt;
use std::time::Duration;

use serde_json::Value as Json;

use crate::member::member_at;
use crate::replies::UNREGISTERED;
use crate::reply::{FROM_A_PROXY, Reply};

const MAX_REASONS: usize = 20;
const MAX_DEPTH: usize = 8;
/// A longer text is left out whole: cutting it could split a secret, which would escape masking.
const MAX_PLAIN_TEXT: usize = 2000;

const NO_SUBSCRIPTION: &str = "SubscriptionNotFound";
/// Codes that come with 404 and say that the question was wrong, not that the resource is absent.
const MISDIRECTED: &[&str] = &[
    "InvalidApiVersionParameter",
    "InvalidResourceNamespace",
    "InvalidResourceType",
    "MissingSubscription",
    "NoHttpResourceFound",
    "NoRegisteredProviderFound",
    NO_SUBSCRIPTION,
];

const HINTS: &[(&[&str], &str)] = &[
    (
        &["AuthorizationFailed", "LinkedAuthorizationFailed"],
        "give the signed-in identity a role that allows this; a new role can take 10 minutes to work",
    ),
    (
        &["AuthorizationPermissionMismatch"],
        "blobs need a data role such as Storage Blob Data Contributor; Owner is not enough",
    ),
    (
        &["ExpiredAuthenticationToken", "InvalidAuthenticationToken"],
        "sign in again, or supply a fresh CAIRN_ACCESS_TOKEN",
    ),
    (
        &["SubscriptionNotFound", "InvalidAuthenticationTokenTenant", "InvalidSubscriptionId"],
        "check the subscription ID, and that the identity belongs to its tenant",
    ),
    (
        UNREGISTERED,
        "ask an owner of the subscription to run `az provider register --namespace NAMESPACE`",
    ),
    (&["RequestDisallowedByPolicy"], "change the resource to meet the policy, or get an exemption"),
    (
        &["AuthorizationFailure"],
        "the storage account's firewall may not admit this machine; allow its address, or run inside the account's network",
    ),
    (&["ScopeLocked"], "remove the management lock first"),
    (&["RoleAssignmentExists"], "the same grant exists under another name; import that one"),
    (
        &["StorageAccountAlreadyTaken", "VaultAlreadyExists"],
        "this name must be unique in all of Azure, and a soft-deleted resource still holds its name",
    ),
    (&["ResourceGroupNotFound"], "check the group's name, or declare the group in the stack"),
];

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    /// `None` for an operation that was accepted and failed later.
    pub(crate) status: Option<u16>,
    /// The error itself, then its details, depth first.
    pub(crate) reasons: Vec<Reason>,
    pub(crate) retry_after: Option<Duration>,
    pub(crate) redirect: Option<String>,
    /// The body is not one of Azure's, so a proxy or a gateway may have written it.
    foreign: bool,
    misdirected: bool,
    request_id: Option<String>,
    correlation_id: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reason {
    pub(crate) depth: usize,
    pub(crate) code: Option<String>,
    pub(crate) message: Option<String>,
    pub(crate) target: Option<String>,
}

impl Fault {
    /// From a reply to a request for `path`, whose status is not a success.
    pub(crate) fn of_reply(reply: &Reply, path: &str) -> Self {
        let body = reply.json().unwrap_or_default();
        let mut fault = Self::of_operation(reply, &body);
        fault.status = Some(reply.status);
        if (300..400).contains(&reply.status) {
            fault.redirect = reply.header("location").map(str::to_owned);
        }
        let text = String::from_utf8_lossy(&reply.body);
        if fault.reasons.is_empty() {
            let code = reply.header("x-ms-error-code").map(str::to_owned);
            fault.reasons.push(Reason { code, message: gist(&text), ..Reason::default() });
        }
        let has_id = fault.request_id.is_some() || fault.correlation_id.is_some();
        let is_azures = fault.code().is_some()
            || member_at(&body, ["error"]).is_some()
            || matches!(text.trim(), "" | "{}" | "null")
            || has_id && !text.trim_start().starts_with('<');
        fault.foreign = !is_azures;
        fault.misdirected = fault.is(MISDIRECTED) && !fault.is_about_a_topic(path);
        fault.retry_after = reply.retry_after().or_else(|| wait_in(fault.message()?));
        fault
    }

    /// From the status of an operation, or the body of a resource, that says it failed.
    pub(crate) fn of_operation(reply: &Reply, body: &Json) -> Self {
        let wrapped = member_at(body, ["ErrorResponse"]).unwrap_or(body);
        let error = member_at(wrapped, ["error"]).or_else(|| body.pointer("/properties/error"));
        let mut reasons = Vec::new();
        collect(error.unwrap_or(wrapped), 0, &mut reasons);
        Self {
            status: None,
            reasons,
            retry_after: None,
            redirect: None,
            foreign: false,
            misdirected: false,
            request_id: reply.header("x-ms-request-id").map(str::to_owned),
            correlation_id: reply.header("x-ms-correlation-request-id").map(str::to_owned),
        }
    }

    pub(crate) fn code(&self) -> Option<&str> {
        self.reasons.first()?.code.as_deref()
    }

    pub(crate) fn message(&self) -> Option<&str> {
        self.reasons.first()?.message.as_deref()
    }

    /// Whether the error's own code is one of these.
    pub(crate) fn is(&self, codes: &[&str]) -> bool {
        self.code().is_some_and(|code| is_one_of(code, codes))
    }

    /// Whether the error or any of its details has one of these codes.
    pub(crate) fn has(&self, codes: &[&str]) -> bool {
        self.reasons.iter().filter_map(|r| r.code.as_deref()).any(|code| is_one_of(code, codes))
    }

    pub(crate) fn is_not_found(&self) -> bool {
        self.status == Some(404) && !self.foreign && !self.misdirected
    }

    /// Service Bus uses the same code for a topic's subscription as Resource Manager for its own.
    fn is_about_a_topic(&self, path: &str) -> bool {
        let own = format!("'{}'", crate::id::subscription(path).unwrap_or_default());
        self.is(&[NO_SUBSCRIPTION])
            && path.to_ascii_lowercase().contains("/topics/")
            && !self.message().is_some_and(|message| message.contains(&own))
    }

    pub(crate) fn hint(&self) -> Option<&'static str> {
        let by_code = HINTS.iter().find(|(codes, _)| self.has(codes)).map(|(_, hint)| *hint);
        by_code.or(match self.status? {
            300..400 => Some("cairn follows no redirects; check the endpoint"),
            400..500 if self.foreign => Some(FROM_A_PROXY),
            _ => None,
        })
    }
}

fn is_one_of(code: &str, codes: &[&str]) -> bool {
    codes.iter().any(|known| known.eq_ignore_ascii_case(code))
}

fn text(json: &Json, name: &str) -> Option<String> {
    match member_at(json, [name])? {
        Json::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Json::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn collect(error: &Json, depth: usize, reasons: &mut Vec<Reason>) {
    if depth > MAX_DEPTH || reasons.len() >= MAX_REASONS {
        return;
    }
    let message = text(error, "message").or_else(|| error.as_str().map(str::to_owned));
    // A deployment quotes the error of a resource as JSON.
    let quoted = message.as_deref().and_then(|it| it.parse::<Json>().ok());
    let quoted = quoted
        .as_ref()
        .map(|it| member_at(it, ["error"]).unwrap_or(it))
        .filter(|it| text(it, "message").is_some());
    let message = message.clone().filter(|_| quoted.is_none());
    let reason =
        Reason { depth, code: text(error, "code"), message, target: text(error, "target") };
    if reason.code.is_some() || reason.message.is_some() {
        reasons.push(reason);
    }
    for detail in quoted
        .into_iter()
        .chain(member_at(error, ["details"]).and_then(Json::as_array).into_iter().flatten())
    {
        collect(detail, depth + 1, reasons);
    }
}

/// What a body that is not an error in JSON has to say: Storage's message, a page's title, or
/// the text itself.
fn gist(body: &str) -> Option<String> {
    let element = |name: &str| {
        let inside = body.split_once(&format!("<{name}>"))?.1.split_once('<')?.0;
        inside.trim().lines().next()
    };
    let plain = Some(body.trim()).filter(|text| !text.starts_with('<'));
    let gist = element("Message").or_else(|| element("title")).or(plain)?;
    (1..=MAX_PLAIN_TEXT).contains(&gist.len()).then(|| gist.to_owned())
}

/// The wait in "try again after '6' seconds".
fn wait_in(message: &str) -> Option<Duration> {
    let before = message.rsplit_once(" second")?.0;
    let number = before.rsplit_once(" after ")?.1.trim_matches('\'');
    number.parse().ok().map(Duration::from_secs)
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.code.iter().chain(&self.message).map(String::as_str).collect();
        formatter.write_str(&parts.join(": "))?;
        self.target.iter().try_for_each(|target| write!(formatter, " (at {target})"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reasons = self.reasons.iter().filter(|r| r.code.is_some() || r.message.is_some());
        match (self.status, reasons.next()) {
            (Some(status), Some(reason)) => write!(formatter, "{status} {reason}")?,
            (Some(status), None) => write!(formatter, "status {status}, with no explanation")?,
            (None, Some(reason)) => write!(formatter, "{reason}")?,
            (None, None) => formatter.write_str("Azure gave no reason")?,
        }
        for detail in reasons {
            write!(formatter, "\n{:indent$}- {detail}", "", indent = 2 * detail.depth)?;
        }
        for (name, id) in [("request", &self.request_id), ("correlation", &self.correlation_id)] {
            id.iter().try_for_each(|id| write!(formatter, "\n  {name} ID: {id}"))?;
        }
        Ok(())
    }
}
