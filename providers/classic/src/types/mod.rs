//! The types. To add one, declare it in a file here and give it a line in [`TYPES`].

mod batch_account;
mod certificate;
mod common;
mod pool;
mod resource_group;
mod storage_account;

use crate::definition::Definition;

pub(crate) const GROUP_TOKEN: &str = "azure:core:ResourceGroup";
/// A canonical token, and how to build its definition.
type Entry = (&'static str, fn() -> Definition);

pub(crate) const TYPES: [Entry; 5] = [
    ("azure:batch:Account", batch_account::definition),
    ("azure:batch:Certificate", certificate::definition),
    ("azure:batch:Pool", pool::definition),
    (GROUP_TOKEN, resource_group::definition),
    ("azure:storage:Account", storage_account::definition),
];
