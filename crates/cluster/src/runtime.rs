//! The async runtime, started on first use so that commands on files never pay for it.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().enable_all().build().expect("threads can be started")
});

/// The one runtime of this process.
pub fn runtime() -> &'static Runtime {
    &RUNTIME
}
