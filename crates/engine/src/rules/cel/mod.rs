//! ValidatingAdmissionPolicy and MutatingAdmissionPolicy, run as the API server runs them.

mod binding;
mod convert;
mod matching;
mod mutating;
mod params;
mod policy;
mod read;
mod session;
mod validating;
mod view;

use self::binding::Binding;
use self::mutating::{Mutating, MutatingPolicies};
use self::validating::Validating;
use super::{Entry, Stage};
use crate::policy::{Input, Policy};

const GROUP: &str = "admissionregistration.k8s.io";

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    let mutating = bound(input, "MutatingAdmissionPolicy", Mutating::read);
    let validating = bound(input, "ValidatingAdmissionPolicy", Validating::read);
    // One mutating policy can make another run again, so they are one rule.
    let together = Policy::named("mutating-admission-policies");
    let mutating = (!mutating.is_empty())
        .then(|| Entry::new(together, Stage::Cel, MutatingPolicies(mutating)));
    let validating = validating
        .into_iter()
        .map(|policy| Entry::new(Policy::named(&policy.name), Stage::Cel, policy));
    mutating.into_iter().chain(validating).collect()
}

/// The policies of one kind that have bindings.
fn bound<'a, T>(
    input: &mut Input<'a>,
    kind: &str,
    read: policy::Reader<T>,
) -> Vec<policy::Bound<T>> {
    let definitions: Vec<_> =
        input.consult(|kind| kind.name == "CustomResourceDefinition").collect();
    let binding_kind = format!("{kind}Binding");
    let mut bindings = input.take(|other| other.is(GROUP, &binding_kind), Binding::read);
    // A policy that fails to load is here too, so that its bindings are not called stray.
    let mut names = Vec::new();
    let mut policies = input.take(
        |other| other.is(GROUP, kind),
        |object| {
            names.push(object.get("metadata").get("name").text());
            policy::Bound::read(object, &definitions, read)
        },
    );
    for binding in bindings.iter().filter(|binding| !names.contains(&binding.policy.as_str())) {
        input.note(format!(
            "{binding_kind} `{}` has no effect: no {kind} is named `{}`",
            binding.name, binding.policy
        ));
    }
    policies.retain_mut(|policy| {
        policy.bindings =
            bindings.extract_if(.., |binding| binding.policy == policy.name).collect();
        if policy.bindings.is_empty() {
            input.note(format!(
                "{kind} `{}` has no effect: no {binding_kind} names it",
                policy.name
            ));
        }
        !policy.bindings.is_empty()
    });
    policies
}
