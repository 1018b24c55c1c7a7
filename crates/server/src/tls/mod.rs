//! The server's certificate: from files, from a Secret that podgate keeps, or made up for a trial.

mod clients;
mod files;
mod identity;
mod injector;
mod rotation;
mod secret;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use arc_swap::ArcSwapOption;
use jiff::Timestamp;
use rustls::CipherSuite::TLS13_AES_128_GCM_SHA256;
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::sync::watch;

use self::clients::ClientArgs;
use self::identity::{Identity, certificates, certificates_only, expiries};
use self::injector::Injector;
use self::secret::SecretArgs;
use super::{Milestone, Replica, duration, needs_cluster};
use crate::webhook::Webhook;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "TLS")]
pub struct TlsArgs {
    /// The certificate chain, as PEM, reloaded when it changes [default: self-signed for localhost]
    #[arg(long, value_name = "FILE", requires = "tls_key", conflicts_with = "tls_secret")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The certificate's CA, as PEM, for --inject-ca and the metrics
    #[arg(long, value_name = "FILE", requires = "tls_cert", group = "ca")]
    tls_ca: Option<PathBuf>,
    /// Keep the caBundle of the webhook configurations of this name current
    #[arg(long, value_name = "NAME", requires = "ca")]
    inject_ca: Option<String>,
    /// How long each step of a change of CA waits for API servers and replicas to follow
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = duration)]
    tls_overlap: Duration,
    #[command(flatten)]
    secret: SecretArgs,
    #[command(flatten)]
    clients: ClientArgs,
}

/// The certificate that new connections get.
#[derive(Debug, Default)]
struct Resolver(ArcSwapOption<CertifiedKey>);

/// Puts a certificate into service.
#[derive(Clone)]
struct Installer {
    resolver: Arc<Resolver>,
    webhook: Arc<Webhook>,
}

impl TlsArgs {
    /// The milestone is having a certificate that the API server can trust.
    pub(super) fn start(
        &self,
        webhook: &Arc<Webhook>,
        replica: Option<&Replica>,
    ) -> Result<(ServerConfig, Milestone)> {
        let installer = Installer { resolver: Arc::default(), webhook: Arc::clone(webhook) };
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(self.clients.verifier()?)
            .with_cert_resolver(installer.resolver.clone());
        config.ignore_client_order = true;
        match self.tls_cert.clone().zip(self.tls_key.clone()) {
            Some((cert, key)) => {
                let installer = installer.clone();
                files::follow("the certificate", [cert, key], move |[chain, key]| {
                    installer.install(&Identity::new(chain, key)?);
                    Ok(())
                })?;
            }
            // With a Secret too, so that probes are answered before that has been read.
            None => installer.resolver.0.store(Some(Identity::for_localhost()?.certified)),
        }
        let (bundle_changed, bundles) = watch::channel(String::new());
        if let Some(ca) = self.tls_ca.clone() {
            let installer = installer.clone();
            files::follow("the CA", [ca], move |[bundle]| {
                // During a rotation the bundle holds the old CA too.
                let last = expiries(&certificates(bundle)?)?.into_iter().max();
                installer.report_expiry("ca", last.unwrap_or_default());
                bundle_changed.send_replace(certificates_only(bundle));
                Ok(())
            })?;
        }
        let trusted = Milestone::default();
        let Some(configuration) = &self.inject_ca else {
            let _ = trusted.set(());
            return Ok((config, trusted));
        };
        let flag = if self.secret.is_named() { "--tls-secret" } else { "--inject-ca" };
        let replica = replica.with_context(|| needs_cluster(flag))?;
        let injector = Injector::new(replica, configuration, self.tls_overlap);
        if let Some(injector) = self.secret.start(installer, injector, &trusted)? {
            tokio::spawn(injector.follow(bundles, trusted.clone()));
        }
        Ok((config, trusted))
    }
}

impl Installer {
    fn install(&self, identity: &Identity) {
        self.resolver.0.store(Some(Arc::clone(&identity.certified)));
        self.report_expiry("serving", identity.expires);
        tracing::info!(expires = %identity.expires, "serving a new certificate");
    }

    fn report_expiry(&self, certificate: &'static str, expires: Timestamp) {
        let expiry = &self.webhook.observer.metrics.certificate_expiry;
        expiry.get_or_create(&[("certificate", certificate)]).set(expires.as_second());
    }
}

impl ResolvesServerCert for Resolver {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.load_full()
    }
}

fn provider() -> Arc<CryptoProvider> {
    let mut provider = rustls::crypto::aws_lc_rs::default_provider();
    // Go's first choice too. AES-256 takes a third longer over each request.
    provider.cipher_suites.sort_by_key(|suite| suite.suite() != TLS13_AES_128_GCM_SHA256);
    provider.into()
}
