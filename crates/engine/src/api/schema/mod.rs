//! The built-in kinds' fields, as kube-apiserver 1.34 has them.
//!
//! The tables are written in this notation:
//!
//! | Written | Meaning |
//! | --- | --- |
//! | `a b: Str` | Fields `a` and `b`, dropped when empty or zero (Go's `omitempty`) |
//! | `a: *Str` | Kept whenever it is set (a Go pointer) |
//! | `a: !Str` | Always there, if only as a zero value |
//! | `a: ?Str` | Always there, if only as null |
//! | `a: Str = "x"` | With a default |
//! | `[T]`, `[T as set]`, `[T by a b]` | A list that merges as a whole, by value, or by key |
//! | `{T}`, `{T as atomic}` | A map that merges by key, or as a whole |
//! | `S as atomic {…}` | A struct that merges as a whole |
//! | `S from T {…}` | A struct that has `T`'s other fields too |
//! | `S then f {…}` | A struct with defaults that depend on its other fields, which `f` sets |
//!
//! Of a `status`, only what the server fills in unasked is listed.
#![expect(non_upper_case_globals, reason = "types go by their names in the API")]

use podgate_document::Value;

use super::edit::Edit;

macro_rules! structs {
    ($($name:ident $(as $merge:ident)? $(from $base:ident)? $(then $then:path)? { $($body:tt)* })*) => {$(
        pub(in crate::api) static $name: Type = Type::Struct(&Struct {
            fields: fields!([] $($body)*),
            base: either!($(Some(&$base),)? None),
            merge: either!($(merge!($merge),)? Merge::Granular),
            then: either!($(Some($then),)? None),
        });
    )*};
}

macro_rules! fields {
    ([$($done:expr,)*]) => { &[$($done,)*] };
    ($done:tt $($name:ident)+: * $($rest:tt)+) => { fields!(@ $done Kept $($name)+: $($rest)+) };
    ($done:tt $($name:ident)+: ! $($rest:tt)+) => { fields!(@ $done Emitted $($name)+: $($rest)+) };
    ($done:tt $($name:ident)+: ? $($rest:tt)+) => { fields!(@ $done Nullable $($name)+: $($rest)+) };
    ($done:tt $($name:ident)+: $($rest:tt)+) => { fields!(@ $done Dropped $($name)+: $($rest)+) };
    (@ [$($done:tt)*] $zero:ident $($name:ident)+: $type:tt $(= $default:expr)?; $($rest:tt)*) => {
        fields!([$($done)* Field {
            names: &[$(stringify!($name)),+],
            of: &type_of!($type),
            zero: Zero::$zero,
            default: either!($(Some(|| Value::from($default)),)? None),
        },] $($rest)*)
    };
}

macro_rules! type_of {
    ([$item:ident]) => { Type::List(&$item, Merge::Atomic) };
    ([$item:ident as $merge:ident]) => { Type::List(&$item, merge!($merge)) };
    ([$item:ident by $($key:ident)+]) => { Type::List(&$item, Merge::Keyed(&[$(stringify!($key)),+])) };
    ({$item:ident}) => { Type::Map(&$item, Merge::Granular) };
    ({$item:ident as $merge:ident}) => { Type::Map(&$item, merge!($merge)) };
    ($name:ident) => { $name };
}

macro_rules! merge {
    (atomic) => {
        Merge::Atomic
    };
    (set) => {
        Merge::Set
    };
}

/// The first of its arguments.
macro_rules! either {
    ($first:expr $(, $second:expr)?) => {
        $first
    };
}

pub(super) mod cluster;
pub(super) mod meta;
pub(super) mod network;
pub(super) mod pod;
pub(super) mod storage;
pub(super) mod volume;
pub(super) mod workload;

/// What the tables are written with.
mod notation {
    pub(super) use podgate_document::Value;

    pub(super) use super::Type::{
        Amount, Bool, Bytes, Int32, Int64, IntOrStr, Quantity, Str, Time,
    };
    pub(super) use super::meta::*;
    pub(super) use super::{Field, Merge, Struct, Type, Zero};
    pub(super) use crate::api::edit::EMPTY;
}

#[derive(Debug)]
pub(super) enum Type {
    Bool,
    Int32,
    Int64,
    IntOrStr,
    Str,
    /// Base64.
    Bytes,
    Time,
    Quantity,
    /// A quantity in a list of resources, which is rounded up to thousandths.
    Amount,
    List(&'static Type, Merge),
    Map(&'static Type, Merge),
    Struct(&'static Struct),
}

#[derive(Debug)]
pub(super) struct Struct {
    fields: &'static [Field],
    base: Option<&'static Type>,
    merge: Merge,
    pub then: Option<fn(&mut Edit<'_>)>,
}

/// The fields of a struct that are alike in all but name.
#[derive(Debug)]
pub(super) struct Field {
    pub names: &'static [&'static str],
    pub of: &'static Type,
    pub zero: Zero,
    pub default: Option<fn() -> Value<'static>>,
}

/// What becomes of a field that is empty, false or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Zero {
    Dropped,
    Kept,
    /// Kept, and put there if the field is missing.
    Emitted,
    /// Kept, and null is put there if the field is missing.
    Nullable,
}

/// How server-side apply combines two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// One replaces the other. So it is with every scalar.
    Atomic,
    /// A map or struct, key by key.
    Granular,
    /// A list of distinct scalars.
    Set,
    /// A list of structs, which these fields tell apart.
    Keyed(&'static [&'static str]),
}

impl Struct {
    #[inline]
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        let own = self.fields.iter().find(|field| field.names.contains(&name));
        own.or_else(|| self.base()?.field(name))
    }

    pub fn fields(&self) -> impl Iterator<Item = &'static Field> {
        std::iter::successors(Some(self), |this| this.base()).flat_map(|this| this.fields)
    }

    fn base(&self) -> Option<&'static Self> {
        self.base?.as_struct()
    }
}

impl Type {
    fn as_struct(&self) -> Option<&'static Struct> {
        if let Self::Struct(this) = self { Some(this) } else { None }
    }
}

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
