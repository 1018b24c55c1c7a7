//! The cluster's policy resources, of kinds that may come and go.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select_all;
use kube::Client;
use podgate_cluster::discovery::discover;
use podgate_cluster::policies::{OwnKind, PolicyResource, ResourceKind, SourceArgs};
use podgate_cluster::world::Collection;
use podgate_cluster::world::watch::Watch;
use podgate_kubernetes::Kind;
use tokio::sync::watch::{Receiver, Sender, channel};
use tokio::time::sleep;

/// A policy of a kind that has just been defined applies within this time.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(3);

/// None until discovery has answered.
type Kinds = Option<Vec<Arc<ResourceKind>>>;

pub struct Watches {
    client: Client,
    discovered: Receiver<Kinds>,
    watched: Vec<Watched>,
}

struct Watched {
    kind: Arc<ResourceKind>,
    watch: Watch,
    /// As last listed. They stand while the watch moves to another version.
    resources: Vec<PolicyResource>,
}

impl Watches {
    pub fn start(client: &Client, own_kinds: bool, source: &SourceArgs) -> Self {
        let (sender, discovered) = channel(source.formats.is_empty().then(Vec::new));
        if !source.formats.is_empty() {
            tokio::spawn(keep_discovering(client.clone(), source.clone(), sender));
        }
        let mut watches = Self { client: client.clone(), discovered, watched: Vec::new() };
        OwnKind::ALL
            .iter()
            .filter(|_| own_kinds)
            .for_each(|own| watches.follow(own.resource_kind()));
        watches
    }

    /// A kind that discovery stops listing stays watched: its watch knows when to believe that.
    fn follow(&mut self, kind: Arc<ResourceKind>) {
        let resource = &kind.resource;
        let same = self.watched.iter().position(|watched| {
            watched.kind.resource.group == resource.group
                && watched.kind.resource.kind == resource.kind
        });
        if same.is_some_and(|index| self.watched[index].kind == kind) {
            return;
        }
        let resources = same.map(|index| self.watched.remove(index).resources).unwrap_or_default();
        let collection = Collection::new(Kind::new(&resource.api_version, &resource.kind), "");
        self.watched.push(Watched {
            watch: Watch::start(self.client.clone(), collection),
            kind,
            resources,
        });
    }

    /// The resources as far as they are known, and whether that is all of them.
    pub fn resources(&mut self, needs_own_crds: bool) -> (Vec<PolicyResource>, bool) {
        let discovered = self.discovered.borrow_and_update().clone();
        let mut is_complete = discovered.is_some();
        discovered.into_iter().flatten().for_each(|kind| self.follow(kind));
        for Watched { kind, watch, resources } in &mut self.watched {
            match watch.typed() {
                Some(objects) => {
                    *resources = objects
                        .into_iter()
                        .map(|object| PolicyResource::new(kind, object))
                        .collect();
                }
                None if watch.lacks_kind() => {
                    resources.clear();
                    is_complete &= kind.format.is_some() || !needs_own_crds;
                }
                None => is_complete = false,
            }
        }
        (self.watched.iter().flat_map(|watched| watched.resources.clone()).collect(), is_complete)
    }

    pub async fn changed(&mut self) {
        let changes: Vec<_> =
            self.watched.iter_mut().map(|w| Box::pin(w.watch.changed())).collect();
        let is_watching = !changes.is_empty();
        tokio::select! {
            Ok(()) = self.discovered.changed() => {}
            _ = async { select_all(changes).await }, if is_watching => {}
            else => std::future::pending().await,
        }
    }
}

async fn keep_discovering(client: Client, source: SourceArgs, kinds: Sender<Kinds>) {
    loop {
        match discover(&client).await {
            Ok(served) => {
                let found = Some(source.kinds(&served));
                kinds.send_if_modified(|old| std::mem::replace(old, found.clone()) != found);
            }
            Err(error) => tracing::warn!(%error, "cannot discover the kinds of policies"),
        }
        sleep(DISCOVERY_INTERVAL).await;
    }
}
