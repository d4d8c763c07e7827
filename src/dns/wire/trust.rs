//! TLS to resolvers and proxies, against the roots that Node trusts.

use std::sync::Arc;

use parking_lot::Mutex;
use rustls::{
    ClientConfig, ClientConnection, RootCertStore,
    crypto::{
        CryptoProvider,
        ring::{self, kx_group},
    },
    pki_types::{CertificateDer, ServerName, pem::PemObject},
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::{TlsConnector, client::TlsStream};

use crate::dns::reply::Failure;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for T {}

static ROOTS: Mutex<Option<Arc<RootCertStore>>> = Mutex::new(None);

pub fn set_roots(pem: &[u8]) {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
    ROOTS.lock().replace(Arc::new(store));
}

pub fn client_config() -> Result<ClientConfig, rustls::Error> {
    let roots = ROOTS.lock().clone().unwrap_or_else(|| Arc::new(RootCertStore::empty()));
    #[allow(deprecated, reason = "ring is the provider that cross-builds for all eight targets")]
    let standard = ring::default_provider();
    // Only the first group's key is sent. rustls lists P-384 first, which costs a round trip
    // where a server prefers X25519.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    let provider = Arc::new(CryptoProvider { kx_groups, ..standard });
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

/// Returns the first flight of a TLS handshake.
pub fn create_client_hello(name: &str) -> Result<Vec<u8>, Failure> {
    let name = ServerName::try_from(name.to_owned()).map_err(Failure::connection)?;
    let config = Arc::new(client_config().map_err(Failure::connection)?);
    let mut hello = Vec::new();
    ClientConnection::new(config, name)
        .map_err(Failure::connection)?
        .write_tls(&mut hello)
        .map_err(Failure::connection)?;
    Ok(hello)
}

pub async fn connect_tls(
    stream: Box<dyn Stream>,
    name: &str,
    protocols: &[&str],
) -> Result<TlsStream<Box<dyn Stream>>, Failure> {
    let mut config = client_config().map_err(Failure::connection)?;
    config.alpn_protocols = protocols.iter().map(|protocol| protocol.as_bytes().to_vec()).collect();
    let name = ServerName::try_from(name.to_owned()).map_err(Failure::connection)?;
    TlsConnector::from(Arc::new(config)).connect(name, stream).await.map_err(Failure::connection)
}
