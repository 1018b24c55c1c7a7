//! The values that an exception is limited to.

use podgate_document::{Path, Step, Value};
use podgate_kubernetes::image::Reference;
use podgate_kubernetes::{Pod, glob};
use schemars::JsonSchema;
use serde::Deserialize;

/// Limits the exception to these values. A field that is left out sets no limit.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Allowed {
    /// The capabilities that containers may add, such as `NET_RAW`.
    capabilities: Option<Vec<String>>,
    /// The paths that `hostPath` volumes may have, where `*` stands for any text.
    host_paths: Option<Vec<String>>,
    /// The host ports that containers may use.
    host_ports: Option<Vec<i64>>,
}

impl Allowed {
    /// Whether every capability, host path and host port of the pod is allowed.
    pub fn covers_pod(&self, pod: &Pod<'_>) -> bool {
        let mut host_paths =
            pod.spec.value().get("volumes").items().iter().map(|volume| volume.get("hostPath"));
        host_paths.all(|source| self.host_path(source))
            && pod.containers.iter().all(|container| {
                let added = container.security.value().get("capabilities").get("add").items();
                let ports = container.node.value().get("ports").items();
                added.iter().all(|&name| self.capability(name))
                    && ports.iter().all(|port| self.host_port(port.get("hostPort")))
            })
    }

    /// Whether the field at `path` in `object` is allowed, or is of no kind that can be limited.
    pub fn covers_field(&self, object: Value<'_>, path: Path<'_>) -> bool {
        let Some((parent, last)) = path.split_last() else { return true };
        match (parent.split_last().map(|(_, step)| step), last) {
            (Some(Step::Key("add")), Step::Index(_)) => self.capability(object.at(path)),
            (_, Step::Key("hostPath")) => self.host_path(object.at(path)),
            (_, Step::Key("hostPort")) => self.host_port(object.at(path)),
            _ => true,
        }
    }

    fn capability(&self, name: Value<'_>) -> bool {
        self.capabilities.as_ref().is_none_or(|names| names.iter().any(|own| own == name.text()))
    }

    fn host_path(&self, source: Value<'_>) -> bool {
        let path = source.get("path").text();
        // `/var/log/../..` must not pass for `/var/log/*`.
        let is_listed = |patterns: &[String]| match path.split('/').any(|part| part == "..") {
            true => patterns.iter().any(|pattern| pattern == path),
            false => glob::any_matches(patterns, path),
        };
        source.is_null() || self.host_paths.as_deref().is_none_or(is_listed)
    }

    fn host_port(&self, port: Value<'_>) -> bool {
        let port = port.as_int().unwrap_or(0);
        port == 0 || self.host_ports.as_ref().is_none_or(|ports| ports.contains(&port))
    }
}

/// Whether a pattern matches an image: as written, in full, or by its name without tag and digest.
pub(super) fn is_listed_image(patterns: &[String], image: &str) -> bool {
    let Ok(reference) = Reference::parse(image) else { return false };
    let names = |pattern: &String| {
        Reference::parse(pattern).is_ok_and(|own| {
            own.tag.is_none() && own.digest.is_none() && own.key() == reference.key()
        })
    };
    [image, reference.name(), &reference.to_string()]
        .iter()
        .any(|text| glob::any_matches(patterns, text))
        || patterns.iter().any(names)
}
