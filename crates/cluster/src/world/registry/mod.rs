//! Image registries: which digest a tag stands for.

mod challenge;
mod client;
mod credentials;
mod failure;
mod look_up;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use podgate_engine::facts::{Answer, Registry};
use podgate_kubernetes::image::Reference;

use self::client::{Client, TaggedImage};
use super::Asking;
use super::memo::Memo;

const CACHED_TAGS: usize = 4096;
/// How long a server keeps a digest, and so how long a moved tag can go unnoticed.
const SERVER_CACHE_SECONDS: u32 = 60;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Registries")]
pub struct RegistryArgs {
    /// Ask registries for the digests that `images.pin` needs; serve and audit always do
    #[arg(long)]
    resolve_tags: bool,
    /// A Docker config file with credentials [default: $DOCKER_CONFIG/config.json, or ~/.docker/config.json]
    #[arg(long, value_name = "FILE")]
    registry_config: Option<PathBuf>,
    /// PEM certificates to trust for registries, beside the system's (repeatable)
    #[arg(long, value_name = "FILE")]
    registry_ca: Vec<PathBuf>,
    /// Let a registry's credentials go to its token service on another host (repeatable)
    #[arg(long, value_name = "REGISTRY=HOST", value_parser = pair)]
    registry_token_host: Vec<(String, String)>,
    /// How long one look-up may take
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..30))]
    registry_timeout: u32,
    /// How long a digest is kept [default: 60 for serve and audit, else the whole run]
    #[arg(long, value_name = "SECONDS")]
    registry_cache: Option<u32>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (registry, host) = text.split_once('=').ok_or("expected REGISTRY=HOST")?;
    Ok((registry.to_ascii_lowercase(), host.to_ascii_lowercase()))
}

pub struct Registries {
    /// None while the network is not to be used.
    client: Option<Arc<Client>>,
    digests: Memo<TaggedImage, Arc<str>>,
}

impl Registries {
    pub fn new(args: &RegistryArgs, is_online: bool) -> anyhow::Result<Self> {
        let client = (is_online || args.resolve_tags).then(|| Client::new(args)).transpose()?;
        // Within one release, a tag must not get two digests.
        let usual = if is_online { SERVER_CACHE_SECONDS } else { u32::MAX };
        let lifetime = Duration::from_secs(args.registry_cache.unwrap_or(usual).into());
        Ok(Self {
            client: client.map(Arc::new),
            digests: Memo::new("the registry", CACHED_TAGS, lifetime),
        })
    }
}

impl Registry for Asking<'_> {
    fn digest(&self, image: &Reference<'_>) -> Answer<Arc<str>> {
        let Registries { client: Some(client), digests } = &self.world.registries else {
            return self.offline.digest(image);
        };
        let image = TaggedImage::of(image);
        digests.get(self, &image, || {
            let (client, image) = (Arc::clone(client), image.clone());
            async move { client.digest(&image).await }
        })
    }
}
