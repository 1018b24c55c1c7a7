//! The cluster's objects: from a watch where there is one, else asked for directly.

use std::sync::Mutex;
use std::time::Duration;

use kube::Client;
use kube::api::ListParams;
use podgate_document::Stored;
use podgate_engine::facts::{Answer, ObjectStore, Unanswered};
use podgate_kubernetes::Kind;

use super::memo::Memo;
use super::watch::{Objects, Watch};
use super::{Asking, Collection, World};
use crate::names::is_segment;
use crate::{cause, lock};

/// Collections past this many, such as parameters in each namespace, are asked for directly.
const MAX_WATCHES: usize = 64;
/// How many direct gets, and how many lists, are kept or under way.
const MAX_ANSWERS: usize = 1024;
const LIST_LIFETIME: Duration = Duration::from_secs(1);
const SOURCE: &str = "the API server";
const NAMESPACE: Kind<'_> = Kind::core("Namespace");

pub struct ClusterObjects {
    client: Client,
    /// Each starts when a policy first asks for its collection.
    watches: Mutex<Vec<Watch>>,
    gets: Memo<(Collection, String), Option<Stored>>,
    lists: Memo<Collection, Vec<Stored>>,
}

impl ClusterObjects {
    pub fn new(client: Client) -> Self {
        let gets = Memo::new(SOURCE, MAX_ANSWERS, Duration::ZERO);
        let lists = Memo::new(SOURCE, MAX_ANSWERS, LIST_LIFETIME);
        let namespaces = Watch::start(client.clone(), Collection::new(NAMESPACE, ""));
        Self { client, watches: Mutex::new(vec![namespaces]), gets, lists }
    }

    /// Reads the collection's copy. If there is none, a watch is started for the next time.
    fn watched<T>(
        &self,
        kind: Kind<'_>,
        namespace: &str,
        read: impl FnOnce(&Objects) -> T,
    ) -> Option<T> {
        let mut watches = lock(&self.watches);
        if let Some(watch) = watches.iter().find(|watch| watch.collection.is(kind, namespace)) {
            return watch.read(read);
        }
        if watches.len() < MAX_WATCHES {
            watches.push(Watch::start(self.client.clone(), Collection::new(kind, namespace)));
        }
        None
    }

    fn get(
        &self,
        asking: &Asking<'_>,
        kind: Kind<'_>,
        namespace: &str,
        name: &str,
    ) -> Answer<Option<Stored>> {
        // A name can come from a pod's author, and becomes part of a URL and a key in the cache.
        if !is_segment(name) {
            return Ok(None);
        }
        let key = (Collection::new(kind, namespace), name.to_owned());
        self.gets.get(asking, &key, || {
            let (client, (collection, name)) = (self.client.clone(), key.clone());
            async move {
                let found = async { collection.api(client).await?.get_opt(&name).await }.await;
                let found = found.map_err(|error| {
                    format!("cannot get {collection} \"{name}\": {}", cause(error))
                })?;
                Ok(found.and_then(|object| collection.store(object)))
            }
        })
    }

    fn list(&self, asking: &Asking<'_>, collection: &Collection) -> Answer<Vec<Stored>> {
        self.lists.get(asking, collection, || {
            let (client, collection) = (self.client.clone(), collection.clone());
            async move {
                let found =
                    async { collection.api(client).await?.list(&ListParams::default()).await }
                        .await;
                let found =
                    found.map_err(|error| format!("cannot list {collection}: {}", cause(error)))?;
                Ok(found.into_iter().filter_map(|object| collection.store(object)).collect())
            }
        })
    }
}

impl World {
    /// Whether the cluster's Namespaces, if there is a cluster, have been listed.
    pub fn has_namespaces(&self) -> bool {
        self.objects.as_ref().is_none_or(|all| all.watched(NAMESPACE, "", |_| ()).is_some())
    }
}

impl Asking<'_> {
    /// The cluster, if there is one and it could have this namespace.
    fn cluster_with(&self, namespace: &str) -> Option<&ClusterObjects> {
        self.world.objects.as_ref().filter(|_| namespace.is_empty() || is_segment(namespace))
    }
}

/// Objects given with the policies come before the cluster's, except for Namespaces.
impl ObjectStore for Asking<'_> {
    fn namespace(&self, name: &str) -> Answer<Stored> {
        let Some(cluster) = &self.world.objects else { return self.offline.namespace(name) };
        // A pod can arrive before the watch has seen its namespace.
        match cluster.watched(NAMESPACE, "", |namespaces| namespaces.get(name).cloned()).flatten() {
            Some(namespace) => Ok(namespace),
            None => cluster
                .get(self, NAMESPACE, "", name)?
                .ok_or_else(|| Unanswered::Failed(format!("namespace \"{name}\" not found"))),
        }
    }

    fn object(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Answer<Option<Stored>> {
        match (self.offline.object(kind, namespace, name)?, self.cluster_with(namespace)) {
            (None, Some(cluster)) => {
                match cluster.watched(kind, namespace, |all| all.get(name).cloned()) {
                    Some(found) => Ok(found),
                    None => cluster.get(self, kind, namespace, name),
                }
            }
            (given, _) => Ok(given),
        }
    }

    fn objects(&self, kind: Kind<'_>, namespace: &str) -> Answer<Vec<Stored>> {
        match (self.offline.objects(kind, namespace)?, self.cluster_with(namespace)) {
            (given, Some(cluster)) if given.is_empty() => {
                match cluster.watched(kind, namespace, |all| all.values().cloned().collect()) {
                    Some(all) => Ok(all),
                    None => cluster.list(self, &Collection::new(kind, namespace)),
                }
            }
            (given, _) => Ok(given),
        }
    }

    fn fetch(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Answer<Option<Stored>> {
        match (self.offline.fetch(kind, namespace, name)?, self.cluster_with(namespace)) {
            (None, Some(cluster)) => cluster.get(self, kind, namespace, name),
            (given, _) => Ok(given),
        }
    }
}
