//! The Kubernetes release whose API server podgate predicts.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

/// A minor release of Kubernetes 1. It decides the schema, the defaults, the feature gates, Pod
/// Security's `latest` and CEL's libraries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(u16);

impl Release {
    /// The first release that podgate knows.
    pub const OLDEST: Self = Self(29);
    /// The last release that podgate knows, and the default.
    pub const NEWEST: Self = Self(37);

    /// Kubernetes 1.`minor`.
    pub const fn v1(minor: u16) -> Self {
        Self(minor)
    }

    /// The 34 of 1.34.
    pub const fn minor(self) -> u16 {
        self.0
    }

    /// Every release that podgate knows, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        (Self::OLDEST.0..=Self::NEWEST.0).map(Self)
    }

    /// The release that this one is judged as.
    #[must_use]
    pub fn nearest_known(self) -> Self {
        self.clamp(Self::OLDEST, Self::NEWEST)
    }

    /// What to tell the user, if podgate does not know this release.
    pub fn caveat(self) -> Option<String> {
        let (nearest, oldest, newest) = (self.nearest_known(), Self::OLDEST, Self::NEWEST);
        (nearest != self).then(|| {
            format!(
                "podgate knows Kubernetes {oldest} to {newest}, so {self} is judged as {nearest}"
            )
        })
    }
}

impl Default for Release {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

/// A text that names no release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a Kubernetes version such as {}", Release::NEWEST)]
pub struct NotARelease;

/// Reads `1.34`, and what a cluster says of itself, such as `v1.34.3-eks-1234`.
impl FromStr for Release {
    type Err = NotARelease;

    fn from_str(text: &str) -> Result<Self, NotARelease> {
        let rest = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.").ok_or(NotARelease)?;
        let minor = rest.split(['.', '+', '-']).next().unwrap_or(rest);
        minor.parse().map(Self).map_err(|_| NotARelease)
    }
}

impl<'de> Deserialize<'de> for Release {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = match serde_json::Value::deserialize(from)? {
            serde_json::Value::String(text) => text,
            // YAML reads an unquoted 1.30 as the number 1.3.
            other => other.as_f64().map(|number| format!("{number:.2}")).unwrap_or_default(),
        };
        text.parse().map_err(de::Error::custom)
    }
}

impl JsonSchema for Release {
    fn schema_name() -> Cow<'static, str> {
        "Release".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number"], "pattern": r"^v?1\.[0-9]+"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_read_as_people_and_clusters_write_it() {
        for text in ["1.30", "v1.30", "1.30.2", "v1.30.14-eks-3abbec1", "1.30+", "v1.30.1+k3s1"] {
            assert_eq!(text.parse(), Ok(Release(30)), "{text}");
        }
        for text in ["", "30", "1.", "2.30", "1.x", "1.30x", "latest"] {
            assert_eq!(text.parse::<Release>(), Err(NotARelease), "{text}");
        }
        assert_eq!(serde_json::from_str::<Release>("1.30").unwrap(), Release(30));
    }

    #[test]
    fn an_unknown_release_is_judged_as_the_nearest() {
        assert_eq!(Release(24).nearest_known(), Release::OLDEST);
        assert!(Release(99).caveat().unwrap().ends_with("so 1.99 is judged as 1.37"));
        assert_eq!(Release(34).caveat(), None);
    }
}
