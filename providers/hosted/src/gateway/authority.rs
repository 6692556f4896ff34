//! The certificate authority that one child trusts. Its key never leaves this process.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair,
};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};

use crate::lock;

pub(super) struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    acceptors: Mutex<HashMap<String, TlsAcceptor>>,
}

impl Authority {
    pub(super) fn new() -> io::Result<Self> {
        let mut own = CertificateParams::default();
        own.distinguished_name.push(DnType::CommonName, "cairn gateway authority");
        own.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        let issuer = key_pair().and_then(|key| CertifiedIssuer::self_signed(own, key));
        Ok(Self { issuer: issuer.map_err(io::Error::other)?, acceptors: Mutex::default() })
    }

    pub(super) fn pem(&self) -> String {
        self.issuer.pem()
    }

    /// Answers as `host`.
    pub(super) fn acceptor(&self, host: &str) -> io::Result<TlsAcceptor> {
        let mut acceptors = lock(&self.acceptors);
        if let Some(known) = acceptors.get(host) {
            return Ok(known.clone());
        }
        let config = self.certify(host).map_err(io::Error::other)?;
        Ok(acceptors.entry(host.to_owned()).or_insert(Arc::new(config).into()).clone())
    }

    fn certify(
        &self,
        host: &str,
    ) -> Result<ServerConfig, Box<dyn std::error::Error + Send + Sync>> {
        let mut server = CertificateParams::new([host.to_owned()])?;
        server.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
        let key = key_pair()?;
        let chain = vec![server.signed_by(&key, &self.issuer)?.der().clone()];
        Ok(ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::Pkcs8(key.serialize_der().into()))?)
    }
}

/// A provider shakes hands for every call, and Go checks a signature on this curve many times as
/// fast as on any other.
fn key_pair() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}
