//! One count of work for every policy language.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Answer, Unanswered};

/// The steps that a decision may still take on this thread. A step is about one operation of an
/// expression. When they run out, the caller runs the decision again where it holds up nobody.
#[derive(Clone, Copy, Debug, Default)]
pub struct Meter<'a>(pub(crate) Option<&'a AtomicU64>);

impl Meter<'_> {
    /// The steps that are left: [`u64::MAX`] if this thread has no limit.
    pub fn remaining(self) -> u64 {
        self.0.map_or(u64::MAX, |left| left.load(Relaxed))
    }

    /// Counts steps that have been or will be taken. A rule must pass the error on.
    pub fn spend(self, steps: u64) -> Answer<()> {
        let Some(counter) = self.0 else { return Ok(()) };
        let left = counter.load(Relaxed).saturating_sub(steps);
        counter.store(left, Relaxed);
        if left == 0 { Err(Unanswered::Pending) } else { Ok(()) }
    }
}
