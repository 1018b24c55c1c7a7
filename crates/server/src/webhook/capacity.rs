//! The memory and the turns that requests share. One that cannot get them in time is shed.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use tokio::runtime::{Handle, RuntimeMetrics};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::yield_now;
use tokio::time::timeout_at;

use super::limits::{
    ALL_BODIES_BYTES, LARGE_TURNS, QUICK_TURNS, RESERVED_BYTES, SLOW_TURNS, USUAL_BODY_BYTES,
};

pub struct Capacity {
    body_bytes: AtomicUsize,
    /// By [`Lane`].
    turns: [Semaphore; 3],
    runtime: RuntimeMetrics,
}

/// Each lane has its own queue, so that a costly request delays only its like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// Decided on the thread that read it.
    Quick,
    /// Its CEL policies take long.
    Slow,
    /// Its body is large, or has very many values.
    Large,
}

#[derive(Debug)]
pub struct Overloaded;

/// One body's share of the memory for bodies, until it is dropped.
pub struct Held<'a> {
    all: &'a AtomicUsize,
    bytes: usize,
}

impl Capacity {
    pub fn of(runtime: &Handle) -> Self {
        let turns = [QUICK_TURNS, SLOW_TURNS, LARGE_TURNS].map(Semaphore::new);
        Self { body_bytes: AtomicUsize::new(0), turns, runtime: runtime.metrics() }
    }

    pub fn hold(&self) -> Held<'_> {
        Held { all: &self.body_bytes, bytes: 0 }
    }

    /// Waits until `deadline` for a turn in `lane`, which lasts until the permit is dropped.
    pub async fn turn(
        &self,
        lane: Lane,
        deadline: Instant,
    ) -> Result<Option<SemaphorePermit<'_>>, Overloaded> {
        if lane == Lane::Quick && !self.has_backlog() {
            return Ok(None);
        }
        let turn = timeout_at(deadline.into(), self.turns[lane as usize].acquire()).await;
        let Ok(Ok(turn)) = turn else { return Err(Overloaded) };
        // Requests that wait unread in the runtime's queue can be neither timed nor shed. This lets
        // them be read into ours, and lets health checks through.
        yield_now().await;
        Ok(Some(turn))
    }

    /// Tasks spill into the runtime's shared queue once a thread has a few hundred of its own.
    fn has_backlog(&self) -> bool {
        self.turns[Lane::Quick as usize].available_permits() == 0
            || self.runtime.global_queue_depth() > 0
    }
}

impl Held<'_> {
    pub fn grow(&mut self, more: usize) -> Result<(), Overloaded> {
        self.bytes += more;
        let all = self.all.fetch_add(more, Relaxed) + more;
        let reserved = if self.bytes > USUAL_BODY_BYTES { RESERVED_BYTES } else { 0 };
        if all + reserved > ALL_BODIES_BYTES { Err(Overloaded) } else { Ok(()) }
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.all.fetch_sub(self.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn large_bodies_leave_room_for_usual_ones() {
        let capacity = Capacity::of(&Handle::current());
        let mut large = capacity.hold();
        assert!(large.grow(ALL_BODIES_BYTES - RESERVED_BYTES).is_ok());
        assert!(capacity.hold().grow(USUAL_BODY_BYTES + 1).is_err());

        let usual = || {
            Some(capacity.hold())
                .and_then(|mut held| held.grow(USUAL_BODY_BYTES).is_ok().then_some(held))
        };
        let held: Vec<_> = std::iter::from_fn(usual).collect();
        assert_eq!(held.len(), RESERVED_BYTES / USUAL_BODY_BYTES);
        drop((large, held));
        assert_eq!(capacity.body_bytes.load(Relaxed), 0);
    }

    #[tokio::test]
    async fn a_full_lane_sheds_its_own_requests_only() {
        let capacity = Capacity::of(&Handle::current());
        let now = |lane| capacity.turn(lane, Instant::now());
        let mut taken = Vec::new();
        for _ in 0..SLOW_TURNS {
            taken.push(now(Lane::Slow).await.unwrap());
        }
        assert!(now(Lane::Slow).await.is_err());
        assert!(now(Lane::Large).await.is_ok() && now(Lane::Quick).await.is_ok());
        taken.pop();
        assert!(now(Lane::Slow).await.is_ok());
    }
}
