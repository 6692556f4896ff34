//! HTTPS, with a certificate authority that lives as long as the server.

use std::io;
use std::path::Path;
use std::sync::Arc;

use axum::serve::Listener;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair,
};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};
use tokio_rustls::server::TlsStream;

use crate::Error;

/// azurerm shakes hands for every call. Any other curve would slow it far more than Azure does.
const CURVE: &rcgen::SignatureAlgorithm = &rcgen::PKCS_ECDSA_P256_SHA256;

/// Makes an authority and a certificate for loopback. The authority's key is forgotten at once.
pub(crate) fn acceptor(ca_file: &Path) -> Result<TlsAcceptor, Error> {
    let (authority, config) = certify().map_err(|error| Error::Tls(error.to_string()))?;
    fs_err::write(ca_file, authority)?;
    Ok(TlsAcceptor::from(Arc::new(config)))
}

fn certify() -> Result<(String, ServerConfig), Box<dyn std::error::Error>> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "cairn sandbox authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate_for(CURVE)?)?;

    let mut server = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
    server.distinguished_name.push(DnType::CommonName, "cairn sandbox");
    server.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
    server.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate_for(CURVE)?;
    let chain = vec![server.signed_by(&key, &authority)?.der().clone()];

    let config = ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::Pkcs8(key.serialize_der().into()))?;
    Ok((authority.pem(), config))
}

type Connection<L> = (TlsStream<<L as Listener>::Io>, <L as Listener>::Addr);

/// Shakes hands with several clients at a time, so that a slow one holds up no other.
pub(crate) struct TlsListener<L: Listener> {
    plain: L,
    acceptor: TlsAcceptor,
    handshakes: JoinSet<io::Result<Connection<L>>>,
}

impl<L: Listener> TlsListener<L> {
    pub(crate) fn new(plain: L, acceptor: TlsAcceptor) -> Self {
        Self { plain, acceptor, handshakes: JoinSet::new() }
    }
}

impl<L: Listener> Listener for TlsListener<L> {
    type Io = TlsStream<L::Io>;
    type Addr = L::Addr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            tokio::select! {
                (stream, address) = self.plain.accept() => {
                    let handshake = self.acceptor.accept(stream);
                    self.handshakes.spawn(async { Ok((handshake.await?, address)) });
                }
                Some(finished) = self.handshakes.join_next() => {
                    if let Ok(Ok(connection)) = finished {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<Self::Addr> {
        self.plain.local_addr()
    }
}
