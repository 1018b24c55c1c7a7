//! The rule families. Each folder holds one, and its README is that family's reference.

mod annotations;
pub(crate) mod anti_affinity;
pub(crate) mod binding;
pub mod builds;
pub mod catalog;
mod cel;
pub mod constraints;
pub(crate) mod edits;
pub mod images;
pub(crate) mod legacy;
pub mod pod_security;
pub mod yunikorn;

use std::any::Any;

use crate::context::Context;
use crate::facts::Answer;
use crate::policy::{Input, Policy};

/// Each takes its policies from the input, and returns its rules in the order that they apply.
pub(crate) const FAMILIES: &[fn(&mut Input<'_>) -> Vec<Entry>] = &[
    annotations::load,
    legacy::load,
    cel::load,
    builds::load,
    edits::load,
    images::load,
    yunikorn::load,
    binding::load,
    anti_affinity::load,
    pod_security::load,
    constraints::load,
];

/// A rule reports findings and edits the object. It is called only for requests that its policy
/// covers, and knows nothing of actions, exceptions or output.
///
/// For a workload it is called twice: on the workload, and on the pod that this would make.
pub(crate) trait Rule: Any + Send + Sync {
    /// Sees a manifest as written, before the API server's defaults.
    fn convert<'a>(&'a self, _: &mut Context<'a>) -> Answer<()> {
        Ok(())
    }

    /// Changes the object, such that a second call changes nothing. Not called for a mirror pod,
    /// nor under a policy that only reports.
    fn mutate<'a>(&'a self, _: &mut Context<'a>) -> Answer<()> {
        Ok(())
    }

    /// Judges the final object.
    fn validate<'a>(&'a self, _: &mut Context<'a>) -> Answer<()> {
        Ok(())
    }
}

/// The order in which rules run. Each stage sees the changes of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// What the API server's own decoding and validation would do.
    Api,
    /// The API server runs these before any webhook. They need not be idempotent, so run once.
    Cel,
    Defaults,
    Overrides,
    Images,
    Scheduling,
    /// Last, so that security settings are chosen for the pod as it will run.
    Security,
}

pub(crate) struct Entry {
    pub policy: Policy,
    pub stage: Stage,
    pub rule: Box<dyn Rule>,
}

impl Entry {
    pub fn new(policy: Policy, stage: Stage, rule: impl Rule) -> Self {
        Self { policy, stage, rule: Box::new(rule) }
    }
}
