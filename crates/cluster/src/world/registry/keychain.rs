//! podgate's own credentials, and who may see them.

use std::env::{home_dir, var_os};
use std::io::{self, Read};
use std::path::PathBuf;

use encoding_rs_io::DecodeReaderBytesBuilder;
use podgate_kubernetes::image::DOCKER_HUB;

use super::RegistryArgs;
use super::client::Repository;
use super::credentials::{Config, Login};
use super::helper::Helpers;

const MAX_CONFIG_BYTES: u64 = 4 << 20;
/// Public registries whose token service is on another host.
const TOKEN_HOSTS: [(&str, &str); 3] = [
    (DOCKER_HUB, "auth.docker.io"),
    ("registry-1.docker.io", "auth.docker.io"),
    ("registry.gitlab.com", "gitlab.com"),
];

pub struct Keychain {
    file: Option<PathBuf>,
    /// Whether a flag names the file, which must then exist.
    is_named: bool,
    token_hosts: Vec<(String, String)>,
    pub helpers: Helpers,
}

impl Keychain {
    pub fn new(args: &RegistryArgs) -> anyhow::Result<Self> {
        let folder = var_os("DOCKER_CONFIG").filter(|name| !name.is_empty()).map(PathBuf::from);
        let folder = folder.or_else(|| Some(home_dir()?.join(".docker")));
        let keychain = Self {
            file: args.registry_config.clone().or_else(|| Some(folder?.join("config.json"))),
            is_named: args.registry_config.is_some(),
            token_hosts: args.registry_token_host.clone(),
            helpers: Helpers::default(),
        };
        if let Some(path) = &args.registry_config {
            keychain.read().map_err(|cause| anyhow::anyhow!("{}: {cause}", path.display()))?;
        }
        Ok(keychain)
    }

    /// The file is read each time, as a mounted Secret changes when its token is renewed.
    pub fn logins(&self, repository: &Repository, runs_helpers: bool) -> Vec<Login> {
        let (config, name) = match self.read() {
            Ok(config) => (config, repository.to_string()),
            Err(why) => return vec![Login::Unusable(why)],
        };
        let helper = |name: &str| match runs_helpers {
            true => Login::Helper(name.into()),
            false => Login::Unusable("the webhook does not run credential helpers".into()),
        };
        let named = config.helper(&name).map(helper);
        let store = config.store().filter(|_| named.is_none()).map(helper);
        named.into_iter().chain(config.logins(&name)).chain(store).collect()
    }

    /// Whether `host` is the token service of `registry`.
    pub fn trusts(&self, registry: &str, host: &str) -> bool {
        TOKEN_HOSTS.contains(&(registry, host))
            || self.token_hosts.iter().any(|pair| pair.0 == registry && pair.1 == host)
    }

    fn read(&self) -> Result<Config, String> {
        let unreadable = |error| format!("cannot read the Docker config: {error}");
        let file = match self.file.as_ref().map(std::fs::File::open) {
            Some(Ok(file)) => file.take(MAX_CONFIG_BYTES),
            Some(Err(error)) if self.is_named || error.kind() != io::ErrorKind::NotFound => {
                return Err(unreadable(error));
            }
            _ => return Ok(Config::default()),
        };
        let text = io::read_to_string(DecodeReaderBytesBuilder::new().strip_bom(true).build(file));
        Config::read(text.map_err(unreadable)?.as_bytes())
            .map_err(|line| format!("the Docker config is not valid at line {line}"))
    }
}
