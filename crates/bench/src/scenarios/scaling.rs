//! `check` on ten times as much of one thing. Each usual size is large enough that the work, not
//! the start of the process, is what gets timed.

use podgate_testbed::Program;
use serde_json::{Value, json};

use super::check::{WORKLOADS, check, write_files};
use crate::inputs::{Inputs, NAMESPACE, Size, unharden, yaml};
use crate::{Row, Target};

pub fn rows() -> Vec<Row> {
    vec![
        row("containers", 2_000, |podgate, inputs, count| {
            let mut pod = inputs.pod(Size::Small);
            pod["spec"]["containers"] = (0..count).map(|_| inputs.container(2)).collect();
            one_pod(podgate, pod)
        }),
        row("labels", 5_000, |podgate, inputs, count| {
            let mut pod = inputs.pod(Size::Small);
            pod["metadata"]["labels"] = inputs.labels(count);
            one_pod(podgate, pod)
        }),
        row("files", WORKLOADS, |podgate, inputs, count| {
            write_files(podgate, &inputs.workloads(count));
            podgate.clone()
        }),
        row("policies", 100, |podgate, inputs, count| {
            with_policies(podgate, inputs, count, |name| {
                let spec = json!({
                    "match": {"namespaces": [NAMESPACE, name]},
                    "podSecurity": {"level": "baseline"},
                });
                podgate_object("PodPolicy", name, spec)
            })
        }),
        row("exceptions", 500, |podgate, inputs, count| {
            with_policies(podgate, inputs, count, |name| {
                let spec = json!({
                    "rules": ["pod-security/privileged"],
                    "match": {"namespaces": [NAMESPACE], "podSelector": {"matchLabels": {"app": name}}},
                    "reason": "Manages the node",
                });
                podgate_object("PolicyException", name, spec)
            })
        }),
        row("tenants", 600, |podgate, inputs, count| {
            let (mut policies, mut pods) = (Vec::new(), Vec::new());
            for name in (0..count).map(|index| format!("team-{index}")) {
                let labels = json!({"env": "prod", "tenant": name});
                let scope = json!({"namespaceSelector": {"matchLabels": labels}});
                let exception =
                    json!({"match": scope, "rules": ["pod-security/privileged"], "reason": "Old"});
                policies.extend([
                    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}),
                    podgate_object("PodPolicy", &name, json!({"match": scope, "podSecurity": {"level": "baseline"}})),
                    podgate_object("PolicyException", &name, exception),
                ]);
                let mut pod = inputs.pod(Size::Small);
                pod["metadata"]["namespace"] = json!(name);
                pods.push(pod);
            }
            pods.iter_mut().step_by(10).for_each(unharden);
            write_files(podgate, &pods);
            podgate.file("policies.yaml", yaml(&policies)).arg("-p").arg("policies.yaml")
        }),
        row("defaults", 500, |podgate, inputs, count| {
            with_policies(podgate, inputs, count, |name| {
                podgate_object("PodPolicy", name, json!({"defaults": {"labels": {name: "yes"}}}))
            })
        }),
        row("namespaces", 2_000, |podgate, inputs, count| {
            with_policies(podgate, inputs, count, |name| {
                let labels = json!({"pod-security.kubernetes.io/enforce": "baseline"});
                let metadata = json!({"name": name, "labels": labels});
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
            })
        }),
    ]
}

/// `write` lays out an input with a given count of the thing.
fn row(things: &str, usual: usize, write: fn(&Program, &mut Inputs, usize) -> Program) -> Row {
    let beside = format!("{usual} {things}");
    Row::new(format!("scaling/{things}"), move |bench| {
        let run = |count| check(&beside, &write(&bench.podgate(), &mut bench.inputs(), count), &[]);
        let comparison = bench.compare_runs(&run(usual * 10), &run(usual));
        vec![comparison.time(Target::AtMost(12.0)), comparison.memory(Target::AtMost(12.0))]
    })
}

/// Every container of the pod has findings.
fn one_pod(podgate: &Program, mut pod: Value) -> Program {
    unharden(&mut pod);
    podgate.file("manifests/pod.yaml", yaml([&pod]))
}

fn with_policies(
    podgate: &Program,
    inputs: &mut Inputs,
    count: usize,
    policy: fn(&str) -> Value,
) -> Program {
    write_files(podgate, &inputs.workloads(200));
    let policies: Vec<_> = (0..count).map(|index| policy(&format!("team-{index}"))).collect();
    podgate.file("policies.yaml", yaml(&policies)).arg("-p").arg("policies.yaml")
}

fn podgate_object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "podgate.dev/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}
