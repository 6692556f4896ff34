//! `azure:batch:Certificate`.

use cairn_engine::provider::{Intent, Note, Proposal};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::common::{
    BATCH_API_VERSION, GROUP_NAME, RETIRED_CERTIFICATES, account_name, group_name,
};
use crate::definition::Definition;
use crate::hooks::Hooks;
use crate::table::{Block, Rule, choice, credential, text};

const PATH: &str = "/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}\
    /providers/Microsoft.Batch/batchAccounts/{accountName}\
    /certificates/{name}";

pub(super) fn definition() -> Definition {
    let properties = [
        credential("certificate").at("data").required().length(1, 10_000),
        choice("format", &["Cer", "Pfx"]).required(),
        credential("password"),
        text("thumbprint").required().in_id().pattern("^[0-9a-zA-Z]+$"),
        choice("thumbprintAlgorithm", &["SHA1"]).required().in_id(),
    ];
    let inputs =
        Block::of([group_name(GROUP_NAME).required(), account_name("accountName").required()])
            .and(Block::under("properties", properties))
            .rule(Rule::Custom("password", password_of_public_certificate));
    Definition {
        outputs: Block::of([text("name").unsent(), text("publicData").at("properties.publicData")]),
        // Azure validates a certificate's data, format and password together.
        updated_whole: true,
        hooks: &Certificate,
        ..Definition::new(PATH, BATCH_API_VERSION, inputs)
    }
}

fn password_of_public_certificate(password: &Value, certificate: &Map) -> Option<&'static str> {
    let is_public = certificate.get("format")?.as_str()?.eq_ignore_ascii_case("Cer");
    (is_public && !password.is_blank()).then_some("cannot be set when `format` is Cer")
}

struct Certificate;

impl Hooks for Certificate {
    fn name(&self, inputs: &Map) -> Option<String> {
        let part = |name| inputs.get(name)?.as_str();
        Some(format!("{}-{}", part("thumbprintAlgorithm")?.to_uppercase(), part("thumbprint")?))
    }

    fn complete(&self, body: &mut Json, _inputs: &Json) {
        let part = |name| body["properties"][name].as_str().unwrap_or_default();
        body["name"] = format!("{}-{}", part("thumbprintAlgorithm"), part("thumbprint")).into();
    }

    fn notes(&self, proposal: &Proposal<'_>) -> Vec<Note> {
        match proposal.intent {
            Intent::Delete => Vec::new(),
            _ => vec![Note::Warning(RETIRED_CERTIFICATES.to_owned())],
        }
    }
}
