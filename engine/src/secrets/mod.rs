//! Encryption of secrets.

mod cipher;
mod key_file;
mod keyring;
mod pulumi;

pub(crate) use cipher::{Cipher, Encryption};
pub(crate) use keyring::{KeyError, Keyring};
pub(crate) use pulumi::PulumiKey;
use serde::{Deserialize, Serialize};

use crate::error::EngineError;

/// Where the key for secrets comes from.
#[derive(Clone, Default)]
pub struct KeySource {
    /// The user's passphrase, or the text of a key file.
    pub passphrase: Option<String>,
    /// Read if there is no passphrase.
    pub key_file: Option<std::path::PathBuf>,
    /// The key file may be made, if no ciphertext exists yet.
    pub may_generate: bool,
}

/// Encrypted bytes for a file other than state, with what it takes to find their key again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Envelope {
    ciphertext: String,
    encryption: Encryption,
}

impl From<KeyError> for EngineError {
    fn from(error: KeyError) -> Self {
        Self { hint: error.hint(), ..Self::state(error.to_string()) }
    }
}
