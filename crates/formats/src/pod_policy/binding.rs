//! Records on a pod, through its Binding, where it was placed.

use std::collections::BTreeMap;

use podgate_document::{Node, Value};
use podgate_engine::{
    Answer, Compiled, Edits, Findings, LookUp, Needs, Policy, Requests, Rule, Stage, Target, View,
};
use podgate_kubernetes::{Binding, Kind, Operation, Pod, Selector};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{PodPolicy, sections};
use crate::common::edits::{AnnotationKey, ObjectName, Plan};

/// Annotations that a pod gets as it is bound to a node.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Settings {
    /// The annotation that gets the node's name. By default, `podgate.dev/binding-host`.
    #[schemars(with = "Option<String>")]
    host_annotation: Option<AnnotationKey>,
    /// The annotation that gets a stable id for the pod. By default, `podgate.dev/task-id`.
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

pub(super) fn compile(policies: &[PodPolicy]) -> Vec<Compiled> {
    let compile = |(mut policy, settings): (Policy, Settings)| {
        let selector = std::mem::take(&mut policy.scope.pod_selector);
        let create = |resource, subresource| {
            Requests::new(Target::resource("", resource), subresource, &[Operation::Create])
        };
        let nodes = (!settings.copy_node_labels.is_empty()).then(|| LookUp::watch("", "Node"));
        let needs = Needs {
            requests: vec![create("pods", "binding"), create("bindings", "*")],
            look_ups: [LookUp::get("", "Pod")].into_iter().chain(nodes).collect(),
            ..Needs::default()
        };
        Compiled::new(policy, Stage::Overrides, Annotate { settings, selector }).needing(needs)
    };
    sections(policies, |spec| spec.binding.clone()).map(compile).collect()
}

impl Rule for Annotate {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        self.plan(view, &mut edits.findings)?.apply(view, edits);
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        self.plan(view, findings)?.require(view, findings);
        Ok(())
    }
}

impl Annotate {
    fn plan<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<Plan<'a>> {
        let (arena, settings, mut plan) = (view.arena, &self.settings, Plan::default());
        let Some(binding) = Binding::of(arena, &view.request).filter(|it| !it.host.is_empty())
        else {
            return Ok(plan);
        };
        findings.mark_judged();
        // kube-scheduler sends the pod's UID. A manifest's may be a stand-in, added on the way.
        let uid = binding.metadata.value().get("uid").as_str();
        let uid = uid.filter(|uid| !uid.is_empty() && !view.is_manifest());
        let needs_pod = uid.is_none()
            || !self.selector.is_everything()
            || settings.port_annotation_prefix.is_some();
        let pod = if needs_pod {
            view.facts.fetch(Kind::POD, view.request.namespace, binding.pod_name)?
        } else {
            None
        };
        let pod = pod.map_or(Value::Null, |pod| pod.open(arena));
        if !self.selector.matches(pod.get("metadata").get("labels")) {
            return Ok(plan);
        }
        let task = match uid.or(pod.get("metadata").get("uid").as_str()) {
            Some(uid) => arena.format(format_args!("pod.{uid}")),
            None => {
                arena.format(format_args!("pod.{}.{}", view.request.namespace, binding.pod_name))
            }
        };

        let mut wanted = BTreeMap::new();
        if !settings.copy_node_labels.is_empty() {
            let labels = view
                .cluster_object(Kind::core("Node"), binding.host)?
                .get("metadata")
                .get("labels");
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
