//! The memory that cached objects share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// One holder's share of a budget. Dropping it gives the share back.
pub struct Share {
    limit: usize,
    used_by_all: Arc<AtomicUsize>,
    own: usize,
}

impl Share {
    /// An empty share of a new budget of `limit` bytes.
    pub fn of_new_budget(limit: usize) -> Self {
        Self { limit, used_by_all: Arc::default(), own: 0 }
    }

    /// An empty share of the same budget.
    pub fn another(&self) -> Self {
        Self { limit: self.limit, used_by_all: Arc::clone(&self.used_by_all), own: 0 }
    }

    /// Makes this share `bytes` large, or says why it cannot be.
    pub fn resize(&mut self, bytes: usize) -> Result<(), String> {
        let resized = |used| Some(used - self.own + bytes).filter(|&used| used <= self.limit);
        self.used_by_all.fetch_update(Relaxed, Relaxed, resized).map_err(|_| {
            format!("cached objects would pass {} MiB: raise --cache-size", self.limit >> 20)
        })?;
        self.own = bytes;
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.used_by_all.fetch_sub(self.own, Relaxed);
    }
}
