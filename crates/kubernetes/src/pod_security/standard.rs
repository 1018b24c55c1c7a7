//! A level of the Pod Security Standards, at a version.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Release;

/// A level of the Pod Security Standards.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Deserialize,
    Serialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Anything is allowed.
    #[default]
    Privileged,
    /// The known ways to escalate privileges are not.
    Baseline,
    /// Pods must also be hardened.
    Restricted,
}

/// The Kubernetes release whose standards apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub enum Version {
    /// v1 and this minor version.
    Minor(u32),
    /// The cluster's own release.
    #[default]
    Latest,
}

/// A level at a version, such as `restricted:v1.34`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Standard {
    /// How strict it is.
    pub level: Level,
    /// Whose list of checks applies.
    pub version: Version,
}

impl Level {
    /// Every level, from the loosest up.
    pub const ALL: [Self; 3] = [Self::Privileged, Self::Baseline, Self::Restricted];

    /// Its name in labels and flags.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Privileged => "privileged",
            Self::Baseline => "baseline",
            Self::Restricted => "restricted",
        }
    }
}

impl Version {
    /// Whether this is v1.`minor` or later.
    pub fn since(self, minor: u32) -> bool {
        self >= Self::Minor(minor)
    }
}

impl From<Release> for Version {
    fn from(release: Release) -> Self {
        Self::Minor(release.nearest_known().minor().into())
    }
}

impl Version {
    /// The version that an API server of `release` applies for a Namespace's label. It has no
    /// checks that are later than itself.
    #[must_use]
    pub fn capped_at(self, release: Release) -> Self {
        self.min(release.into())
    }

    /// `release`, if this is `latest`. A version that a policy names stays.
    #[must_use]
    pub fn or_release(self, release: Release) -> Self {
        if self == Self::Latest { release.into() } else { self }
    }
}

impl FromStr for Level {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let level = Self::ALL.into_iter().find(|level| level.as_str() == text);
        level.ok_or("must be one of privileged, baseline, restricted")
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let minor = text.strip_prefix("v1.").and_then(|minor| minor.parse().ok());
        // Printing it back refuses other spellings of the number, such as `v1.07`.
        let version = minor.map_or(Self::Latest, Self::Minor);
        if version.to_string() == text { Ok(version) } else { Err(r#"must be "latest" or "v1.x""#) }
    }
}

impl TryFrom<String> for Version {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// `LEVEL` or `LEVEL:VERSION`.
impl FromStr for Standard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (level, version) = text.split_once(':').unwrap_or((text, "latest"));
        Ok(Self { level: level.parse()?, version: version.parse()? })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Minor(minor) => write!(f, "v1.{minor}"),
            Self::Latest => f.write_str("latest"),
        }
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.level.as_str(), self.version)
    }
}
