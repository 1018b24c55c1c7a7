//! A copy of one collection of the cluster's objects, kept current by a watch.

mod follower;
mod objects;

use kube::Client;
use podgate_document::Stored;
use serde::de::DeserializeOwned;
use tokio::sync::watch::{Receiver, channel};

use self::follower::Follower;
pub use self::follower::failing;
pub use self::objects::Objects;
use super::Collection;
use super::budget::Share;
use crate::runtime;

#[derive(Default)]
enum State {
    #[default]
    NotYet,
    /// The first list failed.
    Unavailable,
    /// The cluster has no such kind.
    NoKind,
    /// The copy does not fit in its budget. Holds the words for that.
    TooLarge(String),
    Listed(Objects),
}

/// A handle on the copy. The watch ends when the last one is dropped.
#[derive(Clone)]
pub struct Watch {
    /// What is watched.
    pub collection: Collection,
    state: Receiver<State>,
}

impl Watch {
    /// Watches a whole collection, however large.
    pub fn start(client: Client, collection: Collection) -> Self {
        Self::within(Share::of_new_budget(usize::MAX), client, collection, None)
    }

    /// Watches one object, which takes permission for that name alone.
    pub fn of_one(client: Client, collection: Collection, name: &str) -> Self {
        Self::within(Share::of_new_budget(usize::MAX), client, collection, Some(name))
    }

    pub(super) fn within(
        share: Share,
        client: Client,
        collection: Collection,
        name: Option<&str>,
    ) -> Self {
        let (sender, state) = channel(State::default());
        let follower = Follower::new(client, collection.clone(), name, share, sender.clone());
        runtime().spawn(async move {
            tokio::select! {
                () = follower.run() => {}
                () = sender.closed() => {}
            }
        });
        Self { collection, state }
    }

    /// Reads the copy, if there is one yet.
    pub fn read<T>(&self, read: impl FnOnce(&Objects) -> T) -> Option<T> {
        match &*self.state.borrow() {
            State::Listed(objects) => Some(read(objects)),
            _ => None,
        }
    }

    /// The copy's objects as a type of their own.
    pub fn typed<T: DeserializeOwned>(&self) -> Option<Vec<T>> {
        let typed = |stored: &Stored| serde_json::from_str(stored.as_json()).ok();
        self.read(|objects| objects.within("").map(typed).collect())?
    }

    /// Whether the cluster has no such kind.
    pub fn lacks_kind(&self) -> bool {
        matches!(*self.state.borrow(), State::NoKind)
    }

    /// Waits for a change that this handle has not been told of.
    pub async fn changed(&mut self) {
        if self.state.changed().await.is_err() {
            std::future::pending().await
        }
    }

    /// While the first list is under way, a wait for its end.
    pub(super) fn first_list(&self) -> Option<impl Future<Output = ()> + use<>> {
        let has_ended = |state: &State| !matches!(state, State::NotYet);
        let mut state = self.state.clone();
        (!has_ended(&self.state.borrow()))
            .then_some(async move { _ = state.wait_for(has_ended).await })
    }

    pub(super) fn overflow(&self) -> Option<String> {
        match &*self.state.borrow() {
            State::TooLarge(cause) => Some(cause.clone()),
            _ => None,
        }
    }
}
