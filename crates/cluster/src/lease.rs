//! Choosing the replica that writes. Each write names the version that it replaces, so a moment
//! with two leaders does no harm; the Lease only keeps replicas from undoing each other's work.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::{Api, Client, Resource};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::{attempt, post_params};

const LEASE_SECONDS: u16 = 10;
const INTERVAL: Duration = Duration::from_secs(2);

/// This replica's candidacy.
pub struct Election {
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

struct Candidate {
    api: Api<Lease>,
    name: String,
    /// The ConfigMap with which a Lease that we create is deleted.
    owner: Option<(Api<ConfigMap>, String)>,
    identity: String,
    /// The Lease as last read, and when it changed by our clock: the holder's clock may differ.
    seen: Option<(LeaseSpec, Instant)>,
}

impl Election {
    /// Stands for the Lease `name`. If it has to be created, the ConfigMap `owner` owns it.
    /// `announce` is told after each try whether we hold it.
    pub fn enter(
        client: Client,
        namespace: &str,
        name: &str,
        owner: Option<&str>,
        announce: impl Fn(bool) + Send + Sync + 'static,
    ) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "podgate".into());
        let mut candidate = Candidate {
            owner: owner.map(|owner| (Api::namespaced(client.clone(), namespace), owner.into())),
            api: Api::namespaced(client, namespace),
            name: name.into(),
            identity: format!("{host}_{:x}", Timestamp::now().as_nanosecond()),
            seen: None,
        };
        let (stop, mut stopped) = oneshot::channel();
        let task = tokio::spawn(async move {
            loop {
                announce(attempt("hold the Lease", candidate.claim()).await == Some(true));
                if timeout(INTERVAL, &mut stopped).await.is_ok() {
                    break;
                }
            }
            announce(false);
            attempt("give up the Lease", candidate.release()).await;
        });
        Self { stop, task }
    }

    /// Hands the Lease back, so that another replica need not wait for it to run out.
    pub async fn resign(self) {
        drop(self.stop);
        let _ = self.task.await;
    }
}

impl Candidate {
    /// Takes or renews the Lease if we may. Returns whether we hold it.
    async fn claim(&mut self) -> kube::Result<bool> {
        let mut lease = self.api.get_opt(&self.name).await?.unwrap_or_default();
        let spec = lease.spec.get_or_insert_default();
        self.seen.take_if(|(seen, _)| seen != spec);
        let (_, changed) = self.seen.get_or_insert_with(|| (spec.clone(), Instant::now()));
        let has_run_out = changed.elapsed() >= Duration::from_secs(LEASE_SECONDS.into());
        let now = Some(MicroTime(Timestamp::now()));
        match spec.holder_identity.as_deref().unwrap_or_default() {
            holder if holder == self.identity => {}
            holder if holder.is_empty() || has_run_out => {
                spec.holder_identity = Some(self.identity.clone());
                spec.acquire_time = now.clone();
                spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |n| n + 1));
            }
            _ => return Ok(false),
        }
        (spec.renew_time, spec.lease_duration_seconds) = (now, Some(LEASE_SECONDS.into()));
        self.write(lease).await.map(|_| true)
    }

    async fn release(&self) -> kube::Result<()> {
        let mut lease = self.api.get_opt(&self.name).await?.unwrap_or_default();
        let holder = &mut lease.spec.get_or_insert_default().holder_identity;
        if holder.take().as_ref() == Some(&self.identity) {
            self.write(lease).await?;
        }
        Ok(())
    }

    async fn write(&self, mut lease: Lease) -> kube::Result<Lease> {
        let params = post_params();
        match lease.metadata.name.replace(self.name.clone()) {
            Some(_) => self.api.replace(&self.name, &params, &lease).await,
            None => {
                if let Some((maps, name)) = &self.owner {
                    let owner = maps.get_opt(name).await?.and_then(|map| map.owner_ref(&()));
                    lease.metadata.owner_references = owner.map(|owner| vec![owner]);
                }
                self.api.create(&params, &lease).await
            }
        }
    }
}
