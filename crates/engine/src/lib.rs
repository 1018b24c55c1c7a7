//! podgate's admission engine: policies and a request in, a decision out.
//!
//! It does no I/O and reads no clock. What it must know of the world it asks of [`Facts`].
//!
//! ```
//! use podgate_document::{Arena, Source};
//! use podgate_engine::{Manifest, Offline, PolicySet, Submitter, Timestamp};
//!
//! let policy = Source::new(
//!     "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: tenants},
//!       spec: {podSecurity: {level: baseline}}}",
//! );
//! let pod = Source::new(
//!     "{apiVersion: v1, kind: Pod, metadata: {name: web},
//!       spec: {hostPID: true, containers: [{name: web, image: nginx}]}}",
//! );
//!
//! let arena = Arena::new();
//! let definitions = [policy.documents(&arena)?[0].value];
//! let policies = PolicySet::load(&arena, &definitions, &Default::default()).expect("it is valid");
//! let facts = Offline { policies: &policies, now: Timestamp::now() };
//!
//! let manifest = Manifest::of(pod.documents(&arena)?[0].value);
//! let submitter = Submitter::default();
//! let verdict = policies.judge(&arena, manifest, &submitter, &facts)?;
//!
//! assert!(!verdict.decision.allowed());
//! let finding = &verdict.decision.findings[0];
//! assert_eq!(finding.rule, "pod-security/host-namespaces");
//! assert_eq!(finding.path.to_string(), "spec.hostPID");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod admission;
mod context;
mod decision;
pub mod facts;
mod manifest;
pub mod policy;
mod response;
pub mod rules;
mod well_formed;

pub use admission::{Origin, Phase};
pub use decision::{Action, Decision, Finding, Reason, Turn};
pub use facts::{Facts, Offline, Pending};
pub use jiff::Timestamp;
pub use manifest::{Manifest, Submitter, Verdict};
pub use policy::{LoadError, LoadOptions, PolicySet};
pub use response::Response;
