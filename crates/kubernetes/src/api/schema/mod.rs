//! The built-in kinds and their fields, in every release: tables generated from OpenAPI, with a
//! hand-written overlay.

#[rustfmt::skip]
pub(super) mod generated;
mod model;
mod overlay;

pub use model::Merge;
pub(super) use model::{BuiltInKind, Field, Struct, Type};
pub(super) use overlay::Zero;
use podgate_document::Value;

use crate::{Kind, Release};

static METADATA: Type = Type::Object(&generated::ObjectMeta, Merge::Granular);
pub(super) static POD_TEMPLATE: Type = Type::Object(&generated::PodTemplateSpec, Merge::Granular);

/// A place in a built-in kind. It has the fields of every release, until one is chosen.
///
/// ```
/// use podgate_kubernetes::api::{Merge, Schema};
///
/// let spec = Schema::of("v1", "Pod").and_then(|pod| pod.field("spec")).unwrap();
/// assert_eq!(spec.field("containers").unwrap().merge(), Merge::Keyed(&["name"]));
/// assert_eq!(spec.field("tolerations").unwrap().merge(), Merge::Atomic);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Schema {
    pub(super) of: &'static Type,
    release: Option<Release>,
}

impl Schema {
    pub(super) fn new(of: &'static Type) -> Self {
        Self { of, release: None }
    }

    /// The top of a kind, in its present API version or a removed one of the same shape.
    pub fn of(api_version: &str, kind: &str) -> Option<Self> {
        let Kind { group, version, .. } = Kind::new(api_version, kind);
        let (api_version, kind) = match (group, kind) {
            ("apps" | "extensions", "Deployment" | "ReplicaSet" | "DaemonSet")
            | ("apps", "StatefulSet") => ("apps/v1", kind),
            ("batch" | "extensions", "Job") => ("batch/v1", kind),
            ("batch", "CronJob" | "ScheduledJob") => ("batch/v1", "CronJob"),
            ("networking.k8s.io" | "extensions", "NetworkPolicy")
            | ("networking.k8s.io", "IngressClass") => ("networking.k8s.io/v1", kind),
            ("autoscaling", _) if version == "v2beta2" => ("autoscaling/v2", kind),
            ("rbac.authorization.k8s.io", _) => ("rbac.authorization.k8s.io/v1", kind),
            ("scheduling.k8s.io", _) => ("scheduling.k8s.io/v1", kind),
            ("storage.k8s.io", _) => ("storage.k8s.io/v1", kind),
            ("policy", _) => ("policy/v1", kind),
            _ => (api_version, kind),
        };
        let known = versions_of(kind).iter().find(|known| known.api_version == api_version)?;
        known.of.as_struct().map(|_| Self::new(&known.of))
    }

    /// The top of an object's kind.
    pub fn of_object(object: Value<'_>) -> Option<Self> {
        Self::of(object.get("apiVersion").text(), object.get("kind").text())
    }

    /// The `metadata` of any kind, a custom one too.
    pub fn metadata() -> Self {
        Self::new(&METADATA)
    }

    /// The top of a pod template.
    pub fn pod_template() -> Self {
        Self::new(&POD_TEMPLATE)
    }

    /// The same place, with only the fields that `release` has.
    #[must_use]
    pub fn in_release(self, release: Release) -> Self {
        Self { release: Some(release), ..self }
    }

    /// A known field of a struct, or any value of a map.
    pub fn field(self, name: &str) -> Option<Self> {
        let of = match self.of {
            Type::Object(this, _) => &this.field(name).filter(|field| self.has(field))?.of,
            Type::Map(value, _) => value,
            Type::Any => self.of,
            _ => return None,
        };
        Some(Self { of, ..self })
    }

    /// Any item of a list.
    pub fn item(self) -> Option<Self> {
        if let Type::List(of, _) = self.of { Some(Self { of, ..self }) } else { None }
    }

    /// The names of a struct's fields.
    pub fn field_names(self) -> impl Iterator<Item = &'static str> {
        let fields = self.of.as_struct().into_iter().flat_map(|this| this.fields);
        fields.filter(move |field| self.has(field)).map(|field| field.name)
    }

    /// What a struct's field is when left out, as a port's `protocol` is for its list's key.
    pub fn default_of(self, name: &str) -> Option<Value<'static>> {
        let this = self.of.as_struct()?;
        Some(this.behaviour().fields[this.position(name)?].default).filter(|it| !it.is_null())
    }

    /// Whether podgate knows nothing of what is here, as in a `status`.
    pub fn is_opaque(self) -> bool {
        matches!(self.of, Type::Any)
    }

    /// Whether the server could decode `value` here, whatever is inside it.
    pub fn accepts(self, value: Value<'_>) -> bool {
        super::types::accepts(self.of, value)
    }

    /// How server-side apply combines two values here.
    pub fn merge(self) -> Merge {
        match self.of {
            Type::List(_, merge) | Type::Map(_, merge) | Type::Object(_, merge) => *merge,
            _ => Merge::Atomic,
        }
    }

    fn has(self, field: &Field) -> bool {
        self.release.is_none_or(|release| field.releases.contains(release))
    }
}

/// Each API version that has had a kind of this name, in the releases that podgate knows.
pub(super) fn versions_of(kind: &str) -> &'static [BuiltInKind] {
    let rest = &generated::KINDS[generated::KINDS.partition_point(|known| known.name < kind)..];
    &rest[..rest.iter().take_while(|known| known.name == kind).count()]
}

/// The keys that can name a volume's source, such as `hostPath`.
pub fn volume_source_keys() -> impl Iterator<Item = &'static str> {
    generated::Volume.fields.iter().map(|field| field.name).filter(|name| *name != "name")
}

/// Those of the [`volume_source_keys`] that `volume` sets: one, if it is valid and defaulted.
pub fn volume_sources<'a>(volume: Value<'a>) -> impl Iterator<Item = &'a str> {
    let is_source = |key: &&str| *key != "name" && generated::Volume.field(key).is_some();
    let set = volume.entries().iter().filter(|(_, value)| !value.is_null());
    set.map(|&(key, _)| key).filter(is_source)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tables_describe_the_newest_release() {
        assert_eq!(super::generated::NEWEST, crate::Release::NEWEST.minor());
    }
}
