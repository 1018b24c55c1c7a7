//! The webhook: connections, then routes, then a decision.

mod capacity;
mod connections;
mod decide;
mod limits;
pub mod memory;
mod refusal;
pub mod routes;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering};

use arc_swap::ArcSwap;
pub use connections::{listen, serve};
use podgate_engine::PolicySet;

use self::capacity::Capacity;
use crate::observe::Observer;
use crate::policies::Vetter;
use podgate_cluster::runtime;
use podgate_cluster::world::World;

/// What every request shares.
pub struct Webhook {
    /// Swapped whole. A request keeps the set that it started with.
    pub policies: ArcSwap<PolicySet>,
    pub observer: Observer,
    pub world: World,
    /// Set once the policy files are followed.
    pub vetter: OnceLock<Vetter>,
    stage: AtomicU8,
    capacity: Capacity,
}

/// Where the server is in its life. `/readyz` says whether it is `Ready`.
#[derive(Clone, Copy, Debug)]
pub enum Stage {
    /// Its policies may be incomplete, so it decides nothing.
    Starting,
    Ready,
    /// It still decides, and sends callers away as it answers them.
    Draining,
}

impl Webhook {
    pub fn new(policies: PolicySet, world: World, observer: Observer) -> Self {
        let (policies, stage) = (ArcSwap::from_pointee(policies), (Stage::Starting as u8).into());
        Self {
            policies,
            observer,
            world,
            vetter: OnceLock::new(),
            stage,
            capacity: Capacity::of(runtime().handle()),
        }
    }

    pub fn enter(&self, stage: Stage) {
        self.stage.store(stage as u8, Ordering::Release);
    }

    pub fn is(&self, stage: Stage) -> bool {
        self.stage.load(Ordering::Acquire) == stage as u8
    }
}
