//! A count of the look-ups that failed, whatever the policy that asked made of that.

use std::collections::BTreeMap;
use std::sync::Mutex;

use podgate_engine::facts::Unanswered;

use crate::lock;

static COUNTS: Mutex<BTreeMap<&str, u64>> = Mutex::new(BTreeMap::new());

/// How many of this process's look-ups have failed, by who was asked.
pub fn failed_look_ups() -> BTreeMap<&'static str, u64> {
    lock(&COUNTS).clone()
}

/// Counts and logs a failure of `source`, such as "the API server".
pub fn failure(source: &'static str, error: String) -> Unanswered {
    *lock(&COUNTS).entry(source).or_default() += 1;
    tracing::warn!(source, error, "a look-up failed");
    Unanswered::Failed(error)
}
