//! podgate's own PodPolicy: a scope, and one optional section for each family of rules.

mod anti_affinity;
mod apparmor;
mod binding;
mod catalog;
mod daemon_set;
mod defaults;
mod images;
mod legacy;
mod limit_ranges;
mod overrides;
mod pod_security;
mod require;
mod yunikorn;

use std::mem::take;

use podgate_document::{Arena, Invalid, Node, Source};
use podgate_engine::policy::{Exempt, GROUP, own_name};
use podgate_engine::{
    Action, Compiled, Format, Loader, Policy, PolicyKind, Role, Rule, RuleInfo, Scope, Stage,
};
use podgate_kubernetes::CustomWorkload;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::common::edits::Toleration;

const KIND: PolicyKind = PolicyKind::new(GROUP, "PodPolicy", Role::Policy).in_any_group();

/// What applies until a policy is loaded: deny below `baseline`, and warn below `restricted`.
pub const DEFAULT: &str = include_str!("default.yaml");

/// Which pods a policy covers, and what it asks of them. Every section is optional.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PodPolicySpec {
    /// `deny`, the default, enforces the policy. `warn` and `audit` report, and change nothing.
    action: Action,
    r#match: Scope,
    exempt: Exempt,
    /// Further kinds whose pod templates every policy judges.
    workloads: Vec<CustomWorkload>,
    pod_security: Option<pod_security::Settings>,
    require: Option<require::Require>,
    anti_affinity: Option<anti_affinity::Settings>,
    images: Option<images::Settings>,
    defaults: Option<defaults::Defaults>,
    overrides: Option<overrides::Overrides>,
    app_armor: Option<apparmor::AppArmor>,
    legacy_annotations: Option<legacy::Settings>,
    binding: Option<binding::Settings>,
    yunikorn: Option<yunikorn::Settings>,
}

/// The PodPolicy format.
pub(crate) struct PodPolicies;

impl Format for PodPolicies {
    fn name(&self) -> &'static str {
        "pod-policy"
    }

    fn kinds(&self) -> &'static [PolicyKind] {
        &[KIND]
    }

    fn rules(&self) -> &'static [RuleInfo] {
        catalog::RULES
    }

    fn compile(&self, loader: &mut Loader<'_>) -> Vec<Compiled> {
        let release = loader.release();
        let mut policies = loader.take(&KIND, |object| {
            for section in ["defaults", "overrides"] {
                Toleration::check_release(
                    object.get("spec").get(section).get("tolerations"),
                    release,
                )?;
            }
            PodPolicy::read(object)
        });
        if loader.claim_default() {
            policies = default_policies();
        }
        policies
            .iter()
            .flat_map(|policy| &policy.spec.workloads)
            .for_each(|kind| loader.add_workload(kind));
        let policies = &policies;
        let families = [
            legacy::compile(policies),
            defaults::compile(policies),
            overrides::compile(policies),
            each(policies, Stage::Overrides, |spec| spec.app_armor.clone()),
            images::compile(policies),
            yunikorn::compile(policies),
            binding::compile(policies),
            each(policies, Stage::Scheduling, |spec| spec.anti_affinity.clone()),
            require::compile(policies),
            each(policies, Stage::Security, |spec| spec.pod_security.clone()),
        ];
        families.into_iter().flatten().collect()
    }
}

struct PodPolicy {
    policy: Policy,
    spec: PodPolicySpec,
}

impl PodPolicy {
    fn read(object: Node<'_>) -> Result<Self, Invalid<'_>> {
        own_name(object)?;
        let mut spec: PodPolicySpec = object.get("spec").decode()?;
        let mut policy = Policy::of(object)?;
        policy.action = policy.action.min(spec.action);
        policy.is_on_trial &= spec.action == Action::Deny;
        (policy.scope, policy.exempt) = (take(&mut spec.r#match), take(&mut spec.exempt));
        Ok(Self { policy, spec })
    }
}

fn default_policies() -> Vec<PodPolicy> {
    let (arena, source) = (Arena::new(), Source::new(DEFAULT));
    let documents = source.documents(&arena).expect("the default policy is YAML");
    let read =
        |value| PodPolicy::read(Node::root(&arena, value)).expect("the default policy is valid");
    documents.iter().map(|document| read(document.value)).collect()
}

/// One section of each policy that has it, in order of the policy's name.
fn sections<T>(
    policies: &[PodPolicy],
    section: impl Fn(&PodPolicySpec) -> Option<T>,
) -> impl Iterator<Item = (Policy, T)> {
    policies
        .iter()
        .filter_map(move |it| section(&it.spec).map(|section| (it.policy.clone(), section)))
}

/// The same, for a section that is itself a rule.
fn each<R: Rule>(
    policies: &[PodPolicy],
    stage: Stage,
    section: impl Fn(&PodPolicySpec) -> Option<R>,
) -> Vec<Compiled> {
    sections(policies, section).map(|(policy, rule)| Compiled::new(policy, stage, rule)).collect()
}
