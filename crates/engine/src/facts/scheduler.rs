//! What the YuniKorn scheduler makes of a configuration.

use super::{Answer, Offline};

/// Asks a scheduler about its configuration.
pub trait Scheduler {
    /// Why the scheduler at `address` refuses this queue configuration. One that does not answer
    /// has no objection, since a broken configuration may be what keeps it down.
    fn objection(&self, address: &str, queues: &str) -> Answer<Option<String>>;
}

impl Scheduler for Offline<'_> {
    fn objection(&self, _: &str, _: &str) -> Answer<Option<String>> {
        Ok(None)
    }
}
