//! The webhook: connections, then routes, then a decision.

mod connections;
mod decide;
mod limits;
pub mod observe;
mod routes;

use std::sync::atomic::AtomicBool;

use arc_swap::ArcSwap;
pub use connections::serve;
use podgate_engine::PolicySet;

use self::limits::Capacity;
use self::observe::Observer;
use crate::world::World;

/// What every request shares.
pub struct Webhook {
    /// Swapped whole. A request keeps the set that it started with.
    pub policies: ArcSwap<PolicySet>,
    /// What `/readyz` says.
    pub ready: AtomicBool,
    pub observer: Observer,
    world: World,
    capacity: Capacity,
}

impl Webhook {
    pub fn new(policies: PolicySet, world: World, observer: Observer) -> Self {
        let (policies, ready) = (ArcSwap::from_pointee(policies), AtomicBool::new(true));
        Self { policies, ready, observer, world, capacity: Capacity::default() }
    }
}
