//! A bounded cache of look-ups, with expiry, that merges concurrent asks.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use podgate_engine::facts::Answer;

use super::DecisionFacts;
use super::failures::failure;
use crate::lock;
use crate::runtime;

/// A look-up that outlives its first asker may still serve the next, but not for ever.
const MAX_LOAD_TIME: Duration = Duration::from_secs(30);

pub struct Memo<K, V> {
    /// Who answers, for messages: "the API server".
    source: &'static str,
    capacity: usize,
    lifetime: Duration,
    slots: Arc<Mutex<HashMap<K, Slot<V>>>>,
}

enum Slot<V> {
    Loading(Shared<BoxFuture<'static, ()>>),
    Loaded { result: Result<V, String>, expires: Instant },
}

impl<K: Hash + Eq + Clone + Send + 'static, V: Clone + Send + 'static> Memo<K, V> {
    /// Answers are kept for `lifetime`. Failures reach only those who were waiting for them.
    pub fn new(source: &'static str, capacity: usize, lifetime: Duration) -> Self {
        Self { source, capacity, lifetime, slots: Arc::default() }
    }

    /// The answer for `key`, or `Pending` while `load` fetches it.
    pub fn get<Q, F>(
        &self,
        facts: &DecisionFacts<'_>,
        key: &Q,
        load: impl FnOnce() -> F,
    ) -> Answer<V>
    where
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
        K: Borrow<Q>,
        F: Future<Output = Result<V, String>> + Send + 'static,
    {
        let started = facts.started();
        let mut slots = lock(&self.slots);
        let done = match slots.get(key) {
            Some(Slot::Loaded { result, expires }) if *expires >= started => {
                return result.clone().map_err(|error| failure(self.source, error));
            }
            Some(Slot::Loading(done)) => done.clone(),
            _ => {
                if slots.len() >= self.capacity && !make_room(&mut slots) {
                    let error = format!("too many look-ups wait for {}", self.source);
                    return Err(failure(self.source, error));
                }
                let done = self.spawn(key.to_owned(), load());
                slots.insert(key.to_owned(), Slot::Loading(done.clone()));
                done
            }
        };
        drop(slots);
        facts.wait_for(self.source, done.boxed())
    }

    fn spawn(
        &self,
        key: K,
        load: impl Future<Output = Result<V, String>> + Send + 'static,
    ) -> Shared<BoxFuture<'static, ()>> {
        let (slots, source, lifetime) = (Arc::clone(&self.slots), self.source, self.lifetime);
        let task = runtime().spawn(async move {
            let result = match tokio::spawn(tokio::time::timeout(MAX_LOAD_TIME, load)).await {
                Ok(Ok(result)) => result,
                Ok(Err(_)) => Err(format!("timed out waiting for {source}")),
                Err(_) => Err(format!("asking {source} ended in an internal error")),
            };
            let expires = Instant::now() + if result.is_ok() { lifetime } else { Duration::ZERO };
            lock(&slots).insert(key, Slot::Loaded { result, expires });
        });
        task.map(drop).boxed().shared()
    }
}

/// Drops the half of the answers that would expire first. Fails if all are still loading.
fn make_room<K, V>(slots: &mut HashMap<K, Slot<V>>) -> bool {
    let expiry = |slot: &Slot<V>| match slot {
        Slot::Loaded { expires, .. } => Some(*expires),
        Slot::Loading(_) => None,
    };
    let mut expiries: Vec<_> = slots.values().filter_map(expiry).collect();
    expiries.sort_unstable();
    let Some(&median) = expiries.get(expiries.len() / 2) else { return false };
    slots.retain(|_, slot| expiry(slot).is_none_or(|expires| expires > median));
    true
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use podgate_engine::Pending;
    use podgate_engine::facts::Unanswered;

    use super::*;
    use crate::world::{World, WorldArgs};
    use podgate_input::PolicyArgs;

    fn ask<F>(
        memo: &Memo<u32, u32>,
        key: u32,
        patience: Duration,
        load: impl Fn() -> F,
    ) -> Answer<u32>
    where
        F: Future<Output = Result<u32, String>> + Send + 'static,
    {
        let policies = PolicyArgs::default().load("default").unwrap();
        let world = World::offline(&WorldArgs::default()).unwrap();
        let facts = world.facts(&policies).until(Instant::now() + patience);
        facts.settle(|| match memo.get(&facts, &key, &load) {
            Err(Unanswered::Pending) => Err(Pending),
            answer => Ok(answer),
        })
    }

    const LONG: Duration = Duration::from_secs(600);

    #[test]
    fn many_askers_share_one_look_up() {
        let (memo, loads) = (Memo::new("the test", 8, LONG), AtomicUsize::new(0));
        let load = || {
            loads.fetch_add(1, Ordering::Relaxed);
            async { Ok(7) }
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert_eq!(ask(&memo, 1, LONG, load), Ok(7)));
            }
        });
        assert_eq!(loads.into_inner(), 1);
    }

    #[test]
    fn a_failure_is_not_kept() {
        let memo = Memo::new("the test", 8, LONG);
        assert_eq!(
            ask(&memo, 1, LONG, || async { Err("down".into()) }),
            Err(Unanswered::Failed("down".into()))
        );
        assert_eq!(ask(&memo, 1, LONG, || async { Ok(7) }), Ok(7));
    }

    #[test]
    fn a_look_up_that_never_ends_fails_in_time() {
        let answer = ask(
            &Memo::new("the test", 8, LONG),
            1,
            Duration::from_millis(10),
            std::future::pending,
        );
        assert_eq!(answer, Err(Unanswered::Failed("timed out waiting for the test".into())));
    }

    #[test]
    fn the_cache_stays_within_its_capacity() {
        let memo = Memo::new("the test", 8, LONG);
        for key in 0..40 {
            assert_eq!(ask(&memo, key, LONG, || async move { Ok(key) }), Ok(key));
            assert!(lock(&memo.slots).len() <= 8);
        }
    }
}
