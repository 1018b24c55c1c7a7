//! Waiting on a condition rather than on the clock.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Long enough for a control plane to start on a machine that is busy compiling.
pub(crate) const DEADLINE: Duration = Duration::from_secs(180);

/// Polls until `condition` holds, and panics naming `what` if it never does.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < DEADLINE, "gave up after {DEADLINE:?} waiting for: {what}");
        sleep((start.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(500)));
    }
}
