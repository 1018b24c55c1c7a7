//! The PolicyException of `kyverno.io`.

use podgate_document::Node;
use podgate_jmespath::wildcard;
use podgate_kyverno::{
    Conditions, Error, Match, Read, Reader, Result, Scope, Subject, known_fields,
};
use serde::Deserialize;

use super::pod_security::Exclusion;
use crate::kyverno::policy::Header;

pub(in crate::kyverno) struct Exception {
    /// With its namespace.
    pub(super) name: String,
    /// If there are any, a `podSecurity` rule is spared only these.
    pub(super) controls: Vec<Exclusion>,
    pub(super) uses_roles: bool,
    targets: Vec<Target>,
    matches: Match,
    conditions: Conditions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Target {
    policy_name: String,
    rule_names: Vec<String>,
}

impl Exception {
    pub fn read(name: String, spec: Node<'_>) -> Read<'_, Self> {
        known_fields(spec, &["exceptions", "match", "conditions", "podSecurity", "background"])?;
        known_fields(spec.get("match"), &["any", "all"])?;
        let mut reader = Reader::default();
        let (matches, conditions) =
            (reader.match_block(spec.get("match"))?, reader.conditions(spec.get("conditions"))?);
        let (targets, controls) =
            (spec.get("exceptions").decode()?, spec.get("podSecurity").decode_or_default()?);
        Ok(Self { name, controls, uses_roles: reader.uses.roles, targets, matches, conditions })
    }

    /// A namespaced policy goes by `NAMESPACE/NAME`.
    pub(super) fn names(&self, policy: &Header, rule: &str) -> bool {
        self.targets.iter().any(|target| {
            let (tenant, name) =
                target.policy_name.split_once('/').unwrap_or(("", &target.policy_name));
            (tenant, name) == (&policy.tenant, &policy.name)
                && wildcard::any_matches(&target.rule_names, rule)
        })
    }

    /// A condition that cannot be evaluated waives nothing.
    pub(super) fn applies<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a, bool> {
        if !self.matches.matches(scope, Subject::Requester)? {
            return Ok(false);
        }
        self.conditions
            .hold(scope)
            .or_else(|error| if error == Error::Interrupted { Err(error) } else { Ok(false) })
    }
}
