//! `tls:PrivateKey`.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use aws_lc_rs::encoding::{AsBigEndian, AsDer, EcPrivateKeyBin, Pkcs8V1Der, PublicKeyX509Der};
use aws_lc_rs::rsa::{self, KeySize};
use aws_lc_rs::signature::{self, EcdsaKeyPair, Ed25519KeyPair, KeyPair};
use cairn_engine::provider::ProviderError;
use cairn_engine::schema::Shape;
use cairn_engine::value::Map;
use md5::{Digest, Md5};
use pkcs8::der::{Decode, asn1::UintRef, pem};
use ssh_key::private::{EcdsaKeypair, Ed25519Keypair, KeypairData, RsaKeypair, RsaPrivateKey};
use ssh_key::public::{EcdsaPublicKey, RsaPublicKey};
use ssh_key::{HashAlg, LineEnding, Mpint};

use crate::inputs::{count, text};
use crate::local::{Local, Made};
use crate::package::Resources;
use crate::properties::{defaulted, one_of, required, secret_string, string};

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// One key in each of its encodings.
struct Key {
    pkcs8: Vec<u8>,
    /// The PEM label and the bytes of the form that is the algorithm's own.
    traditional: (&'static str, Vec<u8>),
    public: Vec<u8>,
    ssh: KeypairData,
}

pub(crate) fn all() -> Resources {
    let inputs = vec![
        ("algorithm", required(one_of(Shape::String, &["RSA", "ECDSA", "ED25519"]))),
        ("ecdsaCurve", defaulted(one_of(Shape::String, &["P224", "P256", "P384", "P521"]), "P224")),
        ("rsaBits", defaulted(one_of(Shape::Integer, &["2048", "3072", "4096", "8192"]), 2048)),
    ];
    let private = ["privateKeyOpenssh", "privateKeyPem", "privateKeyPemPkcs8"];
    let public = [
        "publicKeyFingerprintMd5",
        "publicKeyFingerprintSha256",
        "publicKeyOpenssh",
        "publicKeyPem",
    ];
    let outputs = private
        .map(|name| (name, secret_string()))
        .into_iter()
        .chain(public.map(|name| (name, string())));
    let key = Local::new("tls:index:PrivateKey", inputs, outputs.collect(), |inputs| {
        let made = generate(inputs).and_then(encode);
        made.map_err(|error| ProviderError::refused(format!("the key could not be made: {error}")))
    });
    let key = key.checked(|inputs| {
        let is_p224 = word(inputs, "algorithm") == "ECDSA" && word(inputs, "ecdsaCurve") == "P224";
        is_p224
            .then_some(("ecdsaCurve", "must be P256, P384 or P521: cairn does not make P224 keys"))
    });
    vec![key.shared()]
}

fn word(inputs: &Map, name: &str) -> String {
    text(inputs, name).unwrap_or_default().to_ascii_uppercase()
}

fn generate(inputs: &Map) -> Result<Key> {
    match word(inputs, "algorithm").as_str() {
        "ECDSA" => ecdsa(&word(inputs, "ecdsaCurve")),
        "ED25519" => ed25519(),
        _ => rsa(count(inputs, "rsaBits")),
    }
}

fn rsa(bits: usize) -> Result<Key> {
    let pair = rsa::KeyPair::generate(match bits {
        3072 => KeySize::Rsa3072,
        4096 => KeySize::Rsa4096,
        8192 => KeySize::Rsa8192,
        _ => KeySize::Rsa2048,
    })?;
    let pkcs8: Pkcs8V1Der = pair.as_der()?;
    let pkcs1 = pkcs8::PrivateKeyInfoRef::from_der(pkcs8.as_ref())?.private_key.as_bytes();
    let parts = pkcs1::RsaPrivateKeyRef::from_der(pkcs1)?;
    let number = |part: UintRef| Mpint::from_bytes(part.as_bytes());
    let public = RsaPublicKey::new(number(parts.public_exponent)?, number(parts.modulus)?)?;
    let [d, iqmp, p, q] =
        [parts.private_exponent, parts.coefficient, parts.prime1, parts.prime2].map(number);
    Ok(Key {
        pkcs8: pkcs8.as_ref().to_vec(),
        traditional: ("RSA PRIVATE KEY", pkcs1.to_vec()),
        public: public_der(pair.public_key())?,
        ssh: RsaKeypair::new(public, RsaPrivateKey::new(d?, iqmp?, p?, q?)?)?.into(),
    })
}

fn ecdsa(curve: &str) -> Result<Key> {
    let pair = EcdsaKeyPair::generate(match curve {
        "P384" => &signature::ECDSA_P384_SHA384_ASN1_SIGNING,
        "P521" => &signature::ECDSA_P521_SHA512_ASN1_SIGNING,
        _ => &signature::ECDSA_P256_SHA256_ASN1_SIGNING,
    })?;
    let scalar: EcPrivateKeyBin = pair.private_key().as_be_bytes()?;
    let scalar = scalar.as_ref();
    let ssh = match EcdsaPublicKey::from_sec1_bytes(pair.public_key().as_ref())? {
        EcdsaPublicKey::NistP256(public) => {
            EcdsaKeypair::NistP256 { public, private: padded(scalar).into() }
        }
        EcdsaPublicKey::NistP384(public) => {
            EcdsaKeypair::NistP384 { public, private: padded(scalar).into() }
        }
        EcdsaPublicKey::NistP521(public) => {
            EcdsaKeypair::NistP521 { public, private: padded(scalar).into() }
        }
    };
    Ok(Key {
        pkcs8: pair.to_pkcs8v1()?.as_ref().to_vec(),
        traditional: ("EC PRIVATE KEY", pair.private_key().as_der()?.as_ref().to_vec()),
        public: public_der(pair.public_key())?,
        ssh: ssh.into(),
    })
}

fn ed25519() -> Result<Key> {
    let pair = Ed25519KeyPair::generate()?;
    let pkcs8 = pair.to_pkcs8v1()?.as_ref().to_vec();
    let both = [pair.seed()?.as_be_bytes()?.as_ref(), pair.public_key().as_ref()].concat();
    Ok(Key {
        traditional: ("PRIVATE KEY", pkcs8.clone()),
        pkcs8,
        public: public_der(pair.public_key())?,
        ssh: Ed25519Keypair::try_from(both.as_slice())?.into(),
    })
}

fn public_der(key: &impl AsDer<PublicKeyX509Der<'static>>) -> Result<Vec<u8>> {
    Ok(key.as_der()?.as_ref().to_vec())
}

/// A big-endian number at a fixed width.
fn padded<const WIDTH: usize>(number: &[u8]) -> [u8; WIDTH] {
    let mut bytes = [0; WIDTH];
    bytes.iter_mut().rev().zip(number.iter().rev()).for_each(|(to, from)| *to = *from);
    bytes
}

fn encode(key: Key) -> Result<Made> {
    let pem = |label, der: &[u8]| {
        pem::encode_string(label, pem::LineEnding::LF, der).map_err(|e| e.to_string())
    };
    let ssh = ssh_key::PrivateKey::new(key.ssh, "")?;
    let md5 = Md5::digest(ssh.public_key().to_bytes()?);
    let md5: Vec<_> = md5.iter().map(|byte| format!("{byte:02x}")).collect();
    let outputs = [
        ("privateKeyOpenssh", ssh.to_openssh(LineEnding::LF)?.to_string()),
        ("privateKeyPem", pem(key.traditional.0, &key.traditional.1)?),
        ("privateKeyPemPkcs8", pem("PRIVATE KEY", &key.pkcs8)?),
        ("publicKeyFingerprintMd5", md5.join(":")),
        ("publicKeyFingerprintSha256", ssh.fingerprint(HashAlg::Sha256).to_string()),
        ("publicKeyOpenssh", ssh.public_key().to_openssh()? + "\n"),
        ("publicKeyPem", pem("PUBLIC KEY", &key.public)?),
    ];
    let id = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &key.public));
    Ok(Made { id, outputs: outputs.map(|(name, text)| (name, text.into())).into() })
}
