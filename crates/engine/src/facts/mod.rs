//! What the engine asks of the world.
//!
//! The engine never fetches. A caller that lacks an answer starts fetching it and says
//! [`Unanswered::Pending`]; the decision ends with [`Pending`], and the caller runs it again once
//! the answer is in.

mod access;
mod objects;
mod rbac;
mod registry;
mod scheduler;

use std::sync::atomic::AtomicU64;

pub use access::{Access, Authorizer, Permission};
pub(crate) use objects::DEFINITION;
pub use objects::{LoadedObjects, ObjectStore};
pub(crate) use rbac::Rbac;
pub use registry::{Puller, Registry, Reply};
pub use scheduler::Scheduler;

use crate::{PolicySet, Timestamp};

/// All that a rule can ask of the world.
pub trait Facts: ObjectStore + Authorizer + Registry + Scheduler {
    /// The moment of the decision.
    fn now(&self) -> Timestamp;

    /// The [`Meter`](crate::Meter)'s steps that are left on this thread, if that is limited. When
    /// they run out the count is 0 and the decision is [`Pending`]: the caller runs it again where
    /// it holds up nobody.
    fn time_slice(&self) -> Option<&AtomicU64> {
        None
    }
}

/// What a look-up gives.
pub type Answer<T> = Result<T, Unanswered>;

/// Why a look-up gives nothing.
#[derive(Clone, Debug, PartialEq)]
pub enum Unanswered {
    /// The answer is on its way.
    Pending,
    /// The look-up failed, for this reason. Doubt never admits, so the asking rule denies.
    Failed(String),
}

/// A decision that waits for a look-up.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the decision waits for a look-up")]
pub struct Pending;

/// The facts known without a network: the objects that were loaded beside the policies.
#[derive(Clone, Copy)]
pub struct Offline<'a> {
    /// The set that holds those objects.
    pub policies: &'a PolicySet,
    /// The moment of the decision.
    pub now: Timestamp,
}

impl Facts for Offline<'_> {
    fn now(&self) -> Timestamp {
        self.now
    }
}
