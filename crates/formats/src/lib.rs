//! The policy formats that podgate runs. Each is a module, and none imports another.
//!
//! ```
//! use podgate_document::{Arena, Source};
//! use podgate_engine::{Manifest, Offline, Submitter, Timestamp};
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
//! let policies = podgate_formats::load(&arena, &definitions, &Default::default()).expect("it is valid");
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
#![deny(missing_docs)]

mod admission_policy;
mod api_server;
mod common;
pub mod gatekeeper;
pub mod kyverno;
pub mod openshift;
pub mod pod_policy;
pub mod psp_scc;
mod sigstore;
mod unsupported;

use podgate_document::{Arena, Value};
use podgate_engine::{Format, LoadError, LoadOptions, PolicySet, RuleInfo};

/// Every format. Within a stage, rules run in this order.
pub const ALL: &[&dyn Format] = &[
    &api_server::ApiServer,
    &admission_policy::AdmissionPolicies,
    &kyverno::Kyverno,
    &gatekeeper::Gatekeeper,
    &openshift::OpenShift,
    &pod_policy::PodPolicies,
    // After PodPolicy, to see the images that its rewrites lead to.
    &sigstore::Sigstore,
    &psp_scc::PspAndScc,
    // Last, to refuse what no other has taken.
    &unsupported::Unsupported,
];

/// Compiles documents of policies in any format, and of the objects that they consult.
pub fn load<'a>(
    arena: &'a Arena,
    documents: &[Value<'a>],
    options: &LoadOptions,
) -> Result<PolicySet, Vec<LoadError<'a>>> {
    PolicySet::load(ALL, arena, documents, options)
}

/// Whether a document among policies is meant as an object, rather than for some other program.
pub fn is_intended_as_policy(document: Value<'_>) -> bool {
    podgate_engine::policy::is_intended(ALL, document)
}

/// Every rule id, with its page.
pub fn rules() -> impl Iterator<Item = &'static RuleInfo> {
    ALL.iter().flat_map(|format| format.rules()).chain(podgate_engine::RULES)
}

/// The page of a finding's rule.
pub fn rule(id: &str) -> Option<&'static RuleInfo> {
    rules().find(|rule| rule.describes(id))
}

/// Runs the architecture page's example of a format.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/architecture.md")]
struct Architecture;
