//! `podgate serve`, the webhook's life: start, become ready, keep policies and certificates current, drain.
#![deny(missing_docs)]

mod configurations;
mod observe;
mod policies;
mod poll;
mod rules;
mod signals;
mod tls;
mod webhook;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::OptionFuture;
use kube::Client;
use tokio::net::TcpListener;
use tokio::sync::{SetOnce, watch};
use tokio::time::{sleep, timeout};
use tracing::level_filters::LevelFilter;

use self::observe::{Log, Logged, Observer};
pub use self::observe::{MetricInfo, metrics};
use self::policies::LiveArgs;
use self::rules::RulesArgs;
use self::signals::{Signals, Stop};
use self::tls::TlsArgs;
use self::webhook::{Stage, Webhook};
use podgate_cluster::ClusterArgs;
use podgate_cluster::lease::Election;
use podgate_cluster::runtime;
use podgate_cluster::world::{OnlineArgs, World};
use podgate_input::PolicyArgs;

// A doc comment here would replace the command's line in `--help`.
#[expect(missing_docs)]
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The address of /mutate, /validate, /healthz and /readyz
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443", value_parser = address)]
    listen: SocketAddr,
    /// Serve /metrics, /healthz and /readyz on this address, over plain HTTP
    #[arg(long, value_name = "ADDR", value_parser = address)]
    metrics_listen: Option<SocketAddr>,
    /// The least severe log lines to print: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    /// Which decisions to log
    #[arg(long, value_name = "WHICH", default_value = "findings")]
    decision_log: Logged,
    /// After SIGTERM, answer for this long while callers learn that this replica is leaving
    #[arg(long, value_name = "TIME", default_value = "3s", value_parser = duration)]
    shutdown_delay: Duration,
    #[command(flatten)]
    tls: TlsArgs,
    #[command(flatten)]
    policies: PolicyArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    live: LiveArgs,
    #[command(flatten)]
    rules: RulesArgs,
    /// Write to the cluster only while holding this Lease [default: every replica writes]
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    lease: Option<String>,
    /// The namespace of the Lease and the Secret [default: the pod's, or the context's]
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    install_namespace: Option<String>,
    #[command(flatten)]
    world: OnlineArgs,
}

/// Set once something that readiness waits for is in place.
type Milestone = Arc<SetOnce<()>>;

/// This replica's place in a cluster.
#[derive(Clone)]
struct Replica {
    client: Client,
    namespace: String,
    /// Whether it is the one that writes.
    leads: watch::Receiver<bool>,
}

/// `HOST:PORT`, or `:PORT` for every interface.
fn address(text: &str) -> std::io::Result<SocketAddr> {
    if let Some(port) = text.strip_prefix(':') {
        return address(&format!("{}:{port}", every_interface()));
    }
    std::net::ToSocketAddrs::to_socket_addrs(text)?
        .min()
        .ok_or_else(|| std::io::Error::other("no such host"))
}

/// A pod's address may be of either family. An IPv6 socket takes both, where the host has one.
fn every_interface() -> &'static str {
    if std::net::UdpSocket::bind("[::]:0").is_ok() { "[::]" } else { "0.0.0.0" }
}

/// Such as `10s` or `8760h`.
fn duration(text: &str) -> Result<Duration, jiff::Error> {
    text.parse::<jiff::SignedDuration>()?.try_into()
}

impl Args {
    /// Serves until a signal stops it.
    pub fn run(self) -> Result<()> {
        webhook::memory::keep_little();
        let _log = Log::start(self.log_level);
        runtime().block_on(self.serve())
    }

    async fn serve(self) -> Result<()> {
        let mut signals = Signals::listen()?;
        let client = self.cluster.connect_if_named().await?;
        let world = World::online(&self.world, client.clone())?;
        let (lead, leads) = watch::channel(self.lease.is_none());
        let replica = client.map(|client| {
            let namespace = self.install_namespace.as_deref().unwrap_or(client.default_namespace());
            Replica { namespace: namespace.into(), client, leads }
        });
        let (files, policies) = tokio::select! {
            loaded = self.live.first_files(&self.policies, replica.as_ref()) => loaded?,
            _ = signals.next() => return Ok(()),
        };
        let webhook = Arc::new(Webhook::new(policies, world, Observer::new(self.decision_log)));
        let listener = listen(self.listen)?;
        if let Some(address) = self.metrics_listen {
            tokio::spawn(observe::serve_metrics(listen(address)?, Arc::clone(&webhook)));
        }

        let election = self.stand(replica.as_ref(), lead, &webhook)?;
        let (tls, has_certificate) = self.tls.start(&webhook, replica.as_ref())?;
        let mut sets = self.live.start(&self.policies, files, &webhook, replica.as_ref());
        let has_rules = self.rules.start(sets.clone(), &webhook, replica.as_ref())?;
        let started = async {
            has_certificate.wait().await;
            let _ = sets.wait_for(Option::is_some).await;
            has_rules.wait().await;
            while !webhook.world.has_namespaces() {
                sleep(Duration::from_millis(10)).await;
            }
            webhook.enter(Stage::Ready);
            tracing::info!("ready");
        };
        // Without a cluster there is nothing to wait for, and the first request must find us ready.
        if replica.is_none() {
            webhook.enter(Stage::Ready);
        }
        let life = async {
            let stop = tokio::select! {
                () = started => signals.next().await,
                stop = signals.next() => stop,
            };
            tracing::info!("stopping");
            let is_drained = stop == Stop::Terminate && webhook.is(Stage::Ready);
            if is_drained {
                webhook.enter(Stage::Draining);
            }
            let delay = if is_drained { self.shutdown_delay } else { Duration::ZERO };
            let resigned = OptionFuture::from(election.map(Election::resign));
            // A second signal ends the wait.
            let _ = tokio::join!(resigned, timeout(delay, signals.next()));
        };
        tracing::info!(address = %listener.local_addr()?, "listening");
        webhook::serve(listener, tls, Arc::clone(&webhook), life).await;
        Ok(())
    }

    /// Stands for the Lease, if one is named. `lead` is told whenever this replica wins or loses it.
    fn stand(
        &self,
        replica: Option<&Replica>,
        lead: watch::Sender<bool>,
        webhook: &Webhook,
    ) -> Result<Option<Election>> {
        let gauge = webhook.observer.metrics.is_leader.clone();
        let Some(name) = &self.lease else {
            gauge.set(replica.is_some().into());
            return Ok(None);
        };
        let Replica { client, namespace, .. } =
            replica.with_context(|| needs_cluster("--lease"))?;
        let owner = self.live.state_config_map.as_deref();
        Ok(Some(Election::enter(client.clone(), namespace, name, owner, move |leads| {
            if lead.send_if_modified(|old| std::mem::replace(old, leads) != leads) {
                tracing::info!(leads, "the leadership changed");
                gauge.set(leads.into());
            }
        })))
    }
}

impl Replica {
    fn is_leader(&self) -> bool {
        *self.leads.borrow()
    }

    async fn leadership_changed(&mut self) {
        if self.leads.changed().await.is_err() {
            std::future::pending().await
        }
    }
}

fn needs_cluster(flag: &str) -> String {
    format!("{flag} needs a cluster: add --kubeconfig FILE or --in-cluster")
}

fn listen(address: SocketAddr) -> Result<TcpListener> {
    webhook::listen(address).with_context(|| format!("cannot listen on {address}"))
}
