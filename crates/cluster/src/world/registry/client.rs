//! What look-ups share: connections, credentials, and restraint towards each registry.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use foldhash::HashMap;
use podgate_input::pem;
use podgate_kubernetes::image::Reference;
use reqwest::{Certificate, Url, redirect};
use tokio::sync::Semaphore;

use super::RegistryArgs;
use super::credentials::Keychain;
use super::failure::Failure;
use super::look_up::{LookUp, is_loopback};
use crate::lock;

const MAX_LOOK_UPS_PER_REGISTRY: usize = 16;
/// A `Retry-After` is honoured up to this long, for this many tags.
const MAX_PAUSE: Duration = Duration::from_secs(60);
const MAX_PAUSED_TAGS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TaggedImage {
    pub registry: String,
    pub path: String,
    pub tag: String,
}

pub struct Client {
    roots: Vec<Certificate>,
    /// Made on first use, since reading the system's certificates takes time and memory.
    proxied: OnceLock<Result<reqwest::Client, String>>,
    direct: OnceLock<Result<reqwest::Client, String>>,
    keychain: Keychain,
    timeout: Duration,
    /// By registry, so that a slow one holds up no other. Policies bound their number.
    turns: Mutex<HashMap<String, Arc<Semaphore>>>,
    paused_until: Mutex<HashMap<TaggedImage, Instant>>,
}

impl TaggedImage {
    pub fn of(image: &Reference<'_>) -> Self {
        Self {
            registry: image.registry().to_ascii_lowercase(),
            path: image.path().into(),
            tag: image.effective_tag().unwrap_or_default().into(),
        }
    }
}

impl Client {
    pub fn new(args: &RegistryArgs) -> anyhow::Result<Self> {
        let mut roots = Vec::new();
        for path in &args.registry_ca {
            let read = certificates(path);
            roots.extend(read.with_context(|| format!("--registry-ca {}", path.display()))?);
        }
        Ok(Self {
            roots,
            proxied: OnceLock::new(),
            direct: OnceLock::new(),
            keychain: Keychain::new(args)?,
            timeout: Duration::from_secs(args.registry_timeout.into()),
            turns: Mutex::default(),
            paused_until: Mutex::default(),
        })
    }

    pub async fn digest(&self, image: &TaggedImage) -> Result<Arc<str>, String> {
        let found = tokio::time::timeout(self.timeout, self.look_up(image)).await;
        let found = found.unwrap_or(Err(Failure::TimedOut(self.timeout)));
        found.map(Arc::from).map_err(|failure| format!("registry {}: {failure}", image.registry))
    }

    async fn look_up(&self, image: &TaggedImage) -> Result<String, Failure> {
        if lock(&self.paused_until).get(image).is_some_and(|until| Instant::now() < *until) {
            return Err(Failure::RateLimited(None));
        }
        let turns = Arc::clone(
            lock(&self.turns)
                .entry(image.registry.clone())
                .or_insert_with(|| Arc::new(Semaphore::new(MAX_LOOK_UPS_PER_REGISTRY))),
        );
        let _turn = turns.acquire().await;
        let found = LookUp::new(self, &self.keychain, image)?.digest().await;
        if let Err(Failure::RateLimited(Some(pause))) = found {
            self.pause(image, pause);
        }
        found
    }

    fn pause(&self, image: &TaggedImage, pause: Duration) {
        let (mut paused, now) = (lock(&self.paused_until), Instant::now());
        paused.retain(|_, until| now < *until);
        if paused.len() < MAX_PAUSED_TAGS {
            paused.insert(image.clone(), now + pause.min(MAX_PAUSE));
        }
    }

    /// An HTTP client for `url`. It follows no redirect, and uses no proxy for this machine.
    pub fn http(&self, url: &Url) -> Result<&reqwest::Client, Failure> {
        let is_direct = is_loopback(url);
        let client = if is_direct { &self.direct } else { &self.proxied }.get_or_init(|| {
            let builder = reqwest::Client::builder()
                .user_agent(concat!("podgate/", env!("CARGO_PKG_VERSION")))
                .redirect(redirect::Policy::none())
                .tls_certs_merge(self.roots.iter().cloned());
            let built = if is_direct { builder.no_proxy() } else { builder }.build();
            built.map_err(|error| Failure::from(error).to_string())
        });
        client.as_ref().map_err(|cause| Failure::Other(cause.clone()))
    }
}

fn certificates(path: &Path) -> anyhow::Result<Vec<Certificate>> {
    let text = pem::read(path).map_err(|problem| anyhow!(problem.message))?;
    let certificates = Certificate::from_pem_bundle(text.as_bytes())?;
    ensure!(!certificates.is_empty(), "holds no PEM certificate");
    Ok(certificates)
}
