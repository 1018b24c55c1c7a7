//! The cluster's objects: from a watch where there is one, else asked for directly.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use kube::Client;
use kube::api::ListParams;
use podgate_document::Stored;
use podgate_engine::facts::{Answer, ObjectStore, Unanswered};
use podgate_kubernetes::Kind;

use super::cache::Cache;
use super::failures::failure;
use super::memo::Memo;
use super::watch::Watch;
use super::{Collection, DecisionFacts, World};
use crate::discovery::{Served, discover};
use crate::names::is_segment;
use crate::{cause, lock};

/// How many direct gets, and how many lists, are kept or under way.
const MAX_ANSWERS: usize = 1024;
const LIST_LIFETIME: Duration = Duration::from_secs(1);
/// A list that no watch can serve is read in pages of this many objects, up to this many bytes.
const PAGE_SIZE: u32 = 250;
const MAX_LIST_BYTES: usize = 8 << 20;
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(10);
const SOURCE: &str = "the API server";
const NAMESPACE: Kind<'_> = Kind::core("Namespace");

pub struct ClusterObjects {
    client: Client,
    namespaces: Watch,
    cache: Mutex<Cache>,
    served: Memo<(), Arc<[Served]>>,
    gets: Memo<(Collection, String), Option<Stored>>,
    lists: Memo<Collection, Vec<Stored>>,
}

impl ClusterObjects {
    pub fn new(client: Client, cache_bytes: usize) -> Self {
        let gets = Memo::new(SOURCE, MAX_ANSWERS, Duration::ZERO);
        let lists = Memo::new(SOURCE, MAX_ANSWERS, LIST_LIFETIME);
        let namespaces = Watch::start(client.clone(), Collection::new(NAMESPACE, ""));
        let cache = Mutex::new(Cache::new(client.clone(), cache_bytes));
        let served = Memo::new(SOURCE, 1, DISCOVERY_LIFETIME);
        Self { client, namespaces, cache, served, gets, lists }
    }

    fn cached(
        &self,
        facts: &DecisionFacts<'_>,
        kind: Kind<'_>,
        namespace: &str,
        name: &str,
    ) -> Answer<Option<Stored>> {
        if !is_segment(name) {
            return Ok(None);
        }
        let found = (lock(&self.cache).watch(kind, namespace, Some(name)))
            .and_then(|watch| watch.read(|all| all.get(namespace, name).cloned()));
        found.map_or_else(|| self.get(facts, kind, namespace, name), Ok)
    }

    fn served(&self, facts: &DecisionFacts<'_>) -> Answer<Arc<[Served]>> {
        self.served.get(facts, &(), || {
            let client = self.client.clone();
            async move { discover(&client).await.map(Arc::from).map_err(|error| error.to_string()) }
        })
    }

    fn cached_list(
        &self,
        facts: &DecisionFacts<'_>,
        kind: Kind<'_>,
        namespace: &str,
    ) -> Answer<Vec<Stored>> {
        let watch = lock(&self.cache).watch(kind, namespace, None).cloned();
        if let Some(watch) = watch {
            if let Some(listed) = watch.first_list() {
                return facts.wait_for(SOURCE, listed.boxed());
            }
            if let Some(all) = watch.read(|all| all.within(namespace).cloned().collect()) {
                return Ok(all);
            }
            if let Some(cause) = watch.overflow() {
                return Err(failure(SOURCE, format!("cannot list {}: {cause}", watch.collection)));
            }
        }
        self.list(facts, &Collection::new(kind, namespace))
    }

    fn get(
        &self,
        facts: &DecisionFacts<'_>,
        kind: Kind<'_>,
        namespace: &str,
        name: &str,
    ) -> Answer<Option<Stored>> {
        // A name can come from a pod's author, and becomes part of a URL and a key in the cache.
        if !is_segment(name) {
            return Ok(None);
        }
        let key = (Collection::new(kind, namespace), name.to_owned());
        self.gets.get(facts, &key, || {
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

    fn list(&self, facts: &DecisionFacts<'_>, collection: &Collection) -> Answer<Vec<Stored>> {
        self.lists.get(facts, collection, || {
            let (client, collection) = (self.client.clone(), collection.clone());
            async move {
                let listed = list_in_pages(client, &collection).await;
                listed.map_err(|cause| format!("cannot list {collection}: {cause}"))
            }
        })
    }
}

async fn list_in_pages(client: Client, collection: &Collection) -> Result<Vec<Stored>, String> {
    let api = collection.api(client).await.map_err(cause)?;
    let (mut params, mut all, mut bytes) = (ListParams::default().limit(PAGE_SIZE), Vec::new(), 0);
    loop {
        let page = api.list(&params).await.map_err(cause)?;
        for stored in page.items.into_iter().filter_map(|object| collection.store(object)) {
            bytes += stored.as_json().len();
            all.push(stored);
        }
        if bytes > MAX_LIST_BYTES {
            return Err(format!("it passes {} MiB, and is not watched", MAX_LIST_BYTES >> 20));
        }
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(all);
        }
    }
}

impl World {
    /// Whether the cluster's Namespaces, if there is a cluster, have been listed.
    pub fn has_namespaces(&self) -> bool {
        self.objects.as_ref().is_none_or(|all| all.namespaces.read(|_| ()).is_some())
    }
}

impl DecisionFacts<'_> {
    /// The cluster, if there is one and it could have this namespace.
    fn cluster_with(&self, namespace: &str) -> Option<&ClusterObjects> {
        self.world.objects.as_ref().filter(|_| namespace.is_empty() || is_segment(namespace))
    }
}

/// Objects given with the policies come before the cluster's, except for Namespaces.
impl ObjectStore for DecisionFacts<'_> {
    fn has_cluster(&self) -> bool {
        self.world.objects.is_some()
    }

    fn namespace(&self, name: &str) -> Answer<Stored> {
        let Some(cluster) = &self.world.objects else { return self.offline.namespace(name) };
        // A pod can arrive before the watch has seen its namespace.
        match cluster.namespaces.read(|all| all.get("", name).cloned()).flatten() {
            Some(namespace) => Ok(namespace),
            None => cluster
                .get(self, NAMESPACE, "", name)?
                .ok_or_else(|| Unanswered::Failed(format!("namespace \"{name}\" not found"))),
        }
    }

    fn object(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Answer<Option<Stored>> {
        match (self.offline.object(kind, namespace, name)?, self.cluster_with(namespace)) {
            (None, Some(cluster)) => cluster.cached(self, kind, namespace, name),
            (given, _) => Ok(given),
        }
    }

    fn objects(&self, kind: Kind<'_>, namespace: &str) -> Answer<Vec<Stored>> {
        match (self.offline.objects(kind, namespace)?, self.cluster_with(namespace)) {
            (given, Some(cluster)) if given.is_empty() => {
                cluster.cached_list(self, kind, namespace)
            }
            (given, _) => Ok(given),
        }
    }

    fn kind_of(&self, resource: Kind<'_>) -> Answer<Option<String>> {
        let Some(cluster) = &self.world.objects else { return Ok(None) };
        let served = cluster.served(self)?;
        let mut served = served.iter().map(|served| &served.resource);
        Ok(served.find(|own| resource.is(&own.group, &own.plural)).map(|own| own.kind.clone()))
    }

    fn serves(&self, kind: Kind<'_>) -> Answer<bool> {
        let Some(cluster) = &self.world.objects else { return Ok(true) };
        let served = cluster.served(self)?;
        let mut served = served.iter().map(|served| &served.resource);
        Ok(served.any(|own| kind.is(&own.group, &own.kind) && kind.version == own.version))
    }

    fn fetch(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Answer<Option<Stored>> {
        match (self.offline.fetch(kind, namespace, name)?, self.cluster_with(namespace)) {
            (None, Some(cluster)) => cluster.get(self, kind, namespace, name),
            (given, _) => Ok(given),
        }
    }
}
