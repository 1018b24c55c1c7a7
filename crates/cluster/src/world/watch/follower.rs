//! The task that keeps a copy current.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use kube::api::DynamicObject;
use kube::error::DiscoveryError;
use kube::runtime::watcher::{self, Config, Event, watcher};
use kube::{Client, ResourceExt};
use tokio::sync::watch::Sender;
use tokio::time::{sleep, timeout};

use super::{Objects, State};
use crate::cause;
use crate::world::Collection;
use crate::world::budget::Share;

/// Small pages keep a relist's memory close to that of the copy.
const PAGE_SIZE: u32 = 250;
const PAGE_TIME: Duration = Duration::from_secs(60);
/// A watch is renewed this often, which bounds how long a dead connection goes unnoticed.
const RENEWAL_SECONDS: u32 = 30;
const FIRST_RETRY: Duration = Duration::from_millis(100);
/// Short, so that the copy catches up within seconds of an outage's end.
const LONGEST_RETRY: Duration = Duration::from_secs(3);
const LONGEST_RETRY_IF_FORBIDDEN: Duration = Duration::from_secs(30);
const RETRY_IF_TOO_LARGE: Duration = Duration::from_secs(300);
/// A starting API server can briefly deny knowing a custom kind, which must not empty its copy.
const DOUBT_TIME: Duration = Duration::from_secs(30);

static FAILING: AtomicI64 = AtomicI64::new(0);

/// How many of this process's watches have lost the API server.
pub fn failing() -> i64 {
    FAILING.load(Ordering::Relaxed)
}

pub struct Follower {
    client: Client,
    collection: Collection,
    config: Config,
    share: Share,
    state: Sender<State>,
    /// What was last logged, while the watch is failing.
    failed: Option<String>,
}

enum Failure {
    NoKind,
    Forbidden(String),
    TooLarge(String),
    Other(String),
}

impl Follower {
    /// With a `name`, follows that object alone.
    pub fn new(
        client: Client,
        collection: Collection,
        name: Option<&str>,
        share: Share,
        state: Sender<State>,
    ) -> Self {
        let mut config = Config::default().page_size(PAGE_SIZE).timeout(RENEWAL_SECONDS);
        config.field_selector = name.map(|name| format!("metadata.name={name}"));
        Self { client, collection, config, share, state, failed: None }
    }

    pub async fn run(mut self) {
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
                    if matches!(*self.state.borrow(), State::NotYet) {
                        self.state.send_replace(State::Unavailable);
                    }
                    self.set_failed(Some(cause));
                }
                Failure::TooLarge(cause) => {
                    self.state.send_replace(State::TooLarge(cause.clone()));
                    self.share = self.share.another();
                    self.set_failed(Some(cause));
                    sleep(RETRY_IF_TOO_LARGE).await;
                }
            }
            retry = longest.min(retry * 2);
            // Replicas that lost the API server together must not all return at once.
            sleep(retry.mul_f32(0.5 + fastrand::f32() / 2.0)).await;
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
                Event::Init => relisted = Some(Objects::default()),
                Event::InitApply(object) => self.put(relisted.get_or_insert_default(), object),
                // A relist is swapped in whole, so that no object seems to be gone meanwhile.
                Event::InitDone => {
                    self.state.send_replace(State::Listed(relisted.take().unwrap_or_default()));
                    self.set_failed(None);
                }
                Event::Apply(object) => self.edit(|objects| self.put(objects, object)),
                Event::Delete(object) => self.edit(|objects| {
                    objects.set(object.namespace().unwrap_or_default(), object.name_any(), None);
                }),
            }
            let kept = match &*self.state.borrow() {
                State::Listed(objects) => objects.bytes(),
                _ => 0,
            };
            let bytes = kept.max(relisted.as_ref().map_or(0, Objects::bytes));
            self.share.resize(bytes).map_err(Failure::TooLarge)?;
        }
    }

    fn put(&self, objects: &mut Objects, object: DynamicObject) {
        let (namespace, name) = (object.namespace().unwrap_or_default(), object.name_any());
        objects.set(namespace, name, self.collection.store(object));
    }

    fn edit(&self, edit: impl FnOnce(&mut Objects)) {
        self.state.send_modify(|state| {
            if let State::Listed(objects) = state {
                edit(objects);
            }
        });
    }

    /// The API server has denied knowing the kind `since` then.
    fn lose_kind(&mut self, since: Instant) {
        let is_news = match *self.state.borrow() {
            State::NotYet | State::Unavailable | State::TooLarge(_) => true,
            State::NoKind => false,
            State::Listed(_) if since.elapsed() < DOUBT_TIME => return,
            State::Listed(_) => true,
        };
        if is_news {
            tracing::info!(kind = %self.collection, "the cluster has no such kind");
            self.state.send_replace(State::NoKind);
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

impl Drop for Follower {
    fn drop(&mut self) {
        FAILING.fetch_sub(self.failed.is_some().into(), Ordering::Relaxed);
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Discovery(DiscoveryError::MissingKind(_)) => Self::NoKind,
            kube::Error::Api(status) if status.code == 404 => Self::NoKind,
            kube::Error::Api(status) if status.code == 403 => Self::Forbidden(status.message),
            error => Self::Other(cause(error)),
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
