//! Records on a pod, through its Binding, where it was placed.

use std::collections::BTreeMap;

use podgate_document::{Node, Value};
use podgate_kubernetes::{Kind, Pod, Selector};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Binding;
use crate::Origin;
use crate::context::Context;
use crate::facts::Answer;
use crate::policy::Policy;
use crate::rules::edits::{AnnotationKey, ObjectName, Plan};
use crate::rules::{Entry, Rule, Stage};

/// Annotations that a pod gets as it is bound to a node.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Settings {
    /// The key for the node's name. By default, `podgate.dev/binding-host`.
    #[schemars(with = "Option<String>")]
    host_annotation: Option<AnnotationKey>,
    /// The key for an id that is stable for the pod. By default, `podgate.dev/task-id`.
    #[schemars(with = "Option<String>")]
    task_annotation: Option<AnnotationKey>,
    /// Labels of the node to copy, each to an annotation of the same key.
    #[schemars(with = "Vec<String>")]
    copy_node_labels: Vec<AnnotationKey>,
    /// Records each host port as `PREFIX/port_PROTOCOL_NUMBER` and `PREFIX/portName_PROTOCOL_NAME`.
    #[schemars(with = "Option<String>")]
    port_annotation_prefix: Option<ObjectName>,
}

struct Annotate {
    settings: Settings,
    /// The policy's `podSelector`, which is about the pod's labels rather than the Binding's.
    selector: Selector,
}

pub(super) fn entry(mut policy: Policy, settings: Settings) -> Entry {
    let selector = std::mem::take(&mut policy.r#match.pod_selector);
    Entry::new(policy, Stage::Overrides, Annotate { settings, selector })
}

impl Rule for Annotate {
    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        self.plan(cx)?.apply(cx);
        Ok(())
    }

    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        self.plan(cx)?.confirm(cx, self)
    }
}

impl Annotate {
    fn plan<'a>(&'a self, cx: &mut Context<'a>) -> Answer<Plan<'a>> {
        let (arena, settings, mut plan) = (cx.arena, &self.settings, Plan::default());
        let Some(binding) = Binding::of(cx).filter(|it| !it.host.is_empty()) else {
            return Ok(plan);
        };
        cx.decision.judged = true;
        // kube-scheduler sends the pod's UID. A manifest's may be a stand-in, added on the way.
        let uid = binding.metadata.value().get("uid").as_str();
        let uid = uid.filter(|uid| !uid.is_empty() && cx.origin != Origin::Manifest);
        let needs_pod = uid.is_none()
            || !self.selector.is_everything()
            || settings.port_annotation_prefix.is_some();
        let pod = if needs_pod { binding.pod(cx)? } else { Value::Null };
        if !self.selector.matches(pod.get("metadata").get("labels")) {
            return Ok(plan);
        }
        let task = match uid.or(pod.get("metadata").get("uid").as_str()) {
            Some(uid) => arena.format(format_args!("pod.{uid}")),
            None => arena.format(format_args!("pod.{}.{}", cx.request.namespace, binding.pod_name)),
        };

        let mut wanted = BTreeMap::new();
        if !settings.copy_node_labels.is_empty() {
            let labels =
                cx.cluster_object(Kind::core("Node"), binding.host)?.get("metadata").get("labels");
            let keys = settings.copy_node_labels.iter();
            wanted.extend(keys.filter_map(|key| Some((&**key, labels.get(key).as_str()?))));
        }
        if let Some(prefix) = &settings.port_annotation_prefix {
            wanted.extend(host_ports(prefix, &Pod::new(Node::root(arena, pod))));
        }
        let key = |given: &'a Option<AnnotationKey>, default| given.as_deref().unwrap_or(default);
        wanted.insert(key(&settings.host_annotation, "podgate.dev/binding-host"), binding.host);
        wanted.insert(key(&settings.task_annotation, "podgate.dev/task-id"), task);
        plan.under("binding/annotations")
            .set_keys(binding.metadata.get("annotations"), wanted.into_iter());
        Ok(plan)
    }
}

/// Kubernetes-Mesos' record of the host port behind each container port.
fn host_ports<'a>(prefix: &str, pod: &Pod<'a>) -> Vec<(&'a str, &'a str)> {
    let (arena, mut pairs) = (pod.node.arena(), Vec::new());
    for port in pod.containers.iter().flat_map(|it| it.node.value().get("ports").items()) {
        let Some(host_port) = port.get("hostPort").as_int().filter(|&port| port > 0) else {
            continue;
        };
        let (protocol, value) =
            (port.get("protocol").as_str().unwrap_or("TCP"), arena.format(host_port));
        let number = port.get("containerPort");
        pairs.push((arena.format(format_args!("{prefix}/port_{protocol}_{number}")), value));
        if let Some(name) = port.get("name").as_str().filter(|name| !name.is_empty()) {
            pairs.push((arena.format(format_args!("{prefix}/portName_{protocol}_{name}")), value));
        }
    }
    pairs
}
