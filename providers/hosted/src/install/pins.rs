//! The lock file: which version of each provider a project uses, and what its files hash to.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use cairn_engine::files::{self, Files};
use serde::{Deserialize, Serialize};

use crate::cache::write_whole;
use crate::error::{Error, Result};

pub(crate) const FILE: &str = "cairn.lock";
const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pins {
    version: u32,
    pub(crate) providers: BTreeMap<String, Pin>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pin {
    pub(super) version: String,
    /// By platform, the `h1:` hash of the unpacked files.
    #[serde(default)]
    pub(super) platforms: BTreeMap<String, String>,
    /// The `zh:` hashes of the registry's archives, which vouch for the other platforms.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) archives: BTreeSet<String>,
}

impl Default for Pins {
    fn default() -> Self {
        Self { version: VERSION, providers: BTreeMap::new() }
    }
}

impl Pins {
    pub(crate) fn read(files: &dyn Files, folder: &Path) -> Result<Self> {
        let bytes = match files.read(&folder.join(FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            bytes => bytes?,
        };
        let broken = |fault: String| {
            Error::unusable(
                format!("{FILE} cannot be read: {fault}"),
                "restore it from version control; to pin anew, delete it",
            )
        };
        let text = files::decode(&bytes).ok_or_else(|| broken("it is not text".to_owned()))?;
        let pins: Self =
            serde_json::from_str(&text).map_err(|error| match text.contains("<<<<<<<") {
                true => broken(format!("it has a merge conflict at line {}", error.line())),
                false => broken(error.to_string()),
            })?;
        match pins.version {
            VERSION => Ok(pins),
            other => Err(Error::unusable(
                format!("{FILE} has format version {other}, and this cairn reads {VERSION}"),
                "upgrade cairn",
            )),
        }
    }

    pub(crate) fn write(&self, folder: &Path) -> io::Result<()> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        write_whole(&folder.join(FILE), text.as_bytes())
    }
}
