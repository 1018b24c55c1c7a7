//! How much the server takes on. `docs/reference/limits.md` says what happens past each limit.

use std::time::Duration;

use podgate_document::Room;

/// An update carries two objects of up to 3 MiB, which grow as JSON and with their defaults.
pub const MAX_BODY_BYTES: usize = 16 << 20;
/// Bytes alone bound too little: `{}` in a list of containers takes two kilobytes to judge and mend.
pub const MAX_REVIEW: Room = Room { values: 1_000_000, listed_maps: 120_000 };

/// The most that all bodies together may hold, as they arrive and wait.
pub const ALL_BODIES_BYTES: usize = 96 << 20;
/// The last of that is kept for bodies of a usual size, so that larger ones cannot crowd them out.
pub const RESERVED_BYTES: usize = 32 << 20;
pub const USUAL_BODY_BYTES: usize = 64 << 10;

// Each of these is a millisecond or two. A decision that needs more is moved off the threads that
// serve connections.
pub const QUICK_BODY_BYTES: usize = 256 << 10;
pub const QUICK_REVIEW: Room = Room { values: 10_000, listed_maps: 1_000 };
pub const QUICK_CEL_STEPS: u64 = 200_000;

/// Decisions at once, in a backlog. Connections are served between each batch and the next.
pub const QUICK_TURNS: usize = 16;
/// Each of these can take as much memory as a thousand usual ones.
pub const SLOW_TURNS: usize = 4;
pub const LARGE_TURNS: usize = 1;

pub const MAX_CONNECTIONS: u32 = 4096;

pub const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
/// Longer than Go's 90 seconds, so that the API server closes an idle connection first and never
/// sends a request into one that is closing.
pub const IDLE_TIME: Duration = Duration::from_secs(120);
/// The API server's own default, for a caller that does not say how long it waits.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
pub const MAX_TIMEOUT: Duration = Duration::from_secs(30);
