//! The server's certificate.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "TLS")]
pub struct TlsArgs {
    /// The certificate chain, as PEM [default: a self-signed one for localhost]
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl TlsArgs {
    pub fn config(&self) -> Result<ServerConfig> {
        let (chain, key) = match self.tls_cert.as_ref().zip(self.tls_key.as_ref()) {
            Some((cert, key)) => (
                CertificateDer::pem_file_iter(cert).and_then(Iterator::collect).with_context(
                    || format!("cannot read a certificate from {}", cert.display()),
                )?,
                PrivateKeyDer::from_pem_file(key)
                    .with_context(|| format!("cannot read a key from {}", key.display()))?,
            ),
            None => {
                let made = rcgen::generate_simple_self_signed(
                    ["localhost", "127.0.0.1", "::1"].map(String::from),
                )?;
                (vec![made.cert.der().clone()], made.signing_key.into())
            }
        };
        ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .context("unusable certificate or key")
    }
}
