//! Signs a client assertion with a certificate. `azure_identity` would link OpenSSL for this.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{KeyPair, RSA_PKCS1_SHA256, RsaKeyPair};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use p12_keystore::{KeyStore, Pkcs12ImportPolicy};
use rustls_pki_types::pem::PemObject;
use rustls_pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;

use super::{Source, read_file};
use crate::error::{Error, Result};

const LIFETIME_SECONDS: i64 = 600;

struct Identity {
    key: RsaKeyPair,
    certificate: Vec<u8>,
}

/// A signed token that proves to `audience` that we hold the application's certificate.
pub(super) fn assertion(
    source: &Source,
    password: &str,
    client_id: &str,
    audience: &str,
) -> Result<String> {
    let Identity { key, certificate } = load(source, password)?;
    let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    let header = json!({
        "alg": "RS256",
        "typ": "JWT",
        "x5t": encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &certificate).as_ref()),
        "x5t#S256": encode(digest(&SHA256, &certificate).as_ref()),
    });
    let now = jiff::Timestamp::now().as_second();
    let claims = json!({
        "aud": audience,
        "iss": client_id,
        "sub": client_id,
        "jti": uuid::Uuid::new_v4().to_string(),
        "nbf": now,
        "exp": now + LIFETIME_SECONDS,
    });
    let message = [header, claims].map(|part| encode(part.to_string().as_bytes())).join(".");
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message.as_bytes(), &mut signature)
        .map_err(|_| Error::invalid("the certificate's key cannot sign"))?;
    Ok(format!("{message}.{}", encode(&signature)))
}

fn load(source: &Source, password: &str) -> Result<Identity> {
    let bytes = match source {
        Source::File(path) => read_file(path)?,
        Source::Text(text) => BASE64_STANDARD
            .decode(text.split_whitespace().collect::<String>())
            .map_err(|_| Error::invalid("`clientCertificate` is not base64"))?,
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains("-----BEGIN ") { from_pem(&text) } else { from_pkcs12(&bytes, password) }
}

fn unusable_key<E>(_: E) -> Error {
    Error::invalid("the certificate's key is not an RSA key of 2048 bits or more")
}

fn from_pem(text: &str) -> Result<Identity> {
    let key = match PrivateKeyDer::from_pem_slice(text.as_bytes()) {
        Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()),
        Ok(key) => RsaKeyPair::from_pkcs8(key.secret_der()),
        Err(_) => {
            return Err(Error::invalid("the PEM file holds no private key that is not encrypted")
                .hint("put the key and the certificate in one file, or use PKCS#12 (.pfx)"));
        }
    };
    let certificates = CertificateDer::pem_slice_iter(text.as_bytes()).flatten();
    pair(key.map_err(unusable_key)?, certificates.map(|der| der.to_vec()))
}

fn from_pkcs12(bytes: &[u8], password: &str) -> Result<Identity> {
    let store = KeyStore::from_pkcs12(bytes, password, Pkcs12ImportPolicy::Relaxed);
    let store = store.map_err(|error| {
        Error::invalid(format!("cannot open the certificate as PKCS#12: {error}"))
            .hint("check the file, and ARM_CLIENT_CERTIFICATE_PASSWORD")
    })?;
    let missing = || Error::invalid("the PKCS#12 file holds no private key");
    let (_, chain) = store.private_key_chain().ok_or_else(missing)?;
    let key = RsaKeyPair::from_pkcs8(chain.key().as_der()).map_err(unusable_key)?;
    pair(key, chain.certs().iter().map(|certificate| certificate.as_der().to_vec()))
}

/// Picks the key's own certificate out of a chain, which may come in any order.
fn pair(key: RsaKeyPair, mut certificates: impl Iterator<Item = Vec<u8>>) -> Result<Identity> {
    let public = key.public_key().as_ref();
    let own = certificates.find(|der| der.windows(public.len()).any(|window| window == public));
    let certificate =
        own.ok_or_else(|| Error::invalid("the file has no certificate for its key"))?;
    Ok(Identity { key, certificate })
}
