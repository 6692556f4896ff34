//! Pulumi's passphrase scheme, which `secure:` config values and stack exports use.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::cipher::{random, stretch};

const ROUNDS: u32 = 1_000_000;
/// The `encryptionsalt` ends with this word's ciphertext, which tells a wrong passphrase.
const CHECK_WORD: &str = "pulumi";

/// A passphrase key as Pulumi derives it.
pub(crate) struct PulumiKey(LessSafeKey);

impl PulumiKey {
    /// The key for a stack file's `encryptionsalt`. `None` if the passphrase is wrong.
    pub(crate) fn open(passphrase: &str, encryption_salt: &str) -> Option<Self> {
        let (salt, check) = encryption_salt.trim().strip_prefix("v1:")?.split_once(':')?;
        let key = Self::derive(passphrase, &BASE64_STANDARD.decode(salt).ok()?)?;
        (key.decrypt(check)? == CHECK_WORD).then_some(key)
    }

    /// A new key, and the `encryptionsalt` that goes with it.
    pub(crate) fn create(passphrase: &str) -> Option<(Self, String)> {
        let salt = random::<8>()?;
        let key = Self::derive(passphrase, &salt)?;
        let check = key.encrypt(CHECK_WORD)?;
        Some((key, format!("v1:{}:{check}", BASE64_STANDARD.encode(salt))))
    }

    fn derive(passphrase: &str, salt: &[u8]) -> Option<Self> {
        let key = UnboundKey::new(&AES_256_GCM, &stretch(passphrase, salt, ROUNDS)?).ok()?;
        Some(Self(LessSafeKey::new(key)))
    }

    pub(crate) fn decrypt(&self, ciphertext: &str) -> Option<String> {
        let (nonce, data) = ciphertext.trim().strip_prefix("v1:")?.split_once(':')?;
        let nonce = Nonce::try_assume_unique_for_key(&BASE64_STANDARD.decode(nonce).ok()?).ok()?;
        let mut data = BASE64_STANDARD.decode(data).ok()?;
        let plaintext = self.0.open_in_place(nonce, Aad::empty(), &mut data).ok()?;
        String::from_utf8(plaintext.to_vec()).ok()
    }

    pub(crate) fn encrypt(&self, plaintext: &str) -> Option<String> {
        let nonce = random::<NONCE_LEN>()?;
        let mut data = plaintext.as_bytes().to_vec();
        let unique = Nonce::assume_unique_for_key(nonce);
        self.0.seal_in_place_append_tag(unique, Aad::empty(), &mut data).ok()?;
        Some(format!("v1:{}:{}", BASE64_STANDARD.encode(nonce), BASE64_STANDARD.encode(data)))
    }
}

#[cfg(test)]
mod tests {
    use super::PulumiKey;

    // Made with Node's crypto module from the published parameters.
    const SALT: &str = "v1:A+bzRaqGXVA=:v1:h3sMxog+FDXV23yk:2mQnjIap0u5DlyfZ5mjAR17Xqg941A==";
    const VALUE: &str = "v1:L3hOUnLLt5ErKhMi:CpM+Gj6Qw7iOR89cy1S8P7g4NZSZpHRN6w==";

    #[test]
    fn reads_what_another_implementation_wrote() {
        let key = PulumiKey::open("correct horse", SALT).unwrap();
        assert_eq!(key.decrypt(VALUE).as_deref(), Some("pässword"));
        assert_eq!(key.decrypt("v1:AAAA:AAAA"), None);
        assert!(PulumiKey::open("wrong horse", SALT).is_none());
    }

    #[test]
    fn a_new_key_opens_again_from_its_salt() {
        let (key, salt) = PulumiKey::create("").unwrap();
        let ciphertext = key.encrypt("token").unwrap();
        assert_eq!(PulumiKey::open("", &salt).unwrap().decrypt(&ciphertext).unwrap(), "token");
    }
}
