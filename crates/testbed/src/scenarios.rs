//! Several scenarios in one test, for those that share a costly setup.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs each function on the same argument, and then fails with the names of those that failed.
///
/// `scenarios!(&cluster; first, second)` runs `second` even if `first` panics.
#[macro_export]
macro_rules! scenarios {
    ($shared:expr; $($scenario:path),+ $(,)?) => {{
        let shared = $shared;
        $crate::run_scenarios(&[$((stringify!($scenario), &|| $scenario(shared))),+])
    }};
}

#[doc(hidden)]
#[track_caller]
pub fn run_scenarios(scenarios: &[(&str, &dyn Fn())]) {
    let failed = scenarios.iter().filter(|(_, run)| catch_unwind(AssertUnwindSafe(run)).is_err());
    let failed: Vec<_> = failed.map(|(name, _)| *name).collect();
    assert!(failed.is_empty(), "these scenarios failed: {}", failed.join(", "));
}
