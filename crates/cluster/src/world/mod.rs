//! Answers the engine's questions, from the loaded objects or over the network.

mod access;
mod budget;
mod cache;
mod collection;
mod failures;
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
pub use self::failures::failed_look_ups;
use self::failures::failure;
use crate::lock;
use crate::runtime;

const CACHE_MIB: u16 = 64;
/// How long a command waits for the look-ups of one decision.
const PATIENCE: Duration = Duration::from_secs(30);

/// The flags for look-ups.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct WorldArgs {
    #[command(flatten)]
    registry: registry::RegistryArgs,
}

/// The same, for the commands that stay connected to a cluster.
#[derive(Clone, Debug, clap::Args)]
pub struct OnlineArgs {
    /// The most memory for copies of the objects that policies read
    #[arg(long, value_name = "MIB", default_value_t = CACHE_MIB, help_heading = "Cluster")]
    cache_size: u16,
    #[command(flatten)]
    world: WorldArgs,
}

impl From<WorldArgs> for OnlineArgs {
    fn from(world: WorldArgs) -> Self {
        Self { cache_size: CACHE_MIB, world }
    }
}

/// Every source of facts, with its caches.
pub struct World {
    objects: Option<objects::ClusterObjects>,
    access: Option<access::ClusterAccess>,
    registries: registry::Registries,
    scheduler: Option<scheduler::SchedulerClient>,
}

/// One decision's view of the world. It remembers the look-ups that the decision waits for.
pub struct DecisionFacts<'a> {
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
        let registries = registry::Registries::offline(&args.registry)?;
        Ok(Self { objects: None, access: None, registries, scheduler: None })
    }

    /// For the webhook and audits.
    pub fn online(args: &OnlineArgs, cluster: Option<kube::Client>) -> anyhow::Result<Self> {
        let cache_bytes = usize::from(args.cache_size) << 20;
        Ok(Self {
            objects: cluster
                .clone()
                .map(|client| objects::ClusterObjects::new(client, cache_bytes)),
            access: cluster.clone().map(access::ClusterAccess::new),
            registries: registry::Registries::online(&args.world.registry, cluster)?,
            scheduler: Some(scheduler::SchedulerClient::new()),
        })
    }

    /// The same world, for a command rather than the webhook: Docker's credential helpers are run.
    pub fn for_command(self) -> Self {
        Self { registries: self.registries.for_command(), ..self }
    }

    /// The facts for one decision under `policies`.
    pub fn facts<'a>(&'a self, policies: &'a PolicySet) -> DecisionFacts<'a> {
        let offline = Offline { policies, now: Timestamp::now() };
        DecisionFacts {
            world: self,
            offline,
            started: OnceLock::new(),
            deadline: None,
            waits: Mutex::default(),
            time_slice: AtomicU64::new(0),
        }
    }
}

impl DecisionFacts<'_> {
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

    fn wait_for<T>(&self, what: &'static str, done: BoxFuture<'static, ()>) -> Answer<T> {
        if Instant::now() >= self.deadline() {
            return Err(failure(what, format!("timed out waiting for {what}")));
        }
        lock(&self.waits).push(done);
        Err(Unanswered::Pending)
    }
}

impl Facts for DecisionFacts<'_> {
    fn now(&self) -> Timestamp {
        self.offline.now
    }

    fn time_slice(&self) -> Option<&AtomicU64> {
        (self.time_slice.load(Ordering::Relaxed) > 0).then_some(&self.time_slice)
    }
}
