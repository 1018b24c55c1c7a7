//! A copy of one collection of the cluster's objects, kept current by a watch.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use kube::api::DynamicObject;
use kube::core::{GroupVersionKind, TypeMeta};
use kube::error::DiscoveryError;
use kube::runtime::watcher::{self, Config, Event, watcher};
use kube::{Api, Client, ResourceExt};
use podgate_document::Stored;
use podgate_engine::Kind;
use serde::de::DeserializeOwned;
use tokio::sync::watch::{Receiver, Sender, channel};
use tokio::time::{sleep, timeout};

use crate::runtime::runtime;

/// Small pages keep a relist's memory close to that of the copy.
const PAGE_SIZE: u32 = 250;
const PAGE_TIME: Duration = Duration::from_secs(60);
/// A watch is renewed this often, which bounds how long a dead connection goes unnoticed.
const RENEWAL_SECONDS: u32 = 30;
const FIRST_RETRY: Duration = Duration::from_millis(100);
/// Short, so that the copy catches up within seconds of an outage's end.
const LONGEST_RETRY: Duration = Duration::from_secs(3);
const LONGEST_RETRY_IF_FORBIDDEN: Duration = Duration::from_secs(30);
/// A starting API server can briefly deny knowing a custom kind, which must not empty its copy.
const DOUBT_TIME: Duration = Duration::from_secs(30);

static FAILING: AtomicI64 = AtomicI64::new(0);

/// How many of this process's watches have lost the API server.
pub fn failing() -> i64 {
    FAILING.load(Ordering::Relaxed)
}

/// The objects of one kind: in one namespace, or the cluster-scoped ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Collection {
    kind: GroupVersionKind,
    namespace: String,
}

pub type Objects = BTreeMap<String, Stored>;

#[derive(Default)]
enum Copy {
    #[default]
    NotYet,
    /// The cluster has no such kind.
    NoKind,
    Listed(Objects),
}

#[derive(Clone)]
pub struct Watch {
    pub collection: Collection,
    copy: Receiver<Copy>,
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
        Self::spawn(client, collection, Config::default())
    }

    /// Watches one object, which takes permission for that name alone.
    pub fn of_one(client: Client, collection: Collection, name: &str) -> Self {
        Self::spawn(client, collection, Config::default().fields(&format!("metadata.name={name}")))
    }

    fn spawn(client: Client, collection: Collection, config: Config) -> Self {
        let (sender, copy) = channel(Copy::default());
        let config = config.page_size(PAGE_SIZE).timeout(RENEWAL_SECONDS);
        let follower =
            Follower { client, collection: collection.clone(), config, copy: sender, failed: None };
        runtime().spawn(follower.run());
        Self { collection, copy }
    }

    /// Reads the copy, if there is one yet.
    pub fn read<T>(&self, read: impl FnOnce(&Objects) -> T) -> Option<T> {
        match &*self.copy.borrow() {
            Copy::Listed(objects) => Some(read(objects)),
            Copy::NotYet | Copy::NoKind => None,
        }
    }

    /// The copy's objects as a type of their own.
    pub fn typed<T: DeserializeOwned>(&self) -> Option<Vec<T>> {
        let typed = |stored: &Stored| serde_json::from_str(stored.as_json()).ok();
        self.read(|objects| objects.values().map(typed).collect())?
    }

    pub fn lacks_kind(&self) -> bool {
        matches!(*self.copy.borrow(), Copy::NoKind)
    }

    /// Waits for a change that this handle has not been told of.
    pub async fn changed(&mut self) {
        if self.copy.changed().await.is_err() {
            std::future::pending().await
        }
    }
}

struct Follower {
    client: Client,
    collection: Collection,
    config: Config,
    copy: Sender<Copy>,
    /// What was last logged, while the watch is failing.
    failed: Option<String>,
}

enum Failure {
    NoKind,
    Forbidden(String),
    Other(String),
}

impl Follower {
    async fn run(mut self) {
        let (mut retry, mut missing_since) = (FIRST_RETRY, None);
        loop {
            let started = Instant::now();
            let Err(failure) = self.follow().await;
            if started.elapsed() > LONGEST_RETRY {
                (retry, missing_since) = (FIRST_RETRY, None);
            }
            let longest = match failure {
                Failure::Forbidden(_) => LONGEST_RETRY_IF_FORBIDDEN,
                _ => LONGEST_RETRY,
            };
            match failure {
                Failure::NoKind => self.lose_kind(*missing_since.get_or_insert_with(Instant::now)),
                Failure::Forbidden(cause) | Failure::Other(cause) => {
                    missing_since = None;
                    self.set_failed(Some(cause));
                }
            }
            retry = longest.min(retry * 2);
            sleep(retry).await;
        }
    }

    /// Lists, then watches until something goes wrong.
    async fn follow(&mut self) -> Result<std::convert::Infallible, Failure> {
        let api = timeout(PAGE_TIME, self.collection.api(self.client.clone())).await??;
        let mut events = std::pin::pin!(watcher(api, self.config.clone()));
        let mut relisted = None;
        loop {
            let event = match relisted {
                Some(_) => timeout(PAGE_TIME, events.next()).await?,
                None => events.next().await,
            };
            match event.ok_or(Failure::Other("the watch ended".into()))?? {
                Event::Init => relisted = Some(Objects::new()),
                Event::InitApply(object) => {
                    relisted.get_or_insert_default().extend(self.entry(object));
                }
                // A relist is swapped in whole, so that no object seems to be gone meanwhile.
                Event::InitDone => {
                    self.copy.send_replace(Copy::Listed(relisted.take().unwrap_or_default()));
                    self.set_failed(None);
                }
                Event::Apply(object) => {
                    let entry = self.entry(object);
                    self.edit(|objects| objects.extend(entry));
                }
                Event::Delete(object) => {
                    self.edit(|objects| _ = objects.remove(&object.name_any()))
                }
            }
        }
    }

    fn entry(&self, object: DynamicObject) -> Option<(String, Stored)> {
        Some((object.name_any(), self.collection.store(object)?))
    }

    fn edit(&self, edit: impl FnOnce(&mut Objects)) {
        self.copy.send_modify(|copy| {
            if let Copy::Listed(objects) = copy {
                edit(objects);
            }
        });
    }

    fn lose_kind(&mut self, since: Instant) {
        let is_news = match *self.copy.borrow() {
            Copy::NotYet => true,
            Copy::NoKind => false,
            Copy::Listed(_) if since.elapsed() < DOUBT_TIME => return,
            Copy::Listed(_) => true,
        };
        if is_news {
            tracing::info!(kind = %self.collection, "the cluster has no such kind");
            self.copy.send_replace(Copy::NoKind);
        }
        self.set_failed(None);
    }

    fn set_failed(&mut self, cause: Option<String>) {
        let collection = &self.collection;
        match &cause {
            _ if cause == self.failed => {}
            Some(error) => tracing::warn!(%collection, error, "cannot watch; trying again"),
            None => tracing::info!(%collection, "the watch has caught up"),
        }
        let change = i64::from(cause.is_some()) - i64::from(self.failed.is_some());
        FAILING.fetch_add(change, Ordering::Relaxed);
        self.failed = cause;
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Discovery(DiscoveryError::MissingKind(_)) => Self::NoKind,
            kube::Error::Api(status) if status.code == 404 => Self::NoKind,
            kube::Error::Api(status) if status.code == 403 => Self::Forbidden(status.message),
            error => Self::Other(crate::cluster::cause(error)),
        }
    }
}

impl From<watcher::Error> for Failure {
    fn from(error: watcher::Error) -> Self {
        use watcher::Error::*;
        match error {
            InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error.into(),
            WatchError(status) => kube::Error::Api(status).into(),
            NoResourceVersion => Self::Other(error.to_string()),
        }
    }
}

impl From<tokio::time::error::Elapsed> for Failure {
    fn from(_: tokio::time::error::Elapsed) -> Self {
        Self::Other("the API server does not answer".into())
    }
}
