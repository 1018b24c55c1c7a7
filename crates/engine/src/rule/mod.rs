//! What a rule is, what it sees, and how it answers.

mod edits;
mod findings;
mod meter;
mod view;

use std::any::Any;

pub use edits::Edits;
pub use findings::Findings;
pub use meter::Meter;
pub use view::{Event, View};

use crate::Answer;

/// A rule reads a request, and answers with edits and findings. It is called only for requests that
/// it needs and that its policy covers. The engine applies actions and exceptions to what it finds.
///
/// For a workload it is called on the workload, and then on the pod that this would make.
pub trait Rule: Any + Send + Sync {
    /// Sees a manifest as written, before the API server's defaults.
    fn convert<'a>(&'a self, _: &View<'a>, _: &mut Edits<'a>) -> Answer<()> {
        Ok(())
    }

    /// Changes the object. Not called under a policy that only reports. Outside
    /// [`Stage::General`], a second call must change nothing.
    fn mutate<'a>(&'a self, _: &View<'a>, _: &mut Edits<'a>) -> Answer<()> {
        Ok(())
    }

    /// Judges the final object. Not called if `mutate` has just denied the request.
    fn validate<'a>(&'a self, _: &View<'a>, _: &mut Findings<'a>) -> Answer<()> {
        Ok(())
    }
}

/// The order in which rules run. Each stage sees the changes of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// What the API server's own decoding and validation would do.
    Api,
    /// Policies in a general-purpose language. They need not be idempotent, so they run once.
    General,
    /// Filling in what is unset.
    Defaults,
    /// Replacing what is set. Of two rules that set one field, the later wins.
    Overrides,
    /// Rewriting and pinning images.
    Images,
    /// Where a pod runs.
    Scheduling,
    /// Last, so that security settings are chosen for the pod as it will run.
    Security,
}
