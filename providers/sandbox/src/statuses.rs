//! The status that tells a Terraform provider that its write has been accepted.
//!
//! azurerm refuses any status that the operation's specification lacks, and the catalog does not
//! hold those. Nearly every operation has 200.

use crate::http::Call;

pub(crate) fn of_success(call: &Call) -> u16 {
    let status = |row: &'static str| {
        let row = row.strip_prefix(&call.id.kind)?.strip_prefix('\t')?;
        row.strip_prefix(call.method.as_str())?.trim_start().parse().ok()
    };
    include_str!("statuses.tsv").lines().find_map(status).unwrap_or(200)
}
