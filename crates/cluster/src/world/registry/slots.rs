//! Sharing a registry's slots, so that no namespace or repository can starve the others.
//!
//! A look-up may start while its namespace and its repository hold, on average, fewer slots than
//! are free. So one party alone gets half of them, and each newcomer finds some left.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use tokio::sync::oneshot;

use crate::lock;

const SLOTS_PER_REGISTRY: usize = 64;
/// The look-ups that one namespace may have under way or waiting, at all registries together.
const MAX_PER_NAMESPACE: usize = 1024;

/// Who asks, and about which repository.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Party {
    pub namespace: String,
    pub path: String,
}

#[derive(Default)]
pub struct Slots(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    registries: HashMap<String, Queue>,
    by_namespace: HashMap<String, usize>,
    last_ticket: u64,
}

#[derive(Default)]
struct Queue {
    running: Vec<(u64, Party)>,
    waiting: HashMap<Party, VecDeque<(u64, oneshot::Sender<()>)>>,
}

/// A place in the queue and then a slot, until it is dropped.
pub struct Slot {
    state: Arc<Mutex<State>>,
    registry: String,
    party: Party,
    ticket: u64,
}

impl Slots {
    /// Waits for a slot. Gives none to a namespace that already has too many look-ups.
    pub async fn take(&self, registry: &str, party: Party) -> Option<Slot> {
        let (slot, started) = self.join(registry, party)?;
        started.await.ok().map(|()| slot)
    }

    fn join(&self, registry: &str, party: Party) -> Option<(Slot, oneshot::Receiver<()>)> {
        let state = &mut *lock(&self.0);
        let count = state.by_namespace.entry(party.namespace.clone()).or_default();
        if *count == MAX_PER_NAMESPACE {
            return None;
        }
        *count += 1;
        state.last_ticket += 1;
        let (ticket, (start, started)) = (state.last_ticket, oneshot::channel());
        let queue = state.registries.entry(registry.into()).or_default();
        queue.waiting.entry(party.clone()).or_default().push_back((ticket, start));
        queue.advance();
        Some((
            Slot { state: Arc::clone(&self.0), registry: registry.into(), party, ticket },
            started,
        ))
    }
}

impl Queue {
    /// Starts every look-up that may start: first those of the parties that hold the least.
    fn advance(&mut self) {
        while let Some((party, (ticket, start))) = self.next() {
            self.running.push((ticket, party));
            // If nobody listens any more, the `Slot` is about to be dropped.
            let _ = start.send(());
        }
    }

    fn next(&mut self) -> Option<(Party, (u64, oneshot::Sender<()>))> {
        self.waiting.retain(|_, line| !line.is_empty());
        let held = |party: &Party| -> usize {
            let shares = |(_, other): &(u64, Party)| {
                usize::from(other.namespace == party.namespace)
                    + usize::from(other.path == party.path)
            };
            self.running.iter().map(shares).sum()
        };
        let free = SLOTS_PER_REGISTRY - self.running.len();
        let lines = self.waiting.iter_mut().map(|(party, line)| (held(party), party, line));
        let (held, party, line) = lines.min_by_key(|(held, _, line)| (*held, line[0].0))?;
        (held < 2 * free).then(|| Some((party.clone(), line.pop_front()?)))?
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let state = &mut *lock(&self.state);
        if let Some(count) = state.by_namespace.get_mut(&self.party.namespace) {
            *count -= 1;
            if *count == 0 {
                state.by_namespace.remove(&self.party.namespace);
            }
        }
        let Some(queue) = state.registries.get_mut(&self.registry) else { return };
        queue.running.retain(|(ticket, _)| *ticket != self.ticket);
        if let Some(line) = queue.waiting.get_mut(&self.party) {
            line.retain(|(ticket, _)| *ticket != self.ticket);
        }
        queue.advance();
        if queue.running.is_empty() {
            state.registries.remove(&self.registry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Joined = Vec<(Slot, oneshot::Receiver<()>)>;

    fn join(slots: &Slots, count: usize, party: impl Fn(usize) -> [String; 2]) -> Joined {
        let parties = (0..count).map(party).map(|[namespace, path]| Party { namespace, path });
        parties.filter_map(|party| slots.join("r.test", party)).collect()
    }

    fn started(joined: &Joined) -> usize {
        joined.iter().filter(|(_, started)| !started.is_empty()).count()
    }

    #[test]
    fn a_busy_namespace_or_repository_leaves_room_for_others() {
        let crowds: [fn(usize) -> [String; 2]; 3] = [
            |_| ["busy".into(), "slow".into()],
            |index| ["busy".into(), index.to_string()],
            |index| [index.to_string(), "slow".into()],
        ];
        for crowd in crowds {
            let slots = Slots::default();
            let busy = join(&slots, 200, crowd);
            assert!((32..=43).contains(&started(&busy)), "{}", started(&busy));
            let other = join(&slots, 10, |_| ["other".into(), "quick".into()]);
            assert_eq!(started(&other), 10);
            drop((busy, other));
            let state = lock(&slots.0);
            assert!(state.registries.is_empty() && state.by_namespace.is_empty());
        }
    }

    #[test]
    fn one_namespace_cannot_queue_without_limit() {
        let slots = Slots::default();
        let joined = join(&slots, MAX_PER_NAMESPACE + 5, |_| ["busy".into(), "slow".into()]);
        assert_eq!(joined.len(), MAX_PER_NAMESPACE);
    }
}
