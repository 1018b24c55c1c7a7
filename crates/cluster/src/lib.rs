//! Everything that podgate asks over a network: a cluster's objects, access reviews and registries.
#![deny(missing_docs)]

mod calls;
pub mod coverage;
pub mod discovery;
pub mod install;
pub mod lease;
mod mutex;
pub mod names;
pub mod pages;
pub mod policies;
mod release;
mod runtime;
pub mod survey;
pub mod world;

use std::env;
use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
pub use kube::Client;
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

pub use self::calls::{FIELD_MANAGER, attempt, cause, in_time, patch_params, plainly, post_params};
pub use self::mutex::lock;
pub use self::release::{NoRelease, learn_release, release};
pub use self::runtime::runtime;

/// The flags that name a cluster.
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

    /// The cluster that a flag names, if one does.
    pub async fn connect_if_named(&self) -> Result<Option<Client>> {
        Ok(if self.is_named() { Some(self.connect().await?) } else { None })
    }

    /// The cluster that a flag names, else the one that kubectl would use.
    pub async fn connect(&self) -> Result<Client> {
        match &self.kubeconfig {
            Some(path) => refuse_broken_utf16(path)?,
            None if self.in_cluster => {}
            None => usual_kubeconfigs().iter().try_for_each(|path| refuse_broken_utf16(path))?,
        }
        let options = KubeConfigOptions { context: self.context.clone(), ..Default::default() };
        let mut config = match &self.kubeconfig {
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
        choose_proxy_as_kubectl(&mut config);
        Client::try_from(config).map_err(explained)
    }
}

fn usual_kubeconfigs() -> Vec<PathBuf> {
    match env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty()) {
        Some(paths) => env::split_paths(&paths).collect(),
        None => Vec::from_iter(env::home_dir().map(|home| home.join(".kube/config"))),
    }
}

/// kube panics on UTF-16 of an odd length, which is what appending a line in UTF-8 can leave.
fn refuse_broken_utf16(path: &std::path::Path) -> Result<()> {
    // A pipe can be read only once.
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    let is_broken =
        matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) && bytes.len() % 2 == 1;
    anyhow::ensure!(
        !is_broken,
        "{}: the kubeconfig starts as UTF-16 but does not end so; save it as UTF-8",
        path.display()
    );
    Ok(())
}

/// kubectl never sends loopback traffic to `HTTPS_PROXY`, and takes a bare `HOST:PORT` as HTTP.
fn choose_proxy_as_kubectl(config: &mut Config) {
    let host = config.cluster_url.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let from_environment =
        ["HTTPS_PROXY", "https_proxy"].map(|name| env::var(name).ok()?.parse().ok());
    config.proxy_url = match config.proxy_url.take() {
        proxy if is_local && from_environment.contains(&proxy) => None,
        Some(proxy) if proxy.scheme().is_none() => format!("http://{proxy}").parse().ok(),
        proxy => proxy,
    };
}

/// rustls reports a client certificate of X.509 version 1 as a bad key.
fn explained(error: kube::Error) -> anyhow::Error {
    match format!("{error:?}").contains("UnsupportedCertVersion") {
        true => anyhow!(
            "the kubeconfig's client certificate is of X.509 version 1, and podgate needs version 3: \
             issue it again with an extension, such as extendedKeyUsage=clientAuth"
        ),
        false => error.into(),
    }
}

/// The parser's own message shows the lines around a mistake, and so can show a token.
fn without_text(error: KubeconfigError) -> anyhow::Error {
    let KubeconfigError::Parse(error) = error else { return error.into() };
    let place = error.location().map(|location| format!(" at line {}", location.line()));
    anyhow!("the kubeconfig is not valid{}", place.unwrap_or_default())
}
