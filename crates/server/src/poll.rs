//! Noticing that mounted files have changed. Their content is compared, because a kubelet swaps a
//! link above them, which neither their times nor a file system watch show reliably.

use std::path::Path;
use std::thread::{sleep, spawn};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_secs(1);
/// A change counts once two reads this far apart agree, so that half of an update is never taken.
const SETTLING_TIME: Duration = Duration::from_millis(250);

/// Calls `apply` whenever `read` gives something new, on a thread of its own.
pub fn on_change<T: PartialEq + Send + 'static>(
    mut current: T,
    read: impl Fn() -> T + Send + 'static,
    mut apply: impl FnMut(&T) + Send + 'static,
) {
    spawn(move || {
        loop {
            sleep(INTERVAL);
            let seen = read();
            if seen != current {
                sleep(SETTLING_TIME);
                if read() == seen {
                    current = seen;
                    apply(&current);
                }
            }
        }
    });
}

/// Standard input and pipes give their content only once.
pub fn can_reread(path: &Path) -> bool {
    path != Path::new("-") && (path.is_file() || path.is_dir())
}
