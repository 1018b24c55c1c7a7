//! How much the server takes on. Past these limits it refuses at once, and does not queue.

use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

/// An update carries two objects of up to 3 MiB, which grow as JSON and with their defaults.
pub const MAX_BODY_BYTES: usize = 16 << 20;
/// A body above this is large: it counts against a shared budget, and is decided off the threads
/// that serve connections.
pub const LARGE_BODY_BYTES: usize = 256 << 10;
const LARGE_BODIES_BUDGET_BYTES: usize = 64 << 20;

/// About two milliseconds. A decision that needs more is moved off those threads too.
pub const QUICK_CEL_STEPS: u64 = 200_000;

pub const MAX_CONNECTIONS: usize = 4096;
const MAX_SLOW_DECISIONS: usize = 16;

pub const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// Longer than Go's 90 seconds, so that the API server closes an idle connection first and never
/// sends a request into one that is closing.
pub const IDLE_TIME: Duration = Duration::from_secs(120);
/// The API server's own default, for a caller that does not say how long it waits.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
pub const MAX_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Capacity {
    large_bytes: Semaphore,
    pub slow_decisions: Semaphore,
}

impl Default for Capacity {
    fn default() -> Self {
        Self {
            large_bytes: Semaphore::new(LARGE_BODIES_BUDGET_BYTES),
            slow_decisions: Semaphore::new(MAX_SLOW_DECISIONS),
        }
    }
}

impl Capacity {
    /// Room for so many more bytes of a large body, until the permit is dropped.
    pub fn hold(&self, bytes: usize) -> Option<SemaphorePermit<'_>> {
        self.large_bytes.try_acquire_many(bytes.try_into().ok()?).ok()
    }
}
