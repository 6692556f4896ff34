//! The cipher of state: AES-256-GCM-SIV, under a key from a passphrase or a key file.
//!
//! GCM-SIV stays sound when a nonce repeats, so a secret's nonce can follow from its place in
//! state. An unchanged secret then keeps its ciphertext with no bookkeeping, while equal secrets
//! in different places still look different.

use std::num::NonZeroU32;

use aws_lc_rs::aead::{AES_256_GCM_SIV, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::pbkdf2;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const ROUNDS: u32 = 600_000;
/// A file that asks for more would only hang the run.
const MAX_ROUNDS: u32 = 20_000_000;
const CHECK_WORD: &[u8] = b"cairn";

/// How to get a key again and tell it from a wrong one. It is stored beside the ciphertext.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Encryption {
    check: String,
    key: KeyKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
enum KeyKind {
    /// The text is random, so hashing it once is enough.
    File,
    Passphrase {
        rounds: u32,
        salt: String,
    },
}

impl Encryption {
    pub(crate) fn is_key_file(&self) -> bool {
        self.key == KeyKind::File
    }
}

/// A key, ready for use.
pub(crate) struct Cipher {
    key: LessSafeKey,
    encryption: Encryption,
}

impl Cipher {
    pub(super) fn from_new_passphrase(passphrase: &str) -> Option<Self> {
        let salt = BASE64_STANDARD.encode(random::<16>()?);
        Self::derive(passphrase, KeyKind::Passphrase { rounds: ROUNDS, salt })
    }

    /// A new random key, for [`Self::from_key_file`].
    pub(crate) fn new_key() -> Option<String> {
        random::<32>().map(hex::encode)
    }

    pub(crate) fn from_key_file(line: &str) -> Option<Self> {
        Self::derive(line, KeyKind::File)
    }

    /// The cipher that `encryption` describes, if `text` is its passphrase or key.
    pub(super) fn unlock(text: &str, encryption: &Encryption) -> Option<Self> {
        Self::derive(text, encryption.key.clone()).filter(|found| found.encryption == *encryption)
    }

    fn derive(text: &str, kind: KeyKind) -> Option<Self> {
        let bytes = match &kind {
            KeyKind::File => Sha256::digest(text.trim()).into(),
            KeyKind::Passphrase { rounds, .. } if *rounds > MAX_ROUNDS => return None,
            KeyKind::Passphrase { rounds, salt } => {
                stretch(text, &BASE64_STANDARD.decode(salt).ok()?, *rounds)?
            }
        };
        let key = LessSafeKey::new(UnboundKey::new(&AES_256_GCM_SIV, &bytes).ok()?);
        let mut cipher = Self { key, encryption: Encryption { check: String::new(), key: kind } };
        cipher.encryption.check = cipher.seal(b"check", CHECK_WORD.to_vec())?;
        Some(cipher)
    }

    pub(crate) fn encryption(&self) -> &Encryption {
        &self.encryption
    }

    /// The same plaintext in the same `place` gives the same text. Opening needs no place.
    pub(crate) fn seal(&self, place: &[u8], mut data: Vec<u8>) -> Option<String> {
        let nonce = *Sha256::digest(place).first_chunk::<NONCE_LEN>()?;
        let repeatable = Nonce::assume_unique_for_key(nonce);
        self.key.seal_in_place_append_tag(repeatable, Aad::empty(), &mut data).ok()?;
        Some(BASE64_STANDARD.encode([&nonce, data.as_slice()].concat()))
    }

    pub(crate) fn open(&self, ciphertext: &str) -> Option<Vec<u8>> {
        let mut bytes = BASE64_STANDARD.decode(ciphertext).ok()?;
        let (nonce, data) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        let nonce = Nonce::assume_unique_for_key(*nonce);
        Some(self.key.open_in_place(nonce, Aad::empty(), data).ok()?.to_vec())
    }
}

pub(super) fn random<const N: usize>() -> Option<[u8; N]> {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).ok()?;
    Some(bytes)
}

pub(super) fn stretch(passphrase: &str, salt: &[u8], rounds: u32) -> Option<[u8; 32]> {
    let (mut key, rounds) = ([0; 32], NonZeroU32::new(rounds)?);
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, rounds, salt, passphrase.as_bytes(), &mut key);
    Some(key)
}
