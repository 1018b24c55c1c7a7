//! What look-ups share: connections, credentials, and restraint towards each registry.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use foldhash::HashMap;
use reqwest::{Url, redirect};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::RegistryArgs;
use super::credentials::Login;
use super::failure::Failure;
use super::keychain::Keychain;
use super::session::{Retries, Session, is_loopback};
use super::slots::{Party, Slots};
use super::tls::Roots;
use crate::lock;

/// A `Retry-After` is honoured up to this long, for this many questions.
const MAX_PAUSE: Duration = Duration::from_secs(60);
const MAX_PAUSED: usize = 1024;
const MAX_LOGINS: usize = 8;
const MAX_LARGE_BLOBS: usize = 2;

#[derive(Clone, Debug)]
pub struct Repository {
    pub registry: String,
    pub path: String,
}

/// Something to find out from one repository.
pub trait Question: Send + Sync + 'static {
    type Answer: Send;

    fn ask(
        &self,
        session: &mut Session<'_>,
    ) -> impl Future<Output = Result<Self::Answer, Failure>> + Send;
}

/// Where a question goes, and on whose behalf.
pub struct LookUp {
    /// The same for look-ups that would get the same answer.
    pub key: String,
    pub repository: Repository,
    pub namespace: String,
    /// Those from the pod's pull secrets, which are tried before podgate's own.
    pub logins: Vec<Login>,
    pub runs_helpers: bool,
    /// Whether the same look-up has just run out of retries.
    pub has_just_failed: bool,
}

/// Why a look-up gave no answer, in words for the pod's author.
pub enum Unanswerable {
    /// The registry has said no.
    Refused(String),
    /// It has turned the credentials down, so what it said before no longer counts.
    Unauthorized(String),
    Failing(String),
}

pub struct Client {
    roots: Roots,
    /// Made on first use, since reading the system's certificates takes time and memory.
    proxied: OnceLock<Result<reqwest::Client, String>>,
    direct: OnceLock<Result<reqwest::Client, String>>,
    pub keychain: Keychain,
    /// Turns to hold a large attestation in memory.
    pub large_blobs: Semaphore,
    timeout: Duration,
    slots: Slots,
    paused_until: Mutex<HashMap<String, Instant>>,
}

impl Repository {
    /// `name` is `HOST/PATH`.
    pub fn named(name: &str) -> Self {
        let (registry, path) = name.split_once('/').unwrap_or((name, ""));
        Self { registry: registry.into(), path: path.into() }
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.registry, self.path)
    }
}

impl Client {
    pub fn new(args: &RegistryArgs) -> anyhow::Result<Self> {
        Ok(Self {
            roots: Roots::read(&args.registry_ca)?,
            proxied: OnceLock::new(),
            direct: OnceLock::new(),
            keychain: Keychain::new(args)?,
            large_blobs: Semaphore::new(MAX_LARGE_BLOBS),
            timeout: Duration::from_secs(args.registry_timeout.into()),
            slots: Slots::default(),
            paused_until: Mutex::default(),
        })
    }

    pub async fn ask<Q: Question>(
        self: Arc<Self>,
        look_up: LookUp,
        question: Q,
    ) -> Result<Q::Answer, Unanswerable> {
        self.ask_in_turn(&look_up, &question).await.map_err(|failure| {
            let cause = format!("registry {}: {failure}", look_up.repository.registry);
            match failure {
                Failure::Refused(why) => Unanswerable::Refused(why),
                failure if failure.is_unauthorized() => Unanswerable::Unauthorized(cause),
                _ => Unanswerable::Failing(cause),
            }
        })
    }

    /// The time for a look-up starts when it gets its slot.
    async fn ask_in_turn<Q: Question>(
        &self,
        look_up: &LookUp,
        question: &Q,
    ) -> Result<Q::Answer, Failure> {
        if lock(&self.paused_until).get(&look_up.key).is_some_and(|until| Instant::now() < *until) {
            return Err(Failure::RateLimited(None));
        }
        let Repository { registry, path } = &look_up.repository;
        let party = Party { namespace: look_up.namespace.clone(), path: path.clone() };
        let slot = self.slots.take(registry, party).await;
        let _slot = slot.ok_or("too many look-ups from this namespace are waiting")?;
        let deadline = Instant::now() + self.timeout;
        let asked = self.ask_with_each_login(look_up, question, deadline);
        let found = tokio::time::timeout_at(deadline, asked).await;
        if let Ok(Err(Failure::RateLimited(Some(pause)))) = found {
            self.pause(&look_up.key, pause);
        }
        found.unwrap_or(Err(Failure::TimedOut(self.timeout)))
    }

    /// As the kubelet does, tries each login that fits the image until one is let in.
    async fn ask_with_each_login<Q: Question>(
        &self,
        look_up: &LookUp,
        question: &Q,
        deadline: Instant,
    ) -> Result<Q::Answer, Failure> {
        let own = self.keychain.logins(&look_up.repository, look_up.runs_helpers);
        let mut logins = look_up.logins.iter().take(MAX_LOGINS).chain(own.iter().take(MAX_LOGINS));
        let (mut login, mut earlier) = (logins.next(), None::<Failure>);
        loop {
            let retries = Retries::until(deadline, look_up.has_just_failed);
            let mut session = Session::new(self, &look_up.repository, login, retries)?;
            // Some registries hide what a login may not see, so a refusal too can be its fault.
            let failure = match question.ask(&mut session).await {
                Err(failure @ Failure::Refused(_)) if session.has_signed_in() => failure,
                Err(failure) if failure.is_unauthorized() => earlier.unwrap_or(failure),
                result => return result,
            };
            login = logins.next();
            if login.is_none() {
                return Err(failure);
            }
            earlier = Some(failure);
        }
    }

    fn pause(&self, key: &str, pause: Duration) {
        let (mut paused, now) = (lock(&self.paused_until), Instant::now());
        paused.retain(|_, until| now < *until);
        if paused.len() < MAX_PAUSED {
            paused.insert(key.into(), now + pause.min(MAX_PAUSE));
        }
    }

    /// An HTTP client for `url`. It follows no redirect, and uses no proxy for this machine.
    pub fn http(&self, url: &Url) -> Result<&reqwest::Client, Failure> {
        let is_direct = is_loopback(url);
        let client = if is_direct { &self.direct } else { &self.proxied }.get_or_init(|| {
            let builder = reqwest::Client::builder()
                .user_agent(concat!("podgate/", env!("CARGO_PKG_VERSION")))
                .redirect(redirect::Policy::none())
                .tls_backend_preconfigured(self.roots.config().map_err(|error| error.to_string())?);
            let built = if is_direct { builder.no_proxy() } else { builder }.build();
            built.map_err(|error| Failure::from(error).to_string())
        });
        client.as_ref().map_err(|cause| Failure::Other(cause.clone()))
    }
}
