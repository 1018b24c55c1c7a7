//! ValidatingAdmissionPolicy and MutatingAdmissionPolicy, run as the API server runs them.

mod binding;
mod catalog;
mod mutating;
mod params;
mod policy;
mod validating;

use foldhash::HashMap;
use podgate_engine::{
    Action, Compiled, Format, Loader, Phase, Policy, PolicyKind, Role, RuleInfo, Stage,
};

use self::binding::Binding;
use self::mutating::{Mutating, MutatingPolicies};
use self::policy::{Bound, Reader};
use self::validating::Validating;
use crate::common::cel::GROUP;

const VALIDATING: PolicyKind = PolicyKind::new(GROUP, "ValidatingAdmissionPolicy", Role::Policy);
const VALIDATING_BINDING: PolicyKind =
    PolicyKind::new(GROUP, "ValidatingAdmissionPolicyBinding", Role::Support);
const MUTATING: PolicyKind = PolicyKind::new(GROUP, "MutatingAdmissionPolicy", Role::Policy);
const MUTATING_BINDING: PolicyKind =
    PolicyKind::new(GROUP, "MutatingAdmissionPolicyBinding", Role::Support);

/// The format of Kubernetes' own CEL policies.
pub(crate) struct AdmissionPolicies;

impl Format for AdmissionPolicies {
    fn name(&self) -> &'static str {
        "admission-policy"
    }

    fn kinds(&self) -> &'static [PolicyKind] {
        &[VALIDATING, VALIDATING_BINDING, MUTATING, MUTATING_BINDING]
    }

    fn rules(&self) -> &'static [RuleInfo] {
        catalog::RULES
    }

    fn compile(&self, loader: &mut Loader<'_>) -> Vec<Compiled> {
        let mut mutating = bound(loader, &MUTATING, &MUTATING_BINDING, Mutating::read);
        mutating.iter_mut().for_each(|bound| loader.apply_options(&mut bound.policy));
        // A policy that only reports changes nothing.
        mutating.retain(|bound| bound.policy.action == Action::Deny);
        let mut compiled = Vec::new();
        // One mutating policy can make another run again, so they are one rule.
        if !mutating.is_empty() {
            let (together, needs) = (
                Policy::named("mutating-admission-policies"),
                policy::needs(&mutating, Phase::Mutate),
            );
            compiled.push(
                Compiled::new(together, Stage::General, MutatingPolicies(mutating)).needing(needs),
            );
        }
        for bound in bound(loader, &VALIDATING, &VALIDATING_BINDING, Validating::read) {
            let needs = policy::needs(std::slice::from_ref(&bound), Phase::Validate);
            compiled
                .push(Compiled::new(bound.policy.clone(), Stage::General, bound).needing(needs));
        }
        compiled
    }
}

/// The policies of one kind that have bindings.
fn bound<T>(
    loader: &mut Loader<'_>,
    kind: &PolicyKind,
    binding_kind: &PolicyKind,
    read: Reader<T>,
) -> Vec<Bound<T>> {
    let definitions: Vec<_> =
        loader.consult(|kind| kind.name == "CustomResourceDefinition").collect();
    let all_bindings = loader.take(binding_kind, Binding::read);
    // A policy that fails to load is here too, so that its bindings are not called stray.
    let release = loader.release();
    let mut bindings = HashMap::<_, Vec<_>>::default();
    let mut policies = loader.take(kind, |object| {
        bindings.insert(object.get("metadata").get("name").text().to_owned(), Vec::new());
        Bound::read(object, &definitions, release, read)
    });
    let (kind, binding_kind) = (kind.name, binding_kind.name);
    for binding in all_bindings {
        match bindings.get_mut(&binding.policy) {
            Some(own) => own.push(binding),
            None => loader.note(format!(
                "{binding_kind} `{}` has no effect: no {kind} is named `{}`",
                binding.name, binding.policy
            )),
        }
    }
    policies.retain_mut(|bound| {
        let name = &bound.policy.name;
        bound.bindings = bindings.remove(name).unwrap_or_default();
        if bound.bindings.is_empty() {
            loader.note(format!("{kind} `{name}` has no effect: no {binding_kind} names it"));
        }
        !bound.bindings.is_empty()
    });
    policies
}
