//! Kubernetes as admission meets it: requests, pods and workloads, and what the API server does to
//! them by itself. It knows no policy.

#![deny(missing_docs)]

pub mod annotations;
pub mod api;
mod binding;
pub mod glob;
pub mod go;
pub mod image;
pub mod names;
pub mod network;
pub mod patch;
pub mod plugins;
mod pod;
pub mod pod_security;
pub mod profile;
mod quantity;
mod release;
mod request;
mod selector;
pub mod static_pod;
pub mod validation;
pub mod words;
mod workload;

pub use binding::Binding;
pub use pod::{Container, ContainerKind, MIRROR_ANNOTATION, Pod};
pub use quantity::Quantity;
pub use release::{NotARelease, Release};
pub use request::{Kind, Operation, Request, User};
pub use selector::Selector;
pub use workload::{
    Controller, CustomWorkload, Positions, Workload, Workloads, daemon_taints, in_written_order,
};

/// The API server sets this label of every Namespace to its name.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";
