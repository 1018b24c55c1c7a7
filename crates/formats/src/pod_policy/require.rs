//! What a pod must say of itself: the rules that every company writes first.

use podgate_document::Node;
use podgate_engine::{Answer, Compiled, Event, Finding, Findings, Needs, Rule, Stage, View};
use podgate_kubernetes::{Container, ContainerKind, Pod, names};
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::{PodPolicy, sections};

/// What every pod must set.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Require {
    /// Keys of labels that the pod must have, with a value.
    #[serde(deserialize_with = "keys")]
    labels: Vec<String>,
    /// Keys of annotations that the pod must have, with a value.
    #[serde(deserialize_with = "keys")]
    annotations: Vec<String>,
    /// Resources, such as `cpu`, that each container must request.
    #[serde(deserialize_with = "resources")]
    requests: Vec<String>,
    /// Resources, such as `memory`, that each container must have a limit for.
    #[serde(deserialize_with = "resources")]
    limits: Vec<String>,
    /// Probes that each container must have, unless its pod runs to completion.
    probes: Vec<Probe>,
    /// Whether the pod must name a service account other than `default`.
    service_account: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Probe {
    Liveness,
    Readiness,
    Startup,
}

pub(super) fn compile(policies: &[PodPolicy]) -> Vec<Compiled> {
    let compile = |(policy, rule): (_, Require)| {
        // A namespace's LimitRange fills in requests and limits before any policy sees the pod.
        let reads_cluster_defaults = !rule.requests.is_empty() || !rule.limits.is_empty();
        let guards = [&rule.labels[..], &rule.annotations].concat();
        let needs = Needs { reads_cluster_defaults, guards, ..Needs::default() };
        Compiled::new(policy, Stage::Scheduling, rule).needing(needs)
    };
    sections(policies, |spec| spec.require.clone()).map(compile).collect()
}

impl Rule for Require {
    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        let Some((pod, event @ (Event::Create | Event::Update))) = view.pod() else {
            return Ok(());
        };
        let mut report = |rule, field: Node<'a>, container: Option<&'a str>, message: String| {
            findings.report(Finding { container, ..view.finding(rule, field.path(), message) });
        };
        type Keys<'a> = fn(&Pod<'a>) -> Node<'a>;
        let keyed: [(_, _, _, Keys<'a>); 2] = [
            ("require/labels", "label", &self.labels, Pod::labels),
            ("require/annotations", "annotation", &self.annotations, Pod::annotations),
        ];
        for (rule, noun, keys, of) in keyed {
            // An old pod without the key can still be edited, and one with it cannot lose it.
            for key in keys.iter().filter(|key| view.changes(|pod| of(pod).value().get(key))) {
                if of(&pod).get(key).text().is_empty() {
                    report(
                        rule,
                        of(&pod).get(key),
                        None,
                        format!("the pod must have the {noun} \"{key}\""),
                    );
                }
            }
        }
        // A running pod cannot gain any of the rest.
        if event != Event::Create {
            return Ok(());
        }
        for container in pod.containers.iter().filter(|it| it.kind != ContainerKind::Ephemeral) {
            let (name, own) = (container.name, container.node.get("resources"));
            let amounts = [
                ("require/requests", "requests", &self.requests),
                ("require/limits", "limits", &self.limits),
            ];
            for (rule, field, resources) in amounts {
                let of_pod = pod.spec.get("resources").get(field);
                for resource in resources.iter().filter(|it| of_pod.get(it).is_null()) {
                    let amount = own.get(field).get(resource);
                    if amount.is_null() {
                        let message =
                            format!("container \"{name}\" must set resources.{field}.{resource}");
                        report(rule, amount, Some(name), message);
                    }
                }
            }
            for field in
                self.probes.iter().map(Probe::field).filter(|_| keeps_running(&pod, container))
            {
                if container.node.get(field).is_null() {
                    let message = format!("container \"{name}\" must have a {field}");
                    report("require/probes", container.node.get(field), Some(name), message);
                }
            }
        }
        let account = pod.spec.get("serviceAccountName");
        // A static pod cannot name one.
        if self.service_account
            && ["", "default"].contains(&account.text())
            && !view.is_mirror_from_node()
        {
            let message = "the pod must name a service account other than \"default\"";
            report("require/service-account", account, None, message.into());
        }
        Ok(())
    }
}

impl Probe {
    fn field(&self) -> &'static str {
        match self {
            Self::Liveness => "livenessProbe",
            Self::Readiness => "readinessProbe",
            Self::Startup => "startupProbe",
        }
    }
}

/// A Job's containers and ordinary init containers end by themselves, so nothing probes them.
fn keeps_running(pod: &Pod<'_>, container: &Container<'_>) -> bool {
    let is_sidecar = container.node.get("restartPolicy").text() == "Always";
    matches!(pod.spec.get("restartPolicy").text(), "" | "Always")
        && (container.kind != ContainerKind::Init || is_sidecar)
}

/// A key that no pod can have would deny every pod.
fn keys<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    checked(from, "the key of a label or annotation", |key| names::qualified_name(key).is_empty())
}

fn resources<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    checked(from, "a resource such as `cpu`, `memory` or `example.com/gpu`", |name| {
        ["cpu", "memory", "ephemeral-storage"].contains(&name)
            || (names::qualified_name(name).is_empty()
                && (name.starts_with("hugepages-") || name.contains('/')))
    })
}

fn checked<'de, D: Deserializer<'de>>(
    from: D,
    expected: &str,
    is_valid: impl Fn(&str) -> bool,
) -> Result<Vec<String>, D::Error> {
    let all = Vec::<String>::deserialize(from)?;
    match all.iter().find(|it| !is_valid(it)) {
        Some(wrong) => Err(D::Error::custom(format_args!("`{wrong}` is not {expected}"))),
        None => Ok(all),
    }
}
