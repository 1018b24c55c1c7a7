//! Everything that podgate asks over a network: a cluster's objects, access reviews and registries.

mod calls;
pub mod lease;
mod mutex;
pub mod names;
pub mod pages;
pub mod policies;
mod runtime;
pub mod survey;
pub mod world;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

pub use self::calls::{FIELD_MANAGER, attempt, cause, in_time, patch_params, plainly, post_params};
pub use self::mutex::lock;
pub use self::runtime::runtime;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// Reach the cluster through this kubeconfig file
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Use this context of the kubeconfig
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Reach the cluster that this pod runs in, as its service account
    #[arg(long, conflicts_with_all = ["kubeconfig", "context"])]
    in_cluster: bool,
}

impl ClusterArgs {
    /// Whether a flag names a cluster.
    pub fn is_named(&self) -> bool {
        self.kubeconfig.is_some() || self.in_cluster
    }

    pub async fn connect_if_named(&self) -> Result<Option<Client>> {
        Ok(if self.is_named() { Some(self.connect().await?) } else { None })
    }

    /// The cluster that a flag names, else the one that kubectl would use.
    pub async fn connect(&self) -> Result<Client> {
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        let config = match &self.kubeconfig {
            Some(path) => {
                let read = Kubeconfig::read_from(path).map_err(without_text)?;
                Config::from_custom_kubeconfig(read, &options).await?
            }
            None if self.in_cluster => Config::incluster().context("not running in a cluster")?,
            None if self.context.is_some() => {
                Config::from_kubeconfig(&options).await.map_err(without_text)?
            }
            None => match Kubeconfig::read() {
                // Inferring would go on to the cluster that this pod runs in.
                Err(error @ KubeconfigError::Parse(_)) => return Err(without_text(error)),
                _ => Config::infer().await.context("no cluster found; give --kubeconfig")?,
            },
        };
        Ok(Client::try_from(config)?)
    }
}

/// The parser's own message shows the lines around a mistake, and so can show a token.
fn without_text(error: KubeconfigError) -> anyhow::Error {
    let KubeconfigError::Parse(error) = error else { return error.into() };
    let place = error.location().map(|location| format!(" at line {}", location.line()));
    anyhow!("the kubeconfig is not valid{}", place.unwrap_or_default())
}
