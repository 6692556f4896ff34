//! A plan's findings as SARIF 2.1.0, for a code scanning service.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cairn_engine::review::{Finding, Severity};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::Review;

/// `from_root` gives a file's path in its repository.
pub(crate) fn document(review: &Review, from_root: &dyn Fn(&str) -> Option<PathBuf>) -> Json {
    let findings = &review.plan.findings;
    let rules: BTreeSet<_> = findings.iter().map(|it| &it.rule).collect();
    let rules: Vec<_> =
        rules.iter().map(|it| json!({"id": it, "shortDescription": {"text": it}})).collect();
    let results: Vec<_> = findings.iter().map(|it| result(it, review, from_root)).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "cairn", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "automationDetails": {"id": format!("cairn/{}/{}/", review.project, review.instance)},
            "results": results,
        }],
    })
}

fn result(finding: &Finding, review: &Review, from_root: &dyn Fn(&str) -> Option<PathBuf>) -> Json {
    let Finding { rule, key, message, .. } = finding;
    let program = || {
        let file = std::path::Path::new(review.directory.unwrap_or_default())
            .join(review.program_file.unwrap_or("Pulumi.yaml".as_ref()));
        (file.to_string_lossy().into_owned(), 1)
    };
    let (file, line) = review
        .plan
        .steps
        .get(finding.step)
        .and_then(|it| it.source.clone())
        .unwrap_or_else(program);
    let path = from_root(&file).unwrap_or_else(|| file.into());
    let segments: Vec<_> = path
        .iter()
        .map(|it| percent_encoding::percent_encode(it.as_encoded_bytes(), RESERVED).to_string())
        .collect();
    // The line is left out, so that an edit above a resource makes no new alert.
    let fingerprint =
        Sha256::digest(json!([review.project, review.instance, rule, key, message]).to_string());
    // In a message, brackets would start a link.
    let text =
        format!("{key}: {message}").replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    let mut result = json!({
        "ruleId": rule,
        "level": match finding.severity {
            Severity::Deny | Severity::High => "error",
            Severity::Medium => "warning",
            Severity::Unknown => "note",
        },
        "message": {"text": text},
        "locations": [{
            "physicalLocation": {"artifactLocation": {"uri": segments.join("/")}, "region": {"startLine": line}},
            "logicalLocations": [{"name": key, "kind": "resource"}],
        }],
        "partialFingerprints": {"cairn/v1": hex::encode(fingerprint)},
    });
    if let Some(reason) = &finding.waived {
        result["suppressions"] = json!([{"kind": "external", "justification": reason}]);
    }
    result
}

const RESERVED: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
