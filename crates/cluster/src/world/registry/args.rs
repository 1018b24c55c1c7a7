//! The flags about registries and signatures.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use podgate_input::Input;
use podgate_signatures::TrustedRoot;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Registries")]
pub struct RegistryArgs {
    /// Ask registries for the digests and signatures that policies need; serve and audit always do
    #[arg(long)]
    pub(super) resolve_tags: bool,
    /// A Docker config file with credentials [default: $DOCKER_CONFIG/config.json, or ~/.docker/config.json]
    #[arg(long, value_name = "FILE")]
    pub(super) registry_config: Option<PathBuf>,
    /// PEM certificates to trust for registries, beside the system's (repeatable)
    #[arg(long, value_name = "FILE")]
    pub(super) registry_ca: Vec<PathBuf>,
    /// Let a registry's credentials go to its token service on another host (repeatable)
    #[arg(long, value_name = "REGISTRY=HOST", value_parser = pair)]
    pub(super) registry_token_host: Vec<(String, String)>,
    /// How long one look-up may take, with its retries
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..30))]
    pub(super) registry_timeout: u32,
    /// How long a digest or a verification is kept [default: 60 for serve and audit, else the whole run]
    #[arg(long, value_name = "SECONDS")]
    pub(super) registry_cache: Option<u32>,
    /// How old an answer may be and still be used, with a warning, while its registry is failing
    #[arg(long, value_name = "SECONDS", default_value_t = 3600)]
    pub(super) registry_grace: u32,
    /// The Sigstore trusted_root.json for keyless signatures [default: the public one, built in]
    #[arg(long, value_name = "FILE")]
    trusted_root: Option<PathBuf>,
}

impl RegistryArgs {
    pub(super) fn trusted_root(&self) -> anyhow::Result<TrustedRoot> {
        let Some(path) = &self.trusted_root else { return Ok(TrustedRoot::default()) };
        let file = Input::Named(path.clone()).read().map_err(|problem| problem.message);
        file.and_then(|file| {
            TrustedRoot::from_json(file.source.text().trim_start_matches('\u{feff}'))
        })
        .map_err(|cause| anyhow!(cause))
        .with_context(|| format!("--trusted-root {}", path.display()))
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (registry, host) = text.split_once('=').ok_or("expected REGISTRY=HOST")?;
    Ok((registry.to_ascii_lowercase(), host.to_ascii_lowercase()))
}
