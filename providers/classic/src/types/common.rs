//! Fields that many types share.

use cairn_engine::schema::{Compare, NameStrategy, Naming};
use serde_json::{Value as Json, json};

use crate::table::codec::{self, Codec};
use crate::table::{Block, Field, Rule, block, choice, is_set, text, text_map, text_set};

/// The input that names a resource's group.
pub(crate) const GROUP_NAME: &str = "resourceGroupName";
pub(super) const BATCH_API_VERSION: &str = "2024-07-01";
pub(super) const RETIRED_CERTIFICATES: &str =
    "Azure retired Batch certificates in February 2024, and answers CertificateRetired";

/// Whether there is text, and it is `word` in any case.
pub(super) fn is_word(text: Option<&str>, word: &str) -> bool {
    text.is_some_and(|text| text.eq_ignore_ascii_case(word))
}

pub(super) fn group_name(input: &str) -> Field {
    text(input).in_id().unsent().length(1, 90).pattern(r"^[-\w.()]*[-\w()]$")
}

/// The name of a storage or Batch account.
pub(super) fn account_name(input: &str) -> Field {
    text(input).in_id().unsent().length(3, 24).pattern("^[a-z0-9]+$")
}

/// Generated names of accounts, which hold only lower-case letters and digits.
pub(super) fn account_naming() -> Naming {
    Naming { lowercase: true, alphanumeric: true, ..naming(8) }
}

pub(super) fn naming(hex_digits: usize) -> Naming {
    Naming {
        property: "name".into(),
        strategy: NameStrategy::Suffix(hex_digits),
        ..Naming::default()
    }
}

pub(super) fn location() -> Field {
    text("location").via(codec::LOCATION).compare(Compare::Location).force_new()
}

pub(super) fn tags() -> Field {
    text_map("tags")
}

/// The ID of a resource of the type `kind`, which is a pattern.
pub(super) fn id_of(input: &str, kind: &str) -> Field {
    text(input).pattern(&format!("(?i)^/subscriptions/.+/{kind}/[^/]+$"))
}

pub(super) fn identity_id(input: &str) -> Field {
    id_of(input, "userAssignedIdentities")
}

pub(super) fn https_url(input: &str) -> Field {
    text(input).pattern("^https://.")
}

/// What a body holds when there is no `identity` input.
pub(super) fn no_identity() -> Json {
    json!({ "type": "None" })
}

/// The `identity` input, with the types that the resource takes.
pub(super) fn identity(types: &[&str]) -> Field {
    let members = Block::of(identity_fields(types)).rule(Rule::Custom("type", |kind, identity| {
        match (
            kind.as_str()?.to_lowercase().contains("userassigned"),
            is_set(identity, "identityIds"),
        ) {
            (true, false) => Some("is UserAssigned, which needs `identityIds`"),
            (false, true) => Some("must include UserAssigned for `identityIds` to be set"),
            _ => None,
        }
    }));
    block("identity", members)
}

/// The `identity` output, which adds the principal that Azure made.
pub(super) fn identity_output(types: &[&str]) -> Field {
    let members = Block::of(identity_fields(types)).and([text("principalId"), text("tenantId")]);
    block("identity", members)
}

fn identity_fields(types: &[&str]) -> [Field; 2] {
    const TYPE: Codec = Codec {
        encode: |input, _| Some(input.as_str()?.replace(", ", ",").into()),
        decode: |wire| {
            let kind = wire.as_str().filter(|kind| !kind.eq_ignore_ascii_case("None"))?;
            Some(kind.replace(' ', "").replace(',', ", ").into())
        },
    };
    [
        choice("type", types).required().via(TYPE),
        text_set("identityIds").at("userAssignedIdentities").via(codec::KEYS),
    ]
}
