//! The PodPolicy kind: a scope, and one optional section for each rule family.

use podgate_document::{Invalid, Node};
use podgate_kubernetes::CustomWorkload;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::scope::{Exempt, Match, Policy};
use crate::Action;
use crate::rules::{anti_affinity, binding, edits, images, legacy, pod_security, yunikorn};

/// The `apiVersion` of podgate's own kinds.
pub const API_VERSION: &str = "podgate.dev/v1";

/// Which pods a policy covers, and what it asks of them. Every section is optional.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PodPolicySpec {
    /// `deny`, the default, enforces the policy. `warn` and `audit` report, and change nothing.
    action: Action,
    r#match: Match,
    exempt: Exempt,
    /// Further kinds whose pod templates every policy judges.
    pub(crate) workloads: Vec<CustomWorkload>,
    pub(crate) pod_security: Option<pod_security::Settings>,
    pub(crate) anti_affinity: Option<anti_affinity::Settings>,
    pub(crate) images: Option<images::Settings>,
    pub(crate) defaults: Option<edits::Defaults>,
    pub(crate) overrides: Option<edits::Overrides>,
    pub(crate) app_armor: Option<edits::AppArmor>,
    pub(crate) legacy_annotations: Option<legacy::Settings>,
    pub(crate) binding: Option<binding::Settings>,
    pub(crate) yunikorn: Option<yunikorn::Settings>,
}

pub(crate) struct PodPolicy {
    pub policy: Policy,
    pub spec: PodPolicySpec,
}

impl PodPolicy {
    pub(super) fn read(object: Node<'_>) -> Result<Self, Invalid<'_>> {
        let name = own_name(object)?;
        let spec: PodPolicySpec = object.get("spec").decode()?;
        let policy = Policy {
            action: spec.action,
            r#match: spec.r#match.clone(),
            exempt: spec.exempt.clone(),
            ..Policy::named(name)
        };
        Ok(Self { policy, spec })
    }
}

/// Checks what podgate's own kinds have around their `spec`, and returns the object's name.
pub(super) fn own_name<'a>(object: Node<'a>) -> Result<&'a str, Invalid<'a>> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
    struct Envelope {
        api_version: String,
        kind: IgnoredAny,
        metadata: IgnoredAny,
        spec: IgnoredAny,
        status: IgnoredAny,
    }
    if object.decode::<Envelope>()?.api_version != API_VERSION {
        return Err(object.get("apiVersion").invalid(format_args!("expected `{API_VERSION}`")));
    }
    let name = object.get("metadata").get("name");
    name.as_str().filter(|name| !name.is_empty()).ok_or_else(|| name.invalid("a name is required"))
}
