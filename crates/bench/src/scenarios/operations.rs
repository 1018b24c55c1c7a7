//! Watching a large cluster.

use std::thread;

use podgate_testbed::{ControlPlane, Review, peak_memory, pod};
use serde_json::json;

use crate::{Amount, Bench, Figure, Row, Target};

const NAMESPACES: usize = 5000;
const WRITERS: usize = 4;
const POLICY: &str =
    "{apiVersion: podgate.dev/v1, kind: PodPolicy, metadata: {name: tenants}, spec:
    {match: {namespaceSelector: {matchLabels: {tier: tenant}}}, podSecurity: {level: restricted}}}";

pub fn rows() -> Vec<Row> {
    vec![Row::new("operations/5000-namespaces", measure)]
}

fn measure(bench: &Bench) -> Vec<Figure> {
    let cluster = ControlPlane::start();
    let podgate = bench.podgate().kubeconfig(&cluster.api).file("policy.yaml", POLICY);
    let peak_with = |count: usize| {
        let server = podgate.serve(&["-p", "policy.yaml", "--kubeconfig", "kubeconfig"]);
        for index in 0..NAMESPACES {
            let review = Review::create(&pod(&name(index % count), "web"));
            assert!(server.validate(&review).denial().contains("runAsNonRoot"));
        }
        Amount::Bytes(peak_memory(server.process.pid()))
    };
    let create = |index| drop(cluster.api.create(&namespace(index)).ok());

    create(0);
    let baseline = peak_with(1);
    thread::scope(|scope| {
        for writer in 1..=WRITERS {
            scope.spawn(move || (writer..NAMESPACES).step_by(WRITERS).for_each(create));
        }
    });
    let (ours, beside) = (peak_with(NAMESPACES), "one namespace".into());
    vec![Figure { measure: "peak memory", ours, baseline, beside, target: Target::mebibytes(40) }]
}

fn name(index: usize) -> String {
    format!("tenant-{index:04}")
}

/// With the labels and annotations that a platform's tooling leaves on one.
fn namespace(index: usize) -> serde_json::Value {
    let labels = json!({
        "tier": "tenant",
        "team": format!("team-{}", index % 200),
        "cost-center": format!("cc-{index}"),
        "pod-security.kubernetes.io/enforce": "baseline",
        "pod-security.kubernetes.io/warn": "restricted",
    });
    let metadata = json!({"name": name(index), "labels": labels});
    let mut namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    namespace["metadata"]["annotations"] = json!({
        "example.com/contact": format!("team-{}@example.com", index % 200),
        "kubectl.kubernetes.io/last-applied-configuration": namespace.to_string(),
    });
    namespace
}
