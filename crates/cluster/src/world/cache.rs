//! The watches that look-ups start: bounded in number and in bytes, and ended once unused.

use std::time::{Duration, Instant};

use kube::Client;
use podgate_kubernetes::Kind;

use super::Collection;
use super::budget::Share;
use super::watch::Watch;

/// Namespaced collections past this many are asked for directly.
const MAX_WATCHES: usize = 64;
/// Once a kind is read in this many namespaces, one watch on all of them is cheaper.
const MANY_NAMESPACES: usize = 8;
const IDLE_TIME: Duration = Duration::from_secs(600);

pub struct Cache {
    client: Client,
    budget: Share,
    entries: Vec<Entry>,
}

struct Entry {
    watch: Watch,
    /// Set if only this object is watched.
    name: Option<String>,
    used: Instant,
}

impl Cache {
    pub fn new(client: Client, bytes: usize) -> Self {
        Self { client, budget: Share::of_new_budget(bytes), entries: Vec::new() }
    }

    /// A watch that covers an object or, with no `name`, a collection. If there is none, one is
    /// started where there is room.
    pub fn watch(&mut self, kind: Kind<'_>, namespace: &str, name: Option<&str>) -> Option<&Watch> {
        // These can be large or secret, so podgate holds only the ones that are asked for.
        let is_bulky = kind.is("", "ConfigMap") || kind.is("", "Secret");
        let (now, name) = (Instant::now(), name.filter(|_| is_bulky));
        self.entries.retain(|entry| now - entry.used < IDLE_TIME);
        let of_kind = self.entries.iter().filter(|entry| entry.watch.collection.is_of(kind));
        if !is_bulky && of_kind.count() >= MANY_NAMESPACES && self.find(kind, "", None).is_none() {
            self.start(kind, "", None);
        }
        let is_listed = |&index: &usize| self.entries[index].watch.read(|_| ()).is_some();
        let index = (self.find(kind, "", None).filter(is_listed))
            .or_else(|| self.find(kind, namespace, name))
            .or_else(|| self.start(kind, namespace, name))?;
        self.entries[index].used = now;
        Some(&self.entries[index].watch)
    }

    fn find(&self, kind: Kind<'_>, namespace: &str, name: Option<&str>) -> Option<usize> {
        self.entries.iter().position(|entry| {
            entry.watch.collection.is(kind, namespace) && entry.name.as_deref() == name
        })
    }

    /// A watch on a whole cluster can replace many, so as many again are allowed of those.
    fn start(&mut self, kind: Kind<'_>, namespace: &str, name: Option<&str>) -> Option<usize> {
        let room = if namespace.is_empty() { 2 * MAX_WATCHES } else { MAX_WATCHES };
        (self.entries.len() < room).then(|| {
            let collection = Collection::new(kind, namespace);
            let watch = Watch::within(self.budget.another(), self.client.clone(), collection, name);
            self.entries.push(Entry { watch, name: name.map(Into::into), used: Instant::now() });
            self.entries.len() - 1
        })
    }
}
