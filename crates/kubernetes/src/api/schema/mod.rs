//! The built-in kinds' fields, as kube-apiserver 1.34 has them: tables, in a [`notation`] of their own.
#![expect(non_upper_case_globals, reason = "types go by their names in the API")]

#[macro_use]
mod notation;
mod model;

pub(super) mod cluster;
pub(super) mod meta;
pub(super) mod network;
pub(super) mod pod;
pub(super) mod storage;
pub(super) mod volume;
pub(super) mod workload;

pub use model::Merge;
pub(super) use model::{Field, Struct, Type, Zero};
use podgate_document::Value;

/// A place in a built-in kind.
///
/// ```
/// use podgate_engine::api::{Merge, Schema};
///
/// let spec = Schema::of("v1", "Pod").and_then(|pod| pod.field("spec")).unwrap();
/// assert_eq!(spec.field("containers").unwrap().merge(), Merge::Keyed(&["name"]));
/// assert_eq!(spec.field("tolerations").unwrap().merge(), Merge::Atomic);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Schema(pub(super) &'static Type);

impl Schema {
    /// The top of a kind, in its present API version or a removed one of the same shape.
    pub fn of(api_version: &str, kind: &str) -> Option<Self> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Some(Self(match (group, kind) {
            ("", _) if version != "v1" => return None,
            ("", "Pod") => &pod::Pod,
            ("", "PodTemplate") => &workload::PodTemplate,
            ("", "ReplicationController") => &workload::ReplicationController,
            ("apps" | "extensions", "Deployment") => &workload::Deployment,
            ("apps" | "extensions", "ReplicaSet") => &workload::ReplicaSet,
            ("apps" | "extensions", "DaemonSet") => &workload::DaemonSet,
            ("apps", "StatefulSet") => &workload::StatefulSet,
            ("batch" | "extensions", "Job") => &workload::Job,
            ("batch", "JobTemplate") => &workload::JobTemplate,
            ("batch", "CronJob" | "ScheduledJob") => &workload::CronJob,
            ("", "Service") => &network::Service,
            ("", "Endpoints") => &network::Endpoints,
            ("networking.k8s.io", "Ingress") if version == "v1" => &network::Ingress,
            ("networking.k8s.io", "IngressClass") => &network::IngressClass,
            ("networking.k8s.io" | "extensions", "NetworkPolicy") => &network::NetworkPolicy,
            ("", "PersistentVolumeClaim") => &storage::PersistentVolumeClaim,
            ("", "PersistentVolume") => &storage::PersistentVolume,
            ("storage.k8s.io", "StorageClass") => &storage::StorageClass,
            ("", "ConfigMap") => &cluster::ConfigMap,
            ("", "Secret") => &cluster::Secret,
            ("", "ServiceAccount") => &cluster::ServiceAccount,
            ("", "Namespace") => &cluster::Namespace,
            ("", "LimitRange") => &cluster::LimitRange,
            ("", "ResourceQuota") => &cluster::ResourceQuota,
            ("rbac.authorization.k8s.io", "Role") => &cluster::Role,
            ("rbac.authorization.k8s.io", "ClusterRole") => &cluster::ClusterRole,
            ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
                &cluster::RoleBinding
            }
            ("policy", "PodDisruptionBudget") => &cluster::PodDisruptionBudget,
            ("scheduling.k8s.io", "PriorityClass") => &cluster::PriorityClass,
            ("autoscaling", "HorizontalPodAutoscaler") if matches!(version, "v2" | "v2beta2") => {
                &cluster::HorizontalPodAutoscaler
            }
            ("autoscaling", "HorizontalPodAutoscaler") if version == "v1" => {
                &cluster::HorizontalPodAutoscalerV1
            }
            _ => return None,
        }))
    }

    pub fn of_object(object: Value<'_>) -> Option<Self> {
        Self::of(object.get("apiVersion").text(), object.get("kind").text())
    }

    /// The `metadata` of any kind, a custom one too.
    pub fn metadata() -> Self {
        Self(&meta::ObjectMeta)
    }

    /// A known field of a struct, or any value of a map.
    pub fn field(self, name: &str) -> Option<Self> {
        match self.0 {
            Type::Struct(this) => this.field(name).map(|field| Self(field.of)),
            Type::Map(value, _) => Some(Self(value)),
            _ => None,
        }
    }

    /// Any item of a list.
    pub fn item(self) -> Option<Self> {
        if let Type::List(item, _) = self.0 { Some(Self(item)) } else { None }
    }

    /// The names of a struct's fields.
    pub fn field_names(self) -> impl Iterator<Item = &'static str> {
        let fields = self.0.as_struct().into_iter().flat_map(Struct::fields);
        fields.flat_map(|field| field.names).copied()
    }

    /// What a struct's field is when left out, as a port's `protocol` is for its list's key.
    pub fn default_of(self, name: &str) -> Option<Value<'static>> {
        self.0.as_struct()?.field(name)?.default.map(|default| default())
    }

    /// Whether the server could decode `value` here, whatever is inside it.
    pub fn accepts(self, value: Value<'_>) -> bool {
        super::types::accepts(self.0, value)
    }

    pub fn merge(self) -> Merge {
        match self.0 {
            Type::List(_, merge) | Type::Map(_, merge) => *merge,
            Type::Struct(this) => this.merge,
            _ => Merge::Atomic,
        }
    }
}

/// The keys that can name a volume's source, such as `hostPath`.
pub fn volume_source_keys() -> impl Iterator<Item = &'static str> {
    Schema(&volume::VolumeSource).field_names()
}

/// Those of the [`volume_source_keys`] that `volume` sets: one, if it is valid and defaulted.
pub fn volume_sources<'a>(volume: Value<'a>) -> impl Iterator<Item = &'a str> {
    let is_source = |key: &str| Schema(&volume::VolumeSource).field(key).is_some();
    let set = volume.entries().iter().filter(|(_, value)| !value.is_null());
    set.map(|&(key, _)| key).filter(move |key| is_source(key))
}
