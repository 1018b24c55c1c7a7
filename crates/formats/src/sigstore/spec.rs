//! Reading a ClusterImagePolicy.

use std::sync::Arc;

use podgate_document::{Invalid, Node, Value, nearest};
use podgate_engine::{Action, Policy, View};
use podgate_kubernetes::{Kind, Selector};
use serde::Deserialize;

use super::authority::Authority;
use super::images::Globs;

/// For the kind of a pod's owner, the workloads that such a pod may come from.
const MAKERS: [(&str, &[&str]); 5] = [
    ("ReplicaSet", &["replicasets", "deployments"]),
    ("Job", &["jobs", "cronjobs"]),
    ("StatefulSet", &["statefulsets"]),
    ("DaemonSet", &["daemonsets"]),
    ("ReplicationController", &["replicationcontrollers"]),
];

pub(super) struct Read {
    pub policy: Policy,
    pub spec: Arc<Spec>,
}

pub(super) struct Spec {
    pub images: Globs,
    pub authorities: Vec<Authority>,
    resources: Vec<Resource>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Resource {
    group: String,
    version: String,
    resource: String,
    selector: Selector,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Enforce,
    Warn,
}

pub(super) fn read(object: Node<'_>) -> Result<Read, Invalid<'_>> {
    let fields = ["images", "authorities", "mode", "match", "policy"];
    let spec = known_fields(object.get("spec"), &fields)?;
    refuse_policy(spec.get("policy"))?;
    let mut policy = Policy::of(object)?;
    if let Mode::Warn = spec.get("mode").decode_or_default()? {
        (policy.action, policy.is_on_trial) = (policy.action.min(Action::Warn), false);
    }
    let authorities = spec.get("authorities");
    if authorities.items().len() == 0 {
        return Err(authorities.invalid("list at least one authority"));
    }
    let spec = Spec {
        images: Globs::read(spec.get("images"))?,
        authorities: authorities
            .items()
            .enumerate()
            .map(Authority::read)
            .collect::<Result<_, _>>()?,
        resources: spec.get("match").decode_or_default()?,
    };
    Ok(Read { policy, spec: Arc::new(spec) })
}

impl Spec {
    /// Whether `match` selects the pod, or the workload that it is predicted for.
    pub fn selects(&self, view: &View<'_>) -> bool {
        let mut requests = [Some(&view.request), view.owner.as_ref()].into_iter().flatten();
        self.resources.is_empty()
            || requests.any(|request| {
                let mut resources = self.resources.iter();
                resources.any(|it| it.is(request.kind) && it.selects(request.object))
            })
    }

    /// Whether the pod's controller is of a kind that `match` selects. policy-controller pins the
    /// workload's template; podgate leaves that alone, and so must verify the workload's pods.
    pub fn selects_maker(&self, view: &View<'_>) -> bool {
        let pod = view.request.object;
        let is_owner = |kind: &str| {
            let owners = pod.get("metadata").get("ownerReferences").items();
            !self.resources.is_empty() && owners.iter().any(|it| it.get("kind").text() == kind)
        };
        let mut makers = MAKERS.iter().filter(|(kind, _)| is_owner(kind)).flat_map(|maker| maker.1);
        makers.any(|name| self.resources.iter().any(|it| it.resource == *name && it.selects(pod)))
    }
}

impl Resource {
    fn is(&self, kind: Kind<'_>) -> bool {
        self.group == kind.group
            && ["", "*", kind.version].contains(&self.version.as_str())
            && self.resource == kind.conventional_resource()
    }

    fn selects(&self, object: Value<'_>) -> bool {
        self.selector.matches(object.get("metadata").get("labels"))
    }
}

pub(super) fn refuse_policy(policy: Node<'_>) -> Result<(), Invalid<'_>> {
    let language = if policy.get("type").text() == "rego" { "Rego" } else { "CUE" };
    refuse(
        policy,
        format_args!("a {language} policy over signatures or attestations is not supported"),
    )
}

/// Fails if the field is set.
pub(super) fn refuse(field: Node<'_>, why: impl std::fmt::Display) -> Result<(), Invalid<'_>> {
    match field.value() {
        Value::Null | Value::Str("") => Ok(()),
        _ => Err(field.invalid(why)),
    }
}

/// `map`, if it is absent or has only these fields. A misspelt one could loosen the policy.
pub(super) fn known_fields<'a>(map: Node<'a>, fields: &[&str]) -> Result<Node<'a>, Invalid<'a>> {
    if !matches!(map.value(), Value::Null | Value::Map(_)) {
        return Err(map.invalid(format_args!("expected a map, found {}", map.value().type_name())));
    }
    let Some((key, field)) = map.entries().find(|(key, _)| !fields.contains(key)) else {
        return Ok(map);
    };
    let hint = nearest(key, fields.iter().copied()).map(|it| format!("; did you mean `{it}`?"));
    Err(field.invalid(format_args!("unknown field `{key}`{}", hint.unwrap_or_default())))
}
