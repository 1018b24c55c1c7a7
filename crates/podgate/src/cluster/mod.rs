//! Reaching a cluster.

pub mod policies;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
pub use policies::policy_files;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// Reach the cluster through this kubeconfig file
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// Use this context of the kubeconfig
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Reach the cluster that this pod runs in, as its service account
    #[arg(long, conflicts_with_all = ["kubeconfig", "context"])]
    pub in_cluster: bool,
}

impl ClusterArgs {
    /// The cluster that a flag names, if one does.
    pub async fn connect_if_named(&self) -> Result<Option<Client>> {
        let is_named = self.kubeconfig.is_some() || self.in_cluster;
        Ok(if is_named { Some(self.connect().await?) } else { None })
    }

    /// The cluster that a flag names, else the one that kubectl would use.
    pub async fn connect(&self) -> Result<Client> {
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        let config = match &self.kubeconfig {
            Some(path) => {
                Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?
            }
            None if self.in_cluster => Config::incluster().context("not running in a cluster")?,
            None if self.context.is_some() => Config::from_kubeconfig(&options).await?,
            None => Config::infer().await.context("no cluster found; give --kubeconfig")?,
        };
        Ok(Client::try_from(config)?)
    }
}

/// What went wrong, in the API server's own words where it gave any.
pub fn cause(error: kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message,
        error => anyhow::Error::from(error).root_cause().to_string(),
    }
}

/// Makes a write that is tried again until it succeeds, and so only logs its failure. `what` is
/// such as "renew the Lease".
pub async fn attempt<T>(what: &str, write: impl Future<Output = kube::Result<T>>) -> Option<T> {
    const WRITE_TIME: Duration = Duration::from_secs(5);
    match tokio::time::timeout(WRITE_TIME, write).await {
        Ok(Ok(written)) => return Some(written),
        // Another replica came first, or our copy was stale.
        Ok(Err(kube::Error::Api(status))) if status.code == 409 => {}
        Ok(Err(error)) => tracing::warn!(error = cause(error), "cannot {what}"),
        Err(_) => tracing::warn!(error = "the API server does not answer", "cannot {what}"),
    }
    None
}
