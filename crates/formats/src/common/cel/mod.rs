//! CEL as admission runs it: matching, inputs, budgets, and patches made of values.

pub mod convert;
pub mod documents;
pub mod matching;
pub mod mutation;
pub mod read;
pub mod session;
pub mod validation;

/// The API group of Kubernetes' own admission policies.
pub const GROUP: &str = "admissionregistration.k8s.io";
