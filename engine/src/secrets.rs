//! Encryption of secrets.

/// Where the key for secrets comes from.
#[derive(Clone, Default)]
pub struct KeySource {
    pub passphrase: Option<String>,
    /// Read if there is no passphrase.
    pub key_file: Option<std::path::PathBuf>,
    /// The key file may be made, if no ciphertext exists yet.
    pub may_generate: bool,
}

/// A passphrase key as Pulumi derives it.
pub(crate) struct PulumiKey {}

impl PulumiKey {
    /// The key for a stack file's `encryptionsalt`. `None` if the passphrase is wrong.
    pub(crate) fn open(_passphrase: &str, _encryption_salt: &str) -> Option<Self> {
        todo!()
    }

    /// A new key, and the `encryptionsalt` that goes with it.
    pub(crate) fn create(_passphrase: &str) -> Option<(Self, String)> {
        todo!()
    }

    pub(crate) fn decrypt(&self, _ciphertext: &str) -> Option<String> {
        todo!()
    }

    pub(crate) fn encrypt(&self, _plaintext: &str) -> Option<String> {
        todo!()
    }
}
