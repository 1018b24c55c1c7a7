//! What registries have said: used while it is fresh, and for longer while they are failing.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use podgate_engine::facts::{Answer, Reply, Unanswered};
use podgate_signatures::Statements;

use super::client::Unanswerable;
use crate::lock;
use crate::world::DecisionFacts;
use crate::world::failures::failure;
use crate::world::memo::Memo;

const SOURCE: &str = "the registry";
const MAX_ANSWERS: usize = 4096;
const MAX_BYTES: usize = 32 << 20;
/// For this long after a failure, the registry counts as failing.
const FAILING_TIME: Duration = Duration::from_secs(60);
/// How long a pod waits for a failing registry whose last answer will do.
const SHORT_WAIT: Duration = Duration::from_secs(1);

/// An answer, which knows the memory that it holds.
pub trait Weighed: Clone + Send + Sync + 'static {
    fn bytes(&self) -> usize;
}

#[derive(Clone, Copy)]
pub struct Lifetimes {
    pub answer: Duration,
    pub refusal: Duration,
    /// Of an answer whose registry is failing.
    pub grace: Duration,
}

pub struct Answers<V> {
    /// Merges concurrent asks. The results go to `entries`.
    under_way: Memo<String, ()>,
    entries: Arc<Mutex<Entries<V>>>,
}

struct Entries<V> {
    by_key: HashMap<String, Entry<V>>,
    bytes: usize,
}

#[derive(Clone)]
struct Entry<V> {
    /// The last answer or refusal, and when it came.
    said: Option<(Instant, Result<V, String>)>,
    /// Why the latest look-up failed, if it did, and when.
    failure: Option<(Instant, String)>,
}

impl<V: Weighed> Answers<V> {
    pub fn new() -> Self {
        let entries = Entries { by_key: HashMap::default(), bytes: 0 };
        Self {
            under_way: Memo::new(SOURCE, MAX_ANSWERS, Duration::ZERO),
            entries: Arc::new(Mutex::new(entries)),
        }
    }

    /// The answer for `key`, or `Pending` while `load` fetches it. `load` is told whether the last
    /// try has just failed.
    pub fn get<F>(
        &self,
        facts: &DecisionFacts<'_>,
        key: &str,
        lifetimes: Lifetimes,
        load: impl FnOnce(bool) -> F,
    ) -> Answer<Reply<V>>
    where
        F: Future<Output = Result<V, Unanswerable>> + Send + 'static,
    {
        let started = facts.started();
        let entry = lock(&self.entries).get(key);
        if let Some(reply) = entry.fresh(started, lifetimes) {
            return Ok(reply);
        }
        if let Some((_, cause)) = entry.failure.as_ref().filter(|(at, _)| *at >= started) {
            return entry.fall_back(cause.clone(), lifetimes.grace);
        }
        let is_failing = entry.failure.as_ref().is_some_and(|(at, _)| at.elapsed() < FAILING_TIME);
        let is_brief = is_failing && entry.last_good(lifetimes.grace).is_some();
        match self.under_way.get(facts, key, || self.refresh(key, load(is_failing), is_brief)) {
            Err(Unanswered::Pending) => Err(Unanswered::Pending),
            Err(Unanswered::Failed(cause)) => entry.fall_back(cause, lifetimes.grace),
            // A look-up has ended since this decision began.
            Ok(()) => match lock(&self.entries).get(key) {
                ref entry @ Entry { failure: Some((_, ref cause)), .. } => {
                    entry.fall_back(cause.clone(), lifetimes.grace)
                }
                Entry { said: Some((_, said)), .. } => Ok(reply(said)),
                _ => Err(Unanswered::Failed(format!("too many look-ups wait for {SOURCE}"))),
            },
        }
    }

    /// Records what `load` gives. If `is_brief`, a slow `load` is left to finish by itself.
    fn refresh<F>(
        &self,
        key: &str,
        load: F,
        is_brief: bool,
    ) -> impl Future<Output = Result<(), String>> + use<V, F>
    where
        F: Future<Output = Result<V, Unanswerable>> + Send + 'static,
    {
        let (entries, key) = (Arc::clone(&self.entries), key.to_owned());
        let recorded = async move {
            let result = load.await;
            if let Err(Unanswerable::Unauthorized(cause) | Unanswerable::Failing(cause)) = &result {
                failure(SOURCE, cause.clone());
            }
            lock(&entries).record(key, result);
        };
        async move {
            match is_brief {
                true => drop(tokio::time::timeout(SHORT_WAIT, tokio::spawn(recorded)).await),
                false => recorded.await,
            }
            Ok(())
        }
    }
}

impl<V: Weighed> Entry<V> {
    /// What was good when the decision `started` stays good for it.
    fn fresh(&self, started: Instant, lifetimes: Lifetimes) -> Option<Reply<V>> {
        let (at, said) = self.said.as_ref()?;
        let lifetime = if said.is_ok() { lifetimes.answer } else { lifetimes.refusal };
        (*at + lifetime >= started).then(|| reply(said.clone()))
    }

    fn last_good(&self, grace: Duration) -> Option<(Duration, &V)> {
        let (at, said) = self.said.as_ref()?;
        Some((at.elapsed(), said.as_ref().ok()?)).filter(|(age, _)| *age < grace)
    }

    fn fall_back(&self, cause: String, grace: Duration) -> Answer<Reply<V>> {
        let Some((age, answer)) = self.last_good(grace) else {
            return Err(Unanswered::Failed(cause));
        };
        let (age, grace) = (age.as_secs(), grace.as_secs());
        let why =
            format!("{cause}; its last good answer is {age}s old, and is used up to {grace}s");
        Ok(Reply::Stale(answer.clone(), why))
    }

    fn bytes(&self) -> usize {
        self.said.as_ref().and_then(|(_, said)| said.as_ref().ok()).map_or(0, V::bytes)
    }

    /// Good answers outlast the rest, so that asking for tags that do not exist evicts none.
    fn worth(&self) -> (bool, Option<Instant>) {
        let (said, failed) = (self.said.as_ref(), self.failure.as_ref());
        let latest = said.map(|said| said.0).max(failed.map(|failure| failure.0));
        (said.is_some_and(|said| said.1.is_ok()), latest)
    }
}

impl<V: Weighed> Entries<V> {
    fn get(&self, key: &str) -> Entry<V> {
        self.by_key.get(key).cloned().unwrap_or(Entry { said: None, failure: None })
    }

    fn record(&mut self, key: String, result: Result<V, Unanswerable>) {
        let (now, old) = (Instant::now(), self.by_key.remove(&key));
        self.bytes -= old.as_ref().map_or(0, Entry::bytes);
        let (said, failure) = match result {
            Ok(answer) => (Some((now, Ok(answer))), None),
            Err(Unanswerable::Refused(why)) => (Some((now, Err(why))), None),
            Err(Unanswerable::Unauthorized(cause)) => (None, Some((now, cause))),
            Err(Unanswerable::Failing(cause)) => (old.and_then(|old| old.said), Some((now, cause))),
        };
        let entry = Entry { said, failure };
        while self.by_key.len() >= MAX_ANSWERS
            || (self.bytes + entry.bytes() > MAX_BYTES && self.bytes > 0)
        {
            self.evict();
        }
        self.bytes += entry.bytes();
        self.by_key.insert(key, entry);
    }

    /// Drops the quarter of the entries that are worth the least.
    fn evict(&mut self) {
        let mut worths: Vec<_> = self.by_key.values().map(Entry::worth).collect();
        let quarter = worths.len() / 4;
        let least = *worths.select_nth_unstable(quarter).1;
        self.by_key.retain(|_, entry| entry.worth() > least);
        self.bytes = self.by_key.values().map(Entry::bytes).sum();
    }
}

fn reply<V>(said: Result<V, String>) -> Reply<V> {
    said.map_or_else(Reply::Refused, Reply::Current)
}

impl Weighed for Arc<str> {
    fn bytes(&self) -> usize {
        self.len()
    }
}

impl Weighed for Statements {
    fn bytes(&self) -> usize {
        self.iter().map(|statement| statement.as_json().len()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_do_not_evict_good_answers_and_bytes_are_bounded() {
        let answers = Answers::<Arc<str>>::new();
        let mut entries = lock(&answers.entries);
        entries.record("good".into(), Ok("digest".into()));
        for index in 0..2 * MAX_ANSWERS {
            entries.record(index.to_string(), Err(Unanswerable::Refused("gone".into())));
        }
        assert!(entries.by_key.len() <= MAX_ANSWERS && entries.by_key.contains_key("good"));

        let large: Arc<str> = "x".repeat(MAX_BYTES / 4).into();
        for index in 0..9 {
            entries.record(format!("large {index}"), Ok(Arc::clone(&large)));
        }
        assert!(entries.bytes <= MAX_BYTES && entries.by_key.contains_key("large 8"));
    }
}
