//! Finds, checks, makes and rotates the key of one state.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::cipher::random;
use super::{Cipher, Encryption, Envelope, KeySource, key_file};

const SET_PASSPHRASE: &str = "set CAIRN_PASSPHRASE (or PULUMI_CONFIG_PASSPHRASE)";

/// Why there is no key to use.
#[derive(Debug, thiserror::Error)]
pub(crate) enum KeyError {
    #[error("secrets must be encrypted, and there is no key")]
    NotChosen,
    #[error("the key that the secrets were encrypted with is missing")]
    Missing { key_file: bool },
    #[error("wrong passphrase: it is not the one that the secrets were encrypted with")]
    WrongPassphrase,
    #[error("wrong key: a passphrase is set, but the secrets were encrypted with a key file")]
    PassphraseForKeyFile,
    #[error("wrong key: {0} is not the key file that the secrets were encrypted with")]
    WrongKeyFile(String),
    #[error("cannot use the key file {0}: {1}")]
    File(String, std::io::Error),
    #[error("encrypted data has been altered")]
    Altered,
    #[error("the system's cryptography failed")]
    Failed,
}

impl KeyError {
    pub(crate) fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NotChosen => format!(
                "{SET_PASSPHRASE}; a key file is generated only for state in its default place, \
                 outside CI"
            ),
            Self::Missing { key_file: false } | Self::WrongPassphrase => {
                format!("{SET_PASSPHRASE} to the passphrase that they were written with")
            }
            Self::Missing { key_file: true } | Self::WrongKeyFile(_) => format!(
                "copy the key file from .cairn/ on the machine that wrote them, or \
                 {SET_PASSPHRASE} to its text"
            ),
            Self::PassphraseForKeyFile => "unset CAIRN_PASSPHRASE and PULUMI_CONFIG_PASSPHRASE; \
                 to change to the passphrase, then run `cairn state rekey` with it in \
                 CAIRN_NEW_PASSPHRASE"
                .to_owned(),
            Self::File(..) | Self::Altered | Self::Failed => return None,
        })
    }
}

/// The key of one state. It is derived or generated only when a secret needs it.
pub(crate) struct Keyring {
    source: KeySource,
    /// What the ciphertext that exists was made with.
    existing: Option<Encryption>,
    cipher: Mutex<Option<Arc<Cipher>>>,
}

impl Keyring {
    /// A wrong key for `existing` ciphertext is an error; a missing one is not.
    pub(crate) fn open(source: KeySource, existing: Option<Encryption>) -> Result<Self, KeyError> {
        let cipher = existing.as_ref().map(|existing| find(&source, existing)).transpose()?;
        Ok(Self { source, existing, cipher: Mutex::new(cipher.flatten().map(Arc::new)) })
    }

    /// The key, if there is one or one may be made.
    pub(crate) fn cipher(&self) -> Result<Option<Arc<Cipher>>, KeyError> {
        let mut cipher = self.cipher.lock().unwrap_or_else(PoisonError::into_inner);
        if cipher.is_none() && self.existing.is_none() {
            *cipher = first_key(&self.source)?.map(Arc::new);
        }
        Ok(cipher.clone())
    }

    pub(crate) fn require(&self) -> Result<Arc<Cipher>, KeyError> {
        self.cipher()?.ok_or_else(|| self.existing.as_ref().map_or(KeyError::NotChosen, missing))
    }

    pub(crate) fn seal(&self, plaintext: &[u8]) -> Result<Envelope, KeyError> {
        let cipher = self.require()?;
        let place = random::<16>().ok_or(KeyError::Failed)?;
        let ciphertext = cipher.seal(&place, plaintext.to_vec()).ok_or(KeyError::Failed)?;
        Ok(Envelope { ciphertext, encryption: cipher.encryption().clone() })
    }

    pub(crate) fn unseal(&self, envelope: &Envelope) -> Result<Vec<u8>, KeyError> {
        let Envelope { ciphertext, encryption } = envelope;
        let cipher = if self.existing.as_ref() == Some(encryption) {
            self.require()?
        } else {
            Arc::new(find(&self.source, encryption)?.ok_or_else(|| missing(encryption))?)
        };
        cipher.open(ciphertext).ok_or(KeyError::Altered)
    }

    /// A keyring with a new key: the passphrase, or else a new line in the key file. The old key
    /// stays there until [`Self::finish_rotation`].
    pub(crate) fn start_rotation(&self, passphrase: Option<String>) -> Result<Self, KeyError> {
        let source = KeySource { passphrase, ..self.source.clone() };
        if source.passphrase.is_none() {
            let path = source.key_file.as_deref().filter(|_| source.may_generate);
            let path = path.ok_or(KeyError::NotChosen)?;
            let mut keys = read_keys(path)?;
            keys.insert(0, key_file::new_key().map_err(file_error(path))?);
            key_file::replace(path, &keys).map_err(file_error(path))?;
        }
        Self::open(source, None)
    }

    pub(crate) fn finish_rotation(&self) -> Result<(), KeyError> {
        let (None, Some(path)) = (&self.source.passphrase, &self.source.key_file) else {
            return Ok(());
        };
        let mut keys = read_keys(path)?;
        keys.truncate(1);
        key_file::replace(path, &keys).map_err(file_error(path))
    }
}

fn missing(encryption: &Encryption) -> KeyError {
    KeyError::Missing { key_file: encryption.is_key_file() }
}

/// A key file's text also works as the passphrase, which is how CI is given it.
fn find(source: &KeySource, encryption: &Encryption) -> Result<Option<Cipher>, KeyError> {
    if let Some(passphrase) = &source.passphrase {
        return Cipher::unlock(passphrase, encryption).map(Some).ok_or(
            if encryption.is_key_file() {
                KeyError::PassphraseForKeyFile
            } else {
                KeyError::WrongPassphrase
            },
        );
    }
    let Some(path) = source.key_file.as_ref().filter(|_| encryption.is_key_file()) else {
        return Ok(None);
    };
    let keys = read_keys(path)?;
    match keys.iter().find_map(|key| Cipher::unlock(key, encryption)) {
        None if !keys.is_empty() => Err(KeyError::WrongKeyFile(path.display().to_string())),
        found => Ok(found),
    }
}

/// The key for a state that holds no ciphertext yet.
fn first_key(source: &KeySource) -> Result<Option<Cipher>, KeyError> {
    if let Some(passphrase) = &source.passphrase {
        return Cipher::from_new_passphrase(passphrase).map(Some).ok_or(KeyError::Failed);
    }
    let Some(path) = source.key_file.as_ref().filter(|_| source.may_generate) else {
        return Ok(None);
    };
    if read_keys(path)?.is_empty() {
        key_file::create(path).map_err(file_error(path))?;
    }
    let keys = read_keys(path)?;
    let key = keys.first().ok_or_else(|| file_error(path)(std::io::Error::other("it is empty")))?;
    Cipher::from_key_file(key).map(Some).ok_or(KeyError::Failed)
}

fn read_keys(path: &Path) -> Result<Vec<String>, KeyError> {
    key_file::read(path).map_err(file_error(path))
}

fn file_error(path: &Path) -> impl Fn(std::io::Error) -> KeyError {
    move |error| KeyError::File(path.display().to_string(), error)
}
