//! Kyverno's policies: ClusterPolicy and Policy, the CEL kinds, and their exceptions.
//!
//! A policy runs against a [`Host`](podgate_kyverno::Host), and gives one result for each rule.
//! `admission` makes findings of those, and [`offline`] hands them to `podgate test`.

mod admission;
mod cel;
mod cluster;
mod filters;
mod legacy;
pub mod offline;
mod policy;
mod registries;

use podgate_engine::{Compiled, Format, Loader, PolicyKind, Role, RuleInfo};

use self::policy::Exceptions;
pub use self::policy::Status;

const LEGACY: &str = "kyverno.io";
const CEL: &str = "policies.kyverno.io";

const EXCEPTIONS: [PolicyKind; 2] = [
    PolicyKind::new(LEGACY, "PolicyException", Role::Exception).namespaced(),
    PolicyKind::new(CEL, "PolicyException", Role::Exception).namespaced(),
];

/// In the order in which they change an object.
const POLICIES: [PolicyKind; 6] = [
    PolicyKind::new(LEGACY, "ClusterPolicy", Role::Policy),
    PolicyKind::new(LEGACY, "Policy", Role::Policy).namespaced(),
    PolicyKind::new(CEL, "MutatingPolicy", Role::Policy),
    PolicyKind::new(CEL, "NamespacedMutatingPolicy", Role::Policy).namespaced(),
    PolicyKind::new(CEL, "ValidatingPolicy", Role::Policy),
    PolicyKind::new(CEL, "NamespacedValidatingPolicy", Role::Policy).namespaced(),
];

const KINDS: [PolicyKind; 8] = {
    let ([a, b, c, d, e, f], [g, h]) = (POLICIES, EXCEPTIONS);
    [a, b, c, d, e, f, g, h]
};

pub(crate) struct Kyverno;

impl Format for Kyverno {
    fn name(&self) -> &'static str {
        "kyverno"
    }

    fn kinds(&self) -> &'static [PolicyKind] {
        &KINDS
    }

    fn rules(&self) -> &'static [RuleInfo] {
        &[RuleInfo {
            id: "kyverno/*",
            summary: "The object fails a rule of a Kyverno policy, or the rule could not be evaluated.",
            details: "\
                The id ends in the rule's name, and the message is the policy's own. A \
                ValidatingPolicy or MutatingPolicy has no rules, so there the id ends in the \
                policy's name. A name that starts with `autogen-` is the copy that Kyverno makes of \
                a rule for pods, to judge workloads.",
        }]
    }

    fn compile(&self, loader: &mut Loader<'_>) -> Vec<Compiled> {
        let (namespace, mut exceptions) =
            (loader.default_namespace().to_owned(), Exceptions::default());
        for kind in &EXCEPTIONS {
            loader.take(kind, |document| exceptions.read(document, &namespace));
        }
        let mut compiled = Vec::new();
        for kind in &POLICIES {
            compiled.extend(
                loader.take(kind, |document| admission::compile(document, &namespace, &exceptions)),
            );
        }
        let (compiled, notes): (_, Vec<_>) = compiled.into_iter().unzip();
        notes.into_iter().flatten().for_each(|note| loader.note(note));
        compiled
    }
}
