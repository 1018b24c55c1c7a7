//! The server's standard error. A line only goes into a buffer, so that a request makes no system
//! call for it, and a stalled reader of the log holds nothing up.

use std::io::{self, Write};
use std::sync::{LazyLock, Mutex, mpsc};
use std::thread::{self, Thread};
use std::time::Duration;

use tracing::level_filters::LevelFilter;

use podgate_cluster::lock;

const FLUSH_INTERVAL: Duration = Duration::from_millis(100);
/// A stalled reader cannot keep the server from stopping.
const LAST_FLUSH_TIME: Duration = Duration::from_secs(2);
/// This much is flushed sooner, which keeps the buffer small under load.
const FLUSH_BYTES: usize = 64 << 10;
/// Lines that find the buffer this full are dropped.
const MAX_BUFFERED_BYTES: usize = 4 << 20;

static BUFFER: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static FLUSHER: LazyLock<Thread> = LazyLock::new(|| {
    let flush_forever = || {
        let mut spare = Vec::new();
        loop {
            thread::park_timeout(FLUSH_INTERVAL);
            flush(&mut spare);
        }
    };
    thread::spawn(flush_forever).thread().clone()
});

/// Writes out what is left when it is dropped.
pub struct Log(());

impl Log {
    /// Sends `tracing`'s events here, as JSON.
    pub fn start(level: LevelFilter) -> Self {
        LazyLock::force(&FLUSHER);
        let events = tracing_subscriber::fmt().json().flatten_event(true).with_target(false);
        events.with_max_level(level).with_writer(|| Events).init();
        Self(())
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let (flushing, flushed) = mpsc::channel::<()>();
        thread::spawn(move || {
            flush(&mut Vec::new());
            drop(flushing);
        });
        let _ = flushed.recv_timeout(LAST_FLUSH_TIME);
    }
}

/// Lets `write` add whole lines. Returns false if there is no room for them.
pub(super) fn append(write: impl FnOnce(&mut Vec<u8>)) -> bool {
    let mut buffer = lock(&BUFFER);
    let has_room = buffer.len() < MAX_BUFFERED_BYTES;
    if has_room {
        write(&mut buffer);
    }
    if buffer.len() >= FLUSH_BYTES {
        FLUSHER.unpark();
    }
    has_room
}

fn flush(spare: &mut Vec<u8>) {
    // Held across the swap, so that the last flush waits for one that is under way.
    let mut stderr = io::stderr().lock();
    std::mem::swap(&mut *lock(&BUFFER), spare);
    // There is nowhere left to report that the log is closed.
    let _ = stderr.write_all(spare);
    spare.clear();
}

/// Takes one event at a time. These are few and may be urgent, so they are flushed at once.
struct Events;

impl Write for Events {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        append(|buffer| buffer.extend_from_slice(line));
        FLUSHER.unpark();
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
