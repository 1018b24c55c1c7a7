//! The `images` section of a PodPolicy.

use foldhash::HashSet;
use podgate_kubernetes::image::{Reference, is_tag};
use schemars::JsonSchema;
use serde::Deserialize;

use super::prefix::{Prefix, Prefixes};
use super::rewrite::{Rewrite, Rewrites};
use super::signers;

/// Where images come from, and how exactly they are named.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Settings {
    /// Prefixes to replace. The longest that matches whole segments applies.
    #[schemars(with = "Vec<Rewrite>")]
    pub(super) rewrite: Rewrites,
    /// The prefixes that images must have once rewritten, such as `quay.io/team`. If absent or
    /// empty, any.
    #[schemars(with = "Vec<String>")]
    pub(super) allow: Allowed,
    /// Tags to refuse. An image with neither tag nor digest has the tag `latest`.
    #[schemars(with = "Vec<String>")]
    deny_tags: HashSet<Tag>,
    /// Refuse an image that has no digest.
    pub(super) require_digest: bool,
    /// Add each tag's digest, from a registry that `allow`, `verify` or a rewrite's `to` names.
    pub(super) pin: bool,
    /// The signatures that images need. Each entry whose prefix covers an image must pass, and the
    /// image is then pinned.
    #[schemars(with = "Vec<signers::Written>")]
    pub(super) verify: Vec<signers::Entry>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<Prefix>")]
pub(super) struct Allowed {
    pub prefixes: Vec<Prefix>,
    table: Prefixes<()>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
struct Tag(String);

impl Settings {
    pub(super) fn changes_images(&self) -> bool {
        self.pin || !self.verify.is_empty() || !self.rewrite.targets.is_empty()
    }

    pub(super) fn allows(&self, image: &Reference<'_>) -> bool {
        self.allow.prefixes.is_empty() || self.allow.table.longest(&image.key()).is_some()
    }

    pub(super) fn denies_tag(&self, image: &Reference<'_>) -> bool {
        image.effective_tag().is_some_and(|tag| self.deny_tags.contains(tag))
    }

    /// Whether images are meant to come from `registry`, so that it may be contacted.
    pub(super) fn names(&self, registry: &str) -> bool {
        let mut prefixes = (self.allow.prefixes.iter().chain(&self.rewrite.targets))
            .chain(self.verify.iter().map(|entry| &entry.prefix));
        prefixes.any(|prefix| prefix.registry().eq_ignore_ascii_case(registry))
    }
}

impl From<Vec<Prefix>> for Allowed {
    fn from(prefixes: Vec<Prefix>) -> Self {
        let keys = prefixes.iter().flat_map(|p| p.official_image().into_iter().chain([p.key()]));
        Self { table: keys.map(|key| (key, ())).collect(), prefixes }
    }
}

impl TryFrom<String> for Tag {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match is_tag(&text) {
            true => Ok(Self(text)),
            false => Err(format!("`{text}` is not a tag: use letters, digits, `_`, `.` and `-`")),
        }
    }
}

impl std::borrow::Borrow<str> for Tag {
    fn borrow(&self) -> &str {
        &self.0
    }
}
