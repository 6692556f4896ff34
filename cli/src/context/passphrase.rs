//! The passphrase, from wherever Pulumi or cairn looks for it.

use std::sync::OnceLock;

use cairn_engine::files::{self, Disk, Files};

use super::variable;
use crate::error::{Error, Result};

const OWN: &str = "CAIRN_PASSPHRASE";
const PULUMIS: &str = "PULUMI_CONFIG_PASSPHRASE";
const PULUMIS_FILE: &str = "PULUMI_CONFIG_PASSPHRASE_FILE";

/// The file may be a pipe, which can be read only once.
static FROM_FILE: OnceLock<String> = OnceLock::new();

/// Reads the file, if one is named and Pulumi would read it.
pub(super) fn read_file() -> Result<()> {
    let Some(path) = variable(PULUMIS_FILE).filter(|_| variable(PULUMIS).is_none()) else {
        return Ok(());
    };
    let bytes =
        Disk.read(path.as_ref()).map_err(|error| Error::new(format!("{PULUMIS_FILE}: {error}")))?;
    let text = files::decode(&bytes)
        .ok_or_else(|| Error::new(format!("{PULUMIS_FILE}: `{path}` is not text")))?;
    let _ = FROM_FILE.set(text.trim().to_owned());
    Ok(())
}

fn pulumis() -> Option<String> {
    variable(PULUMIS).or_else(|| FROM_FILE.get().cloned().filter(|it| !it.is_empty()))
}

/// The one that opens `secure:` values. Pulumi seals those with an empty passphrase too.
pub(super) fn for_config() -> Option<String> {
    pulumis()
        .or_else(|| variable(OWN))
        .or_else(|| std::env::var(PULUMIS).ok())
        .or_else(|| FROM_FILE.get().cloned())
}

pub(super) fn for_state() -> Option<String> {
    variable(OWN).or_else(pulumis)
}
