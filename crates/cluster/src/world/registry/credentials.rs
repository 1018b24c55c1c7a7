//! Docker config files, and which of their logins fit an image.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use podgate_kubernetes::glob;
use podgate_kubernetes::image::canonical_host;
use serde::Deserialize;

/// Not `Debug`, so that it cannot reach a log.
#[derive(Clone, PartialEq, Eq)]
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

/// One way to sign in.
#[derive(Clone, PartialEq, Eq)]
pub enum Login {
    Given(Credentials),
    /// By running `docker-credential-NAME`.
    Helper(String),
    /// With the reason, for when the registry turns out to need it.
    Unusable(String),
}

/// Go's tools write `null` for what is unset, so every field is optional.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    auths: Option<Entries>,
    cred_helpers: Option<BTreeMap<String, Option<String>>>,
    creds_store: Option<String>,
}

type Entries = BTreeMap<String, Option<Entry>>;

#[derive(Deserialize)]
struct Entry {
    auth: Option<String>,
    #[serde(alias = "Username")]
    username: Option<String>,
    #[serde(alias = "Password")]
    password: Option<String>,
    identitytoken: Option<String>,
    registrytoken: Option<String>,
}

impl Config {
    /// The error is only a line number, as the parser's own message can quote a password.
    pub fn read(json: &[u8]) -> Result<Self, usize> {
        serde_json::from_slice(json).map_err(|error| error.line())
    }

    /// Reads a `.dockercfg`, which holds only the `auths`.
    pub fn read_legacy(json: &[u8]) -> Result<Self, usize> {
        let auths = serde_json::from_slice(json).map_err(|error| error.line())?;
        Ok(Self { auths, ..Self::default() })
    }

    /// The logins for `repository`, which is `HOST/PATH`, from the most specific down.
    pub fn logins(&self, repository: &str) -> impl Iterator<Item = Login> {
        let entries = self.auths.iter().flatten();
        let mut fitting: Vec<_> = entries
            .filter_map(|(key, entry)| Some((fit(key, repository)?, entry.as_ref()?)))
            .collect();
        fitting.sort_by_key(|(fit, _)| Reverse(*fit));
        fitting.into_iter().filter_map(|(_, entry)| entry.login())
    }

    /// The credential helper that is named for this repository's registry.
    pub fn helper(&self, repository: &str) -> Option<&str> {
        let mut helpers = self.cred_helpers.iter().flatten();
        set(helpers.find(|(key, _)| fit(key, repository).is_some())?.1)
    }

    /// The credential helper for every other registry.
    pub fn store(&self) -> Option<&str> {
        set(&self.creds_store)
    }
}

fn set(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|text| !text.is_empty())
}

/// How well a key fits a repository, by the kubelet's rules; more is better. A key is a host, a host
/// and a path, or the URL of a registry's API. A `*` stands for text within one label of the host.
fn fit(key: &str, repository: &str) -> Option<(bool, bool, usize)> {
    let key = key.to_ascii_lowercase();
    let key = key.split_once("://").map_or(&*key, |(_, rest)| rest).trim_end_matches('/');
    let (pattern, prefix) = key.split_once('/').unwrap_or((key, ""));
    let prefix = match prefix.split_once('/').unwrap_or((prefix, "")) {
        ("v1" | "v2", rest) => rest,
        _ => prefix,
    };
    let (registry, path) = repository.split_once('/')?;
    let ((labels, wanted_port), (host, port)) = (parts(canonical_host(pattern)), parts(registry));
    let is_host = wanted_port == port
        && labels.split('.').count() == host.split('.').count()
        && labels.split('.').zip(host.split('.')).all(|(label, own)| glob::matches(label, own));
    let rest = path.strip_prefix(prefix).filter(|_| is_host)?;
    let is_whole_segments = prefix.is_empty() || rest.is_empty() || rest.starts_with('/');
    Some((is_whole_segments, !labels.contains('*'), prefix.len()))
}

/// The host and the port.
fn parts(registry: &str) -> (&str, &str) {
    registry.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((registry, ""))
}

impl Entry {
    /// None for the empty entry that a credential helper leaves.
    fn login(&self) -> Option<Login> {
        let credentials = if let Some(token) = set(&self.registrytoken) {
            Credentials::Bearer(token.into())
        } else if let Some(token) = set(&self.identitytoken) {
            Credentials::Refresh(token.into())
        } else if let Some(auth) = set(&self.auth) {
            let invalid = "its `auth` in the Docker config is not USER:PASSWORD in base64";
            return Some(
                decode(auth).map_or_else(|| Login::Unusable(invalid.into()), Login::Given),
            );
        } else {
            let password = self.password.clone().unwrap_or_default();
            Credentials::Password { user: set(&self.username)?.into(), password }
        };
        Some(Login::Given(credentials))
    }
}

fn decode(auth: &str) -> Option<Credentials> {
    // `base64` wraps a long token's lines, which Go's decoder allows.
    let text: String = auth.split_whitespace().collect();
    let bytes = BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok()?;
    let (user, password) = str::from_utf8(&bytes).ok()?.split_once(':')?;
    Some(Credentials::Password { user: user.into(), password: password.into() })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn logins_fit_as_for_the_kubelet() {
        let login = |user| json!({"username": user, "password": "p", "auth": null, "email": null});
        let config = json!({"credsStore": null, "credHelpers": null, "auths": {
            "https://index.docker.io/v1/": login("hub"),
            "R.example": login("host"),
            "r.example/team": login("team"),
            "r.example/helped": {},
            "r.example/unset": null,
            "*.example": login("any"),
            "*.dkr.*.cloud.test": login("cloud"),
            "http://r.example:5000/v2/": {"auth": "cG9y\ndDpwOnE="},
        }});
        let config = Config::read(config.to_string().as_bytes()).unwrap();
        for (repository, expected) in [
            ("docker.io/library/nginx", "hub"),
            ("r.example/app", "host any"),
            ("r.example/team/app", "team host any"),
            ("r.example/team-b/app", "host any team"),
            ("r.example/helped/app", "host any"),
            ("r.example/unset/app", "host any"),
            ("s.example/app", "any"),
            ("a.s.example/app", ""),
            ("1.dkr.west.cloud.test/app", "cloud"),
            ("r.example:5000/app", "port"),
            ("r.example:500/app", ""),
            ("r.example.evil.test/app", ""),
        ] {
            let users = config.logins(repository).map(|login| match login {
                Login::Given(Credentials::Password { user, .. }) => user,
                _ => "?".into(),
            });
            assert_eq!(users.collect::<Vec<_>>().join(" "), expected, "{repository}");
        }
    }
}
