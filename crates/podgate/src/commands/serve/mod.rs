mod tls;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

use self::tls::TlsArgs;
use crate::cluster::ClusterArgs;
use crate::policies::PolicyArgs;
use crate::runtime::runtime;
use crate::server::observe::Observer;
use crate::server::{self, Webhook};
use crate::status::Status;
use crate::world::{World, WorldArgs};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The address of /mutate, /validate, /healthz and /readyz
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443", value_parser = address)]
    listen: SocketAddr,
    /// The least severe log lines to print: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    #[command(flatten)]
    tls: TlsArgs,
    #[command(flatten)]
    policies: PolicyArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    world: WorldArgs,
}

/// `HOST:PORT`, or `:PORT` for every interface.
fn address(text: &str) -> std::io::Result<SocketAddr> {
    let text = text.strip_prefix(':').map_or(text.into(), |port| format!("0.0.0.0:{port}"));
    std::net::ToSocketAddrs::to_socket_addrs(&text)?
        .min()
        .ok_or_else(|| std::io::Error::other("no such host"))
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let log = tracing_subscriber::fmt().json().flatten_event(true).with_target(false);
        log.with_max_level(self.log_level).with_writer(std::io::stderr).init();
        runtime().block_on(self.serve())?;
        Ok(Status::Admitted)
    }

    async fn serve(self) -> anyhow::Result<()> {
        let policies = self.policies.compile(&self.policies.files()?, "default")?;
        policies.notes().iter().for_each(|note| tracing::warn!(note));
        let tls = self.tls.config()?;
        let world = World::online(&self.world, self.cluster.connect_if_named().await?)?;
        let webhook = Arc::new(Webhook::new(policies, world, Observer::default()));

        let (mut terminate, mut interrupt) =
            (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let stop = async {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            tracing::info!("stopping");
        };
        let listener = TcpListener::bind(self.listen)
            .await
            .with_context(|| format!("cannot listen on {}", self.listen))?;
        tracing::info!(address = %listener.local_addr()?, "listening");
        webhook.enter(server::Stage::Ready);
        server::serve(listener, tls, webhook, stop).await;
        Ok(())
    }
}
