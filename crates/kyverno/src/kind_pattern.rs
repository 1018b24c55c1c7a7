//! The kinds that a filter names.

use podgate_jmespath::wildcard;
use podgate_kubernetes::{Kind, Request};
use serde::Deserialize;

/// `[[group/]version/]Kind[/subresource]`, with wildcards.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub struct KindPattern {
    /// `*` where none is written.
    pub group: String,
    /// `*` where none is written.
    pub version: String,
    /// The kind's name.
    pub kind: String,
    /// Empty where none is written.
    pub subresource: String,
}

impl From<String> for KindPattern {
    fn from(text: String) -> Self {
        let (head, last) =
            text.rsplit_once('/').map_or((None, &*text), |(head, last)| (Some(head), last));
        let parts: Vec<_> =
            head.into_iter().flat_map(|head| head.split('/')).chain(last.split('.')).collect();
        let is_version = |part: &str| {
            let stage = part
                .strip_prefix('v')
                .and_then(|rest| rest.strip_prefix(|c: char| c.is_ascii_digit()));
            part == "*"
                || stage.is_some_and(|stage| {
                    matches!(
                        stage.trim_end_matches(|c: char| c.is_ascii_digit()),
                        "" | "alpha" | "beta"
                    )
                })
        };
        let [group, version, kind, subresource] = match *parts {
            [kind] => ["*", "*", kind, ""],
            ["*", last] if last == last.to_lowercase() => ["*", "*", "*", last],
            [version, kind] if is_version(version) => ["*", version, kind, ""],
            [kind, subresource] => ["*", "*", kind, subresource],
            [version, kind, subresource] if is_version(version) => {
                ["*", version, kind, subresource]
            }
            [group, version, kind] => [group, version, kind, ""],
            [group, version, kind, subresource] => [group, version, kind, subresource],
            _ => [""; 4],
        }
        .map(String::from);
        Self { group, version, kind, subresource }
    }
}

impl KindPattern {
    /// The resource that has the subresource, such as `pods` for `Pod/exec`.
    pub fn parent_resource(&self) -> String {
        if self.kind.ends_with('*') {
            self.kind.to_lowercase()
        } else {
            Kind::core(&self.kind).conventional_resource()
        }
    }

    /// A subresource goes by its parent's kind, whatever its own is. A pattern that covers pods
    /// also covers their ephemeral containers.
    pub(crate) fn matches(&self, request: &Request<'_>) -> bool {
        let Request { kind, resource, subresource, .. } = *request;
        let covers = |name: &str, actual: Kind<'_>| {
            wildcard::matches(name, actual.name)
                && wildcard::matches(&self.group, actual.group)
                && wildcard::matches(&self.version, actual.version)
        };
        let is_debugging = subresource == "ephemeralcontainers" && kind == Kind::POD;
        (wildcard::matches(&self.subresource, subresource) || is_debugging)
            && (covers(&self.kind, kind)
                || !subresource.is_empty() && covers(&self.parent_resource(), resource))
    }
}
