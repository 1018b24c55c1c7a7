//! Credentials from a Docker config file, and who may see them.

use std::collections::BTreeMap;
use std::env::{home_dir, var_os};
use std::io::{self, Read};
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use encoding_rs_io::DecodeReaderBytesBuilder;
use podgate_kubernetes::image::{DOCKER_HUB, canonical_host};
use serde::Deserialize;

use super::RegistryArgs;
use super::client::TaggedImage;

const MAX_CONFIG_BYTES: u64 = 4 << 20;
/// Public registries whose token service is on another host.
const TOKEN_HOSTS: [(&str, &str); 3] = [
    (DOCKER_HUB, "auth.docker.io"),
    ("registry-1.docker.io", "auth.docker.io"),
    ("registry.gitlab.com", "gitlab.com"),
];

/// Not `Debug`, so that it cannot reach a log.
#[derive(PartialEq, Eq)]
pub enum Credentials {
    Password {
        user: String,
        password: String,
    },
    /// For the registry itself.
    Bearer(String),
    /// To trade for a token.
    Refresh(String),
}

pub struct Keychain {
    file: Option<PathBuf>,
    /// Whether a flag names the file, which must then exist.
    is_named: bool,
    token_hosts: Vec<(String, String)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    auths: BTreeMap<String, Login>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Login {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
    registrytoken: String,
}

impl Keychain {
    pub fn new(args: &RegistryArgs) -> anyhow::Result<Self> {
        let folder = var_os("DOCKER_CONFIG").filter(|name| !name.is_empty()).map(PathBuf::from);
        let folder = folder.or_else(|| Some(home_dir()?.join(".docker")));
        let keychain = Self {
            file: args.registry_config.clone().or_else(|| Some(folder?.join("config.json"))),
            is_named: args.registry_config.is_some(),
            token_hosts: args.registry_token_host.clone(),
        };
        if let Some(path) = &args.registry_config {
            keychain.read().map_err(|cause| anyhow::anyhow!("{}: {cause}", path.display()))?;
        }
        Ok(keychain)
    }

    /// The file is read each time, as a mounted Secret changes when its token is renewed.
    pub fn find(&self, image: &TaggedImage) -> Result<Option<Credentials>, String> {
        self.read()?.find(image)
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
        // The parser's own message can quote a password.
        serde_json::from_str(&text.map_err(unreadable)?)
            .map_err(|error| format!("the Docker config is not valid at line {}", error.line()))
    }
}

impl Config {
    /// Those of the entry with the longest prefix of the image's name.
    fn find(self, image: &TaggedImage) -> Result<Option<Credentials>, String> {
        let name = format!("{}/{}/", image.registry, image.path);
        let logins = self.auths.into_iter().map(|(key, login)| (prefix(&key), login));
        let mut logins: Vec<_> = logins.filter(|(prefix, _)| name.starts_with(prefix)).collect();
        logins.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.len()));
        logins.into_iter().find_map(|(_, login)| login.credentials().transpose()).transpose()
    }
}

/// A key is a host, a host and a path, or the URL of a registry's API. This ends with a slash.
fn prefix(key: &str) -> String {
    let key = key.to_ascii_lowercase();
    let rest = key.split_once("://").map_or(&*key, |(_, rest)| rest).trim_end_matches('/');
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
    match path {
        "" | "v1" | "v2" => format!("{}/", canonical_host(host)),
        _ => format!("{}/{path}/", canonical_host(host)),
    }
}

impl Login {
    /// None for the empty entry that a credential helper leaves.
    fn credentials(self) -> Result<Option<Credentials>, String> {
        Ok(if !self.registrytoken.is_empty() {
            Some(Credentials::Bearer(self.registrytoken))
        } else if !self.identitytoken.is_empty() {
            Some(Credentials::Refresh(self.identitytoken))
        } else if !self.auth.is_empty() {
            let invalid = "its `auth` in the Docker config is not USER:PASSWORD in base64";
            Some(decode(&self.auth).ok_or(invalid)?)
        } else {
            let (user, password) = (self.username, self.password);
            (!user.is_empty()).then_some(Credentials::Password { user, password })
        })
    }
}

fn decode(auth: &str) -> Option<Credentials> {
    let bytes = BASE64_STANDARD_NO_PAD.decode(auth.trim().trim_end_matches('=')).ok()?;
    let (user, password) = str::from_utf8(&bytes).ok()?.split_once(':')?;
    Some(Credentials::Password { user: user.into(), password: password.into() })
}

#[cfg(test)]
mod tests {
    use podgate_kubernetes::image::Reference;
    use serde_json::json;

    use super::*;

    #[test]
    fn credentials_belong_to_one_registry_and_path() {
        let login = |user| json!({"username": user, "password": "p"});
        let config = json!({"auths": {
            "https://index.docker.io/v1/": login("hub"),
            "R.example": login("host"),
            "r.example/team": login("team"),
            "r.example/helped": {},
            "http://r.example:5000/v2/": {"auth": "cG9ydDpwOnE="},
        }});
        for (image, expected) in [
            ("nginx", Some("hub")),
            ("r.example/app", Some("host")),
            ("r.example/team/app", Some("team")),
            ("r.example/team-b/app", Some("host")),
            ("r.example/helped/app", Some("host")),
            ("r.example:5000/app", Some("port")),
            ("r.example:500/app", None),
            ("r.example.evil.test/app", None),
        ] {
            let config: Config = serde_json::from_value(config.clone()).unwrap();
            let user = match config.find(&TaggedImage::of(&Reference::parse(image).unwrap())) {
                Ok(Some(Credentials::Password { user, .. })) => Some(user),
                _ => None,
            };
            assert_eq!(user.as_deref(), expected, "{image}");
        }
    }
}
