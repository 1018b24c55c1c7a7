//! Following the cluster's release, which changes when its control plane is upgraded.

use std::time::Duration;

use kube::Client;
use podgate_cluster::{NoRelease, release};
use podgate_input::PolicyArgs;
use podgate_kubernetes::Release;
use tokio::sync::watch::{Receiver, channel};
use tokio::time::{sleep, timeout};

const PATIENCE: Duration = Duration::from_secs(5);
const RETRY: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_secs(60);

/// Asks the cluster once, unless a flag names the release, and tells `args` the answer.
pub async fn ask(client: &Client, args: &PolicyArgs) {
    if args.release.is_some() {
        return;
    }
    match timeout(PATIENCE, release(client)).await {
        Ok(Ok(release)) => args.cluster_release.set(release),
        Ok(Err(NoRelease::Untold(error))) if args.known_release().is_none() => {
            tracing::warn!(
                error,
                "the cluster does not tell its release, so it is taken to be the newest"
            );
            args.cluster_release.set(Release::NEWEST);
        }
        // The watches report an API server that cannot be reached.
        _ => {}
    }
}

/// Keeps asking. The receiver holds the release, once it is known.
pub fn follow(client: Option<Client>, args: PolicyArgs) -> Receiver<Option<Release>> {
    let Some(client) = client.filter(|_| args.release.is_none()) else {
        return channel(Some(args.known_release().unwrap_or_default())).1;
    };
    let (sender, receiver) = channel(args.known_release());
    tokio::spawn(async move {
        loop {
            sleep(if args.known_release().is_some() { INTERVAL } else { RETRY }).await;
            ask(&client, &args).await;
            let known = args.known_release();
            sender.send_if_modified(|old| std::mem::replace(old, known) != known);
        }
    });
    receiver
}
