//! Finding an image's signatures: under cosign 2's tags, and among cosign 3's referrers.

use std::sync::Arc;

use foldhash::HashSet;
use podgate_kubernetes::image::is_digest;
use podgate_signatures::{Layer, Layout, Requirement, Statements, TrustedRoot, Verification};
use reqwest::{Method, StatusCode};
use serde::Deserialize;

use super::client::Question;
use super::failure::Failure;
use super::session::{Fetched, MAX_MANIFEST_BYTES, Session};

/// The manifests and blobs that one verification may fetch.
const MAX_FETCHES: usize = 256;
/// A blob above this size waits its turn, and is checked where it holds up no other task.
const LARGE_BYTES: u64 = 256 << 10;

pub struct Signatures {
    pub digest: String,
    pub requirement: Requirement,
    pub root: Arc<TrustedRoot>,
}

/// An image manifest or an index.
#[derive(Deserialize)]
struct Manifest {
    layers: Option<Vec<Layer>>,
    manifests: Option<Vec<Layer>>,
}

struct Search<'a, 's> {
    session: &'a mut Session<'s>,
    verification: Verification<'a>,
    /// The referrers that have been opened.
    seen: HashSet<String>,
    fetches: usize,
    /// The first failure. What is needed may yet turn up in another place.
    failure: Option<Failure>,
}

impl Question for Signatures {
    type Answer = Statements;

    async fn ask(&self, session: &mut Session<'_>) -> Result<Statements, Failure> {
        let Self { digest, requirement, root } = self;
        let repository = session.repository.to_string();
        let verification = Verification::new(requirement, root, digest)
            .map_err(|why| Failure::Refused(why.into()))?;
        let mut search =
            Search { session, verification, seen: HashSet::default(), fetches: 0, failure: None };
        let (prefix, tag) = (&requirement.tag_prefix, digest.replace(':', "-"));
        if search.verification.needs_signature() {
            search.manifest(&format!("{prefix}{tag}.sig")).await;
        }
        if search.verification.needs_attestations() {
            search.manifest(&format!("{prefix}{tag}.att")).await;
        }
        search.referrers(format!("referrers/{digest}")).await;
        search.referrers(format!("manifests/{tag}")).await;
        match search.failure {
            Some(failure) if !search.verification.is_settled() => Err(failure),
            _ => search.verification.finish(&repository).map_err(Failure::Refused),
        }
    }
}

impl Search<'_, '_> {
    /// Opens each manifest that the index at `path` lists, on all of its pages.
    async fn referrers(&mut self, path: String) {
        let mut next = Some(path.clone());
        while let Some(page) = next {
            let Some(index) = self.fetch(&page, MAX_MANIFEST_BYTES).await else { return };
            next = next_page(&index).map(|query| format!("{path}?{query}"));
            let mut entries = parsed(&index).and_then(|it| it.manifests).unwrap_or_default();
            // cosign labels its entries as empty under the fallback tag, so a label only sorts.
            entries.sort_by_key(|entry| entry.layout() != Some(Layout::Bundle));
            for entry in entries {
                if is_digest(&entry.digest) && self.seen.insert(entry.digest.clone()) {
                    self.manifest(&entry.digest).await;
                }
            }
        }
    }

    async fn manifest(&mut self, reference: &str) {
        let path = format!("manifests/{reference}");
        let Some(manifest) = self.fetch(&path, MAX_MANIFEST_BYTES).await else { return };
        if is_digest(reference) && manifest.digest() != reference {
            return self.verification.note_altered();
        }
        let Some(Manifest { layers, .. }) = parsed(&manifest) else {
            self.failure.get_or_insert("its reply is not an image manifest".into());
            return;
        };
        // cosign appends, and the newest is the likeliest to be by today's key.
        for layer in layers.unwrap_or_default().iter().rev() {
            if is_digest(&layer.digest) && self.verification.wants(layer) {
                self.layer(layer).await;
            }
        }
    }

    async fn layer(&mut self, layer: &Layer) {
        let (client, is_large) = (self.session.client, layer.size > LARGE_BYTES);
        let _turn = if is_large { client.large_blobs.acquire().await.ok() } else { None };
        let most = layer.size.max(LARGE_BYTES) as usize;
        let Some(blob) = self.fetch(&format!("blobs/{}", layer.digest), most).await else { return };
        let mut examine = || match blob.digest() == layer.digest {
            true => self.verification.examine(layer, &blob.body),
            false => self.verification.note_altered(),
        };
        if is_large { tokio::task::block_in_place(examine) } else { examine() }
    }

    /// None if it is absent, cannot be had, or is no longer needed.
    async fn fetch(&mut self, path: &str, most: usize) -> Option<Fetched> {
        let is_locked_out = self.failure.as_ref().is_some_and(Failure::is_unauthorized);
        if self.verification.is_settled() || is_locked_out {
            return None;
        }
        self.fetches += 1;
        let fetched = match self.fetches > MAX_FETCHES {
            true => Err(Failure::Other(format!(
                "the image has more than {MAX_FETCHES} signatures and attachments to fetch"
            ))),
            false => self.session.fetch(Method::GET, path, most).await,
        };
        match fetched {
            Ok(fetched) => return Some(fetched),
            Err(Failure::Status(StatusCode::NOT_FOUND)) => {}
            // Registries and their proxies have many ways to say that they lack this API.
            Err(Failure::Status(status))
                if path.starts_with("referrers/")
                    && (status.is_client_error() || status == StatusCode::NOT_IMPLEMENTED) => {}
            Err(failure) => self.failure = self.failure.take().or(Some(failure)),
        }
        None
    }
}

fn parsed(manifest: &Fetched) -> Option<Manifest> {
    serde_json::from_slice(&manifest.body).ok()
}

/// The query of the `Link` to the next page. The rest of the address stays ours.
fn next_page(index: &Fetched) -> Option<&str> {
    let link = index.header("link")?.split(',').find(|link| link.contains("next"))?;
    Some(link.split_once('>')?.0.split_once('?')?.1)
}
