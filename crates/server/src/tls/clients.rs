//! Checking that a caller is the API server.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use arc_swap::ArcSwap;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, RootCertStore,
    SignatureScheme,
};

use super::identity::certificates;
use super::{files, provider};

#[derive(Debug, clap::Args)]
pub struct ClientArgs {
    /// Accept only callers with a certificate from a CA in this PEM file, reloaded when it changes
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,
    /// Accept only callers whose certificate has this common name (repeatable)
    #[arg(long, value_name = "NAME", requires = "client_ca")]
    client_name: Vec<String>,
}

#[derive(Debug)]
struct Verifier {
    chains: ArcSwap<Arc<dyn ClientCertVerifier>>,
    /// A cluster's CA signs every kubelet's certificate too.
    names: Vec<String>,
}

impl ClientArgs {
    pub fn verifier(&self) -> Result<Arc<dyn ClientCertVerifier>> {
        let unchecked = WebPkiClientVerifier::no_client_auth();
        let Some(path) = self.client_ca.clone() else { return Ok(unchecked) };
        let (chains, names) = (ArcSwap::from_pointee(unchecked), self.client_name.clone());
        let verifier = Arc::new(Verifier { chains, names });
        let updated = Arc::clone(&verifier);
        files::follow("the clients' CA", [path], move |[bundle]| {
            let mut roots = RootCertStore::empty();
            certificates(bundle)?.into_iter().try_for_each(|root| roots.add(root))?;
            let chains = WebPkiClientVerifier::builder_with_provider(roots.into(), provider());
            updated.chains.store(chains.build()?.into());
            Ok(())
        })?;
        Ok(verifier)
    }
}

impl Verifier {
    fn allows_name_of(&self, certificate: &CertificateDer<'_>) -> bool {
        let is_listed = |name: &str| self.names.iter().any(|allowed| allowed == name);
        self.names.is_empty()
            || x509_parser::parse_x509_certificate(certificate).is_ok_and(|(_, parsed)| {
                parsed.subject().iter_common_name().any(|name| name.as_str().is_ok_and(is_listed))
            })
    }
}

impl ClientCertVerifier for Verifier {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        let verified = self.chains.load().verify_client_cert(leaf, intermediates, now)?;
        let refusal = CertificateError::ApplicationVerificationFailure.into();
        self.allows_name_of(leaf).then_some(verified).ok_or(refusal)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chains.load().verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chains.load().verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.load().supported_verify_schemes()
    }
}
