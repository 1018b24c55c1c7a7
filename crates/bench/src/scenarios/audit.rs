//! `audit` on a real API server with 20,000 pods, beside kubectl listing them.

use podgate_testbed::{ControlPlane, workload};
use serde_json::{Value, json};

use crate::inputs::{Size, unharden};
use crate::{Bench, Figure, Row, Run, Target};

const PODS: usize = 20_000;
const NAMESPACES: usize = 100;
const WRITERS: usize = 8;

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("audit/20000-pods", |bench| beside_kubectl(bench, &in_workloads(bench))),
        Row::new("audit/20000-bare-offenders", |bench| beside_kubectl(bench, &offenders(bench))),
    ]
}

/// ReplicaSets of ten pods. One in three does not meet `restricted`.
fn in_workloads(bench: &Bench) -> Vec<Value> {
    const REPLICAS: usize = 10;
    let (mut inputs, mut objects) = (bench.inputs(), Vec::new());
    for index in 0..PODS / REPLICAS {
        let mut pod = placed(inputs.pod(Size::Small), index);
        if index % 3 == 0 {
            unharden(&mut pod);
        }
        objects.push(workload("ReplicaSet", &pod));
        let name = pod["metadata"]["name"].take();
        pod["metadata"]["ownerReferences"] = json!([
            {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "uid": name, "controller": true}
        ]);
        for replica in 0..REPLICAS {
            pod["metadata"]["name"] = json!(format!("pod-{index}-{replica}"));
            objects.push(pod.clone());
        }
    }
    objects
}

/// The worst case for memory: each pod is a result of its own, with findings unlike any other's.
fn offenders(bench: &Bench) -> Vec<Value> {
    let mut inputs = bench.inputs();
    let mut pods: Vec<_> = (0..PODS).map(|index| placed(inputs.pod(Size::Small), index)).collect();
    pods.iter_mut().for_each(unharden);
    pods
}

fn placed(mut pod: Value, index: usize) -> Value {
    pod["metadata"]["namespace"] = json!(namespace(index));
    pod
}

fn namespace(index: usize) -> String {
    format!("team-{}", index % NAMESPACES)
}

fn beside_kubectl(bench: &Bench, objects: &[Value]) -> Vec<Figure> {
    let cluster = ControlPlane::start();
    let api = &cluster.api;
    (0..NAMESPACES).for_each(|index| _ = api.namespace(&namespace(index), &[]));
    std::thread::scope(|scope| {
        for share in objects.chunks(objects.len().div_ceil(WRITERS)) {
            scope.spawn(move || share.iter().for_each(|object| _ = api.create(object).ok()));
        }
    });
    let args = ["audit", "--level", "restricted", "-o", "json"];
    let audit = Run::new("audit", &bench.podgate().kubeconfig(api), &args);
    let kubectl =
        Run::new("kubectl get pods", &api.kubectl(), &["get", "pods", "-A", "-o", "json"]);
    let comparison =
        bench.compare_runs(&audit.exits(1).prints("pod-security/"), &kubectl.prints("team-99"));
    vec![comparison.time(Target::AtMost(1.0)), comparison.memory(Target::mebibytes(100))]
}
