//! Asking a cluster which release it is.

use anyhow::bail;
use kube::Client;
use podgate_input::{PolicyArgs, printable};
use podgate_kubernetes::Release;

use crate::{cause, in_time, runtime};

/// Why a cluster's release is not known.
#[derive(Debug)]
pub enum NoRelease {
    /// The API server could not be reached, or is failing. It may answer later.
    Unreachable(String),
    /// It answered, but with no release.
    Untold(String),
}

/// The release that the API server behaves as: its own, or an older one that it emulates.
pub async fn release(client: &Client) -> Result<Release, NoRelease> {
    let info = client.apiserver_version().await.map_err(|error| match &error {
        kube::Error::Api(status) if status.code < 429 => NoRelease::Untold(cause(error)),
        kube::Error::SerdeError(_) => NoRelease::Untold(cause(error)),
        _ => NoRelease::Unreachable(cause(error)),
    })?;
    let emulated = info.emulation_minor.and_then(|minor| format!("1.{minor}").parse().ok());
    let told = || NoRelease::Untold(format!("it says that it is {:?}", info.git_version));
    emulated.or_else(|| info.git_version.parse().ok()).ok_or_else(told)
}

/// Has `args` judge as the cluster's release, unless they name one.
pub fn learn_release(args: &PolicyArgs, client: &Client) -> anyhow::Result<()> {
    if args.release.is_none() {
        match runtime().block_on(in_time(release(client)))? {
            Ok(release) => args.cluster_release.set(release),
            Err(NoRelease::Unreachable(cause)) => bail!("cannot reach the cluster: {cause}"),
            Err(NoRelease::Untold(cause)) => anstream::eprintln!(
                "note: the cluster does not tell its release, so it is taken to be the newest: {}",
                printable(&cause)
            ),
        }
    }
    Ok(())
}
