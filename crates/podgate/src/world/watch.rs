//! A copy of one collection of the cluster's objects, kept current by a watch.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use kube::api::DynamicObject;
use kube::core::{GroupVersionKind, TypeMeta};
use kube::runtime::watcher::{Config, Event};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, ResourceExt};
use podgate_document::Stored;
use podgate_engine::Kind;

use super::memo::lock;
use crate::runtime::runtime;

/// The objects of one kind: in one namespace, or the cluster-scoped ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Collection {
    kind: GroupVersionKind,
    namespace: String,
}

pub type Objects = BTreeMap<String, Stored>;

pub struct Watch {
    pub collection: Collection,
    /// None until the first list is in.
    objects: Arc<Mutex<Option<Objects>>>,
}

impl Collection {
    pub fn new(kind: Kind<'_>, namespace: &str) -> Self {
        Self {
            kind: GroupVersionKind::gvk(kind.group, kind.version, kind.name),
            namespace: namespace.into(),
        }
    }

    pub fn is(&self, kind: Kind<'_>, namespace: &str) -> bool {
        kind.is(&self.kind.group, &self.kind.kind)
            && kind.version == self.kind.version
            && namespace == self.namespace
    }

    pub async fn api(&self, client: Client) -> kube::Result<Api<DynamicObject>> {
        let (resource, capabilities) = kube::discovery::pinned_kind(&client, &self.kind).await?;
        let is_namespaced = capabilities.scope == kube::discovery::Scope::Namespaced;
        Ok(match self.namespace.as_str() {
            namespace if is_namespaced && !namespace.is_empty() => {
                Api::namespaced_with(client, namespace, &resource)
            }
            _ => Api::all_with(client, &resource),
        })
    }

    /// The object without its bulk that no policy reads, and with the kind that lists leave out.
    pub fn store(&self, mut object: DynamicObject) -> Option<Stored> {
        object.types =
            Some(TypeMeta { api_version: self.kind.api_version(), kind: self.kind.kind.clone() });
        object.metadata.managed_fields = None;
        if let ("Node", Some(fields)) = (self.kind.kind.as_str(), object.data.as_object_mut()) {
            fields.remove("status");
        }
        Stored::from_json(&serde_json::to_string(&object).ok()?).ok()
    }
}

impl std::fmt::Display for Collection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.namespace.as_str() {
            "" => f.write_str(&self.kind.kind),
            namespace => write!(f, "{} in namespace {namespace}", self.kind.kind),
        }
    }
}

impl Watch {
    pub fn start(client: Client, collection: Collection) -> Self {
        let objects = Arc::default();
        runtime().spawn(follow(client, collection.clone(), Arc::clone(&objects)));
        Self { collection, objects }
    }

    /// Reads the copy, if there is one yet.
    pub fn read<T>(&self, read: impl FnOnce(&Objects) -> T) -> Option<T> {
        lock(&self.objects).as_ref().map(read)
    }
}

async fn follow(client: Client, collection: Collection, objects: Arc<Mutex<Option<Objects>>>) {
    let api = loop {
        match collection.api(client.clone()).await {
            Ok(api) => break api,
            Err(error) => tracing::warn!(%collection, %error, "cannot find the resource to watch"),
        }
        tokio::time::sleep(Duration::from_secs(10)).await;
    };
    let mut relisted = Objects::new();
    let mut events = std::pin::pin!(watcher(api, Config::default()).default_backoff());
    while let Some(event) = events.next().await {
        let put = |objects: &mut Objects, object: DynamicObject| {
            let name = object.name_any();
            objects.extend(collection.store(object).map(|stored| (name, stored)));
        };
        match (event, &mut *lock(&objects)) {
            (Ok(Event::Init), _) => relisted.clear(),
            (Ok(Event::InitApply(object)), _) => put(&mut relisted, object),
            // A relist is swapped in whole, so that no object seems to be gone meanwhile.
            (Ok(Event::InitDone), objects) => *objects = Some(std::mem::take(&mut relisted)),
            (Ok(Event::Apply(object)), Some(objects)) => put(objects, object),
            (Ok(Event::Delete(object)), Some(objects)) => _ = objects.remove(&object.name_any()),
            (Ok(_), None) => {}
            (Err(error), _) => {
                tracing::warn!(%collection, %error, "the watch failed; answering from its last state")
            }
        }
    }
}
