//! Answers the engine's questions, from the loaded objects or over the network.

mod access;
mod collection;
mod memo;
mod objects;
mod registry;
mod reply;
mod scheduler;
pub mod watch;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, join_all};
use podgate_engine::facts::{Answer, Unanswered};
use podgate_engine::{Facts, Offline, Pending, PolicySet, Timestamp};

pub use self::collection::Collection;
use crate::lock;
use crate::runtime;

/// How long a command waits for the look-ups of one decision.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default, clap::Args)]
pub struct WorldArgs {
    #[command(flatten)]
    registry: registry::RegistryArgs,
}

/// Every source of facts, with its caches.
pub struct World {
    objects: Option<objects::ClusterObjects>,
    access: Option<access::ClusterAccess>,
    registries: registry::Registries,
    scheduler: Option<scheduler::SchedulerClient>,
}

/// One decision's view of the world. It remembers the look-ups that the decision waits for.
pub struct Asking<'a> {
    world: &'a World,
    offline: Offline<'a>,
    /// Set by the first look-up. An answer that was good then stays good for this decision.
    started: OnceLock<Instant>,
    deadline: Option<Instant>,
    waits: Mutex<Vec<BoxFuture<'static, ()>>>,
    /// The steps of CEL left on this thread; 0 for no limit.
    time_slice: AtomicU64,
}

impl World {
    /// For commands on files, which use the network only where a flag asks.
    pub fn offline(args: &WorldArgs) -> anyhow::Result<Self> {
        let registries = registry::Registries::new(&args.registry, false)?;
        Ok(Self { objects: None, access: None, registries, scheduler: None })
    }

    /// For the webhook and audits.
    pub fn online(args: &WorldArgs, cluster: Option<kube::Client>) -> anyhow::Result<Self> {
        Ok(Self {
            objects: cluster.clone().map(objects::ClusterObjects::new),
            access: cluster.map(access::ClusterAccess::new),
            registries: registry::Registries::new(&args.registry, true)?,
            scheduler: Some(scheduler::SchedulerClient::new()),
        })
    }

    pub fn asking<'a>(&'a self, policies: &'a PolicySet) -> Asking<'a> {
        let offline = Offline { policies, now: Timestamp::now() };
        Asking {
            world: self,
            offline,
            started: OnceLock::new(),
            deadline: None,
            waits: Mutex::default(),
            time_slice: AtomicU64::new(0),
        }
    }
}

impl Asking<'_> {
    /// After `deadline`, look-ups that are still under way count as failed.
    pub fn until(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// Runs `decide` for at most so many steps of CEL. Gives nothing if it needed more.
    pub fn briefly<T, E>(
        &self,
        steps: u64,
        decide: impl FnOnce() -> Result<T, E>,
    ) -> Option<Result<T, E>> {
        self.time_slice.store(steps, Ordering::Relaxed);
        let attempt = decide();
        let ran_out = self.time_slice.swap(0, Ordering::Relaxed) == 0;
        (attempt.is_ok() || !ran_out).then_some(attempt)
    }

    /// Runs `decide` until it has every answer, blocking in between.
    pub fn settle<T>(&self, mut decide: impl FnMut() -> Result<T, Pending>) -> T {
        loop {
            match decide() {
                Ok(decided) => return decided,
                Err(Pending) => runtime().block_on(self.answered()),
            }
        }
    }

    /// Waits for the look-ups that made a decision [`Pending`].
    pub async fn answered(&self) {
        let waits = std::mem::take(&mut *lock(&self.waits));
        // Running out of time is reported by the next attempt, which knows what it was asking for.
        let _ = tokio::time::timeout_at(self.deadline().into(), join_all(waits)).await;
    }

    fn started(&self) -> Instant {
        *self.started.get_or_init(Instant::now)
    }

    fn deadline(&self) -> Instant {
        self.deadline.unwrap_or_else(|| self.started() + PATIENCE)
    }

    fn wait_for<T>(&self, what: &str, done: BoxFuture<'static, ()>) -> Answer<T> {
        if Instant::now() >= self.deadline() {
            return Err(Unanswered::Failed(format!("timed out waiting for {what}")));
        }
        lock(&self.waits).push(done);
        Err(Unanswered::Pending)
    }
}

impl Facts for Asking<'_> {
    fn now(&self) -> Timestamp {
        self.offline.now
    }

    fn time_slice(&self) -> Option<&AtomicU64> {
        (self.time_slice.load(Ordering::Relaxed) > 0).then_some(&self.time_slice)
    }
}
