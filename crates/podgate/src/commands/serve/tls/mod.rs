//! The server's certificate: from files, from a Secret that podgate keeps, or made up for a trial.

mod clients;
mod identity;
mod rotation;
mod secret;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use arc_swap::ArcSwapOption;
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use self::clients::ClientArgs;
use self::identity::{Identity, certificates, expiry};
use self::secret::SecretArgs;
use super::{Milestone, Replica, poll};
use crate::server::Webhook;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "TLS")]
pub struct TlsArgs {
    /// The certificate chain, as PEM, reloaded when it changes [default: self-signed for localhost]
    #[arg(long, value_name = "FILE", requires = "tls_key", conflicts_with = "tls_secret")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// The certificate's CA, as PEM, to report its expiry in the metrics
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_ca: Option<PathBuf>,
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
        let config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(self.clients.verifier()?)
            .with_cert_resolver(installer.resolver.clone());
        match self.tls_cert.clone().zip(self.tls_key.clone()) {
            Some((cert, key)) => {
                let installer = installer.clone();
                follow("the certificate", [cert, key], move |[chain, key]| {
                    installer.install(&Identity::new(chain, key)?);
                    Ok(())
                })?;
            }
            // With a Secret too, so that probes are answered before that has been read.
            None => installer.resolver.0.store(Some(Identity::for_localhost()?.certified)),
        }
        if let Some(ca) = self.tls_ca.clone() {
            let installer = installer.clone();
            follow("the CA", [ca], move |[bundle]| {
                // During a rotation the bundle holds the old CA too.
                let last = certificates(bundle)?
                    .iter()
                    .map(expiry)
                    .try_fold(0, |last, expires| anyhow::Ok(expires?.as_second().max(last)))?;
                installer.report_expiry("ca", last);
                Ok(())
            })?;
        }
        Ok((config, self.secret.start(installer, replica)?))
    }
}

impl Installer {
    fn install(&self, identity: &Identity) {
        self.resolver.0.store(Some(Arc::clone(&identity.certified)));
        self.report_expiry("serving", identity.expires.as_second());
        tracing::info!(expires = %identity.expires, "serving a new certificate");
    }

    fn report_expiry(&self, certificate: &'static str, second: i64) {
        let expiry = &self.webhook.observer.metrics.certificate_expiry;
        expiry.get_or_create(&[("certificate", certificate)]).set(second);
    }
}

impl ResolvesServerCert for Resolver {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.load_full()
    }
}

fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::aws_lc_rs::default_provider().into()
}

/// Loads PEM files now, and again whenever they change. Only the first failure is an error: after
/// that, what was last loaded stays.
fn follow<const N: usize>(
    what: &'static str,
    paths: [PathBuf; N],
    load: impl Fn([&str; N]) -> Result<()> + Send + 'static,
) -> Result<()> {
    let can_reread = paths.iter().all(|path| poll::can_reread(path));
    let names = paths.each_ref().map(|path| path.display().to_string()).join(" and ");
    let read = move || paths.iter().map(|path| text_of(path)).collect::<Result<Vec<_>, _>>();
    let load = move |texts: &Result<Vec<String>, String>| {
        let texts = texts.as_ref().map_err(|cause| anyhow::anyhow!("{cause}"));
        let loaded = texts.and_then(|texts| load(std::array::from_fn(|index| &*texts[index])));
        loaded.with_context(|| format!("cannot load {what} from {names}"))
    };
    let first = read();
    load(&first)?;
    if can_reread {
        poll::on_change(first, read, move |texts| {
            if let Err(error) = load(texts) {
                tracing::error!(
                    error = format!("{error:#}"),
                    "keeping {what} that was last loaded"
                );
            }
        });
    }
    Ok(())
}

fn text_of(path: &Path) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(podgate_document::Source::decode(&bytes).text().into())
}
