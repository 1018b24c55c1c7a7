//! Leading segments of image names, and finding the longest that a name starts with.

use foldhash::HashMap;
use podgate_kubernetes::image::{
    DOCKER_HUB, canonical_host, is_host, is_path, stands_for_host, unaliased,
};
use serde::Deserialize;

/// A registry, and optionally whole segments of a path: `quay.io/team`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Prefix(String);

impl TryFrom<String> for Prefix {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let trimmed = text.strip_suffix('/').unwrap_or(&text);
        let (host, path) = trimmed.split_at(trimmed.find('/').unwrap_or(trimmed.len()));
        let fault = if text.contains("://") {
            "leave out the scheme"
        } else if text.contains('*') {
            "a prefix covers all that is below it, and takes no `*`"
        } else if !stands_for_host(host) {
            "start with a registry, as in `docker.io/library/nginx`"
        } else if !is_host(host) {
            "the registry is not a valid host"
        } else if path.contains([':', '@']) {
            "leave out the tag or digest"
        } else if !path.strip_prefix('/').is_none_or(is_path) {
            "a path is lowercase letters and digits, with `/`, `.`, `_` or `-` between them"
        } else {
            return Ok(Self([canonical_host(host), path].concat()));
        };
        Err(format!("`{text}` is not an image prefix: {fault}"))
    }
}

impl Prefix {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// As [`Reference::key`](super::Reference::key).
    pub fn key(&self) -> String {
        self.0.to_ascii_lowercase()
    }

    pub fn registry(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    /// `docker.io/nginx` is an account, and also how people write `docker.io/library/nginx`.
    pub fn official_image(&self) -> Option<String> {
        let name = self.0.strip_prefix(DOCKER_HUB)?.strip_prefix('/')?;
        (name != "library" && !name.contains('/')).then(|| format!("{DOCKER_HUB}/library/{name}"))
    }
}

/// Whether `prefix` covers `name`, which is `HOST/PATH`, under any spelling of the registry.
pub(super) fn covers(prefix: &str, name: &str) -> bool {
    let ((own, prefix), (registry, path)) = (split_host(prefix), split_host(name));
    let registry = unaliased(registry);
    let official = path.strip_prefix("library/").filter(|_| registry == DOCKER_HUB);
    registry == unaliased(own)
        && (prefix.is_empty() || below(path, prefix).is_some() || official == Some(prefix))
}

fn split_host(name: &str) -> (&str, &str) {
    name.split_once('/').unwrap_or((name, ""))
}

/// The rest of `name`, if it starts with the whole segments of `prefix`.
pub(super) fn below<'n>(name: &'n str, prefix: &str) -> Option<&'n str> {
    name.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Values by prefix. A search costs one probe for each segment, however many entries there are.
#[derive(Clone, Debug)]
pub(super) struct Prefixes<T>(HashMap<String, T>);

impl<T> Prefixes<T> {
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// The value of the longest prefix of `key`, and that prefix's length.
    pub fn longest(&self, key: &str) -> Option<(usize, &T)> {
        let mut prefix = key;
        loop {
            match self.0.get(prefix) {
                Some(value) => return Some((prefix.len(), value)),
                None => prefix = &prefix[..prefix.bytes().rposition(|b| b == b'/')?],
            }
        }
    }
}

impl<T> Default for Prefixes<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

/// Of two values for one key, the later stays.
impl<T> FromIterator<(String, T)> for Prefixes<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}
